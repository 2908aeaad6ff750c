/* set.h - the slots that a parallel job needs together: it gets all of them or none. No I/O.
 *
 * A set has a *part* for each class among its jobs. It travels as one class ad, whose demand counts
 * whole sets. It is granted as one claim on each of its machines, its *members*, and that claim's
 * share is the sum of the slots there.
 *
 * The set of a managed job is *elastic*: it needs one slot, and takes more. Once the job has been
 * started, a class of its own *grows* that set, and its demand counts slots. */
#ifndef XP_MATCH_SET_H
#define XP_MATCH_SET_H

#include "classad/classad.h"

struct set_part {
    struct classad *ad; /* the class ad of one slot */
    int slots;
};

struct set {
    GArray *parts; /* struct set_part */
    int slots;     /* of all parts */
    bool spans_sites;
    int most_slots; /* 0 unless it is elastic */
    int64_t grows;  /* the number of the set that it adds to, or 0 */
    bool spreads;   /* for backups: at first no machine gets more than half of its most slots */
};

/* Accepts a zeroed one. */
void set_clear(struct set *set);
/* Adds a job's slots to a set that starts zeroed, and returns the index of their part. */
int set_add_job(struct set *set, const struct classad *job, const struct classad *class_ad);
/* The first part's ad, and what else set_read() needs. The caller unrefs it. */
struct classad *set_class_ad(const struct set *set);
bool class_ad_is_set(const struct classad *class_ad);
/* 0 unless it stands for an elastic set. */
int class_ad_most_slots(const struct classad *class_ad);
/* Whether set_class_ad() added it, so that no job has it. */
bool set_is_own_attribute(const char *name);
/* False, with a zeroed set, for an ad that stands for none. */
bool set_read(const struct classad *class_ad, struct set *set);

static inline struct set_part *set_part_at(const struct set *set, guint index)
{
    return &g_array_index(set->parts, struct set_part, index);
}

/* What one claim is to its set. The members of a site follow each other. */
struct set_member {
    int64_t set; /* no other set has this number */
    int index;
    int count;     /* of members */
    GArray *slots; /* an int for each part */
};

/* As a grant carries it, by way of the startd, to the schedd. Free it with g_free(). */
char *set_member_text(const struct set_member *member);
/* On success, the caller unrefs member->slots. */
bool set_member_read(const char *text, struct set_member *member);
int set_member_slots(const struct set_member *member);

#endif
