#include "mpiexec/managed/house.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/clock.h"
#include "mpiexec/inlet.h"
#include "mpiexec/managed/keeper.h"
#include "mpiexec/managed/outfit.h"
#include "mpiexec/outlets.h"

enum {
    LAST_WORDS_MS = 1000, /* for what a rank has left behind with its output open */
    DOUBT_MS = 1000,
    LOAD_PERIOD_MS = 1000,
    SMALL_BUFFER = 32 << 10,
};

struct house {
    struct machine *machine;
    struct floor_terms terms;
    struct outfit outfit;
    struct floor *floor;
    struct keeper *keeper; /* NULL unless ranks are recovered and files are in a sandbox */
    GHashTable *by_pid;
    GHashTable *by_rank;
    GQueue held;  /* residents that are not read until there is room above */
    GQueue ended; /* those whose output may not be over */
    int64_t awake_ms;
    int64_t doubt_ms; /* until when it may yet hear that it has been given up */
    double load;
    int64_t load_ms;
};

struct resident {
    struct rank rank; /* first, so that either stands for the other */
    struct tenant *tenant;
    struct channel channel;
    struct event *readable; /* these two are NULL once the socket is closed */
    struct event *writable;
    bool has_finished;
    int64_t cut_off_ms;
};

static struct house *house_of(const struct resident *resident)
{
    return resident->rank.machine->house;
}

/* A rank's socket */

static void hang_up(struct resident *resident)
{
    g_queue_remove(&house_of(resident)->held, resident);
    g_clear_pointer(&resident->readable, event_free);
    g_clear_pointer(&resident->writable, event_free);
    channel_close(&resident->channel);
}

/* If the rank is gone, what it said last is still to be read. */
static void write_on(struct resident *resident)
{
    struct channel *channel = &resident->channel;
    bool has_more = true;
    int rc = 1;

    while (resident->writable && has_more && rc > 0) {
        has_more = tenant_speak(resident->tenant, &channel->out);
        rc = channel_flush(channel);
    }
    if (rc == 0)
        event_add(resident->writable, NULL);
    else if (channel->out.capacity > SMALL_BUFFER)
        frame_buffer_clear(&channel->out);
}

static void on_writable(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *resident)
{
    write_on(resident);
}

/* Returns how many bytes it read. A blocked rank keeps no large buffer. */
static size_t read_some(struct resident *resident)
{
    struct channel *channel = &resident->channel;
    size_t had = channel->in_end - channel->in_start;
    bool is_open = channel_fill(channel) == 0;
    size_t got = channel->in_end - channel->in_start - had;
    struct frame frame;

    for (int rc; is_open && (rc = channel_next(channel, &frame, NULL)) != 0;) {
        frame.bad = rc < 0;
        is_open = floor_take_frame(house_of(resident)->floor, resident->tenant, &frame);
    }
    if (!is_open) {
        hang_up(resident);
    } else if (resident->tenant->state == TENANT_BLOCKED && channel->in_capacity > SMALL_BUFFER &&
               channel->in_start == channel->in_end) {
        free(channel->in);
        *channel = (struct channel){ channel->fd, .out = channel->out };
    }
    loop_stir(resident->rank.machine->manager.loop);
    return got;
}

static void on_readable(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct resident *resident = context;

    if (tree_link_has_room(resident->rank.machine->uplink.link)) {
        read_some(resident);
        return;
    }
    event_del(resident->readable);
    g_queue_push_tail(&house_of(resident)->held, resident);
}

/* All that it has said by now, with or without room. */
static void catch_up(struct resident *resident)
{
    int waiting = 0;

    if (resident->readable)
        ioctl(resident->channel.fd, FIONREAD, &waiting);
    for (size_t got = 1; resident->readable && waiting > 0 && got > 0; waiting -= (int)got)
        got = read_some(resident);
}

/* A line may tell of an outcome, which has to reach the log first. */
static void before_output(struct rank *rank)
{
    if (floor_logs(rank->machine->house->floor))
        catch_up((struct resident *)rank);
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

static void welcome(struct house *house, struct resident *resident, struct frame memory)
{
    struct frame_buffer *out = &resident->channel.out;

    frame_begin(out, RANK_WELCOME);
    frame_put_int(out, resident->rank.number);
    frame_put_int(out, house->terms.ranks);
    frame_put_int(out, house->terms.job.monitor >= MONITOR_RANKS);
    frame_put_int(out, floor_logs(house->floor));
    frame_put_int(out, house->machine->manager.clock_offset_us * 1000);
    frame_put_string(out, g_get_host_name());
    frame_put_bytes(out, memory.at, fields_size(&memory));
    write_on(resident);
}

static struct resident *resident_new(struct house *house, struct tenant *tenant, int fd)
{
    struct loop *loop = house->machine->manager.loop;
    struct resident *resident = g_new(struct resident, 1);

    evutil_make_socket_nonblocking(fd);
    *resident = (struct resident){
        .rank = { house->machine, .number = tenant->rank },
        .tenant = tenant,
        .channel.fd = fd,
        .readable = manager_watch(loop, fd, on_readable, resident),
        .writable = event_new(loop_base(loop), fd, EV_WRITE, on_writable, resident),
    };
    return resident;
}

static void resident_free(struct resident *resident, bool sends_broken_line)
{
    hang_up(resident);
    inlet_shut(&resident->rank);
    outlets_finish(&resident->rank, sends_broken_line, resident->has_finished);
    g_free(resident);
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
    tenant->body = resident = resident_new(house, tenant, ends[0]);
    welcome(house, resident, memory);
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
    write_on(tenant->body);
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

static int64_t microseconds(struct timeval time)
{
    return (int64_t)time.tv_sec * G_USEC_PER_SEC + time.tv_usec;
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
    resident->rank.is_alive = false;
    catch_up(resident);
    hang_up(resident);
    resident->has_finished =
        floor_note_end(house->floor, resident->tenant, status,
                       microseconds(usage.ru_utime) + microseconds(usage.ru_stime));
    if (!resident->has_finished)
        kill(-pid, SIGKILL);
    outlets_drain(&resident->rank);
    resident->cut_off_ms = xp_boot_ms() + LAST_WORDS_MS;
    g_queue_push_tail(&house->ended, resident);
    return true;
}

static void release(struct tenant *tenant, bool is_saved, void *context)
{
    struct house *house = context;

    tenant->is_blameless |= !is_saved;
    floor_dismiss(house->floor, tenant);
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
        kill(-resident->rank.pid, SIGKILL);
    g_hash_table_remove(house->by_rank, GINT_TO_POINTER(tenant->rank));
    resident_free(resident, !was_killed || tenant->has_given_up || !floor_logs(house->floor));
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
    for (struct resident *held; has_room(house) && (held = g_queue_pop_head(&house->held));) {
        event_add(held->readable, NULL);
        read_some(held);
    }
    may_create = !is_in_doubt(house) && has_room(house) && outlets_have_room(machine->outlets);
    manager_task_by(&machine->manager, machine->wake, floor_advance(house->floor, may_create));
    if (house->keeper)
        keeper_advance(house->keeper, g_hash_table_size(house->by_pid) == 0);
    tree_link_make_room(machine->uplink.link);
}

/* What a rank prints because it is asked to end would stand for lines of its next life. */
static void mute(void *pid XP_UNUSED, void *data, void *context XP_UNUSED)
{
    struct resident *resident = data;

    catch_up(resident);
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
    if (machine->is_signalled && floor_logs(house->floor))
        g_hash_table_foreach(house->by_pid, mute, NULL);
    if (machine->is_signalled)
        floor_stop(house->floor);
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
    if (machine->house && post->kind >= POST_PLAN && post->kind <= POST_MADE)
        return keeper_take_post(machine->house->keeper, post);
    return !machine->house || post->kind == POST_START
               ? 0
               : floor_take_post(machine->house->floor, post);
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
    house->floor =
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
