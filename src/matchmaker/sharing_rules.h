/* sharing_rules.h - the settings that say how the pool is divided, in the form that decisions
 * want. */
#ifndef XP_MATCHMAKER_SHARING_RULES_H
#define XP_MATCHMAKER_SHARING_RULES_H

#include "classad/classad.h"
#include "config/config.h"

/* Weights, quotas and limits are kept in thousandths, so that their sums never drift. */
enum { UNIT = 1000 };
#define NO_CAP (INT64_C(1000000000) * UNIT)

struct group_rule {
    char *name;      /* in lower case */
    int64_t quota;   /* negative if it has none, */
    double fraction; /* and then this counts */
    bool takes_surplus;
    char **members; /* NULL for all */
};

struct sharing_rules {
    char *domain; /* of a name that is written without one */
    double half_life_ms;
    double default_factor;
    int64_t running_cap;
    int64_t reservation_delay_ms;
    int64_t backfill_horizon_ms;
    int64_t default_lease_s;
    char **delegates;
    GArray *groups;     /* struct group_rule, each after the one above it */
    GHashTable *limits; /* caps by "name", or by "set." for a set's default */
    int64_t default_limit;
    struct classad_expr *slot_weight;
    struct classad_expr *preemption; /* NULL if it can never hold */
    struct classad_expr *retirement;
};

/* A personal pool has nobody to protect from its one user, who may therefore charge any name. */
struct sharing_rules *sharing_rules_new(const struct config *config, const char *domain,
                                        bool is_personal);
/* Accepts NULL. */
void sharing_rules_free(struct sharing_rules *rules);

/* Whether one of the patterns fits this name@domain. */
bool sharing_rules_lists(const struct sharing_rules *rules, char *const *patterns,
                         const char *owner);
/* The cap of a concurrency limit whose name is in lower case, or NO_CAP. */
int64_t sharing_rules_limit(const struct sharing_rules *rules, const char *name);
/* The value of one of its expressions, within NO_CAP of 0; 0 if it is not a number. */
double sharing_rules_number(const struct classad_expr *expr, const struct classad *my,
                            const struct classad *target);
/* In thousandths, from 0 to NO_CAP. */
int64_t units_of(double amount);

#endif
