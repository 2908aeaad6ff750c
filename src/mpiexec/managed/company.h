/* company.h - who of a managed job's members joins which site manager, and who leaves when.
 * No I/O, no clock.
 *
 * A site manager runs in the slots of the member that started it, so when that member leaves, the
 * site's others do too. The schedd brings their slots back as new members. */
#ifndef XP_MPIEXEC_MANAGED_COMPANY_H
#define XP_MPIEXEC_MANAGED_COMPANY_H

#include "mpiexec/managed/roll_call.h"
#include "mpiexec/roster.h"

/* Fill in all of it. */
struct company {
    struct roster *roster;
    /* It is to start a site manager, and needs the global manager's contact. */
    void (*lead)(int member, void *context);
    /* Both take over the draft. The first goes by its address. */
    void (*send)(struct frame_buffer draft, void *context);
    void (*send_to_site)(int leader, struct frame_buffer draft, void *context);
    /* It is leaving, by its own fate or by that of `cause`, whose site manager it goes with. */
    void (*leaves)(int member, int cause, void *context);
    void *context;
};

/* Finds a site manager for each member that has none. */
void company_seat(const struct company *company);
/* For one that has not joined, and now never will. */
void company_drop(const struct company *company, int member);
/* Frees those who waited for that site manager to join another. */
void company_unseat(const struct company *company, int leader);
/* Its slots are wanted elsewhere. Without recovery no rank can be killed for that, so it leaves
 * once it is empty, and not at all if it leads a site. */
void company_ask_back(const struct company *company, int member, bool recovers);
/* Its machine is ending its ranks. */
void company_evict(const struct company *company, int member);
/* Sends a member away once it has been empty for a whole roll call. */
void company_take_answer(const struct company *company, int member,
                         const struct roll_answer *answer);
/* Of those that are ready, and are not lost or leaving. */
bool company_is_open(const struct company *company, int member);

#endif
