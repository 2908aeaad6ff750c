#include "simulation/faults.h"

#include "base/control.h"
#include "simulation/blows.h"
#include "simulation/chance.h"
#include "simulation/excuses.h"
#include "simulation/models/supervisor.h"
#include "simulation/os/socket.h"
#include "simulation/os/stand_in.h"
#include "simulation/story.h"
#include "simulation/tally.h"
#include "simulation/users.h"
#include "wire/messages.h"

static bool is_drained[MOST_HOSTS];

/* The network */

static void break_stream(struct host *near UNUSED)
{
    struct socket *end = socket_by_chance();

    if (!end)
        return;
    socket_break(end, chance_one_in(2) ? world_now_us : fault_end_by_chance());
    excuse_parallel_jobs();
    TALLY("Network: a stream broke");
}

/* What it holds comes late, and perhaps only after the sender has given it up and called again. */
static void hold_up_stream(struct host *near UNUSED)
{
    struct socket *end = socket_by_chance();

    if (!end)
        return;
    socket_hold_up(end, fault_end_by_chance());
    TALLY("Network: a stream was held up");
    if (chance_one_in(2)) {
        process_sleep(chance_scaled(MILLISECOND, 4 * SECOND));
        socket_break(end, world_now_us);
        excuse_parallel_jobs();
    }
}

static void cut_off(struct host *host)
{
    int64_t until_us = fault_end_by_chance();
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
    host->frozen_until_us = until_us = fault_end_by_chance();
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
    const struct process *schedd = process_by_chance(&schedd_program, near);
    bool is_slow = chance_one_in(2);
    int64_t until_us = fault_end_by_chance();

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
    host->owner_leaves_us = fault_end_by_chance();
    story("FAULT the owner of %s is back until %.6f", host->name,
          (double)host->owner_leaves_us / SECOND);
    TALLY("Machine: its owner came back");
}

static void fill_disk(struct host *near)
{
    struct process *schedd = process_by_chance(&schedd_program, near);

    if (!schedd)
        return;
    schedd->host->disk_full_until_us = fault_end_by_chance();
    story("FAULT the disk of %s is full until %.6f", schedd->host->name,
          (double)schedd->host->disk_full_until_us / SECOND);
    TALLY("Disk: a queue's disk was full");
    if (chance_one_in(2))
        process_signal(schedd, SIGKILL);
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
    const struct process *daemon = process_by_chance(CHANCE_OF(programs), near);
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
    { blows_deal, 5, .is_gentle = true, .is_chosen = true },
    { blows_lay_ambush, 1, .is_gentle = true },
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
    blows_choose(rarity);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        kinds[i].is_chosen |= chance_one_in(2) && (!storm_is_gentle || kinds[i].is_gentle);
    for (int64_t left = chance_between(-2, 6); left > 0; left--)
        blows_lay_ambush(NULL);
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
        process_sleep(MAX(last_fault_end_us() - world_now_us, 100 * MILLISECOND));
    while (!all_hosts_are_up());
    for (int i = 0; i < host_count; i++) {
        if (is_drained[i])
            process_await(user_drain(&hosts[i], DRAIN_CANCEL));
    }
    story("the faults are over");
}
