#include "base/tethers.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"

enum { MOST_HELD = 256, STACK_BYTES = 256 << 10 };

struct tether {
    pid_t group; /* 0 while it is free */
    bool is_open;
    int ends[2];
};

/* Its thread runs only while the caller waits for it. */
struct tether_holder {
    struct tether_holder *next;
    sem_t is_asked;
    sem_t has_answered;
    struct tether *asked;
    int room;
    struct tether all[MOST_HELD];
};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) < 0)
        continue;
}

static bool aim(struct tether *tether)
{
    if (!tether->is_open && socketpair(AF_UNIX, SOCK_STREAM, 0, tether->ends) < 0)
        return false;
    tether->is_open = true;
    for (int i = 0; i < 2; i++) {
        if (fcntl(tether->ends[i], F_SETOWN, -tether->group) < 0 ||
            fcntl(tether->ends[i], F_SETSIG, SIGKILL) < 0 ||
            fcntl(tether->ends[i], F_SETFL, O_ASYNC) < 0)
            return false;
    }
    return true;
}

static void *hold(void *context)
{
    struct tether_holder *holder = context;
    bool has_own_table = close_range(0, ~0U, CLOSE_RANGE_UNSHARE) == 0;

    for (;;) {
        await(&holder->is_asked);
        if (!has_own_table || !aim(holder->asked))
            holder->asked->group = 0;
        sem_post(&holder->has_answered);
    }
    return NULL;
}

/* No handler may run on its thread, where descriptors mean something else. */
static int add_holder(struct tethers *tethers)
{
    struct tether_holder *holder = xp_alloc(sizeof *holder);
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    int code;

    holder->room = descriptors_share(2, MOST_HELD);
    sem_init(&holder->is_asked, 0, 0);
    sem_init(&holder->has_answered, 0, 0);
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    code = pthread_create(&thread, &attributes, hold, holder);
    pthread_attr_destroy(&attributes);
    if (code != 0) {
        free(holder);
        return -1;
    }
    holder->next = tethers->holders;
    tethers->holders = holder;
    return 0;
}

static struct tether_holder *choose_free(const struct tethers *tethers)
{
    for (struct tether_holder *holder = tethers->holders; holder; holder = holder->next) {
        for (int i = 0; i < holder->room; i++) {
            holder->asked = &holder->all[i];
            if (!holder->asked->group)
                return holder;
        }
    }
    return NULL;
}

struct tether *tether_tie(struct tethers *tethers, pid_t group)
{
    struct tether_holder *holder;

    while (!(holder = choose_free(tethers))) {
        if (add_holder(tethers) < 0)
            return NULL;
    }
    holder->asked->group = group;
    sem_post(&holder->is_asked);
    await(&holder->has_answered);
    return holder->asked->group ? holder->asked : NULL;
}

void tether_give_back(struct tether *tether)
{
    if (tether)
        tether->group = 0;
}
