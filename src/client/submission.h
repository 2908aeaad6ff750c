/* submission.h - sends jobs to the schedd, which queues all of them or none, and only once. */
#ifndef XP_CLIENT_SUBMISSION_H
#define XP_CLIENT_SUBMISSION_H

#include "base/frame.h"
#include "classad/classad.h"
#include "client/client.h"

struct submission;

/* Borrows client. */
struct submission *submission_new(struct client *client);
/* Without a successful submission_publish(), nothing was queued. Accepts NULL. */
void submission_free(struct submission *submission);

/* Starts a cluster and returns its id, or -1. */
int submission_reserve(struct submission *submission, struct xp_error *err);
/* Gives that cluster the attributes that its jobs share; once, before its jobs. */
int submission_set_cluster(struct submission *submission, const struct classad *shared,
                           struct xp_error *err);
/* Adds its next job, counting from 0. Only job's own attributes are sent: those that differ. */
int submission_add_job(struct submission *submission, const struct classad *job,
                       struct xp_error *err);
/* For a cluster of another kind, whose frames the caller writes here. */
struct frame_buffer *submission_frames(struct submission *submission);
/* Ends a frame with a job's or a cluster's ad. One that the schedd would not read is taken back. */
int submission_put_ad(struct frame_buffer *out, const struct classad *ad, struct xp_error *err);
/* Returns once the jobs are on disk and their event logs say so. If a log could not be written,
 * the jobs are queued all the same and warning says why; else its text is empty. */
int submission_publish(struct submission *submission, struct xp_error *warning,
                       struct xp_error *err);
/* All of that for a single job, in one round trip and one commit. Returns its cluster, or -1. */
int submission_publish_one(struct submission *submission, const struct classad *shared,
                           const struct classad *job, struct xp_error *warning,
                           struct xp_error *err);

#endif
