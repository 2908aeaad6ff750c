/* ranking.h - the board's best listings in the order in which some judge prefers them.
 *
 * It holds only those above a *floor*, which is lowered on request, and takes in the board's
 * changes only when it is used. Many may look through one ranking, each with a *trail* of its own,
 * which keeps it from being offered a listing twice. */
#ifndef XP_MATCHMAKER_RANKING_H
#define XP_MATCHMAKER_RANKING_H

#include "matchmaker/board.h"

enum { RANKING_EVERYTHING = INT32_MAX };

/* Of a listing. The judge sets all but its host, room and number. */
struct merit {
    double job_rank;
    double machine_rank;
    int64_t misfit; /* lower is better */
    const char *host;
    struct room room;
    int cached_inputs;
    guint listing;
};

struct ranking;

/* Returns false to leave the listing out. Unless the ranking holds everything from the start, the
 * verdict on a listing must never change. */
typedef bool (*ranking_judge)(struct listing *listing, struct merit *merit, void *context);
/* Returns true to take the listing, which ends the offers. It may change the board. */
typedef bool (*ranking_taker)(const struct merit *merit, void *context);

/* Ranks about `depth` of the listings from that number on. It must be freed when the board has been
 * tidied. */
struct ranking *ranking_new(struct board *board, guint first, guint depth, ranking_judge judge,
                            void *context);
/* Accepts NULL. */
void ranking_free(struct ranking *ranking);
/* About how many it was made to hold, or RANKING_EVERYTHING. */
guint ranking_depth(const struct ranking *ranking);
/* Lowers the floor, to hold about so many more. */
void ranking_deepen(struct ranking *ranking, guint count);

/* Free it with g_array_unref(). */
GArray *ranking_trail_new(void);
/* Offers each listing above the floor that has that room and is new to the trail, best first.
 * Returns whether one was taken. A trail must always ask for the same room. */
bool ranking_offer(struct ranking *ranking, GArray *trail, struct room need, ranking_taker take,
                   void *context);

#endif
