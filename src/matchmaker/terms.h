/* terms.h - on what terms a claim is held. They travel with the grant and come back in the
 * machine's reports, from which a matchmaker that has restarted learns them. */
#ifndef XP_MATCHMAKER_TERMS_H
#define XP_MATCHMAKER_TERMS_H

#include "match/set.h"

enum { TERMS_LONGEST_LIMITS = 1024, TERMS_LONGEST_S = 365 * 24 * 60 * 60 };

/* Starts zeroed, and owns its strings. */
struct terms {
    char *schedd;
    char *asked;   /* the account that its jobs ask for, which the rules may not give them */
    char *limits;  /* ConcurrencyLimits in lower case, or NULL */
    char *cluster; /* "12 on SCHEDD" if max_materialize caps it, or NULL */
    int64_t cluster_cap;
    int64_t lease_s;    /* 0 for the default, until the grant */
    int64_t duration_s; /* that each of its jobs has declared, or 0 */
    /* As they were judged at the grant */
    int64_t weight;
    double rank;
    int64_t retirement_s;
    int64_t set;      /* of which it is a member, or 0 */
    bool is_follower; /* another member stands for the job where jobs are counted */
    int slots;        /* 0 unless that set is elastic */
    int64_t priority; /* of an elastic set's job */
};

void terms_clear(struct terms *terms);
struct terms terms_copy(const struct terms *terms);
/* Free it with g_free(). */
char *terms_to_text(const struct terms *terms);
/* What cannot be read gives the plainest terms, with that weight. */
struct terms terms_parse(const char *text, int64_t plain_weight);

/* All that does not depend on the machine. The owner is a bare name. */
struct terms terms_of_job(const struct classad *job, const char *schedd, const char *owner);
/* The same for a whole set, but for the limits that read the machine. */
struct terms terms_of_set(const struct set *set, const char *schedd, const char *owner);
/* For limits that read the machine, or the clock. */
void terms_set_limits(struct terms *terms, const struct classad *job,
                      const struct classad *machine);
/* Adds the job's limits once for each slot. */
void terms_add_limits(struct terms *terms, const struct classad *job, const struct classad *machine,
                      int slots);
/* Cuts the count off an item of the limits, and returns it in thousandths. */
int64_t terms_cut_count(char *limit);
bool terms_limits_vary(const struct classad *job);
/* False if the limits are too long to be kept, and so to be counted. */
bool terms_are_valid(const struct terms *terms);

#endif
