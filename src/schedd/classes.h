/* classes.h - idle jobs, filed by who pays for them and by what matching can see of them.
 *
 * Jobs run in the order of JobPrio, then of id. A workflow's all have its place in that order, and
 * among them the longest path goes first. Finding a job's class means reading its ad, so
 * when many jobs need it at once they are filed a slice in each turn, and their owners
 * take turns. A job whose class is too large is not filed, but held. */
#ifndef XP_SCHEDD_CLASSES_H
#define XP_SCHEDD_CLASSES_H

#include "match/market.h"
#include "match/set.h"
#include "schedd/queue.h"
#include "schedd/schedd.h"

struct job_class {
    int64_t id;
    const char *owner; /* interned */
    char *payer;       /* the owner, and the account that it asks for; empty for a local class */
    char *terms;       /* the same for classes that the matchmaker would give the same terms */
    bool is_local;     /* its jobs run on the submit host, without a match */
    struct classad *ad;
    int64_t count;
    int lacking_slots; /* 0 unless its one job runs, and asks to grow */

    /* Kept by dispatch.c: how long its latest jobs ran */
    int samples;
    int64_t run_us;
    /* Kept by demands.c: what the matchmaker last heard */
    struct demand told;

    char *key;
    int64_t counted_bytes; /* in its owner's budget */
    GSequence *jobs;
    GSequenceIter *place; /* among its payer's; NULL while it is empty */
    bool changed;
};

struct set_job {
    struct job *job;
    int part;
    int nodes;
};

/* Starts to file all of the queue's idle jobs. */
struct classes *classes_new(struct schedd *schedd);
void classes_free(struct classes *classes);

/* For any job but a parallel one. */
void classes_add(struct classes *classes, struct job *job, const struct classad *ad);
/* Accepts a job that is not filed. */
void classes_remove(struct classes *classes, struct job *job);
/* For a parallel job that is about to change. Only the first of the jobs that run together is
 * filed, as their set, and only while all of them are idle or their gang would grow. */
void classes_review_set(struct classes *classes, const struct job *job);
/* Sees to that, as each slice does. */
void classes_file_sets(struct classes *classes);
/* Fills a zeroed set for a job that is filed as one. Returns its jobs, as struct set_job. */
GArray *classes_read_set(struct classes *classes, struct job *first, struct set *set);
/* These have the slices to come file the idle jobs, and show all to policy.h. */
void classes_add_cluster(struct classes *classes, const struct cluster *cluster);
void classes_add_all(struct classes *classes);
void classes_file_slice(struct classes *classes);
/* Files all jobs anew if machines now read more of them. `names` is NULL-ended. */
void classes_set_reads(struct classes *classes, const char *const *names, bool anything);

/* NULL unless that class has jobs. */
struct job_class *classes_find(const struct classes *classes, int64_t id);
/* The payer's classes that have jobs, in the order of their first jobs. NULL after the last.
 * Local classes are not among them: they are all found under the payer NULL. */
struct job_class *classes_first(const struct classes *classes, const char *payer);
struct job_class *job_class_next(const struct job_class *class);
struct job *job_class_first_job(const struct job_class *class);

/* The classes that have changed, in turn. One that is empty is freed when it is dealt with, so a
 * class that was found is valid until then. One that the matchmaker has not heard of waits while
 * its owner's jobs are being filed, since the best of them may come last. */
struct job_class *classes_next_change(struct classes *classes);
void classes_end_change(struct classes *classes);
/* Marks all classes as changed, and as unknown to the matchmaker. */
void classes_change_all(struct classes *classes);

#endif
