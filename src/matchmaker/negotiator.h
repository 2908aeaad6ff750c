/* negotiator.h - pairs demands with machines as either changes, and divides the pool fairly. No
 * I/O, and no clock but the one that it is given.
 *
 * A demand that no machine with a free CPU can serve is "settled", and is looked at again only
 * against machines that have changed since. A grant counts against its demand until the schedd
 * has seen it or the machine no longer has it, so no message's loss or lateness strands a job. */
#ifndef XP_MATCHMAKER_NEGOTIATOR_H
#define XP_MATCHMAKER_NEGOTIATOR_H

#include "match/class_ad.h"
#include "matchmaker/accounts.h"
#include "matchmaker/machine.h"

struct negotiator;

struct negotiator_actions {
    int64_t (*now_ms)(void);
    void (*grant)(const char *host, const struct grant *grant, void *context);
    /* As MSG_RETIRE. */
    void (*retire)(const char *host, int64_t claim, int64_t run_time_s, void *context);
    /* Machines now read more of a job. All demands were dropped, and must be made anew. */
    void (*reads_grew)(void *context);
    /* A claim counts against a cap, which the next negotiator must know before its machine tells;
     * or it no longer does. */
    void (*keep)(const char *host, const struct claim_report *claim, void *context);
    void (*forget)(const char *host, int64_t claim, void *context);
};

/* Claims are numbered from first_claim, which must be far from those of any earlier matchmaker.
 * It needs rules before any other use. */
struct negotiator *negotiator_new(const struct negotiator_actions *actions, void *context,
                                  int64_t first_claim);
void negotiator_free(struct negotiator *negotiator);
/* Takes them over. */
void negotiator_set_rules(struct negotiator *negotiator, struct sharing_rules *rules);
/* Counts a claim that was kept, until its machine reports or its lease has run out. */
void negotiator_restore_claim(struct negotiator *negotiator, const char *host,
                              const struct claim_report *claim);

/* These copy what they keep, but for a machine's ad, which must not change afterwards. They fail if
 * the first word of a machine or demand has no ad. The domain is that of the schedd's users. */
int negotiator_set_machine(struct negotiator *negotiator, const char *host,
                           const struct machine_report *report);
int negotiator_set_demand(struct negotiator *negotiator, const char *schedd, const char *domain,
                          const struct demand *demand);
/* Its jobs may run on, so they count against caps until it is back or their leases have run out. */
void negotiator_drop_machine(struct negotiator *negotiator, const char *host);
/* NULL stands for every schedd. */
void negotiator_drop_schedd(struct negotiator *negotiator, const char *schedd);
void negotiator_claim_offered(struct negotiator *negotiator, const char *schedd, int64_t claim);

/* Grants and recalls all that the time, and the changes since its last call, call for, but does
 * only a slice of work for each account. Returns when it must be called even if nothing changes, or
 * INT64_MAX. */
int64_t negotiator_run(struct negotiator *negotiator);
/* Whether the last run left work for later ones. */
bool negotiator_is_behind(const struct negotiator *negotiator);

const struct machine_reads *negotiator_reads(const struct negotiator *negotiator);
/* As of now. */
struct accounts *negotiator_accounts(struct negotiator *negotiator);
/* In the order of their hosts; NULL after the last. */
const struct machine *negotiator_machine_after(const struct negotiator *negotiator,
                                               const char *host);

#endif
