#include "mpiexec/pmix_calls.h"

#include <string.h>
#include <sys/eventfd.h>

#include "mpiexec/gather.h"
#include "mpiexec/outlets.h"
#include "mpiexec/ranks.h"

/* A call, on its way from libpmix's thread to the loop. */
struct call {
    void (*handle)(struct call *call); /* takes it over */
    struct rank *rank;
    int64_t number; /* an exit code, a rank, a ticket or a fence's tag */
    int member;
    pmix_status_t status;
    unsigned char *members; /* of a fence */
    GBytes *data;
    pmix_modex_cbfunc_t answer;
    void *answer_context;
};

/* libpmix gives most calls no context. */
static struct {
    struct machine *machine;
    GAsyncQueue *calls;
    int bell_fd;
    GQueue fences;     /* the calls that wait for POST_GATHERED, the oldest first */
    GHashTable *asked; /* those that wait for POST_MODEX_ANSWER, by ticket */
    guint last_ticket;
} host;

static void call_free(struct call *call)
{
    g_bytes_unref(call->data);
    g_free(call->members);
    g_free(call);
}

static void defer(struct call call)
{
    g_async_queue_push(host.calls, g_memdup2(&call, sizeof call));
    eventfd_write(host.bell_fd, 1);
}

static void on_bell(evutil_socket_t fd, short what XP_UNUSED, void *context XP_UNUSED)
{
    eventfd_t count;

    eventfd_read(fd, &count);
    for (struct call *call; (call = g_async_queue_try_pop(host.calls));)
        call->handle(call);
}

static void answer(struct call *call, pmix_status_t status, const void *data, size_t size)
{
    char *copy = g_memdup2(data, size);

    call->answer(status, copy, size, call->answer_context, g_free, copy);
    call_free(call);
}

pmix_proc_t pmix_calls_proc(const struct machine *machine, pmix_rank_t rank)
{
    struct run_id run = machine->manager.run;
    pmix_proc_t proc = { .rank = rank };

    g_snprintf(proc.nspace, sizeof proc.nspace, "xpool-" JOB_ID_FORMAT "-%d", JOB_ID_PARTS(run.job),
               run.attempt);
    return proc;
}

/* A rank's life */

static void tell_of_mpi(struct call *call)
{
    machine_send(host.machine, machine_draft(host.machine, POST_IN_MPI, call->rank->number));
    call_free(call);
}

static pmix_status_t on_connected(const pmix_proc_t *proc XP_UNUSED, void *rank,
                                  pmix_op_cbfunc_t done XP_UNUSED, void *context XP_UNUSED)
{
    static bool has_told;

    ((struct rank *)rank)->stage = RANK_CONNECTED;
    if (!has_told)
        defer((struct call){ tell_of_mpi, .rank = rank });
    has_told = true;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalized(const pmix_proc_t *proc XP_UNUSED, void *rank,
                                  pmix_op_cbfunc_t done XP_UNUSED, void *context XP_UNUSED)
{
    ((struct rank *)rank)->stage = RANK_FINALIZED;
    return PMIX_OPERATION_SUCCEEDED;
}

static void tell_of_abort(struct call *call)
{
    struct frame_buffer draft = machine_draft(host.machine, POST_ABORT, call->rank->number);

    outlets_drain(call->rank);
    frame_put_int(&draft, call->number);
    machine_send(host.machine, draft);
    call_free(call);
}

/* It is never answered: the rank waits to be ended with the others, so that its peers do not see it
 * go and report faults of their own first. */
static pmix_status_t on_abort(const pmix_proc_t *proc XP_UNUSED, void *rank, int status,
                              const char text[] XP_UNUSED, pmix_proc_t procs[] XP_UNUSED,
                              size_t count XP_UNUSED, pmix_op_cbfunc_t done XP_UNUSED,
                              void *context XP_UNUSED)
{
    defer((struct call){ tell_of_abort, rank, .number = status });
    return PMIX_SUCCESS;
}

/* Fences */

enum { TAG_OF_ALL_RANKS = 1640531535 }; /* hosts of every release must agree on it */

static struct gathering gathering_of(const struct call *call)
{
    struct gathering gathering = { call->members, layout_member_count(machine_layout(host.machine)),
                                   .tag = call->number };

    gathering.data = g_bytes_get_data(call->data, &gathering.size);
    return gathering;
}

static void begin_fence(struct call *call)
{
    struct frame_buffer draft = post_draft(TO_GATHER, host.machine->manager.member, POST_GATHER);
    struct gathering part = gathering_of(call);

    gathering_put(&draft, &part);
    machine_send(host.machine, draft);
    g_queue_push_tail(&host.fences, call);
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t count,
                              const pmix_info_t infos[] XP_UNUSED, size_t info_count XP_UNUSED,
                              char *data, size_t size, pmix_modex_cbfunc_t done, void *context)
{
    const struct layout *layout = machine_layout(host.machine);
    struct call call = { begin_fence, .members = g_malloc0(layout_member_count(layout)),
                         .data = g_bytes_new(data, size), .answer = done,
                         .answer_context = context };

    for (size_t i = 0; i < count; i++) {
        if (procs[i].rank < (pmix_rank_t)layout->ranks) {
            call.members[layout_member_of(layout, (int)procs[i].rank)] = 1;
            call.number += gathering_tag_of(procs[i].rank);
        } else {
            memset(call.members, 1, layout_member_count(layout));
            call.number += TAG_OF_ALL_RANKS;
        }
    }
    defer(call);
    return PMIX_SUCCESS;
}

static int end_fence(struct post *post)
{
    struct gathering whole = gathering_get(&post->fields);

    for (GList *each = host.fences.head; each && !post->fields.bad; each = each->next) {
        struct gathering part = gathering_of(each->data);

        if (gathering_is_like(&part, &whole)) {
            answer(each->data, PMIX_SUCCESS, whole.data, whole.size);
            g_queue_delete_link(&host.fences, each);
            return 0;
        }
    }
    return -1;
}

/* One rank's data, fetched when another first needs it */

static void ask_for_data(struct call *call)
{
    int owner = layout_member_of(machine_layout(host.machine), (int)call->number);
    struct frame_buffer draft =
        post_draft_of(owner, host.machine->manager.member, POST_MODEX_ASK, ++host.last_ticket);

    frame_put_int(&draft, call->number);
    machine_send(host.machine, draft);
    g_hash_table_insert(host.asked, GUINT_TO_POINTER(host.last_ticket), call);
}

static pmix_status_t on_direct_modex(const pmix_proc_t *proc, const pmix_info_t infos[] XP_UNUSED,
                                     size_t info_count XP_UNUSED, pmix_modex_cbfunc_t done,
                                     void *context)
{
    if (proc->rank >= (pmix_rank_t)machine_layout(host.machine)->ranks ||
        strcmp(proc->nspace, pmix_calls_proc(host.machine, 0).nspace) != 0)
        return PMIX_ERR_NOT_FOUND;
    defer((struct call){ ask_for_data, .number = proc->rank, .answer = done,
                         .answer_context = context });
    return PMIX_SUCCESS;
}

static void send_data(struct call *call)
{
    struct frame_buffer draft =
        post_draft_of(call->member, host.machine->manager.member, POST_MODEX_ANSWER, call->number);

    frame_put_int(&draft, call->status);
    frame_put_bytes(&draft, g_bytes_get_data(call->data, NULL), g_bytes_get_size(call->data));
    machine_send(host.machine, draft);
    call_free(call);
}

static void on_data(pmix_status_t status, char *data, size_t size, void *context)
{
    g_autofree struct call *call = context;

    call->status = status;
    call->data = g_bytes_new(data, size);
    defer(*call);
}

static int look_up_data(struct post *post)
{
    struct call call = { send_data, .number = frame_get_int(&post->fields), .member = post->from };
    const struct rank *rank = ranks_find(host.machine, frame_get_int(&post->fields));
    pmix_status_t status;
    pmix_proc_t proc;
    struct call *kept;

    if (post->fields.bad || !rank)
        return -1;
    proc = pmix_calls_proc(host.machine, rank->number);
    kept = g_memdup2(&call, sizeof call);
    if ((status = PMIx_server_dmodex_request(&proc, on_data, kept)) != PMIX_SUCCESS)
        on_data(status, NULL, 0, kept);
    return 0;
}

static int take_data(struct post *post)
{
    void *ticket = GUINT_TO_POINTER(frame_get_range(&post->fields, 1, UINT32_MAX));
    pmix_status_t status = (int)frame_get_range(&post->fields, INT32_MIN, INT32_MAX);
    size_t size;
    const void *data = frame_get_bytes(&post->fields, &size);
    void *call;

    if (post->fields.bad || !g_hash_table_steal_extended(host.asked, ticket, NULL, &call))
        return -1;
    answer(call, status, data, size);
    return 0;
}

int pmix_calls_take(struct post *post)
{
    if (post->kind == POST_GATHERED)
        return end_fence(post);
    return post->kind == POST_MODEX_ASK ? look_up_data(post) : take_data(post);
}

pmix_server_module_t *pmix_calls_for(struct machine *machine)
{
    static pmix_server_module_t module = {
        .client_connected = on_connected,
        .client_finalized = on_finalized,
        .abort = on_abort,
        .fence_nb = on_fence,
        .direct_modex = on_direct_modex,
    };

    host.machine = machine;
    host.calls = g_async_queue_new();
    host.asked = g_hash_table_new(NULL, NULL);
    host.bell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    manager_watch(machine->manager.loop, host.bell_fd, on_bell, NULL);
    return &module;
}
