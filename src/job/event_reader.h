/* event_reader.h - follows a job event log, xpool's or HTCondor's, while it is being written.
 *
 * An event counts once its closing "..." is there. Lines outside events are skipped. A log that is
 * emptied or replaced is read again from its start. */
#ifndef XP_JOB_EVENT_READER_H
#define XP_JOB_EVENT_READER_H

#include "base/error.h"
#include "job/job_id.h"

enum logged_event_code {
    LOGGED_SUBMITTED = 0,
    LOGGED_EXECUTING = 1,
    LOGGED_TERMINATED = 5,
    LOGGED_ABORTED = 9,
    LOGGED_HELD = 12,
    LOGGED_RELEASED = 13,
};

struct logged_event {
    int code; /* also those that the enum does not name */
    job_id job;
    char detail[1024]; /* the line after the header, trimmed, such as a reason; or empty */
};

struct event_reader;

/* Fails unless path is a regular file that can be read. */
struct event_reader *event_reader_open(const char *path, struct xp_error *err);
/* Accepts NULL. */
void event_reader_free(struct event_reader *reader);
/* Returns 1 with the next event, 0 if there is none yet, or -1. It never waits. */
int event_reader_next(struct event_reader *reader, struct logged_event *event,
                      struct xp_error *err);

#endif
