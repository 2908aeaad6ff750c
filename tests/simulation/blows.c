#include "simulation/blows.h"

#include "base/control.h"
#include "simulation/calls.h"
#include "simulation/chance.h"
#include "simulation/excuses.h"
#include "simulation/models/payload.h"
#include "simulation/models/relay.h"
#include "simulation/models/stager.h"
#include "simulation/models/supervisor.h"
#include "simulation/os/files.h"
#include "simulation/os/socket.h"
#include "simulation/os/stand_in.h"
#include "simulation/promises.h"
#include "simulation/story.h"
#include "simulation/tally.h"

static void crash(struct process *victim)
{
    if (victim->program == &schedd_program && !victim->has_ended)
        calls_note_crash(victim->host);
    process_signal(victim, SIGKILL);
}

static void stall(struct process *victim)
{
    int64_t until_us = fault_end_by_chance();

    story("%s stalls until %.6f", victim->name, (double)until_us / SECOND);
    process_stop(victim, MAX(victim->stopped_until_us, until_us));
}

static void stop_its_startd(struct process *victim)
{
    const struct process *startd = process_by_chance(&startd_program, victim->host);

    if (startd && startd->host == victim->host)
        supervisor_order(startd, CONTROL_STOP, STOP_VACATE);
}

static int come_back(int argc UNUSED, char **argv UNUSED)
{
    struct host *host = self->context;

    process_wait(fault_end_by_chance());
    story("%s boots", host->name);
    host->frozen_until_us = 0;
    supervisor_start(host);
    return 0;
}

static void cut_power(struct process *victim)
{
    static const struct program program = { "power", .main = come_back };
    struct host *host = victim->host;
    g_autoptr(GPtrArray) all = g_ptr_array_copy(processes, NULL, NULL);
    struct process *restorer = process_start(&program, NULL);

    story("%s loses power", host->name);
    restorer->parent = NULL;
    restorer->context = host;
    restorer->session = restorer->group = 0;
    host->is_up = false;
    excuse_losses_until(world_now_us);
    sockets_lose_host(host, fault_end_by_chance());
    for (guint i = 0; i < all->len; i++) {
        if (((struct process *)all->pdata[i])->host == host)
            crash(all->pdata[i]);
    }
    files_lose_power(host);
}

/* Where a blow lands on which program. */
struct blow {
    void (*strike)(struct process *victim);
    const struct program *program;
    int point; /* or one of the next */
    const char *name;
};

enum { AT_ONCE = -1 };
enum { STOP_WHILE_JOINING }; /* its place in the table */

/* clang-format off */
static const struct blow blows[] = {
    { stop_its_startd, &site_program, POINT_BEFORE_SEND, "Machine: stopped while managers talked" },
    { crash, &schedd_program, AT_ONCE, "Crash: a schedd, between turns" },
    { crash, &schedd_program, POINT_IN_TURN, "Crash: a schedd, within a turn" },
    { crash, &schedd_program, POINT_BEFORE_COMMIT, "Crash: a schedd, before a commit" },
    { crash, &schedd_program, POINT_AFTER_COMMIT, "Crash: a schedd, after a commit" },
    { crash, &schedd_program, POINT_BEFORE_SEND, "Crash: a schedd, between its sends" },
    { crash, &matchmaker_program, AT_ONCE, "Crash: the matchmaker, between turns" },
    { crash, &matchmaker_program, POINT_BEFORE_COMMIT, "Crash: the matchmaker, before a commit" },
    { crash, &matchmaker_program, POINT_AFTER_COMMIT, "Crash: the matchmaker, after a commit" },
    { crash, &matchmaker_program, POINT_BEFORE_SEND, "Crash: the matchmaker, between its sends" },
    { crash, &startd_program, AT_ONCE, "Crash: a startd, between turns" },
    { crash, &startd_program, POINT_BEFORE_SEND, "Crash: a startd, between its sends" },
    { crash, &launcher_program, AT_ONCE, "Crash: a launcher, between turns" },
    { crash, &launcher_program, POINT_BEFORE_SEND, "Crash: a launcher, before a send" },
    { crash, &relay_program, AT_ONCE, "Crash: a relay" },
    { crash, &agent_program, POINT_IN_WRITE, "Crash: an agent, within a write" },
    { crash, &agent_program, POINT_BEFORE_SYNC, "Crash: an agent, before a sync" },
    { crash, &agent_program, POINT_AFTER_SYNC, "Crash: an agent, after a sync" },
    { crash, &stager_program, POINT_BEFORE_SEND, "Crash: a startd's agent" },
    { crash, &steward_program, AT_ONCE, "Crash: a steward, while it waits" },
    { crash, &steward_program, POINT_BEFORE_SEND, "Crash: a steward, before an answer" },
    { crash, &planner_program, POINT_BEFORE_SEND, "Crash: a planner" },
    { crash, &global_program, AT_ONCE, "Crash: a global manager, between turns" },
    { crash, &global_program, POINT_BEFORE_SEND, "Crash: a global manager, between its sends" },
    { crash, &global_program, POINT_BEFORE_COMMIT, "Crash: a global manager, before a commit" },
    { crash, &global_program, POINT_AFTER_COMMIT, "Crash: a global manager, after a commit" },
    { crash, &site_program, POINT_BEFORE_SEND, "Crash: a site manager" },
    { crash, &machine_program, POINT_BEFORE_SEND, "Crash: a machine manager" },
    { crash, &job_program, AT_ONCE, "Crash: a job" },
    { crash, &rank_program, AT_ONCE, "Crash: a rank" },
    { stall, &schedd_program, POINT_IN_TURN, "Stall: a schedd, within a turn" },
    { stall, &schedd_program, POINT_AFTER_COMMIT, "Stall: a schedd, after a commit" },
    { stall, &matchmaker_program, POINT_BEFORE_SEND, "Stall: the matchmaker" },
    { stall, &startd_program, POINT_IN_TURN, "Stall: a startd, within a turn" },
    { stall, &startd_program, POINT_BEFORE_SEND, "Stall: a startd, between its sends" },
    { stall, &launcher_program, POINT_IN_TURN, "Stall: a launcher" },
    { stall, &agent_program, POINT_BEFORE_SYNC, "Stall: an agent" },
    { stall, &steward_program, POINT_BEFORE_SEND, "Stall: a steward" },
    { stall, &planner_program, POINT_BEFORE_SEND, "Stall: a planner" },
    { stall, &global_program, POINT_BEFORE_SEND, "Stall: a global manager" },
    { stall, &site_program, POINT_BEFORE_SEND, "Stall: a site manager" },
    { stall, &machine_program, POINT_BEFORE_SEND, "Stall: a machine manager" },
    { cut_power, &startd_program, AT_ONCE, "Power: lost by any host" },
    { cut_power, &schedd_program, POINT_BEFORE_COMMIT, "Power: lost before a commit" },
    { cut_power, &schedd_program, POINT_AFTER_COMMIT, "Power: lost after a commit" },
    { cut_power, &agent_program, POINT_BEFORE_SYNC, "Power: lost before a log's sync" },
};
/* clang-format on */

static struct tally blow_tallies[G_N_ELEMENTS(blows)] AMONG_TALLIES;
static bool blow_is_chosen[G_N_ELEMENTS(blows)];

__attribute__((constructor)) static void name_tallies(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(blows); i++)
        blow_tallies[i].name = blows[i].name;
}

static bool hits_parallel_job(const struct blow *blow)
{
    return blow->strike != stop_its_startd &&
           (blow->program == &global_program || blow->program == &site_program ||
            blow->program == &machine_program || blow->program == &rank_program);
}

static bool is_gentle(const struct blow *blow)
{
    return blow->strike != stall && blow->strike != cut_power &&
           blow->program != &launcher_program && !hits_parallel_job(blow);
}

static void land(const struct blow *blow, struct process *victim)
{
    if (!world_is_stormy)
        return;
    story("FAULT %s", blow->name);
    blow_tallies[blow - blows].count++;
    if (hits_parallel_job(blow))
        excuse_parallel_jobs();
    if (victim->program == &job_program)
        promises_note_killing(victim);
    blow->strike(victim);
}

static void spring(const void *blow)
{
    land(blow, self);
}

static bool is_daemon(const struct program *program)
{
    return program == &schedd_program || program == &startd_program ||
           program == &matchmaker_program || program == &launcher_program ||
           program == &relay_program;
}

/* Programs that live only for a while, or seldom commit, would otherwise seldom be hit. */
static int odds_against(const struct blow *blow)
{
    bool is_at_commit = blow->point == POINT_BEFORE_COMMIT || blow->point == POINT_AFTER_COMMIT;

    if (blow->program == &steward_program || (is_at_commit && blow->program != &schedd_program))
        return 1;
    return is_daemon(blow->program) || blow->program == &agent_program ||
                   blow->program == &job_program
               ? 8
               : 2;
}

static int choose_passes(const struct blow *blow)
{
    bool is_seldom = blow->point != POINT_BEFORE_SEND && blow->program != &schedd_program &&
                     blow->program != &startd_program;

    return (int)chance_scaled(1, is_seldom || blow->program == &steward_program ? 3 : 20) - 1;
}

static struct trap trap_for(const struct blow *blow)
{
    return (struct trap){ spring, blow, blow->point, choose_passes(blow) };
}

void blows_lay_ambush(struct host *near UNUSED)
{
    const struct blow *blow = &CHANCE_OF(blows);

    if (storm_is_gentle && chance_one_in(3)) /* only then does it tell anything */
        blow = &blows[STOP_WHILE_JOINING];
    if (blow->point != AT_ONCE && (!storm_is_gentle || is_gentle(blow))) {
        struct trap trap = trap_for(blow);

        trap.passes_left += blow->point == POINT_BEFORE_SEND ? chance_below(12) : 0;
        process_ambush(blow->program, trap);
    }
}

void blows_deal(struct host *near)
{
    for (int tries = 0; tries < 400; tries++) {
        const struct blow *blow = &CHANCE_OF(blows);
        struct process *victim = blow_is_chosen[blow - blows] && chance_one_in(odds_against(blow))
                                     ? process_by_chance(blow->program, near)
                                     : NULL;

        if (!victim)
            continue;
        if (blow->point == AT_ONCE)
            land(blow, victim);
        else
            victim->trap = trap_for(blow);
        return;
    }
}

void blows_strike_schedd(const struct host *near)
{
    struct process *schedd = process_by_chance(&schedd_program, near);
    const struct blow *blow;

    do
        blow = &CHANCE_OF(blows);
    while (blow->program != &schedd_program || blow->strike != crash || blow->point == AT_ONCE);
    if (schedd)
        schedd->trap = (struct trap){ spring, blow, blow->point, chance_below(3) };
}

void blows_choose(int rarity)
{
    for (size_t i = 0; i < G_N_ELEMENTS(blows); i++)
        blow_is_chosen[i] = chance_one_in(rarity) && (!storm_is_gentle || is_gentle(&blows[i]));
}
