/* settings_sharing.c - how the matchmaker divides the pool. */
#include "config/settings_tables.h"

const struct setting sharing_settings[] = {
    { 0 },
};
