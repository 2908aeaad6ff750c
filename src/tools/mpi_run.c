#include "tools/mpi_run.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "tools/mpi_console.h"
#include "tools/mpi_events.h"
#include "tools/mpi_report.h"

enum { LOOK_MS = 2000, OVERDUE_MS = 10000 };
enum { NO_STATUS = -1, NEVER = -1 };

struct run {
    struct client *client;
    struct mpi_console *console;
    int events;
    job_id id;
    int64_t idle_since_ms; /* or NEVER */
    int64_t next_look_ms;  /* at why it is idle; or NEVER */
    int status;            /* known early if xmpiexec removes the job */
    bool is_over;
};

/* The wait goes on until the job is gone, unless it cannot be removed. */
static void give_up(struct run *run, int status, const char *reason)
{
    struct job_range range = { run->id, run->id };
    struct job_change_result result;
    struct job_selection selection;
    struct xp_error err;

    run->status = status;
    run->next_look_ms = NEVER;
    job_selection_init(&selection);
    g_array_append_val(selection.ranges, range);
    if (client_change_jobs(run->client, JOB_CHANGE_REMOVE, &selection, reason, &result, &err) < 0) {
        xp_note("cannot remove job " JOB_ID_FORMAT ": %s", JOB_ID_PARTS(run->id), err.text);
        run->is_over = true;
    }
    job_selection_clear(&selection);
}

static void on_progress(struct run *run, const struct job_counts *counts)
{
    if (run->status != NO_STATUS)
        return;
    if (counts->held > 0 && mpi_report_hold(run->client, run->id))
        give_up(run, EXIT_FAILURE, "it was held, and xmpiexec does not wait for a release");
    if (counts->idle == 0) {
        run->idle_since_ms = run->next_look_ms = NEVER;
    } else if (run->idle_since_ms == NEVER) {
        run->idle_since_ms = xp_boot_ms();
        run->next_look_ms = run->idle_since_ms + LOOK_MS;
    }
}

static void on_event(struct run *run, struct mpi_event event)
{
    switch (event.kind) {
    case MPI_EVENT_SIGNAL:
        if (!mpi_console_signal(run->console, event.signal))
            xp_note("the job is not running, so it does not get SIG%s", sigabbrev_np(event.signal));
        break;
    case MPI_EVENT_INTERRUPT:
        give_up(run, EXIT_BY_SIGNAL + event.signal, "xmpiexec was interrupted");
        break;
    case MPI_EVENT_PROGRESS:
        on_progress(run, &event.counts);
        break;
    case MPI_EVENT_ENDED:
        if (run->status == NO_STATUS)
            run->status = mpi_report_end(run->client, run->id);
        run->is_over = true;
        break;
    case MPI_EVENT_LOST:
        give_up(run, EXIT_FAILURE, "xmpiexec could not follow it");
        run->is_over = true;
        break;
    }
}

static void look_at_waiting(struct run *run)
{
    int64_t now_ms = xp_boot_ms();
    bool is_overdue = now_ms - run->idle_since_ms >= OVERDUE_MS;

    if (run->next_look_ms != NEVER && now_ms >= run->next_look_ms)
        run->next_look_ms =
            mpi_report_waiting(run->client, run->id, is_overdue) ? NEVER : now_ms + LOOK_MS;
}

static void take_turn(struct run *run)
{
    struct pollfd watches[1 + MPI_CONSOLE_WATCHES] = { { .fd = run->events, .events = POLLIN } };
    int timeout_ms = mpi_console_watch(run->console, watches + 1);

    if (timeout_ms < 0 && run->next_look_ms != NEVER)
        timeout_ms = (int)CLAMP(run->next_look_ms - xp_boot_ms(), 0, LOOK_MS);
    if (poll(watches, G_N_ELEMENTS(watches), timeout_ms) < 0)
        return;
    mpi_console_serve(run->console, watches + 1);
    if (watches[0].revents)
        on_event(run, mpi_events_next());
    else
        look_at_waiting(run);
}

/* The schedd adds attributes that machines may read, so a doubtful job is judged once it is queued.
 */
static int attend(struct run *run, struct mpi_job job)
{
    run->id = job.id;
    mpi_events_follow(job.id);
    if (job.is_doubtful && mpi_report_hopeless(run->client, job.id))
        give_up(run, EXIT_FAILURE, "the pool could never run it");
    while (!run->is_over)
        take_turn(run);
    return run->status;
}

static int submit(struct run *run, const struct mpi_request *request, struct mpi_job *job,
                  struct xp_error *err)
{
    struct client *starter = client_new(CLIENT_START_ALWAYS);
    const char *note = request->is_managed ? "another attempt begins" : "the job starts over";
    int rc = -1;

    if ((run->console = mpi_console_new(note, err)) && (run->events = mpi_events_open(err)) >= 0)
        rc = mpi_submit(request, starter, mpi_console_name(run->console), mpi_events_catch_signals,
                        job, err);
    client_free(starter);
    return rc;
}

int mpi_run(const struct mpi_request *request)
{
    struct run run = {
        .client = client_new(CLIENT_START_NEVER),
        .idle_since_ms = NEVER,
        .next_look_ms = NEVER,
        .status = NO_STATUS,
    };
    struct mpi_job job;
    struct xp_error err;
    int status = submit(&run, request, &job, &err) < 0 ? cli_fail(&err) : attend(&run, job);

    mpi_console_free(run.console);
    client_free(run.client);
    return status;
}
