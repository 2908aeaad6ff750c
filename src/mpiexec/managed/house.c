#include "mpiexec/managed/house.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "mpiexec/managed/keeper.h"
#include "mpiexec/managed/outfit.h"
#include "mpiexec/managed/resident.h"
#include "mpiexec/outlets.h"

enum {
    LAST_WORDS_MS = 1000, /* for what a rank has left behind with its output open */
    DOUBT_MS = 1000,
    LOAD_PERIOD_MS = 1000,
};

struct house {
    struct machine *machine;
    struct floor_terms terms;
    struct outfit outfit;
    struct hall hall;
    struct keeper *keeper; /* NULL unless ranks are recovered and files are in a sandbox */
    GHashTable *by_pid;
    GHashTable *by_rank;
    GQueue ended; /* residents whose output may not be over */
    int64_t awake_ms;
    int64_t doubt_ms; /* until when it may yet hear that it has been given up */
    double load;
    int64_t load_ms;
};

/* A line may tell of an outcome, which has to reach the log first. */
static void before_output(struct rank *rank)
{
    if (floor_logs(rank->machine->house->hall.floor))
        resident_catch_up((struct resident *)rank);
}

/* For the floor */

static int64_t now_us(void *house)
{
    return manager_now_us(&((struct house *)house)->machine->manager);
}

static void send_up(struct frame_buffer draft, void *house)
{
    machine_send(((struct house *)house)->machine, draft);
}

static bool has_room(void *house)
{
    return tree_link_has_room(((struct house *)house)->machine->uplink.link);
}

static int create(struct tenant *tenant, struct frame memory, void *context)
{
    struct house *house = context;
    struct resident *resident;
    struct xp_error err;
    int ends[2];
    int rc;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        xp_fail_errno(&err, "cannot make a socket for rank %d", tenant->rank);
        send_up(post_failure(house->terms.member, OBSTACLE_PROGRAM, &err), house);
        return -1;
    }
    tenant->body = resident = resident_new(house->machine, &house->hall, tenant, ends[0]);
    resident_welcome(resident, &house->terms, memory);
    rc = outfit_start(&house->outfit, &resident->rank, ends[1]);
    close(ends[1]);
    if (rc < 0) {
        resident_free(resident, false);
        return -1;
    }
    g_hash_table_insert(house->by_pid, GINT_TO_POINTER(resident->rank.pid), resident);
    g_hash_table_insert(house->by_rank, GINT_TO_POINTER(tenant->rank), resident);
    return 0;
}

static void speak(struct tenant *tenant, void *house XP_UNUSED)
{
    resident_write_on(tenant->body);
}

static void evict(struct tenant *tenant, void *house XP_UNUSED)
{
    rank_signal(tenant->body, SIGKILL);
}

static int load_percent(void *context)
{
    struct house *house = context;

    if (xp_boot_ms() >= house->load_ms + LOAD_PERIOD_MS && getloadavg(&house->load, 1) == 1)
        house->load_ms = xp_boot_ms();
    return (int)(100 * house->load);
}

/* Ending */

/* Once a rank is reaped, any process may get its pid and make a group of it. What the rank has left
 * has fallen to this process, and keeps the number taken for as long as it is not reaped. */
static void kill_leftovers(const struct house *house, pid_t rank)
{
    if (!g_hash_table_contains(house->by_pid, GINT_TO_POINTER(rank)) &&
        waitid(P_PGID, rank, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT) == 0)
        kill(-rank, SIGKILL);
}

static bool reap(struct machine *machine, pid_t pid)
{
    struct house *house = machine->house;
    void *found = NULL;
    struct resident *resident;
    struct rusage usage = { 0 };
    int status = 0;

    if (!house || !g_hash_table_steal_extended(house->by_pid, GINT_TO_POINTER(pid), NULL, &found))
        return false;
    resident = found;
    wait4(pid, &status, 0, &usage);
    rank_note_end(&resident->rank);
    resident_catch_up(resident);
    resident_hang_up(resident);
    resident->has_finished =
        floor_note_end(house->hall.floor, resident->tenant, status,
                       xp_timeval_us(usage.ru_utime) + xp_timeval_us(usage.ru_stime));
    if (!resident->has_finished)
        kill_leftovers(house, pid);
    outlets_drain(&resident->rank);
    resident->cut_off_ms = xp_boot_ms() + LAST_WORDS_MS;
    g_queue_push_tail(&house->ended, resident);
    return true;
}

static void release(struct tenant *tenant, bool is_saved, void *context)
{
    struct house *house = context;

    tenant->is_blameless |= !is_saved;
    floor_dismiss(house->hall.floor, tenant);
    house->machine->live_ranks--;
}

/* The next life of a rank that was killed will print that line whole. */
static void dismiss(struct house *house, struct resident *resident)
{
    struct tenant *tenant = resident->tenant;
    bool has_finished = resident->has_finished;
    bool was_killed = tenant->is_blameless ||
                      (WIFSIGNALED(tenant->status) && WTERMSIG(tenant->status) == SIGKILL);

    if (!outlets_are_shut(&resident->rank))
        kill_leftovers(house, resident->rank.pid);
    g_hash_table_remove(house->by_rank, GINT_TO_POINTER(tenant->rank));
    resident_free(resident, !was_killed || tenant->has_given_up || !floor_logs(house->hall.floor));
    if (house->keeper)
        keeper_hold(house->keeper, tenant, has_finished);
    else
        release(tenant, true, house);
}

/* A slow reader must not use up the time of a filter such as tee. */
static void dismiss_the_quiet(struct house *house)
{
    int64_t now_ms = xp_boot_ms();

    for (guint left = house->ended.length; left > 0; left--) {
        struct resident *resident = g_queue_pop_head(&house->ended);

        if (!outlets_have_room(house->machine->outlets) && !house->machine->is_signalled)
            resident->cut_off_ms = now_ms + LAST_WORDS_MS;
        if (outlets_are_shut(&resident->rank) || now_ms >= resident->cut_off_ms) {
            dismiss(house, resident);
        } else {
            g_queue_push_tail(&house->ended, resident);
            task_by(house->machine->wake, resident->cut_off_ms);
        }
    }
}

/* For the machine manager */

/* After it was frozen for long, its waiting ranks may have run elsewhere. */
static bool is_in_doubt(struct house *house)
{
    int64_t now_ms = xp_boot_ms();

    if (house->awake_ms && now_ms - house->awake_ms > house->machine->uplink.contact.limit_ms)
        house->doubt_ms = now_ms + DOUBT_MS;
    house->awake_ms = now_ms;
    return now_ms < house->doubt_ms;
}

static void end_turn(struct machine *machine)
{
    struct house *house = machine->house;
    bool may_create;

    if (!house)
        return;
    dismiss_the_quiet(house);
    hall_read_held(&house->hall);
    may_create = !is_in_doubt(house) && has_room(house) && outlets_have_room(machine->outlets);
    manager_task_by(&machine->manager, machine->wake, floor_advance(house->hall.floor, may_create));
    if (house->keeper)
        keeper_advance(house->keeper, g_hash_table_size(house->by_pid) == 0);
    tree_link_make_room(machine->uplink.link);
}

/* What a rank prints because it is asked to end would stand for lines of its next life. */
static void mute(void *pid XP_UNUSED, void *data, void *context XP_UNUSED)
{
    struct resident *resident = data;

    resident_catch_up(resident);
    outlets_drain(&resident->rank);
    resident->rank.is_muted = true;
}

static void signal_one(void *pid XP_UNUSED, void *resident, void *number)
{
    rank_signal(resident, GPOINTER_TO_INT(number));
}

static void signal_all(const struct machine *machine, int number)
{
    struct house *house = machine->house;

    if (!house)
        return;
    if (machine->is_signalled && floor_logs(house->hall.floor))
        g_hash_table_foreach(house->by_pid, mute, NULL);
    if (machine->is_signalled)
        floor_stop(house->hall.floor);
    g_hash_table_foreach(house->by_pid, signal_one, GINT_TO_POINTER(number));
}

static struct rank *find(const struct machine *machine, int64_t number)
{
    return machine->house ? g_hash_table_lookup(machine->house->by_rank, GINT_TO_POINTER(number))
                          : NULL;
}

/* One that could not enrol has told why, and only waits for the job's end. */
static int take_post(struct machine *machine, struct post *post)
{
    if (machine->house &&
        (post->kind == POST_PLAN || post->kind == POST_UNPACKED || post->kind == POST_MADE))
        return keeper_take_post(machine->house->keeper, post);
    return !machine->house || post->kind == POST_START
               ? 0
               : floor_take_post(machine->house->hall.floor, post);
}

static int enrol(struct machine *machine, struct xp_error *err)
{
    static const struct floor_world world = { now_us, send_up, has_room,    create,
                                              speak,  evict,   load_percent };
    struct floor_terms terms = outfit_terms(machine);
    struct outfit outfit;
    struct house *house;

    if (outfit_init(&outfit, machine, terms.turns, err) < 0)
        return -1;
    machine->house = house = g_new(struct house, 1);
    *house = (struct house){ machine, terms, outfit, .by_pid = g_hash_table_new(NULL, NULL),
                             .by_rank = g_hash_table_new(NULL, NULL) };
    house->hall.floor =
        floor_new(&terms, spool_new(machine->manager.scratch, SPOOL_MEMORY), &world, house);
    if (terms.job.recovers && rank_host(machine).is_sandbox)
        house->keeper = keeper_new(machine, release, house);
    return terms.turns;
}

const struct hosting managed_hosting = {
    .enrol = enrol,
    .take_post = take_post,
    .find = find,
    .signal = signal_all,
    .reap = reap,
    .end_turn = end_turn,
    .before_output = before_output,
    .revives = true,
};
