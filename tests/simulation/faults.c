#include "simulation/faults.h"

#include "base/control.h"
#include "simulation/chance.h"
#include "simulation/excuses.h"
#include "simulation/models/payload.h"
#include "simulation/models/relay.h"
#include "simulation/models/stager.h"
#include "simulation/models/supervisor.h"
#include "simulation/os/files.h"
#include "simulation/os/socket.h"
#include "simulation/os/stand_in.h"
#include "simulation/pool.h"
#include "simulation/promises.h"
#include "simulation/story.h"
#include "simulation/tally.h"
#include "simulation/users.h"
#include "wire/messages.h"

static int64_t last_ends_us;
static bool is_drained[MOST_HOSTS];

/* When a fault ends. It is brief, or lasts until about when a lease runs out, or for any time. */
static int64_t choose_end_us(void)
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

/* A living process of that program, if possible on that host; or NULL. */
static struct process *choose_victim(const struct program *program, const struct host *near)
{
    struct process *chosen = NULL;
    int weights = 0;

    for (guint i = 0; i < processes->len; i++) {
        struct process *process = processes->pdata[i];
        int weight = process->host == near ? 4 : 1;

        if (process->program == program && !process->has_ended &&
            chance_below(weights += weight) < weight)
            chosen = process;
    }
    return chosen;
}

/* Processes */

static void crash(struct process *victim)
{
    process_signal(victim, SIGKILL);
}

static void stall(struct process *victim)
{
    int64_t until_us = choose_end_us();

    story("%s stalls until %.6f", victim->name, (double)until_us / SECOND);
    process_stop(victim, MAX(victim->stopped_until_us, until_us));
}

static void stop_its_startd(struct process *victim)
{
    const struct process *startd = choose_victim(&startd_program, victim->host);

    if (startd && startd->host == victim->host)
        supervisor_order(startd, CONTROL_STOP, STOP_VACATE);
}

static int come_back(int argc UNUSED, char **argv UNUSED)
{
    struct host *host = self->context;

    process_wait(choose_end_us());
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
    sockets_lose_host(host, choose_end_us());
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

/* For a process that is yet to start, or to start again. */
static void lay_ambush(struct host *near UNUSED)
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

static void deal_blow(struct host *near)
{
    for (int tries = 0; tries < 400; tries++) {
        const struct blow *blow = &CHANCE_OF(blows);
        struct process *victim = blow_is_chosen[blow - blows] && chance_one_in(odds_against(blow))
                                     ? choose_victim(blow->program, near)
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

void faults_strike_submit(const struct process *command)
{
    struct process *schedd = choose_victim(&schedd_program, command->host);
    const struct blow *blow;

    do
        blow = &CHANCE_OF(blows);
    while (blow->program != &schedd_program || blow->strike != crash || blow->point == AT_ONCE);
    if (schedd)
        schedd->trap = (struct trap){ spring, blow, blow->point, chance_below(3) };
}

/* The network */

static void break_stream(struct host *near UNUSED)
{
    struct socket *end = socket_by_chance();

    if (!end)
        return;
    socket_break(end, chance_one_in(2) ? world_now_us : choose_end_us());
    excuse_parallel_jobs();
    TALLY("Network: a stream broke");
}

/* What it holds comes late, and perhaps only after the sender has given it up and called again. */
static void hold_up_stream(struct host *near UNUSED)
{
    struct socket *end = socket_by_chance();

    if (!end)
        return;
    socket_hold_up(end, choose_end_us());
    TALLY("Network: a stream was held up");
    if (chance_one_in(2)) {
        process_sleep(chance_scaled(MILLISECOND, 4 * SECOND));
        socket_break(end, world_now_us);
        excuse_parallel_jobs();
    }
}

static void cut_off(struct host *host)
{
    int64_t until_us = choose_end_us();
    int way = chance_below(4);

    story("FAULT %s is cut off until %.6f (way %d)", host->name, (double)until_us / SECOND, way);
    if (way != 0)
        host->deaf_until_us = MAX(host->deaf_until_us, until_us);
    if (way != 1)
        host->mute_until_us = MAX(host->mute_until_us, until_us);
    if (way < 2)
        TALLY("Network: a host was cut off one way");
    else
        TALLY("Network: a host was cut off both ways");
}

/* Hosts */

/* A host that sleeps counts the time, and a virtual machine that is paused may not. */
static void freeze(struct host *host)
{
    int64_t until_us;

    if (host->frozen_until_us > world_now_us)
        return;
    host->frozen_until_us = until_us = choose_end_us();
    excuse_host_until(host, until_us);
    story("FAULT %s is frozen until %.6f", host->name, (double)until_us / SECOND);
    if (chance_one_in(2)) {
        TALLY("Host: frozen, with its clock running");
        return;
    }
    host->boot_offset_us -= (int64_t)((double)(until_us - world_now_us) * host->clock_rate) - 1;
    TALLY("Host: frozen, with its clock");
}

static void slow_down(struct host *near)
{
    const struct process *schedd = choose_victim(&schedd_program, near);
    bool is_slow = chance_one_in(2);
    int64_t until_us = choose_end_us();

    if (!schedd)
        return;
    story("FAULT %s is %s until %.6f", schedd->name, is_slow ? "slow" : "clogged",
          (double)until_us / SECOND);
    *(is_slow ? &schedd->host->slow_until_us : &schedd->host->clogged_until_us) = until_us;
    if (is_slow)
        TALLY("Stall: a schedd was slow in all its turns");
}

static void set_clock(struct host *host)
{
    int64_t jump_us = chance_scaled(SECOND / 2, 400 * 86400 * SECOND);

    if (chance_one_in(2)) {
        jump_us = -jump_us;
        TALLY("Host: its date was set back");
    } else {
        TALLY("Host: its date was set forward");
    }
    story("FAULT the date of %s jumps by %.3f s", host->name, (double)jump_us / SECOND);
    host->wall_offset_us += jump_us;
}

static void bring_owner(struct host *host)
{
    host->owner_leaves_us = choose_end_us();
    story("FAULT the owner of %s is back until %.6f", host->name,
          (double)host->owner_leaves_us / SECOND);
    TALLY("Machine: its owner came back");
}

static void fill_disk(struct host *near)
{
    struct process *schedd = choose_victim(&schedd_program, near);

    if (!schedd)
        return;
    schedd->host->disk_full_until_us = choose_end_us();
    story("FAULT the disk of %s is full until %.6f", schedd->host->name,
          (double)schedd->host->disk_full_until_us / SECOND);
    TALLY("Disk: a queue's disk was full");
    if (chance_one_in(2))
        crash(schedd);
}

static void drain(struct host *host)
{
    story("FAULT %s is drained", host->name);
    is_drained[host - hosts] = true;
    process_await(user_drain(host, (int)chance_between(DRAIN_CANCEL, DRAIN_NOW)));
    TALLY("Machine: an administrator drained it");
}

static void administer(struct host *near)
{
    static const struct program *const programs[] = { &schedd_program, &startd_program,
                                                      &matchmaker_program };
    const struct process *daemon = choose_victim(CHANCE_OF(programs), near);
    int mode = chance_below(STOP_DETACH + 2);

    if (!daemon)
        return;
    story("FAULT %s is told to stop in the mode %d, or else to reload", daemon->name, mode);
    if (mode > STOP_DETACH) {
        supervisor_order(daemon, CONTROL_RELOAD, 1);
        TALLY("Machine: a daemon reloaded its settings");
    } else {
        supervisor_order(daemon, CONTROL_STOP, mode);
        TALLY("Machine: a daemon was stopped in order");
    }
}

static struct {
    void (*strike)(struct host *host);
    int weight;
    bool is_gentle;
    bool is_chosen;
} kinds[] = {
    { deal_blow, 5, .is_gentle = true, .is_chosen = true },
    { lay_ambush, 1, .is_gentle = true },
    { set_clock, 1, .is_gentle = true },
    { drain, 1, .is_gentle = true },
    { administer, 1, .is_gentle = true },
    { break_stream, .weight = 1 },
    { hold_up_stream, .weight = 1 },
    { cut_off, .weight = 2 },
    { freeze, .weight = 1 },
    { bring_owner, .weight = 1 },
    { fill_disk, .weight = 1 },
    { slow_down, .weight = 1 },
};

void faults_choose(void)
{
    int rarity = (int)chance_between(1, 6);

    storm_is_gentle = chance_one_in(5);
    for (size_t i = 0; i < G_N_ELEMENTS(blows); i++)
        blow_is_chosen[i] = chance_one_in(rarity) && (!storm_is_gentle || is_gentle(&blows[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        kinds[i].is_chosen |= chance_one_in(2) && (!storm_is_gentle || kinds[i].is_gentle);
    for (int64_t left = chance_between(-2, 6); left > 0; left--)
        lay_ambush(NULL);
    world_is_stormy = true;
}

void faults_strike(struct host *near)
{
    size_t chosen = 0;
    int weights = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i].is_chosen && chance_below(weights += kinds[i].weight) < kinds[i].weight)
            chosen = i;
    }
    kinds[chosen].strike(near && !chance_one_in(3) ? near : host_by_chance(0));
}

static bool all_hosts_are_up(void)
{
    for (int i = 0; i < host_count; i++) {
        if (!hosts[i].is_up)
            return false;
    }
    return true;
}

void faults_end(void)
{
    world_is_stormy = false;
    do
        process_sleep(MAX(last_ends_us - world_now_us, 100 * MILLISECOND));
    while (!all_hosts_are_up());
    for (int i = 0; i < host_count; i++) {
        if (is_drained[i])
            process_await(user_drain(&hosts[i], DRAIN_CANCEL));
    }
    story("the faults are over");
}
