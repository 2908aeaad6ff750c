/* machine.h - the matchmaker's picture of one machine: its last report, less what was granted
 * since. No I/O, no clock. */
#ifndef XP_MATCHMAKER_MACHINE_H
#define XP_MATCHMAKER_MACHINE_H

#include "match/market.h"

struct machine {
    char *host;
    struct classad *ad; /* of its partitionable slot, showing what is free */
    struct share free;
    bool changing; /* its ad reads the clock or random numbers */

    GArray *claims;    /* struct claim_report */
    GQueue unanswered; /* the shares of the grants that its report does not cover yet */
    int64_t grants_sent;
};

/* It must be given a report with an ad before any other use. */
struct machine *machine_new(const char *host);
void machine_free(struct machine *machine);
void machine_update(struct machine *machine, const struct machine_report *report);
/* Sets the share aside, and returns the grant's number on this machine. */
int64_t machine_carve(struct machine *machine, const struct share *share);
/* Whether that grant is unanswered, or its claim still stands. */
bool machine_may_hold(const struct machine *machine, int64_t grant_number, int64_t claim);
/* Adds the ad of its partitionable slot and of each dynamic one to an array that unrefs them. */
void machine_list_slots(const struct machine *machine, GPtrArray *slots);

#endif
