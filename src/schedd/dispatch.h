/* dispatch.h - runs jobs on the claims that startds offer, and follows each attempt to its end.
 *
 * An attempt ends when its startd says so, when the startd's list of runs leaves it out, or when
 * its lease and a margin have passed in silence. Until then the job goes nowhere else.
 *
 * Parallel jobs run as a *gang*, whose attempt has several such runs and ends with the last. That
 * of a managed job is *elastic*: it gains and loses runs. */
#ifndef XP_SCHEDD_DISPATCH_H
#define XP_SCHEDD_DISPATCH_H

#include "job/run_id.h"
#include "match/set.h"
#include "schedd/lifecycle.h"
#include "schedd/queue.h"
#include "schedd/schedd.h"

/* Each stored attempt gets a whole lease from now. */
struct dispatch *dispatch_load(struct schedd *schedd);
void dispatch_free(struct dispatch *dispatch);

/* Returns the context for dispatch_startd_handler. An earlier connection of that host is closed. */
void *dispatch_welcome_startd(struct dispatch *dispatch, struct conn *conn, const char *name);
extern const struct conn_handler dispatch_startd_handler;

/* The same for the global manager of one of that user's gangs. */
void *dispatch_welcome_manager(struct dispatch *dispatch, struct conn *conn, uid_t uid);
extern const struct conn_handler dispatch_manager_handler;

void dispatch_expire_leases(struct dispatch *dispatch);
/* Gives up the runs of ending gangs that show no sign of life. */
void dispatch_watch_gangs(struct dispatch *dispatch);
/* Sends jobs to the claims that have room, and gives back those that no job fits. */
void dispatch_feed_claims(struct dispatch *dispatch);
/* After that: whether the commit had better wait, and take in the job that a steward is making for
 * an empty slot. There will then be another turn, and after a few milliseconds the answer is no. */
bool dispatch_puts_off_commit(struct dispatch *dispatch);
void dispatch_start_local_jobs(struct dispatch *dispatch);
/* Runs a gang on each set of claims that is whole, and gives back those that will never be. */
void dispatch_start_gangs(struct dispatch *dispatch);
/* Acts on what the turn has changed in elastic gangs. */
void dispatch_review_gangs(struct dispatch *dispatch);

/* How many more slots the job's gang could use now. */
int dispatch_lacking_slots(const struct dispatch *dispatch, const struct job *job);
/* Turns the set of a job that lacks slots into one that adds to its gang. */
void dispatch_shape_growth(const struct dispatch *dispatch, const struct job *job, struct set *set);
/* Its MaxHosts may have changed. */
void dispatch_note_edit(struct dispatch *dispatch, const struct job *job);

/* The job whose current attempt that is, if it is on that host; else NULL. */
struct job *dispatch_job_on(const struct dispatch *dispatch, struct run_id run, const char *host);
/* For such a run: the whole ad by which its files move. The caller unrefs it. */
struct classad *dispatch_run_ad(const struct dispatch *dispatch, struct run_id run);

/* The ad, and what is true of the job's attempt but not stored. The caller unrefs it. */
struct classad *dispatch_describe(const struct dispatch *dispatch, const struct job *job,
                                  const struct classad *ad);

/* As lifecycle_move(), and asks for the end of the job's attempt if the move calls for that: with
 * the signal that the job wants for its new state, unless `at_once`. */
const struct job_move *dispatch_move(struct dispatch *dispatch, struct job *job,
                                     const struct job_news *news, bool at_once);

/* These are for a job that has an attempt. */
/* Whether its host is connected. */
bool dispatch_is_in_touch(const struct dispatch *dispatch, const struct job *job);
/* Asks for it back, unless it has begun. */
void dispatch_recall(struct dispatch *dispatch, struct job *job);
/* Stops waiting for its end. It may free the job. */
void dispatch_abandon(struct dispatch *dispatch, const struct job *job);

/* For a cluster of which a job was removed: if its jobs run as one, the rest go too. Returns how
 * many did. */
int64_t dispatch_remove_partners(struct dispatch *dispatch, int cluster, const char *reason);

/* Starts no more attempts, and takes back those that have not begun. */
void dispatch_drain(struct dispatch *dispatch);
/* Also asks for the end of the others. */
void dispatch_stop(struct dispatch *dispatch);
bool dispatch_has_attempts(const struct dispatch *dispatch, bool only_on_connected_hosts);

#endif
