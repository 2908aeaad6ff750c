/* status_parts.h - what the reports on DAGs and on flows share. */
#ifndef XP_TOOLS_STATUS_PARTS_H
#define XP_TOOLS_STATUS_PARTS_H

#include "job/job_id.h"
#include "tools/json_output.h"
#include "tools/phrase.h"
#include "workflow/snapshot.h"

/* From the queue or the history, for the caller to unref. NULL if the pool does not have it. */
struct classad *status_job_ad(struct client *client, job_id id);
/* Since the submit of a workflow with this ad, which may be NULL. */
struct phrase status_elapsed(const struct classad *ad, bool has_ended);

/* These take a snapshot with its nodes or its outline. */
void status_print_heading(FILE *out, struct client *client, const struct snapshot *snapshot);
/* An object with id, file and state. */
json_t *status_json_heading(struct client *client, const struct snapshot *snapshot);
void status_print_jobs(FILE *out, const struct snapshot *snapshot);
/* How to resume, if it has ended and its rescue file is there. */
void status_print_advice(FILE *out, const struct snapshot *snapshot);

/* "TITLE ends:" and the last lines of the text. */
void status_print_tail(FILE *out, int indent, const char *title, const char *text);
/* Of a job that failed. `remembered` is NULL, or has its Err and Iwd in case the pool does not. */
void status_print_stderr(FILE *out, int indent, struct client *client, job_id id,
                         const struct classad *remembered);

#endif
