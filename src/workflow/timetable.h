/* timetable.h - holds the ready nodes of planned workflows back until their turn on their lane.
 * No I/O, no clock: events come in as calls, and cues are taken out one at a time.
 *
 * A plan is only advice, so nothing here is stored, and each wait has an end. A node waits for an
 * idle lane about twice its own length at most. One that has no booking waits for the next plan,
 * and the caller must answer CUE_ROUND with route_follow() or route_abandon(). */
#ifndef XP_WORKFLOW_TIMETABLE_H
#define XP_WORKFLOW_TIMETABLE_H

#include "workflow/itinerary.h"

/* How long a released node may take to be queued, and then to get its host. */
enum { TIMETABLE_PATIENCE_MS = 2000 };
/* How long plans then leave that host out. It doubles, up to the second, until a node gets there.
 */
enum { TIMETABLE_FIRST_SHUN_MS = 30 * 1000, TIMETABLE_LONGEST_SHUN_MS = 16 * 60 * 1000 };
/* Of one owner. Each plan takes all the others into account. */
enum { TIMETABLE_MOST_ROUTES = 100 };
/* A node fits into a gap if this share of its length is left over. */
#define TIMETABLE_MARGIN 0.1

enum cue_kind {
    CUE_GO,      /* the node may be submitted */
    CUE_UNSTEER, /* its job has not got its host, and is to take any */
    CUE_ROUND,   /* the plan wants another look */
};

struct cue {
    enum cue_kind kind;
    int workflow;
    int node;
};

struct timetable;
struct route; /* one workflow's part of it */

struct timetable *timetable_new(void);
/* Its routes must be closed. */
void timetable_free(struct timetable *timetable);
/* False if there is nothing to do until an event, or until timetable_due_ms(). */
bool timetable_next(struct timetable *timetable, int64_t now_ms, struct cue *cue);
int64_t timetable_due_ms(const struct timetable *timetable);
/* For a host that has hung up. If a node is on it, those that are booked there get a new plan. */
void timetable_lose_host(struct timetable *timetable, const char *host);

/* The owner is interned. One owner's workflows share their lanes, and a later one gives way to an
 * earlier one. A sub-DAG counts as just earlier than `outer`, whose nodes may wait for it; any
 * other has NULL there. Other owners' are the matchmaker's business. NULL if the owner has too
 * many. */
struct route *route_open(struct timetable *timetable, int workflow, const char *owner, int nodes,
                         struct route *outer);
/* Accepts NULL. */
void route_close(struct route *route);
/* Nodes that the plan leaves out may run anywhere. Of one that is released, it takes only the end.
 */
void route_follow(struct route *route, const struct itinerary *plan);
/* All nodes may run anywhere, until the next plan. */
void route_abandon(struct route *route);
/* For a workflow that starts nothing now. It gives up its lanes, and waits for the next plan. */
void route_shelve(struct route *route);
/* Adds its hosts, its bookings, the hosts to shun and its owner's other workflows. */
void route_describe(const struct route *route, int64_t now_ms, struct itinerary *itinerary);

/* For a node that could be submitted. If it is held back, a CUE_GO follows. */
bool route_holds_back(struct route *route, int node, int64_t now_ms);
/* The host that a released node is waiting for, or NULL. `promised_ms` may be. */
const char *route_host_for(const struct route *route, int node, int64_t *promised_ms);
void route_note_queued(struct route *route, int node, int64_t now_ms);
void route_note_sent(struct route *route, int node, const char *host, int64_t now_ms);
void route_note_start(struct route *route, int node, int64_t now_ms);
/* Its job has stopped, or it will have none. `run_ms` is 0 but after a success. A retry is not
 * planned. */
void route_note_end(struct route *route, int node, int64_t run_ms, int64_t now_ms);
/* It begins afresh. */
void route_note_reset(struct route *route, int node, int64_t now_ms);

#endif
