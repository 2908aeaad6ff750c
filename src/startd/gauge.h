/* gauge.h - LinkLatency and LinkBandwidth: the way to this machine's submit hosts, as its
 * heartbeats and its sandboxes have found it. No I/O, no clock.
 *
 * Other work on the link, or at either end, only ever makes a reading worse, so the better half of
 * the latest readings counts. The host's own schedd counts only until another has been heard. */
#ifndef XP_STARTD_GAUGE_H
#define XP_STARTD_GAUGE_H

#include "classad/classad.h"
#include "transfer/stage.h"

enum { GAUGE_READINGS = 8 };

struct gauge_series {
    double seconds[GAUGE_READINGS]; /* for a round trip, or for a byte */
    int64_t count;                  /* of all that there have been */
};

struct gauge_direction {
    struct gauge_series readings;
    struct pace shared; /* of transfers that overlapped, which make one reading */
    int sharers;
};

/* It starts zeroed. */
struct gauge {
    bool is_far;
    struct gauge_series round_trips;
    int64_t beaten_us;
    struct gauge_direction in;
    struct gauge_direction out;
};

/* is_far says that the schedd is another host's. Times are boot times. Those that note something
 * return whether the pool should hear of it at once, which is so only for a first figure. */

bool gauge_wants_beat(const struct gauge *gauge, bool is_far, int64_t now_us);
bool gauge_note_beat(struct gauge *gauge, bool is_far, int64_t asked_us, int64_t now_us);

struct gauge_transfer {
    enum stage_step step;
    bool is_far;
    bool has_company;   /* another goes the same way, and has not ended */
    struct pace pace;   /* on the agent's word */
    int64_t ordered_us; /* these two on the startd's */
    int64_t reported_us;
};

/* Whether the transfer could matter, which spares most the search for company. */
bool gauge_heeds(const struct gauge *gauge, const struct gauge_transfer *transfer);
bool gauge_note_transfer(struct gauge *gauge, const struct gauge_transfer *transfer);

/* Sets those of the two that have been measured. */
void gauge_publish(const struct gauge *gauge, struct classad *machine);

#endif
