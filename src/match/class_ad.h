/* class_ad.h - the part of a job's ad that matching can see. Jobs that agree on it match alike. */
#ifndef XP_MATCH_CLASS_AD_H
#define XP_MATCH_CLASS_AD_H

#include "classad/classad.h"

/* The job attributes that some machine reads. It only grows. */
struct machine_reads {
    GHashTable *names; /* as classad_fold_name() gives them */
    bool anything;
};

void machine_reads_init(struct machine_reads *reads);
void machine_reads_clear(struct machine_reads *reads);
/* These three return whether the set grew. */
bool machine_reads_add(struct machine_reads *reads, const char *name);
bool machine_reads_add_all(struct machine_reads *reads, const struct classad_reads *found);
/* Sets *changing if the machine's ad reads the clock or random numbers. */
bool machine_reads_add_ad(struct machine_reads *reads, const struct classad *machine,
                          bool *changing);
/* Adds to `reads` what those attributes of the job read. */
void machine_reads_follow(const struct machine_reads *machines, const struct classad *job,
                          struct classad_reads *reads);

/* Adds what the job's Requirements, Rank and requests read. */
void class_ad_add_reads(struct classad_reads *reads, const struct classad *job);
/* Adds what decides the terms of a claim for it: who is charged, which limits it counts in, and how
 * long a job on it may take. */
void class_ad_add_terms(struct classad_reads *reads, const struct classad *job);
/* The name that the job asks to be charged to, such as "physics.ann". Free it with g_free(). */
char *class_ad_account(const struct classad *job, const char *owner);
/* The job's attributes that those or any machine read, in the order of their names. `reads`, which
 * the caller has initialised, gets all that was looked for. */
struct classad *class_ad_make(const struct classad *job, const struct machine_reads *machines,
                              struct classad_reads *reads);
/* The same for any reads. */
struct classad *class_ad_project(const struct classad *job, const struct classad_reads *reads);
/* Narrows its Requirements to the one machine of that PoolHost. */
void class_ad_pin(struct classad *ad, const char *host);

#endif
