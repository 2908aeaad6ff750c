#include "simulation/os/host.h"

#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "simulation/chance.h"
#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"

int64_t world_now_us;
struct host hosts[MOST_HOSTS];
int host_count;

struct host *host_named(const char *name)
{
    for (int i = 0; i < host_count; i++) {
        if (strcmp(hosts[i].name, name) == 0)
            return &hosts[i];
    }
    return NULL;
}

struct host *host_by_chance(unsigned roles)
{
    struct host *host;

    do
        host = &hosts[chance_below(host_count)];
    while ((host->roles & roles) != roles);
    return host;
}

static int64_t ticks_us(const struct host *host)
{
    return (int64_t)((double)world_now_us * host->clock_rate);
}

int64_t host_boot_us(const struct host *host)
{
    return ticks_us(host) + host->boot_offset_us;
}

int64_t host_time_of(const struct host *host, int64_t boot_us)
{
    return (int64_t)((double)(boot_us - host->boot_offset_us) / host->clock_rate) + 2;
}

int64_t host_arrival_us(const struct host *from, const struct host *to)
{
    if (from == to)
        return world_now_us;
    return MAX(world_now_us, MAX(from->mute_until_us, to->deaf_until_us)) + chance_between(50, 800);
}

static int64_t wall_us(void)
{
    return ticks_us(self->host) + self->host->wall_offset_us;
}

ORIGINAL(clock_gettime);
STAND_IN(clock_gettime);
int stand_in_clock_gettime(clockid_t clock, struct timespec *now)
{
    int64_t us;

    if (!self || !self->host)
        return original_clock_gettime(clock, now);
    if (clock == CLOCK_BOOTTIME)
        process_pass(POINT_IN_TURN);
    if (clock == CLOCK_BOOTTIME && self->program == &schedd_program &&
        world_now_us < self->host->slow_until_us && chance_one_in(8))
        process_sleep(chance_scaled(100, 30 * MILLISECOND));
    us = clock == CLOCK_REALTIME ? wall_us() : host_boot_us(self->host);
    *now = (struct timespec){ us / SECOND, us % SECOND * 1000 };
    return 0;
}

STAND_IN(gettimeofday);
int stand_in_gettimeofday(struct timeval *restrict now, void *restrict zone UNUSED)
{
    *now = (struct timeval){ wall_us() / SECOND, wall_us() % SECOND };
    return 0;
}

STAND_IN(time);
time_t stand_in_time(time_t *copy)
{
    time_t now = wall_us() / SECOND;

    if (copy)
        *copy = now;
    return now;
}

STAND_IN(g_date_time_new_now_local);
GDateTime *stand_in_g_date_time_new_now_local(void)
{
    return g_date_time_new_from_unix_utc(wall_us() / SECOND);
}

STAND_IN(g_date_time_new_now_utc);
GDateTime *stand_in_g_date_time_new_now_utc(void)
{
    return stand_in_g_date_time_new_now_local();
}

STAND_IN(g_get_host_name);
const char *stand_in_g_get_host_name(void)
{
    return self->host->name;
}
