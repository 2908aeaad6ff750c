/* machine.h - the matchmaker's picture of one machine: its last report, less what was granted
 * since. No I/O, no clock. */
#ifndef XP_MATCHMAKER_MACHINE_H
#define XP_MATCHMAKER_MACHINE_H

#include "match/market.h"

enum { MACHINE_MARKS = 64 };

/* While it stands, its share of the machine goes to nobody who comes after its wish. */
struct reservation {
    struct wish *wish; /* NULL if there is none */
    double rank;       /* the machine's, for that wish */
    int64_t jobs;
    struct share share; /* that it keeps */
    int64_t start_ms;   /* a job that will have ended by then may use it meanwhile */
    int64_t made_ms;
};

struct machine {
    char *host;
    struct classad *ad;    /* of its partitionable slot, showing what is free */
    struct classad *whole; /* as it would be with no job on it */
    struct classad_compiled compiled_whole;
    const char *site; /* interned */
    struct share total;
    struct share free;
    int64_t weight; /* of the whole */
    bool changing;  /* its ad reads the clock or random numbers */
    bool is_listed; /* on the board, */
    guint listing;  /* under this number */

    GArray *claims;       /* struct claim_report, as it last told of them */
    GHashTable *holdings; /* by claim; also the grants that it has not answered yet */
    int64_t grants_sent;
    int64_t reports;
    int64_t forgotten_ms; /* while it is absent: when its jobs' leases have run out */
    struct reservation reservation;

    uint32_t marks[MACHINE_MARKS]; /* of the inputs of its latest grants */
    unsigned marks_added;
};

/* It has no ad until its first report. */
struct machine *machine_new(const char *host);
void machine_free(struct machine *machine);
/* Takes all that the report says, as if no grant were on its way. */
void machine_update(struct machine *machine, const struct machine_report *report);
void machine_carve(struct machine *machine, const struct share *share);
/* Its ad with other amounts, which the caller unrefs. */
struct classad *machine_view(const struct machine *machine, const struct share *share);

void machine_add_marks(struct machine *machine, const struct input_marks *inputs);
/* How many of those inputs it is likely to have cached. */
int machine_count_marks(const struct machine *machine, const struct input_marks *inputs);

#endif
