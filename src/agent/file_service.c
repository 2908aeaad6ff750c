#include "agent/file_service.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "transfer/serve.h"
#include "wire/handoff.h"

/* It bounds the agent's memory and the load on the user's disk. Others wait their turn. */
enum { TUNNELS_AT_ONCE = 128 };
/* Those that are stuck in a folder that hangs do not count against that, up to a point. */
enum { MOST_TUNNELS = 4096, RECOUNT_MS = 1000 };

struct file_service {
    struct agent *agent;
    struct file_server *server;
    struct workers *workers;
    int at_once;
    int visits;
    struct task *recount;
    GAsyncQueue *unasked;
    int bell_fd;
    struct event *bell;
    struct task *ask;
    GHashTable *asked; /* by serial */
    int64_t last_serial;
};

/* On the stack of a tunnel's thread, which waits for the answer. */
struct question {
    const struct serve_question *asked;
    int64_t serial;
    int denied;
    GAsyncQueue *answer;
};

struct visit {
    struct file_service *service;
    int64_t ticket;
    char *host;
};

/* Vouching. If the schedd goes, so does the process, and the tunnels' other ends try again. */

static int vouch(void *context, const struct serve_question *asked)
{
    struct file_service *service = context;
    g_autoptr(GAsyncQueue) answer = g_async_queue_new();
    struct question question = { asked, .answer = g_async_queue_ref(answer) };

    g_async_queue_push(service->unasked, &question);
    eventfd_write(service->bell_fd, 1);
    g_async_queue_pop(answer);
    return question.denied;
}

static void on_bell(evutil_socket_t fd, short what XP_UNUSED, void *context)
{
    eventfd_t count;

    eventfd_read(fd, &count);
    task_run(((struct file_service *)context)->ask);
}

static void ask(void *context)
{
    struct file_service *service = context;
    struct question *question;

    while (service->agent->daemon && (question = g_async_queue_try_pop(service->unasked))) {
        struct frame_buffer *out = conn_begin(service->agent->daemon, MSG_VOUCH);

        question->serial = ++service->last_serial;
        g_hash_table_insert(service->asked, &question->serial, question);
        frame_put_int(out, question->serial);
        frame_put_string(out, question->asked->host);
        frame_put_int(out, question->asked->ads != NULL);
        frame_put_int(out, question->asked->count);
        for (int i = 0; i < question->asked->count; i++)
            run_id_put(out, question->asked->runs[i]);
        if (question->asked->bid)
            frame_put_int(out, question->asked->bid);
    }
}

int file_service_vouched(struct frame *in, void *context)
{
    struct file_service *service = ((struct agent *)context)->files;
    int64_t serial = frame_get_int(in);
    struct question *question = g_hash_table_lookup(service->asked, &serial);
    g_autoptr(GAsyncQueue) answer = NULL;

    if (!question)
        return -1;
    question->denied = (int)frame_get_range(in, -1, question->asked->count - 1);
    for (int i = 0; question->denied < 0 && question->asked->ads && i < question->asked->count; i++)
        question->asked->ads[i] = g_strdup(frame_get_string(in));
    if (question->denied < 0 && question->asked->bid)
        *question->asked->answer = frame_get_range(in, BID_GRANTED, BID_DECLINED);
    if (in->bad)
        return -1;
    answer = question->answer;
    g_hash_table_remove(service->asked, &serial);
    g_async_queue_push(answer, question);
    return 0;
}

/* Tunnels */

static void recount(void *context)
{
    struct file_service *service = context;
    int stuck = serve_count_stuck(service->server);

    workers_set_limit(service->workers,
                      MIN(service->at_once + stuck, descriptors_share(4, MOST_TUNNELS)));
    if (service->visits > service->at_once || stuck > 0)
        task_after(service->recount, RECOUNT_MS);
}

static void serve(void *context)
{
    const struct visit *visit = context;
    const char *pool_dir = visit->service->agent->pool_dir;
    int fd;

    for (errno = 0; (fd = handoff_pick_up(pool_dir, ROLE_SCHEDD, visit->ticket, NULL)) < 0 &&
                    descriptors_ran_out(errno);
         errno = 0)
        g_usleep(DESCRIPTORS_PAUSE_MS * 1000UL);
    if (fd >= 0)
        serve_tunnel(visit->service->server, fd, visit->host);
}

static void on_served(void *context)
{
    struct visit *visit = context;

    visit->service->visits--;
    agent_end_work(visit->service->agent);
    g_free(visit->host);
    g_free(visit);
}

int file_service_tunnel(struct frame *in, void *context)
{
    struct agent *agent = context;
    struct visit visit = { agent->files, .ticket = frame_get_int(in) };
    const char *host = frame_get_string(in);

    if (in->bad)
        return -1;
    visit.host = g_strdup(host);
    agent_begin_work(agent);
    if (++agent->files->visits > agent->files->at_once)
        task_by(agent->files->recount, xp_boot_ms() + RECOUNT_MS);
    workers_run(agent->files->workers, serve, on_served, g_memdup2(&visit, sizeof visit));
    return 0;
}

struct file_service *file_service_new(struct agent *agent)
{
    struct file_service *service = g_new(struct file_service, 1);
    int at_once = descriptors_share(8, TUNNELS_AT_ONCE);

    *service = (struct file_service){
        .agent = agent,
        .server = serve_new(vouch, service),
        .workers = workers_new(agent->loop, at_once),
        .at_once = at_once,
        .recount = task_new(agent->loop, recount, service),
        .unasked = g_async_queue_new(),
        .bell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .ask = task_new(agent->loop, ask, service),
        .asked = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    if (service->bell_fd < 0)
        g_error("cannot make an eventfd");
    service->bell =
        event_new(loop_base(agent->loop), service->bell_fd, EV_READ | EV_PERSIST, on_bell, service);
    event_add(service->bell, NULL);
    return service;
}
