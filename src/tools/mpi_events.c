#include "tools/mpi_events.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "client/jobs.h"

static int events[2];
static volatile sig_atomic_t was_interrupted;
static struct job_range followed;

/* It is small enough to be written whole. */
static void post(struct mpi_event event)
{
    int cause = errno;
    G_GNUC_UNUSED ssize_t written = write(events[1], &event, sizeof event);

    errno = cause;
}

int mpi_events_open(struct xp_error *err)
{
    return pipe2(events, O_CLOEXEC) < 0 ? xp_fail_errno(err, "cannot make a pipe") : events[0];
}

struct mpi_event mpi_events_next(void)
{
    struct mpi_event event;

    if (TEMP_FAILURE_RETRY(read(events[0], &event, sizeof event)) != sizeof event)
        event = (struct mpi_event){ .kind = MPI_EVENT_LOST };
    return event;
}

/* Signals */

/* Dropped if the pipe is full, since this thread is the one that would empty it. */
static void on_signal(int number)
{
    struct pollfd room = { .fd = events[1], .events = POLLOUT };

    if (poll(&room, 1, 0) > 0)
        post((struct mpi_event){ .kind = MPI_EVENT_SIGNAL, .signal = number });
}

static void on_interrupt(int number)
{
    if (was_interrupted)
        _exit(EXIT_BY_SIGNAL + number);
    was_interrupted = true;
    post((struct mpi_event){ .kind = MPI_EVENT_INTERRUPT, .signal = number });
}

static void catch_signal(int number, void (*handler)(int))
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };
    struct sigaction before;

    sigaction(number, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

void mpi_events_catch_signals(void)
{
    catch_signal(SIGINT, on_interrupt);
    catch_signal(SIGTERM, on_interrupt);
    catch_signal(SIGHUP, on_interrupt);
    catch_signal(SIGUSR1, on_signal);
    catch_signal(SIGUSR2, on_signal);
    catch_signal(SIGPIPE, SIG_IGN); /* a note that nobody reads must not leave the job behind */
}

/* The job. A client's wait blocks, so it has a thread, which touches no ads. */

static void on_progress(const struct job_counts *counts, void *context XP_UNUSED)
{
    post((struct mpi_event){ .kind = MPI_EVENT_PROGRESS, .counts = *counts });
}

static void *await_job(void *unused XP_UNUSED)
{
    struct client *client = client_new(CLIENT_START_NEVER);
    struct mpi_event last = { .kind = MPI_EVENT_ENDED };
    struct xp_error err;

    if (client_wait_jobs(client, &followed, 1, -1, on_progress, NULL, &last.counts, &err) < 0) {
        xp_note("%s", err.text);
        last.kind = MPI_EVENT_LOST;
    }
    client_free(client);
    post(last);
    return NULL;
}

void mpi_events_follow(job_id id)
{
    sigset_t all, before;

    followed = (struct job_range){ id, id };
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    g_thread_unref(g_thread_new("wait", await_job, NULL));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
