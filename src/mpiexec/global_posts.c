/* global_posts.c - what the global manager does with news from the tree, its files and the console.
 */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "job/parallel.h"
#include "mpiexec/global.h"
#include "wire/console.h"

/* From the tree */

/* Also bad if it is not the sender's, where that is fixed. */
static int get_rank(const struct global *global, struct post *post)
{
    const struct layout *layout = global->blueprint.layout;
    int rank = (int)frame_get_range(&post->fields, 0, layout->ranks - 1);

    post->fields.bad |= !global->managed && layout_member_of(layout, rank) != post->from;
    return rank;
}

/* One that comes too late is left out: it has no ranks to wait for. */
static void on_joined(struct global *global, struct post *post)
{
    struct roster_entry *entry = &global->roster.of[post->from];
    enum level level = frame_get_range(&post->fields, LEVEL_SITE, LEVEL_MACHINE);

    if (global_takes_members(global))
        *(level == LEVEL_SITE ? &entry->site_pid : &entry->pid) = frame_get_int(&post->fields);
}

static void on_lost(struct global *global, struct post *post)
{
    enum level level = frame_get_range(&post->fields, LEVEL_SITE, LEVEL_MACHINE);
    bool is_silent = frame_get_int(&post->fields);

    global_check_own_silence(global);
    roster_note_loss(&global->roster, post->from, level, is_silent);
    judge_lost(&global->judge, post->from, level, is_silent);
}

static void on_site_open(struct global *global, struct post *post)
{
    const char *contact = frame_get_string(&post->fields);
    int end = layout_site_end(global->blueprint.layout, post->from);

    for (int member = post->from + 1; member < end && !global->roster.of[member].contact;
         member++) {
        global->roster.of[member].contact = g_strdup(contact);
        global_tell_contact(global, member);
    }
}

static void on_failed(struct global *global, struct post *post)
{
    enum obstacle obstacle = frame_get_range(&post->fields, OBSTACLE_PROGRAM, OBSTACLE_DIRECTORY);
    int code = (int)frame_get_range(&post->fields, 0, INT32_MAX);

    judge_unrunnable(&global->judge, post->from, obstacle, code, frame_get_string(&post->fields));
}

static void on_asked_to_end(struct global *global, struct post *post)
{
    judge_asked_to_end(&global->judge, (int)frame_get_range(&post->fields, 1, NSIG - 1));
}

static void on_ready(struct global *global, struct post *post)
{
    struct roster_entry *entry = &global->roster.of[post->from];

    if (!entry->computer) {
        entry->computer = g_strdup(frame_get_string(&post->fields));
        global->roster.ready++;
    }
}

static void on_in_mpi(struct global *global, struct post *post XP_UNUSED)
{
    judge_rank_in_mpi(&global->judge);
}

static void on_rank_ended(struct global *global, struct post *post)
{
    struct rank_end end = { .rank = get_rank(global, post) };

    end.status = (int)frame_get_range(&post->fields, 0, UINT16_MAX);
    end.stage = frame_get_range(&post->fields, RANK_UNCONNECTED, RANK_FINALIZED);
    if (post->fields.bad)
        return;
    global->roster.of[post->from].ended_ranks++;
    judge_rank_ended(&global->judge, end);
}

static void on_abort(struct global *global, struct post *post)
{
    int rank = get_rank(global, post);

    judge_abort(&global->judge, post->from, rank,
                (int)frame_get_range(&post->fields, INT32_MIN, INT32_MAX));
}

static void on_stray(struct global *global, struct post *post)
{
    judge_stray(&global->judge, post->from,
                frame_get_range(&post->fields, STRAY_SINGLETON, STRAY_MPICH));
}

static void on_output(struct global *global, struct post *post)
{
    int rank = get_rank(global, post);
    int stream = (int)frame_get_range(&post->fields, 0, 1);
    size_t size;
    const char *bytes = frame_get_bytes(&post->fields, &size);

    if (!post->fields.bad)
        sinks_write(global->sinks, post->from, rank, stream, bytes, size);
}

static void on_want_input(struct global *global, struct post *post)
{
    int rank = get_rank(global, post);
    int64_t offset = frame_get_range(&post->fields, 0, INT64_MAX);

    post->fields.bad =
        post->fields.bad || sources_read(global->sources, post->from, rank, offset) < 0;
}

static void on_done(struct global *global, struct post *post)
{
    global->roster.of[post->from].is_done = true;
}

void global_take_post(struct global *global, struct post *post)
{
    static void (*const handlers[POST_KIND_COUNT])(struct global * global, struct post * post) = {
        [POST_JOINED] = on_joined,
        [POST_LOST] = on_lost,
        [POST_SITE_OPEN] = on_site_open,
        [POST_FAILED] = on_failed,
        [POST_ASKED_TO_END] = on_asked_to_end,
        [POST_READY] = on_ready,
        [POST_IN_MPI] = on_in_mpi,
        [POST_RANK_ENDED] = on_rank_ended,
        [POST_ABORT] = on_abort,
        [POST_STRAY] = on_stray,
        [POST_OUTPUT] = on_output,
        [POST_WANT_INPUT] = on_want_input,
        [POST_DONE] = on_done,
    };

    if (handlers[post->kind])
        handlers[post->kind](global, post);
    else
        post->fields.bad = true;
}

int global_on_post(struct post *post, void *context)
{
    struct global *global = context;

    if (post->from >= global->roster.count)
        return -1;
    if (global->managed)
        return global_managed_on_post(global, post);
    global_take_post(global, post);
    return post->fields.bad ? -1 : 0;
}

/* From its files */

static void on_written(int member, size_t size, void *context)
{
    struct global *global = context;
    struct frame_buffer draft = post_draft_of(member, 0, POST_CREDIT, (int64_t)size);

    hub_send(global->hub, &draft);
}

static void on_unwritable(int code, const char *why, void *context)
{
    struct global *global = context;

    if (code == EPIPE)
        judge_unheard(&global->judge, SIGPIPE);
    else
        judge_unrunnable(&global->judge, -1, OBSTACLE_OUTPUT, code, why);
}

static void on_input(int member, int rank, int64_t offset, const void *bytes, size_t size,
                     void *context)
{
    struct global *global = context;
    struct frame_buffer draft = post_draft_of(member, 0, POST_INPUT, rank);

    frame_put_int(&draft, offset);
    frame_put_bytes(&draft, bytes, size);
    hub_send(global->hub, &draft);
}

static void on_unreadable(int code, const char *why, void *context)
{
    struct global *global = context;

    judge_unrunnable(&global->judge, -1, OBSTACLE_INPUT, code, why);
    global_wake(global);
}

/* From the console */

static void on_console(evutil_socket_t fd, short what XP_UNUSED, void *context)
{
    struct global *global = context;
    unsigned char number;
    struct frame_buffer draft;

    if (read(fd, &number, 1) == 1) {
        draft = post_draft_of(TO_MACHINES, 0, POST_SIGNAL, number % NSIG);
        hub_send(global->hub, &draft);
        return;
    }
    event_del(global->console);
    judge_unheard(&global->judge, SIGHUP);
    global_wake(global);
}

void global_open_streams(struct global *global, const int64_t kept[2])
{
    static const struct sinks_handler for_sinks = { on_written, on_unwritable };
    static const struct sources_handler for_sources = { on_input, on_unreadable };
    g_autofree char *name =
        classad_eval_string(global->blueprint.jobs->pdata[0], MPI_CONSOLE, NULL);
    struct loop *loop = global->manager.loop;
    int streams[CONSOLE_FILES];
    int line = name ? console_borrow(name, streams, NULL) : -1;

    if (line >= 0)
        global->console = manager_watch(loop, line, on_console, global);
    else if (name)
        judge_unheard(&global->judge, SIGHUP);
    global->is_watched = line >= 0 && isatty(streams[1]);
    global->sinks =
        sinks_new(loop, &global->blueprint, line < 0 ? NULL : streams, kept, &for_sinks, global);
    global->sources =
        sources_new(loop, &global->blueprint, line < 0 ? NULL : streams, &for_sources, global);
}
