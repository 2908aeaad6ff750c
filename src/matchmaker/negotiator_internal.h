/* negotiator_internal.h - what the parts of negotiator.h share. */
#ifndef XP_MATCHMAKER_NEGOTIATOR_INTERNAL_H
#define XP_MATCHMAKER_NEGOTIATOR_INTERNAL_H

#include "classad/meter.h"
#include "match/placement.h"
#include "matchmaker/gates.h"
#include "matchmaker/negotiator.h"
#include "matchmaker/tastes.h"

#define NEVER INT64_MAX

/* For a grant to come round, by way of its machine, to the schedd. */
enum { PROMISE_PATIENCE_MS = 10 * 1000 };

enum { REVIEW_INTERVAL_MS = 1000 };

/* Work, as classad_work() counts it */
enum {
    SLICE_STEPS = 1000000,        /* for an account in a round */
    STEPS_PER_MACHINE = 200,      /* ten times what an ordinary job takes to judge one */
    SET_STEPS = 32000000,         /* to place a set, which cannot be done in slices, */
    SET_STEPS_PER_MACHINE = 2000, /* and for each machine so many more */
};

/* Why a search or a placement gave nothing, though a machine may yet do. */
enum cut {
    CUT_NONE,
    CUT_IN_PASS,
    CUT_AFTER_PASS, /* it has judged all but the listings that came since it began */
};

enum rebuff_cause {
    REBUFF_REFUSED,
    REBUFF_UNANSWERED,
    REBUFF_UNREACHABLE, /* the machine took it up, but the schedd never heard */
};

struct negotiator {
    const struct negotiator_actions *actions;
    void *context;
    int64_t next_claim;
    struct machine_reads reads;
    struct sharing_rules *rules;
    struct accounts accounts;
    GHashTable *gates;

    GTree *machines;    /* host -> struct machine */
    GHashTable *absent; /* host -> struct machine, whose claims still count against caps */
    struct board board; /* what is fresh there has changed since the last run */
    struct tastes tastes;
    int64_t total_weight;
    int changing_machines;

    GHashTable *wishes;    /* by schedd and class */
    GHashTable *unsettled; /* those that an unchanged machine might serve */
    GHashTable *held_back; /* those that a cap, a reservation or a refusal kept from a machine */
    GHashTable *keepers;   /* those for which a machine or a gate is reserved */
    GHashTable *bundling;  /* those that have a bundle; none between two runs */
    GQueue contenders;     /* the accounts that have wishes, in the order of their next reviews */
    int changing_wishes;
    GHashTable *behind; /* the accounts that have a backlog */
    int64_t last_ticket;
    int64_t stop_at; /* the classad_work() at which the search at hand is cut short */

    int64_t holdings;
    GHashTable *promises; /* the holdings that have a wish, by claim */
    GQueue promises_by_age;
    GHashTable *crews; /* by set */

    int64_t retry_ms; /* when those that are held back are next tried */
    int64_t clock_watch_ms;
    int64_t forgetting_ms;
    int64_t reviews_paid_ms;
};

/* The slots that an elastic wish has won, and that are yet to be granted. Zeroed if there are none.
 */
struct bundle {
    GHashTable *by_machine; /* a holding on each */
    int slots;
    int64_t set;
    const char *site; /* of the first */
};

/* How far a wish has come that is in its account's backlog. Listings go by their serials. */
struct lag {
    GSequenceIter *place; /* NULL if it is not there */
    int64_t ticket;
    int64_t first; /* of the listings that it has yet to judge; 0 unless it was settled */
    /* A costly wish makes a *pass* over those, in slices, before it takes the best. */
    int64_t end;
    GHashTable *verdicts; /* NULL between passes */
};

/* A demand, as it is kept. */
struct wish {
    char *schedd;
    char *owner; /* name@domain */
    struct demand demand;
    struct classad_compiled compiled; /* its ad */
    struct room least;                /* that a slot for it takes */
    struct terms terms;
    bool limits_vary;
    bool changing;
    bool settled;   /* in the backlog: nothing has unsettled it since it came there */
    bool is_costly; /* a search for it has taken far more than an ordinary one */
    enum cut cut;   /* until granting.c has seen it */
    struct lag lag;
    char *reviewed_to; /* the host at which its last review ran out of time, or NULL */
    int64_t since_ms;
    GArray *trail;        /* of its last search, or NULL, */
    uint64_t trail_taste; /* through the taste with this serial */

    struct account *account;
    GSequenceIter *place; /* among the account's */
    GArray *tolls;        /* the least that any claim for it pays */
    GQueue promises;
    int64_t promised;    /* what those stand for, as the demand counts */
    GHashTable *rebuffs; /* by host, or NULL */

    GPtrArray *reserved; /* machines */
    GArray *kept;        /* the tolls for which room is kept, or NULL */

    struct set set;     /* zeroed unless it asks for sets */
    bool is_past_limit; /* its last placement took more than SET_STEPS */
    int64_t lacking;    /* at least so many slots must come free before one fits */
    GPtrArray *plans;   /* the seats of each for which machines are reserved */
    struct bundle bundle;
};

/* The claims of one set. Unless it is elastic, they end together. */
struct crew {
    int64_t set;
    GHashTable *members; /* holdings */
    int64_t weight;
    int promises;
    bool is_disbanded;
    bool is_supposed_ended; /* by the review at hand */
};

/* A claim, from its grant until its machine no longer has it. */
struct holding {
    int64_t claim;
    struct machine *machine;
    char *owner;
    struct share share;
    struct terms terms;
    struct classad *class_ad; /* NULL if an earlier matchmaker granted it */
    struct account *account;
    GArray *tolls;
    struct crew *crew; /* NULL outside a set */

    int64_t number;     /* among the grants to its machine; 0 once a report has listed it */
    int64_t report;     /* the last that did */
    int64_t since_s;    /* by the machine's clock */
    int64_t granted_ms; /* 0 if an earlier matchmaker granted it */
    int64_t ends_ms;    /* by its declared duration, once its last job has begun; else 0 */
    bool retiring;
    bool evicted;
    int64_t overdue_ms; /* by when an elastic one that was asked back must be gone; else 0 */
    bool overstays;
    bool is_costly_to_rank;
    int doomed; /* on the end of how many of its pieces its machine's reservation counts */

    /* It is a promise to this wish until the schedd has seen it. */
    struct wish *wish;
    GList of_wish;
    GList by_age;
};

static inline int64_t now_of(const struct negotiator *negotiator)
{
    return negotiator->accounts.now_ms;
}

static inline int64_t wish_wanted(const struct wish *wish)
{
    return wish->demand.count - wish->promised;
}

/* Whether it has judged the listings before wish_first_unjudged(), rather than there being none. */
static inline bool wish_has_looked(const struct wish *wish)
{
    return wish->lag.place ? wish->lag.first > 0 : wish->settled;
}

static inline guint wish_first_unjudged(const struct board *board, const struct wish *wish)
{
    if (wish->lag.place)
        return board_number_from(board, wish->lag.first);
    return wish->settled ? board->first_fresh : 0;
}

static inline bool wish_is_elastic(const struct wish *wish)
{
    return wish->set.most_slots > 0;
}

/* Whether it needs several slots at once. An elastic wish pleads for each, as narrow jobs do. */
static inline bool wish_is_set(const struct wish *wish)
{
    return wish->set.parts && !wish_is_elastic(wish);
}

static inline bool holding_is_elastic(const struct holding *holding)
{
    return holding->terms.slots > 0;
}

/* Whether it goes back for the asking. One that has overstayed is judged as a set's member is. */
static inline bool holding_yields(const struct holding *holding)
{
    return holding_is_elastic(holding) && !holding->overstays;
}

/* An elastic claim goes back whole, but its job wins again what nobody else is owed. So reviews
 * weigh each of its slots as a *piece*. Any other claim is one piece. */
static inline int holding_pieces(const struct holding *holding)
{
    return MAX(holding->terms.slots, 1);
}

/* negotiator.c */
void negotiator_tick(struct negotiator *negotiator);
/* It gets no grant until its next report. */
void negotiator_close_machine(struct negotiator *negotiator, struct machine *machine);
/* What a share of the machine counts for. */
int64_t negotiator_weigh(const struct negotiator *negotiator, const struct machine *machine,
                         const struct share *share);

/* wishes.c */
GHashTable *wishes_new(void);
/* Those of one account, in the order in which they are served. */
int wish_compare(const void *a, const void *b, void *unused);
/* Whether the first should get the next slot. */
bool wish_precedes(struct negotiator *negotiator, const struct wish *a, const struct wish *b);
/* Both are due when the rules change. */
void wish_enrol(struct negotiator *negotiator, struct wish *wish);
void wish_withdraw(struct negotiator *negotiator, struct wish *wish);
void wish_wake(struct negotiator *negotiator, struct wish *wish);
/* Those of a claim for it there, but for what depends on the share. The caller clears them. */
struct terms wish_terms_on(const struct negotiator *negotiator, const struct wish *wish,
                           const struct machine *machine);
/* The terms, which the caller clears, and the tolls of a claim for it on that share. */
GArray *wish_price(struct negotiator *negotiator, const struct wish *wish,
                   const struct machine *machine, const struct share *share, struct terms *terms);
/* Keeps it off a machine that failed it, for longer each time. */
void wish_rebuff(struct negotiator *negotiator, struct wish *wish, const char *host,
                 enum rebuff_cause cause);
/* Whether the last slot that the machine took for it never reached its schedd. */
bool wish_is_unreachable(const struct wish *wish, const char *host);
void wish_pardon(struct wish *wish, const char *host);
int64_t wish_rebuffed_until(const struct wish *wish, const char *host);

/* holdings.c */
/* Carves the share, and charges it. Takes over the terms and the tolls. */
struct holding *holding_begin(struct negotiator *negotiator, struct wish *wish,
                              struct machine *machine, const struct share *share,
                              struct terms terms, GArray *tolls);
/* Adds a slot to an elastic one. Takes over the terms, which are those of the whole. */
void holding_widen(struct negotiator *negotiator, struct holding *holding, const struct share *slot,
                   struct terms terms);
/* Sends its grant. `member` is NULL outside a set. */
void holding_announce(struct negotiator *negotiator, struct holding *holding,
                      struct classad *class_ad, const char *member);
struct holding *holding_adopt(struct negotiator *negotiator, struct machine *machine,
                              const struct claim_report *claim);
void holding_end_promise(struct negotiator *negotiator, struct holding *holding);
/* When it should be over, if it takes no further job. */
int64_t holding_ends_ms(const struct negotiator *negotiator, const struct holding *holding);
/* Whether its account has jobs that wait. */
bool holding_has_successor(const struct holding *holding);
/* It takes no further job. A set's claims never do, and are left alone while it stands. */
void holding_recall(struct negotiator *negotiator, struct holding *holding);
/* Its job is also ended, if it has had its retirement time. */
void holding_evict(struct negotiator *negotiator, struct holding *holding);
/* In place of that, for one that yields. */
void holding_ask_back(struct negotiator *negotiator, struct holding *holding);
/* Finds those that should have gone by now. Not for the middle of a plea. */
void holdings_note_overstays(struct negotiator *negotiator, struct machine *machine);
/* Makes the machine's holdings agree with its report. */
void holdings_update(struct negotiator *negotiator, struct machine *machine, int64_t answered);
/* Ends all but those that pay tolls, and returns the longest lease among these, or -1. */
int64_t holdings_strand(struct negotiator *negotiator, struct machine *machine);
void holdings_end_all(struct negotiator *negotiator, struct machine *machine);
/* Both are due when the rules change. */
void holdings_discharge(struct negotiator *negotiator, struct machine *machine);
void holdings_charge(struct negotiator *negotiator, struct machine *machine);
/* Gives up the promises that are overdue, and returns when the next will be. */
int64_t holdings_expire_promises(struct negotiator *negotiator);

/* crews.c */
void crew_join(struct negotiator *negotiator, struct holding *holding);
void crew_leave(struct negotiator *negotiator, struct holding *holding);
/* Takes back the members of a set that will not be complete. Accepts NULL. */
void crew_disband(struct negotiator *negotiator, struct crew *crew);

/* bundles.c */
/* NULL if it has no slot there. */
struct holding *bundle_claim_on(const struct bundle *bundle, const struct machine *machine);
/* Takes over the terms and the tolls of that slot. False if the claim there can take no more. */
bool bundle_add(struct negotiator *negotiator, struct wish *wish, struct machine *machine,
                const struct share *slot, struct terms terms, GArray *tolls);
void bundle_grant(struct negotiator *negotiator, struct wish *wish);
void bundles_grant_all(struct negotiator *negotiator);

/* sets.c */
struct member {
    struct terms terms;
    GArray *tolls;
};

/* What a set would cost on some seats. */
struct bill {
    GArray *members; /* a struct member for each */
    GArray *tolls;   /* of them all */
    int64_t weight;
    bool is_valid;
};

struct bill set_bill(struct negotiator *negotiator, const struct wish *wish, const GArray *seats);
void bill_clear(struct bill *bill);
/* Grants one set if it can. The vacancies, NULL at first, serve the further calls of a round. */
bool set_grant(struct negotiator *negotiator, struct wish *wish, GArray **vacancies);

/* reservations.c */
void reservation_add(struct negotiator *negotiator, struct machine *machine,
                     struct reservation reservation);
/* Takes over the tolls. */
void reservation_keep_gates(struct negotiator *negotiator, struct wish *wish, GArray *tolls);
/* A set loses all its machines with any one. */
void reservation_end(struct negotiator *negotiator, struct machine *machine);
void reservations_end(struct negotiator *negotiator, struct wish *wish);
/* The same, and those who were kept out are tried again. */
void reservations_let_go(struct negotiator *negotiator, struct wish *wish);
void reservations_note_grant(struct negotiator *negotiator, struct wish *wish,
                             struct machine *machine);
void reservations_note_set(struct negotiator *negotiator, struct wish *wish, const GArray *seats);
/* Whether the machine, which gives the wish that rank, is kept for one that goes before it. */
bool reservation_bars(struct negotiator *negotiator, const struct machine *machine,
                      const struct wish *wish, double rank);
/* The longest duration that lets a job use it meanwhile; not positive if none does. */
int64_t reservation_gap_s(const struct negotiator *negotiator,
                          const struct reservation *reservation);
/* What the wish may have of all that is free there. */
struct share reservation_leaves(struct negotiator *negotiator, const struct machine *machine,
                                const struct wish *wish, double rank);
/* What is neither in use at the gate, nor kept for a wish that goes before this one. */
int64_t reservation_room(struct negotiator *negotiator, const struct gate *gate,
                         const struct wish *wish);

/* backlog.c */
/* Also due if one that is there has proved costly. */
void backlog_add(struct negotiator *negotiator, struct wish *wish);
/* It goes behind its like, to judge the listings from that one on. */
void backlog_begin_pass(struct negotiator *negotiator, struct wish *wish, int64_t first);
void backlog_forget_verdicts(struct wish *wish);
/* Accepts one that is not there. */
void backlog_remove(struct negotiator *negotiator, struct wish *wish);
/* Empties them all, for a board that has no listing. */
void backlogs_settle(struct negotiator *negotiator);
/* For how long so much costly work is followed by none. */
int64_t backlog_rest_ms(int64_t work);
int64_t backlogs_due_ms(const struct negotiator *negotiator);

/* granting.c */
void granting_run(struct negotiator *negotiator);
/* It is tried again when a cap, a reservation or a refusal may have lapsed. */
void granting_hold_back(struct negotiator *negotiator, struct wish *wish);
/* Gives it that slot, unless a cap or a reservation is in the way. */
bool granting_try(struct negotiator *negotiator, struct wish *wish, struct machine *machine,
                  const struct share *request);
/* Both hold it back if it is stopped. */
bool granting_may_pay(struct negotiator *negotiator, struct wish *wish, const GArray *tolls);
bool granting_is_rebuffed(struct negotiator *negotiator, struct wish *wish,
                          const struct machine *machine);

/* search.c. A search serves one wish, within one run. */
struct search *search_new(struct negotiator *negotiator, struct wish *wish);
void search_free(struct search *search);
/* A cheap test for a full pool, where few of those that wait can use what has come free. */
bool search_is_hopeless(struct negotiator *negotiator, struct wish *wish);
/* On the best machine that takes it, as they are now. False if there is none, or the wish's `cut`
 * says why not. */
bool search_win_slot(struct search *search);

/* recalls.c. Returns when the next review is due. */
int64_t recalls_run(struct negotiator *negotiator);

#endif
