/* accounts.h - who has used how much, and so who is owed the next slot. No I/O, no clock.
 *
 * An account's usage is the weight that it has held, averaged with a half-life. Slots go to keep
 * (held + half a slot) * priority level, so shares are in inverse proportion to priorities. */
#ifndef XP_MATCHMAKER_ACCOUNTS_H
#define XP_MATCHMAKER_ACCOUNTS_H

#include "matchmaker/groups.h"

struct account {
    char *name; /* "ann@lab" or "physics.ann@lab" */
    struct group *leaf;
    double factor; /* 0 for the default */
    int64_t held;
    int64_t counted; /* what comparisons go by: the same, but while a move is being weighed */

    double usage;
    int64_t updated_ms;
    double unsaved_s; /* slot-seconds since accounts_take_changes() */
    bool changed;

    /* Kept by the negotiator */
    int64_t claims;
    GSequence *wishes;
    GList link;
    int64_t review_ms; /* 0 until its first review since it began to wait */
    int review_position;
    int64_t review_rested_ms;
    GSequence *backlog;
    int lagging; /* how many are in that */
    int64_t rested_ms;
};

struct accounts {
    const struct sharing_rules *rules;
    struct groups *groups;
    GHashTable *by_name;
    int64_t now_ms; /* set by the owner before any call */
};

/* What is stored of an account. */
struct account_record {
    char *name;
    double usage;
    double factor;
    double charged_s;
};

/* It must be given rules before any other use. */
void accounts_init(struct accounts *accounts);
void accounts_clear(struct accounts *accounts);
/* Borrows the rules. Nothing may be held at the time. */
void accounts_set_rules(struct accounts *accounts, const struct sharing_rules *rules);

/* Makes it if need be. An account lasts as long as the accounts. */
struct account *accounts_get(struct accounts *accounts, const char *name);
/* By a name as an administrator gives it, where the pool's own domain may be left out. */
struct account *accounts_find(struct accounts *accounts, const char *name, bool may_make,
                              struct xp_error *err);
/* The name that is charged when this name@domain asks for that one. Free it with g_free(). */
char *accounts_name_for(const struct accounts *accounts, const char *owner, const char *asked);

static inline const struct group *account_group(const struct account *account)
{
    return account->leaf->parent;
}

/* Adds to what it holds from now on; the weight may be negative. */
void account_hold(const struct accounts *accounts, struct account *account, int64_t weight);
/* Has comparisons go by that much more, until the caller takes it back. */
void account_suppose(struct account *account, int64_t weight);
double account_usage(const struct accounts *accounts, struct account *account);
double account_factor(const struct accounts *accounts, const struct account *account);
/* Lower is better. */
double account_priority(const struct accounts *accounts, struct account *account);
/* Negative if the first should get the next slot. */
int account_compare(const struct accounts *accounts, struct account *a, struct account *b);
/* Of two accounts in one group, that with the lower load goes first. */
double account_load(const struct accounts *accounts, struct account *account);
void account_set_factor(struct account *account, double factor);
void account_forgive(const struct accounts *accounts, struct account *account);

/* A struct account_record for each that changed since the last call. */
GArray *accounts_take_changes(struct accounts *accounts);
void accounts_restore(struct accounts *accounts, const struct account_record *record,
                      int64_t age_ms);

#endif
