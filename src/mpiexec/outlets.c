#include "mpiexec/outlets.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process_tree.h"
#include "mpiexec/streams.h"

enum {
    WINDOW = 256 << 10,
    PIECE_SIZE = 64 << 10,
    LONGEST_LINE = 1 << 20,
    MOST_DRAINED_PIECES = 64, /* more than a pipe or terminal holds; a rank's child may write on */
    LAST_WORDS_MS = 1000,
    LONGEST_LAST_WORDS_MS = 60 * 1000,
    LAST_WORDS_SIZE = 4 << 20,
    PROMPT_MS = 100,
};

struct outlets {
    struct machine *machine;
    int64_t unwritten;
    GQueue paused;
    int open;
    int64_t ended_ms; /* 0 until the ranks have ended */
    int64_t closing_ms;
    int64_t leftover_cpu_us; /* at the last look */
};

struct outlet {
    struct rank *rank;
    int stream;
    struct event *readable; /* NULL after its end */
    GString *text;          /* since the last end of a line */
    struct task *prompt;    /* NULL unless somebody may be waiting to see that */
};

static struct outlets *outlets_of(const struct outlet *outlet)
{
    return outlet->rank->machine->outlets;
}

static void send_text(struct outlet *outlet, size_t size)
{
    struct machine *machine = outlet->rank->machine;
    struct frame_buffer draft;

    if (size == 0)
        return;
    if (machine->hosting->before_output)
        machine->hosting->before_output(outlet->rank);
    draft = machine_draft(machine, POST_OUTPUT, outlet->rank->number);
    frame_put_int(&draft, outlet->stream);
    frame_put_bytes(&draft, outlet->text->str, size);
    machine_send(machine, draft);
    machine->outlets->unwritten += (int64_t)size;
    g_string_erase(outlet->text, 0, (gssize)size);
    if (outlet->prompt)
        task_cancel(outlet->prompt);
}

/* While output is on its way, the rest of the line may only be held up behind it. */
static void send_prompt(void *context)
{
    struct outlet *outlet = context;

    if (outlets_of(outlet)->unwritten > 0)
        task_after(outlet->prompt, PROMPT_MS);
    else
        send_text(outlet, outlet->text->len);
}

static void shut(struct outlet *outlet)
{
    int fd;

    if (!outlet || !outlet->readable)
        return;
    fd = event_get_fd(outlet->readable);
    if (!outlet->rank->machine->hosting->revives)
        send_text(outlet, outlet->text->len);
    event_free(g_steal_pointer(&outlet->readable));
    close(fd);
    outlets_of(outlet)->open--;
    loop_stir(outlet->rank->machine->manager.loop);
}

/* False if there was nothing. A terminal's end shows as an error. */
static bool read_piece(struct outlet *outlet)
{
    static char piece[PIECE_SIZE];
    ssize_t size = read(event_get_fd(outlet->readable), piece, sizeof piece);
    const char *newline = size > 0 ? memrchr(piece, '\n', size) : NULL;
    size_t whole = newline ? outlet->text->len + (newline + 1 - piece) : 0;

    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            shut(outlet);
        return false;
    }
    if (outlet->rank->is_muted)
        return true;
    g_string_append_len(outlet->text, piece, size);
    send_text(outlet, !whole && outlet->text->len > LONGEST_LINE ? outlet->text->len : whole);
    if (outlet->prompt && outlet->text->len > 0)
        task_by(outlet->prompt, xp_boot_ms() + PROMPT_MS);
    return true;
}

static void on_readable(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct outlet *outlet = context;
    struct outlets *outlets = outlets_of(outlet);

    if (outlets->unwritten < WINDOW) {
        read_piece(outlet);
        return;
    }
    event_del(outlet->readable);
    g_queue_push_tail(&outlets->paused, outlet);
}

void outlets_credit(struct outlets *outlets, int64_t size)
{
    struct outlet *outlet;

    outlets->unwritten -= size;
    while (outlets->unwritten < WINDOW && (outlet = g_queue_pop_head(&outlets->paused))) {
        if (outlet->readable) {
            event_add(outlet->readable, NULL);
            read_piece(outlet);
        }
    }
}

void outlets_drain(struct rank *rank)
{
    for (int stream = 0; stream < 2; stream++) {
        struct outlet *outlet = rank->outlets[stream];

        for (int left = MOST_DRAINED_PIECES;
             left > 0 && outlet && outlet->readable && read_piece(outlet);)
            left--;
    }
}

/* A filter such as sort computes, or waits for the reader; a daemon sleeps. */
static bool leftovers_are_at_work(struct outlets *outlets)
{
    int64_t before_us = outlets->leftover_cpu_us;
    struct pids pids = { 0 };
    struct cpu_time used;

    pids_add_children(&pids, getpid());
    for (size_t i = 0; i < pids.count; i++) {
        if (pids.at[i] == outlets->machine->site_manager)
            pids.at[i] = pids.at[--pids.count];
    }
    pids_add_descendants(&pids);
    used = pids_cpu_time(&pids);
    free(pids.at);
    outlets->leftover_cpu_us = used.user_us + used.system_us;
    return outlets->leftover_cpu_us != before_us || outlets->paused.length > 0;
}

bool outlets_have_room(const struct outlets *outlets)
{
    return outlets->unwritten < WINDOW;
}

bool outlets_are_shut(const struct rank *rank)
{
    return !rank->outlets[0] || !rank->outlets[1] ||
           (!rank->outlets[0]->readable && !rank->outlets[1]->readable);
}

static void cut_off(struct rank *rank, bool sends_broken_line, bool tells)
{
    struct outlet *errors = rank->outlets[1];
    bool is_open;

    outlets_drain(rank);
    is_open = !outlets_are_shut(rank);
    for (int stream = 0; stream < 2 && rank->outlets[stream]; stream++) {
        shut(rank->outlets[stream]);
        if (sends_broken_line)
            send_text(rank->outlets[stream], rank->outlets[stream]->text->len);
    }
    if (!is_open || !tells)
        return;
    g_string_printf(errors->text,
                    "xpool: a process that rank %d left behind was killed with its output open\n",
                    rank->number);
    send_text(errors, errors->text->len);
}

void outlets_finish(struct rank *rank, bool sends_broken_line, bool tells_of_leftovers)
{
    cut_off(rank, sends_broken_line, tells_of_leftovers);
    for (int stream = 0; stream < 2 && rank->outlets[stream]; stream++) {
        struct outlet *outlet = g_steal_pointer(&rank->outlets[stream]);

        g_queue_remove(&outlets_of(outlet)->paused, outlet);
        task_free(outlet->prompt);
        g_string_free(outlet->text, TRUE);
        g_free(outlet);
    }
}

bool outlets_close(struct outlets *outlets)
{
    const struct machine *machine = outlets->machine;
    int64_t now_ms = xp_boot_ms();

    if (!outlets->ended_ms) {
        outlets->ended_ms = now_ms;
        outlets->closing_ms = now_ms + LAST_WORDS_MS;
        outlets_credit(outlets, LAST_WORDS_SIZE); /* a slow reader must not use up that time */
    }
    if (outlets->open > 0 && now_ms >= outlets->closing_ms && machine->is_unhurried &&
        now_ms < outlets->ended_ms + LONGEST_LAST_WORDS_MS && leftovers_are_at_work(outlets))
        outlets->closing_ms = now_ms + LAST_WORDS_MS;
    if (outlets->open > 0 && now_ms < outlets->closing_ms) {
        task_by(machine->wake, outlets->closing_ms);
        return false;
    }
    for (int i = 0; i < machine->rank_count; i++)
        cut_off(&machine->ranks[i], true, machine->is_unhurried);
    return true;
}

/* On a terminal a program prints each line at once, so MPI_Abort loses none, as under mpirun.
 * A host has too few terminals for managed ranks, whose library sees to that. */
static int open_terminal(int ends[2])
{
    struct termios raw = { 0 };

    cfmakeraw(&raw);
    cfsetspeed(&raw, B38400);
    return openpty(&ends[0], &ends[1], NULL, &raw, NULL);
}

int outlet_open(struct rank *rank, int stream)
{
    const struct machine *machine = rank->machine;
    bool wants_terminal =
        stream == 0 && !machine->hosting->revives && streams_are_mpi(&machine->uplink.blueprint);
    struct outlet *outlet;
    int ends[2];

    if ((!wants_terminal || open_terminal(ends) < 0) && pipe(ends) < 0)
        return -1;
    evutil_make_socket_nonblocking(ends[0]);
    rank->outlets[stream] = outlet = g_new(struct outlet, 1);
    *outlet = (struct outlet){ rank, stream,
                               manager_watch(machine->manager.loop, ends[0], on_readable, outlet),
                               .text = g_string_new(NULL) };
    if (machine->is_watched && rank->number == 0)
        outlet->prompt = task_new(machine->manager.loop, send_prompt, outlet);
    machine->outlets->open++;
    return ends[1];
}

struct outlets *outlets_new(struct machine *machine)
{
    return g_memdup2(&(struct outlets){ .machine = machine }, sizeof(struct outlets));
}
