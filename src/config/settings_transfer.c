/* settings_transfer.c - sandboxes, their cache, and URLs. */
#include "config/settings_tables.h"

const struct setting transfer_settings[] = {
    { "INPUT_CACHE_SIZE", SETTING_INT, "10240", .max = INT32_MAX,
      .meaning = "The most MiB of inputs that this host keeps for later jobs; 0 keeps none." },
    { 0 },
};
