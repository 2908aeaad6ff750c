/* settings.c - reads each host's settings only once, which spares a tenth of a seed's time. */
#include "config/config.h"
#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"

ORIGINAL(config_load);
STAND_IN(config_load);
struct config *stand_in_config_load(const char *pool_dir, struct xp_error *err)
{
    static struct config *loaded[MOST_HOSTS];
    struct config **config = &loaded[self->host - hosts];

    if (!*config)
        *config = original_config_load(pool_dir, err);
    return *config;
}

STAND_IN(config_free);
void stand_in_config_free(struct config *config UNUSED)
{
}
