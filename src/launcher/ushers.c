#include "launcher/ushers.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process.h"

enum { MOST_USHERS = 16 };

struct usher {
    const struct ushers *ushers;
    atomic_bool is_busy;
    sem_t has_work;
    sem_t has_answered;
    /* To the thread */
    struct frame_buffer request; /* a copy, since the child reads it after the answer */
    int report_fd;
    /* From it */
    _Atomic pid_t pid;
    int children_fd;
};

struct ushers {
    usher_child_fn *in_child;
    pid_t launcher;
    struct usher all[MOST_USHERS];
    int count;
};

static void await(sem_t *event)
{
    TEMP_FAILURE_RETRY(sem_wait(event));
}

/* The child answers, since this thread runs again only once that has exec'd. */
static void start_child(struct usher *usher, const struct launch_request *request)
{
    /* NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork): as posix_spawn() does it */
    pid_t pid = vfork();

    if (pid == 0) {
        usher->pid = getpid();
        sem_post(&usher->has_answered);
        usher->ushers->in_child(request, usher->ushers->launcher, usher->report_fd);
    }
    /* NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork) */
    usher->pid = pid; /* there may be none, or it may have been killed at once */
    sem_post(&usher->has_answered);
}

static void *serve(void *context)
{
    struct usher *usher = context;

    usher->children_fd = open(PROCESS_CHILDREN_PATH, O_RDONLY | O_CLOEXEC);
    sem_post(&usher->has_answered);
    for (;;) {
        struct launch_request request;
        struct frame in;

        await(&usher->has_work);
        in = frame_open(usher->request.data, usher->request.size);
        launch_request_get(&in, &request);
        start_child(usher, &request);
        free(request.arguments);
        free(request.environment);
        usher->is_busy = false;
    }
    return NULL;
}

static struct usher *hire(struct ushers *ushers)
{
    struct usher *usher = &ushers->all[ushers->count];
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    int code;

    usher->ushers = ushers;
    sem_init(&usher->has_work, false, 0);
    sem_init(&usher->has_answered, false, 0);
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    code = pthread_create(&thread, &attributes, serve, usher);
    pthread_attr_destroy(&attributes);
    if (code != 0)
        return NULL;
    await(&usher->has_answered);
    ushers->count++;
    return usher;
}

static struct usher *find_free(struct ushers *ushers)
{
    for (int i = 0; i < ushers->count; i++) {
        if (!ushers->all[i].is_busy && ushers->all[i].children_fd >= 0)
            return &ushers->all[i];
    }
    return NULL;
}

pid_t ushers_spawn(struct ushers *ushers, const struct launch_request *request, int report_fd)
{
    struct usher *usher = find_free(ushers);

    if (!usher && ushers->count < MOST_USHERS && hire(ushers))
        usher = find_free(ushers);
    if (!usher)
        return -1;
    usher->is_busy = true;
    usher->request.size = 0;
    frame_begin(&usher->request, LAUNCH_SPAWN);
    launch_request_put(&usher->request, request);
    usher->report_fd = report_fd;
    usher->pid = 0;
    sem_post(&usher->has_work);
    while (!usher->pid) /* the last child was answered for twice */
        await(&usher->has_answered);
    return usher->pid;
}

void ushers_add_children(const struct ushers *ushers, struct pids *children)
{
    for (int i = 0; i < ushers->count; i++)
        pids_add_from(children, ushers->all[i].children_fd);
}

struct ushers *ushers_new(usher_child_fn *in_child)
{
    struct ushers *ushers = xp_alloc(sizeof *ushers);

    ushers->in_child = in_child;
    ushers->launcher = getpid();
    return ushers;
}
