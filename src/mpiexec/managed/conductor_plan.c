/* conductor_plan.c - the part of conductor.h that keeps ranks where the plan has them, and sends
 * those of a lost host to their backups.
 *
 * Only that host's ranks move. A primary that the plan would give up for a late input waits for
 * it instead, since the log has all that it needs. */
#include "job/manager.h"
#include "mpiexec/managed/conductor_internal.h"
#include "mpiexec/managed/hosts.h"
#include "mpiexec/managed/lag.h"
#include "mpiexec/managed/rank_plan.h"

enum { ANYWHERE = -1, NOT_YET = -2 };
enum { LAG_PATIENCE_MS = 1000 };
enum { RESETTLE_US = 1000 * 1000 }; /* between looks at ranks whose host is awaited */

struct course {
    struct hosts *hosts;
    struct rank_plan planned;
    struct lag *lag; /* NULL once ranks may move for balance */

    bool has_backups;  /* that still apply */
    int lost_host;     /* whose backups have started, or NO_MACHINE */
    GArray *displaced; /* ranks that are nowhere */
    int64_t resettle_us;
};

static const char *host_name(const struct course *course, int host)
{
    int count;

    return hosts_machines(course->hosts, &count)[host].name;
}

/* Takes over the sentence. */
static void say(const struct conductor *conductor, char *sentence)
{
    conductor->world->say(sentence, conductor->context);
    g_free(sentence);
}

static void allow_balancing(struct conductor *conductor)
{
    if (conductor->course->lag)
        dealer_hold(conductor->dealer, false);
    g_clear_pointer(&conductor->course->lag, lag_free);
}

/* `static` would take the chance to share ranks out, as it does for a new host. */
static void allow_relief(struct conductor *conductor)
{
    if (conductor->stage.terms.balance != BALANCE_STATIC)
        allow_balancing(conductor);
}

/* Tickets */

static bool is_backup(const struct course *course, int rank)
{
    return course->has_backups && course->planned.plan->tasks[rank].machine == course->lost_host;
}

static struct placement copy_of(const struct course *course, int rank)
{
    return (is_backup(course, rank) ? course->planned.backups : course->planned.plan->tasks)[rank];
}

static int place_of(const struct course *course, int rank)
{
    return (is_backup(course, rank) ? course->planned.backup_places : course->planned.places)[rank];
}

/* In strict order, a backup must not wait behind a primary that may be waiting for it. */
void conductor_fill_ticket(const struct conductor *conductor, struct ticket *ticket)
{
    const struct course *course = conductor->course;

    ticket->order = place_of(course, ticket->rank);
    ticket->cost = ticket_cost(task_graph_task(conductor->stage.graph, ticket->rank)->cost);
    if (is_backup(course, ticket->rank)) {
        ticket->moves = TICKET_MOST_MOVES;
        ticket->is_urgent |= conductor->stage.terms.order == ORDER_STRICT;
    }
}

/* Backups */

static void start_backups(struct conductor *conductor, int host)
{
    struct course *course = conductor->course;

    course->lost_host = host;
    say(conductor,
        g_strdup_printf("the ranks of %s start as their planned backups", host_name(course, host)));
}

static void give_up_backups(struct conductor *conductor, int host)
{
    struct course *course = conductor->course;

    course->has_backups = false;
    allow_relief(conductor);
    say(conductor, g_strdup_printf("%s is gone too, so lost ranks now go wherever there is room",
                                   host_name(course, host)));
}

/* A member, ANYWHERE or NOT_YET. */
static int find_home(struct conductor *conductor, int rank)
{
    struct course *course = conductor->course;

    while (course->has_backups) {
        struct placement at = copy_of(course, rank);
        int member = hosts_member(course->hosts, at);

        if (member >= 0)
            return member;
        if (hosts_awaits(course->hosts, at.machine, conductor_now_us(conductor)))
            return NOT_YET;
        (course->lost_host == NO_MACHINE ? start_backups : give_up_backups)(conductor, at.machine);
    }
    return ANYWHERE;
}

static int compare_places(const void *a, const void *b, void *course)
{
    return place_of(course, *(const int *)a) - place_of(course, *(const int *)b);
}

static void record_backup(const struct conductor *conductor, int rank, int member)
{
    conductor->world->record(
        &(struct record){ RECORD_BACKUP, member, rank, .time_us = conductor_now_us(conductor) },
        conductor->context);
}

/* Which copies apply must be known before they can be put in order. */
static void resettle(struct conductor *conductor)
{
    struct course *course = conductor->course;
    g_autoptr(GArray) ranks = course->displaced;
    int placed = 0;

    course->displaced = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < ranks->len; i++)
        find_home(conductor, g_array_index(ranks, int, i));
    g_array_sort_with_data(ranks, compare_places, course);
    for (guint i = 0; i < ranks->len; i++) {
        int rank = g_array_index(ranks, int, i);
        int home = find_home(conductor, rank);

        if (home == NOT_YET) {
            g_array_append_val(course->displaced, rank);
            continue;
        }
        if (is_backup(course, rank))
            record_backup(conductor, rank, home);
        conductor_place(conductor, rank, home, placed++ < URGENT_ORPHANS);
    }
}

bool conductor_displace(struct conductor *conductor, int rank)
{
    struct course *course = conductor->course;

    if (!course || !course->has_backups || !conductor->recovers)
        return false;
    g_array_append_val(course->displaced, rank);
    course->resettle_us = INT64_MIN;
    return true;
}

bool conductor_has_displaced(const struct conductor *conductor)
{
    return conductor->course && conductor->course->displaced->len > 0;
}

/* Members */

void conductor_note_arrival(struct conductor *conductor, int member,
                            const struct plan_machine *machine)
{
    struct course *course = conductor->course;

    if (!hosts_join(course->hosts, member, machine, conductor_now_us(conductor)) ||
        !course->has_backups)
        allow_balancing(conductor);
    course->resettle_us = INT64_MIN;
}

void conductor_note_leaving(struct conductor *conductor, int member, int cause)
{
    struct course *course = conductor->course;

    if (!course)
        return;
    hosts_leave(course->hosts, member, cause, conductor_now_us(conductor));
    if (!course->has_backups)
        allow_relief(conductor);
}

/* As a whole */

/* A host that has fallen silent lags too, and is a case for the backups. */
static int64_t patience_with_lag_us(const struct conductor *conductor)
{
    int64_t silence_ms = conductor->stage.heartbeat_limit_ms + MANAGER_MARGIN_MS;

    return 1000 * (LAG_PATIENCE_MS + (conductor->course->has_backups ? silence_ms : 0));
}

static void tell_warnings(const struct conductor *conductor)
{
    const GPtrArray *warnings = conductor->course->planned.warnings;
    char *misfit = hosts_misfit(conductor->course->hosts, conductor->stage.graph);

    if (misfit)
        say(conductor, misfit);
    for (guint i = 0; i < warnings->len; i++)
        conductor->world->say(warnings->pdata[i], conductor->context);
}

void conductor_follow_plan(struct conductor *conductor, const struct plan_machine *machines,
                           const int *members, int count)
{
    const struct conductor_stage *stage = &conductor->stage;
    struct course *course = conductor->course = g_new0(struct course, 1);
    bool *has_finished = g_new(bool, stage->ranks);
    struct rank_plan_request request = { stage->graph, has_finished,
                                         .wants_backups = stage->terms.has_backups,
                                         .heartbeat_limit_ms = stage->heartbeat_limit_ms };

    for (int rank = 0; rank < stage->ranks; rank++)
        has_finished[rank] = conductor->of[rank].has_finished;
    course->hosts = hosts_new(stage->graph, machines, members, count);
    request.machines = hosts_machines(course->hosts, &request.machine_count);
    course->planned = rank_plan_make(&request);
    course->has_backups = course->planned.backups;
    course->lag =
        lag_new(course->planned.plan, patience_with_lag_us(conductor), conductor_now_us(conductor));
    course->lost_host = NO_MACHINE;
    course->displaced = g_array_new(FALSE, FALSE, sizeof(int));
    tell_warnings(conductor);
    dealer_hold(conductor->dealer, true);
    for (int i = 0; i < stage->ranks; i++) {
        int rank = course->planned.plan->order[i];

        if (!has_finished[rank])
            conductor_place(conductor, rank, hosts_member(course->hosts, copy_of(course, rank)),
                            false);
    }
    g_free(has_finished);
}

void conductor_note_progress(struct conductor *conductor, int rank)
{
    if (conductor->course && conductor->course->lag)
        lag_note_finish(conductor->course->lag, rank, conductor_now_us(conductor));
}

/* Once a host is lost, the run is behind its primaries' times, and is meant to be. */
void conductor_keep_course(struct conductor *conductor)
{
    struct course *course = conductor->course;
    int64_t now_us = conductor_now_us(conductor);

    if (course->displaced->len > 0 && now_us >= course->resettle_us) {
        course->resettle_us = now_us + RESETTLE_US;
        resettle(conductor);
    }
    if (course->lag && course->lost_host == NO_MACHINE && course->displaced->len == 0 &&
        lag_is_large(course->lag, now_us))
        allow_relief(conductor);
}

void course_free(struct course *course)
{
    if (!course)
        return;
    hosts_free(course->hosts);
    lag_free(course->lag);
    rank_plan_clear(&course->planned);
    g_array_unref(course->displaced);
    g_free(course);
}
