/* groups.h - the tree of accounting groups, their quotas, and which has the better claim on a slot.
 *
 * The root is the pool. A group's own users are one more child of it, a leaf, whose quota is what
 * the other children leave. Every account hangs from a leaf. */
#ifndef XP_MATCHMAKER_GROUPS_H
#define XP_MATCHMAKER_GROUPS_H

#include "matchmaker/sharing_rules.h"

#define NICE_GROUP "nice-user"

struct group {
    const struct group_rule *rule; /* NULL for the root and the leaves */
    struct group *parent;
    struct group *leaf;
    int depth;
    int64_t quota; /* negative for the nice users, who come after all others */
    int64_t held;  /* by all below it */
};

struct groups {
    struct group *root;
    struct group *nice; /* a leaf */
    GPtrArray *named;   /* each after its parent */
    GHashTable *by_name;
};

/* Borrows the rules. */
struct groups *groups_new(const struct sharing_rules *rules);
/* Accepts NULL. */
void groups_free(struct groups *groups);
/* Works out the quotas for a pool of this weight. */
void groups_set_total(struct groups *groups, int64_t total);
/* The deepest group that is this name or a part of it before a dot; else the root. */
struct group *groups_find(const struct groups *groups, const char *name);

/* Empty for the root. */
static inline const char *group_name(const struct group *group)
{
    return group->rule ? group->rule->name : "";
}

/* The most that it may hold, or NO_CAP. */
int64_t group_cap(const struct group *group);
void group_count(struct group *leaf, int64_t weight);
/* Negative if the first leaf should get the next slot, 0 if groups do not decide it. */
int group_compare(const struct group *a, const struct group *b);

#endif
