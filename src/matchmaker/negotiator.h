/* negotiator.h - pairs demands with machines, as either changes. No I/O, no clock.
 *
 * A demand that no machine with a free CPU can serve is "settled", and is looked at again only
 * against machines that have changed since. A grant counts against its demand until the schedd
 * has seen it or the machine no longer has it, so no message's loss or lateness strands a job. */
#ifndef XP_MATCHMAKER_NEGOTIATOR_H
#define XP_MATCHMAKER_NEGOTIATOR_H

#include "match/class_ad.h"
#include "matchmaker/machine.h"

struct negotiator;

struct negotiator_actions {
    void (*grant)(const char *host, const struct grant *grant, void *context);
    /* Machines now read more of a job. All demands were dropped, and must be made anew. */
    void (*reads_grew)(void *context);
};

/* Claims are numbered from first_claim, which must be far from those of any earlier matchmaker. */
struct negotiator *negotiator_new(const struct negotiator_actions *actions, void *context,
                                  int64_t first_claim);
void negotiator_free(struct negotiator *negotiator);

/* These copy what they keep, and fail if the first word of a machine or demand has no ad. */
int negotiator_set_machine(struct negotiator *negotiator, const char *host,
                           const struct machine_report *report);
int negotiator_set_demand(struct negotiator *negotiator, const char *schedd,
                          const struct demand *demand);
void negotiator_drop_machine(struct negotiator *negotiator, const char *host);
/* NULL stands for every schedd. */
void negotiator_drop_schedd(struct negotiator *negotiator, const char *schedd);
void negotiator_claim_offered(struct negotiator *negotiator, const char *schedd, int64_t claim);

/* Grants all that the changes since its last call allow. */
void negotiator_run(struct negotiator *negotiator);
/* Whether a demand waits that the mere passing of time might let through. */
bool negotiator_watches_clock(const struct negotiator *negotiator);
void negotiator_time_passed(struct negotiator *negotiator);

const struct machine_reads *negotiator_reads(const struct negotiator *negotiator);
/* In the order of their hosts; NULL after the last. */
const struct machine *negotiator_machine_after(const struct negotiator *negotiator,
                                               const char *host);

#endif
