/* queue.h - the jobs that have not ended or were left in the queue, in memory and in the database
 * alike.
 *
 * Memory has only what it takes to order and count them. Their attributes stay in the database,
 * but for those of jobs that have an attempt. */
#ifndef XP_SCHEDD_QUEUE_H
#define XP_SCHEDD_QUEUE_H

#include <sys/types.h>

#include "classad/classad.h"
#include "job/job_id.h"
#include "job/job_state.h"
#include "store/db.h"

/* How a job in the history ended. The numbers are stored. */
enum job_result { JOB_RESULT_SUCCEEDED = 0, JOB_RESULT_FAILED = 1, JOB_RESULT_REMOVED = 2 };

/* Where a cluster stands in a workflow; zeroed if it is no node's. */
struct cluster_tie {
    int workflow;
    int node;
    int root;   /* the outermost workflow */
    int height; /* of the longest path below it, through all of them */
};

/* It lives while any of its jobs is in the queue. */
struct cluster {
    int id;
    uid_t uid;
    const char *owner; /* interned */
    GPtrArray *jobs;   /* by proc; NULL for one that has ended */
    int first_proc;    /* the lowest and highest in the queue */
    int last_proc;
    struct job_counts counts;
    struct cluster_tie tie;
};

struct job {
    job_id id;
    struct cluster *cluster;
    struct classad *ad; /* only while it has an attempt */
    enum job_state state : 8;
    bool has_changed; /* since it was submitted */
    int attempt;
    /* Kept by classes.c */
    struct job_class *class;
    GSequenceIter *place;
    int priority;
    /* Kept by policy.c */
    guint group_index;
    struct policy_group *group;
};

struct queue *queue_load(struct db *db);
void queue_free(struct queue *queue);
/* Takes in a cluster that has just been published, with a job_state for each of its jobs. */
void queue_add_cluster(struct queue *queue, int id, const GByteArray *states);
/* Sets the name that summaries show. */
void queue_name_batch(struct queue *queue, int id, const char *name);

/* Each returns NULL if there is none. */
struct cluster *queue_cluster(const struct queue *queue, int id);
struct cluster *queue_cluster_from(const struct queue *queue, int64_t lowest_id);
struct job *queue_job(const struct queue *queue, job_id id);
struct job *queue_job_from(const struct queue *queue, job_id lowest_id);

/* Also serves the history. Borrowed until the next call that returns an ad. */
const struct classad *queue_cluster_ad(struct queue *queue, int id);
/* Spares the parse of one that has just been stored, as so many bytes of text. */
void queue_remember_cluster_ad(struct queue *queue, int id, const struct classad *ad, size_t bytes);
/* Parses a job's stored attributes and chains them to its cluster's. The caller unrefs it. */
struct classad *queue_parse_ad(struct queue *queue, job_id id, const char *text);
/* The job's whole ad, which the caller unrefs, and may change and pass to queue_move(). */
struct classad *queue_job_ad(struct queue *queue, struct job *job);
/* Stores the job's new state and ad; its first final state also goes in the history. Returns false
 * if it has left the queue, and is freed. */
bool queue_move(struct queue *queue, struct job *job, enum job_state state, struct classad *ad,
                int64_t wall_s);

/* The owner is interned. */
int64_t queue_count_owned(const struct queue *queue, const char *owner);
/* Adds a range of one cluster's jobs, ended or not, to counts. False if it never held any. */
bool queue_count(struct queue *queue, struct job_range range, struct job_counts *counts);

#endif
