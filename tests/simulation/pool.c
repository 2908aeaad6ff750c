#include "simulation/pool.h"

#include "config/config.h"
#include "config/membership.h"
#include "simulation/chance.h"
#include "simulation/models/supervisor.h"
#include "simulation/os/files.h"
#include "simulation/story.h"

/* The schedd allows for a twentieth between any two clocks. */
#define MOST_DRIFT 0.024
#define FIRST_DATE_US (INT64_C(1800000000) * SECOND)

bool pool_has_late_calls;

static void store(const struct host *host, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(host->pool_dir, name, NULL);

    file_store(path, text);
}

static void write_settings(const struct host *host, bool is_preemptive)
{
    static const char *const policies[] = {
        "",
        "",
        "",
        "PREEMPT = KeyboardIdle < 5\n",
        "SUSPEND = KeyboardIdle < 5\n",
        "RANK = Owner == \"ann\"\n",
    };
    g_autofree char *text = g_strdup_printf(
        "UID_DOMAIN = " POOL_DOMAIN "\nFILESYSTEM_DOMAIN = " POOL_DOMAIN "\nSITE = %s\n"
        "JOB_DEFAULT_LEASE_DURATION = %d\n" POOL_LIMIT_NAME "_LIMIT = %d\n"
        "MPI_HEARTBEAT_LIMIT = %d\nKILLING_TIMEOUT = 2\nSUSPECT_TIME = 10\nUPDATE_INTERVAL = 10\n"
        "CLASSAD_LIFETIME = 20\nUSE_CGROUPS = false\nINPUT_CACHE_SIZE = 0\n"
        "MACHINE_RESOURCE_Boards = " POOL_BOARDS "\n%s%s%s",
        chance_one_in(3) ? "south" : "north", POOL_LEASE_S, POOL_LIMIT, POOL_HEARTBEAT_S,
        CHANCE_OF(policies),
        is_preemptive ? "PREEMPTION_REQUIREMENTS = true\nMAXJOBRETIREMENTTIME = 30\n" : "",
        chance_one_in(4) ? "MAX_HISTORY_JOBS = 3\nMAX_HISTORY_DAYS = 1\n" : "");

    store(host, CONFIG_FILE_NAME, text);
}

static void write_membership(const struct host *host)
{
    g_autofree char *text = g_strdup_printf(
        "Name = \"%s\"\nExecutes = %d\nSubmits = %d\n"
        "HeadAddress = \"head\"\nHeadPort = 1\nHeadKey = \"key\"\n",
        host->name, !!(host->roles & HOST_EXECUTES), !!(host->roles & HOST_SUBMITS));

    store(host, MEMBERSHIP_FILE, text);
}

void pool_start(void)
{
    static const char *const names[MOST_HOSTS] = { HEAD_HOST, POOL_SECOND_HOST, "birch", "cedar" };
    static const double drifts[] = { -MOST_DRIFT, 0, MOST_DRIFT };
    bool is_preemptive = chance_one_in(4);

    pool_has_late_calls = chance_one_in(6);
    host_count = (int)chance_between(2, MOST_HOSTS);
    for (int i = 0; i < host_count; i++) {
        struct host *host = &hosts[i];

        host->name = names[i];
        host->roles = i == 0 || (i == 1 && chance_one_in(4)) ? HOST_ALL_ROLES : HOST_EXECUTES;
        host->cpus = (int)chance_between(i == 1 ? 2 : 1, 3);
        host->memory_mib = POOL_LEAST_MEMORY_MIB << chance_below(2);
        host->pool_dir = g_build_filename(WORLD_ROOT, "pools", host->name, NULL);
        host->clock_rate = 1 + CHANCE_OF(drifts);
        host->wall_offset_us = FIRST_DATE_US;
        story("the host %s has %d CPUs, %d MiB and a clock of rate %.3f", host->name, host->cpus,
              host->memory_mib, host->clock_rate);
        write_settings(host, is_preemptive);
        if (i > 0)
            write_membership(host);
        supervisor_start(host);
    }
}

int pool_count_cpus(void)
{
    int count = 0;

    for (int i = 0; i < host_count; i++)
        count += hosts[i].cpus;
    return count;
}
