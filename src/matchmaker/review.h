/* review.h - weighs which claims a waiting wish is owed, for recalls.c, clearing.c and mustering.c.
 *
 * A review supposes, step by step, that the moves which it has decided on have happened, so that
 * each further one is judged on the shares as they will be. All that is taken back at its end. */
#ifndef XP_MATCHMAKER_REVIEW_H
#define XP_MATCHMAKER_REVIEW_H

#include "matchmaker/negotiator_internal.h"

enum { HOLDINGS_PER_LOOK = 8 };

/* Why a wish may have a claim's share. */
enum title {
    TITLE_NONE,
    TITLE_BY_RANK,  /* the machine prefers it */
    TITLE_BY_SHARE, /* its account is owed it */
    TITLE_OWN,      /* it is of the same account, whose best job gets it next */
};

struct supposition {
    struct account *account;
    int64_t weight;
    struct crew *ended; /* or NULL */
};

struct review {
    struct negotiator *negotiator;
    GArray *supposed;
    GHashTable *former;  /* machine -> the wish for which it was reserved when the review began */
    GHashTable *debtors; /* account -> a holding of it that the wish at hand might evict */
    int64_t looks;       /* its cost, in expressions evaluated */
    bool spares_sets;    /* from eviction */
};

/* A machine that would take the wish, if it were empty. */
struct prospect {
    struct machine *machine;
    struct share request;
    double job_rank;
    double machine_rank;
    bool was_reserved;
    bool one_end_will_do;   /* of a claim that the wish may have */
    int64_t obstacles;      /* claims on it, but for those that are retiring */
    int64_t newest_elastic; /* of those claims; 0 if there is none */
};

/* review.c */
void review_suppose(struct review *review, struct account *account, int64_t weight);
/* One piece of it. The other members of its set end with it, unless that is elastic. */
void review_suppose_ended(struct review *review, const struct holding *holding);
/* Takes back all but the first so many. */
void review_rewind(struct review *review, guint count);
bool review_is_owed(struct review *review, const struct wish *wish, const struct holding *holding);
enum title review_title(struct review *review, const struct wish *wish,
                        const struct prospect *prospect, const struct holding *holding);
void review_add_piece(struct share *room, const struct holding *holding);
/* The holdings that are the table's values, once for each piece, and sorted. */
GPtrArray *review_pieces(GHashTable *holdings, GCompareDataFunc compare, void *context);
/* An order for those: what is leaving anyway goes first, and then what costs least. */
int review_compare_victims(const void *a, const void *b, void *taker);
/* Whether it can be waited for without a title, as no job is there to take it over. */
bool review_lapses(const struct holding *holding);
/* The pieces there that would come to the wish, in the order in which they should end. */
GPtrArray *review_leavers(struct review *review, const struct wish *wish,
                          const struct prospect *prospect);
/* Due before a wish evicts anyone. */
void review_find_debtors(struct review *review, const struct wish *wish, const GArray *prospects);
/* Whether the job on it may be ended for a wish that has that title. */
bool review_may_evict(struct review *review, const struct wish *wish, int64_t weight,
                      const struct holding *holding, enum title title);
/* A reservation counts on the end of one more piece of it. A claim that yields is asked back
 * in any case. */
void review_doom(struct review *review, struct holding *holding, bool evicts);
/* Whether the wish would be granted the machine if that much of it were free. */
bool review_fits(struct review *review, const struct wish *wish, const struct prospect *prospect,
                 const struct share *room);
/* Whether the claim's schedd weighs the wish's jobs for it by itself, so that it needs no recall.
 */
bool review_is_own(const struct wish *wish, const struct holding *holding);

/* clearing.c. Each reserves the machine, and returns for how many jobs. */
int64_t clearing_evict(struct review *review, struct wish *wish, const struct prospect *prospect,
                       int64_t wanted);
int64_t clearing_drain(struct review *review, struct wish *wish, const struct prospect *prospect);

/* mustering.c */

/* Where a set could be, once the claims that it is owed have ended. */
struct muster {
    struct wish *wish;
    GArray *seats;
    struct bill bill;
    GArray *grounds;
    GPtrArray *victims;
    bool evicts; /* it may evict all of them; else it evicts none */
    int64_t start_ms;
};

/* Finds it for one more set, from among its former plans if it can, which it uses up. False if
 * there is no such place, and so nothing to clear. */
bool muster_plan(struct review *review, struct wish *wish, GPtrArray *former_plans,
                 struct muster *muster);
void muster_reserve(struct review *review, const struct muster *muster);
void muster_clear(struct muster *muster);

#endif
