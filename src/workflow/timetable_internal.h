/* timetable_internal.h - what the two parts of timetable.h share: routes.c takes a workflow's plans
 * and events, and tracks.c decides whose turn it is on each lane. */
#ifndef XP_WORKFLOW_TIMETABLE_INTERNAL_H
#define XP_WORKFLOW_TIMETABLE_INTERNAL_H

#include "workflow/timetable.h"

struct timetable {
    GQueue routes;      /* earlier ones first */
    GHashTable *tracks; /* a set */
    GSequence *agenda;  /* tracks, by when they are to be reviewed */
    GQueue cues;
};

/* One lane of one host, as one owner's plans use it. */
struct track {
    const char *owner;
    char *host; /* a GRefString, as all names of hosts are */
    int lane;
    struct timetable *timetable;
    GList *legs;       /* earlier workflows first */
    struct stop *user; /* the released one that has it, or NULL */
    int64_t idle_since_ms;
    GSequenceIter *review; /* or NULL */
    int64_t review_ms;
};

/* What one plan has booked on a track, and not released. */
struct leg {
    struct route *route;
    struct track *track;
    GQueue stops;     /* in the plan's order */
    GList *awaited;   /* the first of those for which the lane is still kept free */
    GSequence *ready; /* in the same order */
};

enum stop_stage {
    STOP_UNPLANNED, /* waits for the next plan */
    STOP_ANYWHERE,
    STOP_BOOKED,
    STOP_RELEASED,
    STOP_QUEUED,
    STOP_SENT,
    STOP_RUNS,
    STOP_ENDED,
};

/* One node. */
struct stop {
    struct route *route;
    enum stop_stage stage;
    bool is_ready;
    bool ends_round;
    bool was_missed;      /* a lane was kept for it in vain, and none is again */
    bool is_late;         /* and a round has been asked for */
    int place;            /* in the plan's order */
    char *host;           /* where it is booked or has run, or NULL */
    struct leg *leg;      /* while it is booked */
    struct track *track;  /* while it has that */
    GList link;           /* in that */
    GSequenceIter *entry; /* while it is booked and ready */
    int64_t since_ms;     /* when it became ready, was released or queued, or its program began */
    int64_t start_ms;
    int64_t finish_ms;
    int64_t promised_ms;
    int64_t run_ms;
};

struct route {
    struct timetable *timetable;
    int workflow;
    const char *owner;
    int place; /* grows along its owner's routes */
    struct stop *stops;
    int size;
    GQueue legs;
    bool is_abandoned;
    GHashTable *first_rounds; /* by host */
    GHashTable *shuns;        /* by host; see routes.c */
    GList link;
};

void route_cue(const struct route *route, enum cue_kind kind, const struct stop *stop);
/* One of its nodes has waited for that host in vain. */
void route_shun(struct route *route, const char *host, int64_t now_ms);

enum { SLACK_MS = 200 }; /* for what no plan counts, such as a match */

/* Books a stop that is not, behind those that its plan has booked there so far. */
void track_book(struct stop *stop, const char *host, int lane);
/* Gives one that runs that lane of its host, unless another has it. */
void track_adopt(struct stop *stop, int lane);
/* For a booked one. */
void track_note_ready(struct stop *stop);
/* Leaves one that is booked, or has a track, with neither. */
void track_leave(struct stop *stop, int64_t now_ms);
/* The next cues take a change of its user into account. */
void track_stir(struct track *track);
/* Its booked stops wait for the next plan. */
void tracks_cancel_bookings(struct route *route);

#endif
