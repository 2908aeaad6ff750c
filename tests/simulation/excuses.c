#include "simulation/excuses.h"

#include <glib.h>

#include "simulation/chance.h"
#include "simulation/pool.h"

/* For hosts to call again once a fault is over. */
#define RECOVERY_US (8 * SECOND)
/* What the schedd waits beyond a lease, apart from its allowance for drift. */
#define LEASE_MARGIN_US (2 * SECOND)

bool world_is_stormy;
bool storm_is_gentle;
static bool parallel_jobs_were_hit;
static int64_t last_ends_us;
static int64_t losses_until_us;
/* Each host's latest freezes, which add up as long as one lease can span them. */
static struct freezes {
    int64_t total_us;
    int64_t matter_until_us;
} freezes[MOST_HOSTS];

void excuse_losses_until(int64_t until_us)
{
    losses_until_us = MAX(losses_until_us, until_us + RECOVERY_US);
}

bool losses_are_excused_since(int64_t since_us)
{
    return since_us < losses_until_us;
}

int64_t fault_end_by_chance(void)
{
    int64_t span_us = chance_scaled(MILLISECOND, 3 * SECOND);

    if (!chance_one_in(3))
        span_us = chance_one_in(2) ? chance_between(POOL_LEASE_S * SECOND / 2, 15 * SECOND)
                                   : chance_between(SECOND, 30 * SECOND);
    last_ends_us = MAX(last_ends_us, world_now_us + span_us);
    if (span_us > 2 * SECOND)
        excuse_losses_until(world_now_us + span_us);
    return world_now_us + span_us;
}

void fault_lasts_until(int64_t until_us)
{
    last_ends_us = MAX(last_ends_us, until_us);
    excuse_losses_until(until_us);
}

int64_t last_fault_end_us(void)
{
    return last_ends_us;
}

void excuse_parallel_jobs(void)
{
    parallel_jobs_were_hit = true;
}

bool parallel_jobs_are_excused(void)
{
    return parallel_jobs_were_hit || losses_until_us > 0;
}

void excuse_host_until(const struct host *host, int64_t thaw_us)
{
    struct freezes *latest = &freezes[host - hosts];

    if (world_now_us >= latest->matter_until_us)
        latest->total_us = 0;
    latest->total_us += thaw_us - world_now_us;
    latest->matter_until_us = MAX(latest->matter_until_us, thaw_us + (POOL_LEASE_S + 1) * SECOND);
    excuse_losses_until(thaw_us);
}

bool host_is_excused(const struct host *host)
{
    const struct freezes *latest = &freezes[host - hosts];

    return world_now_us < latest->matter_until_us && latest->total_us >= LEASE_MARGIN_US;
}
