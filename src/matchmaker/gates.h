/* gates.h - all that caps how much may be held at once: concurrency limits, the quotas of groups
 * that take no surplus, an owner's running jobs and a cluster's. No I/O, no clock.
 *
 * A claim pays a toll at each gate that governs it. A gate exists only while a toll refers to it,
 * so a pool without caps has none. */
#ifndef XP_MATCHMAKER_GATES_H
#define XP_MATCHMAKER_GATES_H

#include "matchmaker/groups.h"
#include "matchmaker/terms.h"

enum gate_kind { GATE_LIMIT, GATE_GROUP, GATE_OWNER, GATE_CLUSTER };

struct gate {
    enum gate_kind kind;
    char *name;
    int64_t cap;
    int64_t used;
    GHashTable *holders; /* whoever paid */

    /* Kept by reservations.c */
    struct wish *kept_for;
    int64_t kept_amount;

    GHashTable *gates;
    int tolls;
};

struct toll {
    struct gate *gate;
    int64_t amount;
};

/* A set of struct gate. All tolls must be freed before it is. */
GHashTable *gates_new(void);
/* NULL if no toll refers to it. */
struct gate *gates_find(GHashTable *gates, enum gate_kind kind, const char *name);

/* The array of struct toll for a claim of this name@domain, which has paid none yet. */
GArray *tolls_new(GHashTable *gates, const struct sharing_rules *rules, const struct terms *terms,
                  const char *owner, const struct group *leaf);
GArray *tolls_none(void);
void tolls_add(GArray *sum, const GArray *tolls);
void tolls_pay(const GArray *tolls, void *holder);
void tolls_refund(const GArray *tolls, void *holder);
/* What they pay at this gate. */
int64_t tolls_amount(const GArray *tolls, const struct gate *gate);

static inline const struct toll *toll_at(const GArray *tolls, guint index)
{
    return &g_array_index(tolls, struct toll, index);
}

#endif
