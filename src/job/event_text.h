/* event_text.h - the events of a job's log, in HTCondor's layout.
 *
 * An entry's text is all that follows the job's id, time included, so that it is fixed when it is
 * committed and can be recognised in the file after a crash. */
#ifndef XP_JOB_EVENT_TEXT_H
#define XP_JOB_EVENT_TEXT_H

#include <glib.h>
#include <time.h>

#include "base/frame.h"
#include "base/outcome.h"
#include "job/job_id.h"

enum log_code {
    LOG_SUBMITTED = 0,
    LOG_EXECUTING = 1,
    LOG_EVICTED = 4,
    LOG_TERMINATED = 5,
    LOG_ABORTED = 9,
    LOG_SUSPENDED = 10,
    LOG_UNSUSPENDED = 11,
    LOG_HELD = 12,
    LOG_RELEASED = 13,
    LOG_TEXT = 998,       /* no event: whole lines, written as they are */
    LOG_MAIL = 999,       /* no event: its text is a subject line and a body */
    LOG_LEFTOVERS = 1000, /* no event: a note for leftovers_clear() */
};

enum {
    LOG_ENTRY_MAX_COUNT = 1000,
    LOG_BATCHES_AT_ONCE = 256, /* with one agent, each for a different log */
};

/* One event, or the same one for several jobs in a row. */
struct log_entry {
    enum log_code code;
    job_id first;
    int count;
    const char *text; /* borrowed */
};

/* The agent's answer to a batch of entries. */
enum log_result {
    LOG_WRITTEN = 0,
    LOG_REWOUND = 1, /* the file is shorter than was confirmed; nothing was written */
    LOG_FAILED = 2,
};

void log_entry_put(struct frame_buffer *out, const struct log_entry *entry);
struct log_entry log_entry_get(struct frame *in);
/* Appends the whole event of the entry's job number `index`, as it stands in the file. */
void log_entry_print(GString *out, const struct log_entry *entry, int index);

/* Each returns an entry's text, to be freed with g_free(). */
/* `node` is its name in a workflow, or NULL. */
char *event_text_submitted(time_t when, const char *host, const char *node);
char *event_text_executing(time_t when, const char *slot);
/* `reason` may be NULL. */
char *event_text_evicted(time_t when, const struct outcome *run, const char *reason);
/* An exit after which the job runs again. */
char *event_text_requeued(time_t when, const struct outcome *run, const char *reason);
char *event_text_terminated(time_t when, const struct outcome *run, double total_user_cpu_s,
                            double total_system_cpu_s);
char *event_text_aborted(time_t when, const char *reason);
char *event_text_suspended(time_t when, int processes);
char *event_text_unsuspended(time_t when);
char *event_text_held(time_t when, const char *reason, int code, int subcode);
char *event_text_released(time_t when, const char *reason);

#endif
