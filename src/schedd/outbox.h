/* outbox.h - events on their way to users' logs.
 *
 * An event is committed with the change that it tells of, and deleted once the user's agent has
 * synced it. Each log has at most one batch under way, so one that stalls holds up no other. */
#ifndef XP_SCHEDD_OUTBOX_H
#define XP_SCHEDD_OUTBOX_H

#include "classad/classad.h"
#include "job/event_text.h"
#include "schedd/schedd.h"

/* A log with a path that starts so is no file, but the addresses that its entries are mailed to. */
#define OUTBOX_MAIL_PREFIX "mailto:"

struct outbox *outbox_load(struct schedd *schedd);
void outbox_free(struct outbox *outbox);

/* The job's event log, or NULL if it has none. Free it with g_free(). */
char *outbox_log_path(const struct classad *job);
void outbox_add(struct outbox *outbox, uid_t uid, const char *path, const struct log_entry *entry);
/* The same for a log that nobody waits for. It is written a few times a second at most, which
 * leaves the disk to the commits. */
void outbox_add_unhurried(struct outbox *outbox, uid_t uid, const char *path,
                          const struct log_entry *entry);
void outbox_send(struct outbox *outbox);

enum delivery {
    DELIVERY_DONE,
    DELIVERY_UNDER_WAY,
    DELIVERY_FAILING, /* it will be tried again, but is not worth waiting for */
};

/* Asking about a log, with either of these two, hurries it. */
bool outbox_is_writing(struct outbox *outbox, uid_t uid, const char *path);
/* How far the events of these jobs are, up to a code. For a failing one, err says why. */
enum delivery outbox_delivery(struct outbox *outbox, struct job_range jobs, int highest_code,
                              struct xp_error *err);
/* Whether any delivery is under way. */
bool outbox_is_busy(const struct outbox *outbox);

/* Handles MSG_LOG_RESULT from that user's agent. */
int outbox_take_result(struct outbox *outbox, uid_t uid, struct frame *in);

/* What it had not answered goes to the next one. */
void outbox_lose_agent(struct outbox *outbox, uid_t uid);

#endif
