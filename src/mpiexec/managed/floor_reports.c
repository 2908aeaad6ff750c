/* floor_reports.c - the part of floor.h that tells those above how it stands. */
#include "mpiexec/managed/floor_internal.h"
#include "mpiexec/managed/roll_call.h"

enum { RECORDS_SIZE = 32 << 10, LONGEST_POLLING_GAP_US = 1000 * 1000 };

/* Rather than computing since a poll that failed. */
static bool only_polls(const struct floor *floor, const struct tenant *tenant)
{
    return tenant->is_spinning && floor_now_us(floor) < tenant->state_us + LONGEST_POLLING_GAP_US;
}

/* Load */

static double active_us_of(const struct tenant *tenant, int64_t now_us)
{
    return (double)MAX(tenant->active_us + now_us - tenant->state_us, 1);
}

/* At any higher speed, this running rank would be far overdue. */
static double overdue_speed(const struct tenant *tenant, int64_t now_us)
{
    return 2 * (double)tenant->cost / active_us_of(tenant, now_us);
}

/* Time with a turn is wall time, so the speed already reflects whatever else the host runs. A rank
 * that is far overdue, such as a master that computes, shows that its turn is of little use. */
static void add_running(const struct floor *floor, struct load *load)
{
    double speed = floor->measured_us > 0 ? floor->measured_cost / floor->measured_us : 0;
    double rate = speed * floor->terms.turns;
    int64_t now_us = floor_now_us(floor);

    for (const GList *link = floor->by_state[TENANT_RUNNING].head; link; link = link->next) {
        const struct tenant *tenant = link->data;
        double cost = (double)tenant->cost;
        double done = speed > 0 ? speed * active_us_of(tenant, now_us) : cost / 2;

        load->running_cost += (int64_t)MAX(cost - done, cost / 4);
        rate -= MAX(speed - overdue_speed(tenant, now_us), 0);
    }
    load->rate = load_rate(rate * G_USEC_PER_SEC);
}

/* Without it, a machine too slow to finish any rank would pass for one of the usual speed. */
static int64_t rate_bound(const struct floor *floor)
{
    double rate = 0;

    if (floor->measured_us > 0 || floor_count(floor, TENANT_RUNNING) < floor->terms.turns)
        return 0;
    for (const GList *link = floor->by_state[TENANT_RUNNING].head; link; link = link->next)
        rate += overdue_speed(link->data, floor_now_us(floor));
    return load_rate(rate * G_USEC_PER_SEC);
}

struct load floor_load(const struct floor *floor)
{
    struct load load = { .turns = floor->is_retiring ? 0 : floor->terms.turns,
                         .backlog = lobby_backlog(floor->lobby),
                         .blocked_cost = floor->waiting_cost,
                         .rate_bound = rate_bound(floor),
                         .tickets = floor->tickets };
    int64_t wanted = floor_count(floor, TENANT_RUNNING) + floor_count(floor, TENANT_WOKEN) +
                     load.backlog.due_count;

    for (const GList *link = floor->by_state[TENANT_RUNNING].head; link; link = link->next)
        wanted -= only_polls(floor, link->data);
    load.hunger = floor_is_full(floor) ? 0 : MAX(load.turns - wanted, 0);
    add_running(floor, &load);
    if (floor_is_full(floor)) /* its ranks will start sooner anywhere else */
        load.rate = 1;
    return load;
}

void floor_tell_load(struct floor *floor, bool must)
{
    struct load load = floor_load(floor);
    int64_t now_us = floor_now_us(floor);
    bool is_time = now_us >= floor->teller.next_us;

    if (load_is_news(&floor->teller, &load, now_us) || must) {
        floor->teller.told = load;
        floor_send(floor, load_draft(floor->terms.member, &load));
        if (floor->terms.job.monitor == MONITOR_ALL)
            floor_record(floor, NULL,
                         (struct record){ RECORD_QUEUE, .peer = floor_blocked(floor),
                                          .size = load.backlog.count, .time_us = now_us });
    }
    if (is_time)
        floor_send_records(floor);
}

/* The roll call */

static enum stance stance_of(const struct floor *floor)
{
    bool will_leave =
        floor->is_retiring && (floor->evict_us < INT64_MAX || floor_blocked(floor) == 0);

    if (floor_count(floor, TENANT_WOKEN) > 0 || floor_count(floor, TENANT_ENDED) > 0 ||
        floor_next_guest(floor) || !porter_is_idle(&floor->porter) || will_leave ||
        floor->is_stopped)
        return STANCE_BUSY;
    for (const GList *link = floor->by_state[TENANT_RUNNING].head; link; link = link->next) {
        if (!only_polls(floor, link->data))
            return STANCE_BUSY;
    }
    return floor_count(floor, TENANT_RUNNING) + floor_count(floor, TENANT_POLLING) > 0
               ? STANCE_SPINNING
               : STANCE_STALLED;
}

static void add_waiters(const struct floor *floor, struct roll_answer *answer)
{
    struct waiter waiter = { 0 };
    const struct guest *guest = lobby_first_unready(floor->lobby, &waiter.peer);

    if (guest) {
        waiter.rank = guest->ticket.rank;
        roll_answer_add(answer, &waiter);
    }
    for (int state = TENANT_BLOCKED; state <= TENANT_POLLING; state++) {
        for (const GList *link = floor->by_state[state].head; link; link = link->next) {
            const struct tenant *tenant = link->data;
            struct pattern awaited = tenant_awaited(tenant);

            waiter = (struct waiter){ tenant->rank, .peer = awaited.from, .tag = awaited.tag,
                                      .is_replaying = tenant_is_replaying(tenant) };
            g_strlcpy(waiter.call, tenant->question.call, sizeof waiter.call);
            roll_answer_add(answer, &waiter);
        }
    }
}

void floor_answer_call(struct floor *floor, int64_t wave)
{
    struct roll_answer answer = {
        .wave = wave,
        .activity = floor->activity,
        .stance = stance_of(floor),
        .running = floor_count(floor, TENANT_RUNNING),
        .blocked = floor_blocked(floor),
        .waiting = (int)lobby_backlog(floor->lobby).count,
        .is_full = floor_is_full(floor),
    };

    answer.is_empty = floor->is_retiring && g_hash_table_size(floor->tenants) == 0 &&
                      answer.waiting == 0 && porter_is_idle(&floor->porter);
    if (answer.stance != STANCE_BUSY)
        add_waiters(floor, &answer);
    floor_send(floor, roll_answer_draft(floor->terms.member, &answer));
}

/* Monitoring */

void floor_record(struct floor *floor, const struct tenant *tenant, struct record record)
{
    if (!floor->terms.job.is_recorded)
        return;
    record.member = floor->terms.member;
    record.rank = tenant ? tenant->rank : -1;
    record.lane = tenant ? tenant->lane : 0;
    record.load_percent = floor->world->load_percent(floor->context);
    if (floor->records.size == 0)
        floor->records = post_draft(TO_GLOBAL, floor->terms.member, POST_RECORDS);
    record_put(&floor->records, &record);
    if (floor->records.size >= RECORDS_SIZE)
        floor_send_records(floor);
}

void floor_send_records(struct floor *floor)
{
    if (floor->records.size > 0)
        floor_send(floor, floor->records);
    floor->records = (struct frame_buffer){ 0 };
}
