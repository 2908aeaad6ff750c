/* moments.h - lets users and faults strike just as something happens to a job. */
#ifndef XP_SIMULATION_MOMENTS_H
#define XP_SIMULATION_MOMENTS_H

#include "simulation/ledger.h"

enum moment_kind {
    MOMENT_SENT,     /* its attempt is committed */
    MOMENT_LAUNCHED, /* on any host of its own */
    MOMENT_BEGUN,
    MOMENT_ENDED, /* its process has exited */
    MOMENT_KINDS,
};

struct moment {
    struct job *job; /* NULL if nothing happened */
    struct host *host;
};

void moment_occurs(enum moment_kind kind, struct job *job, struct host *host);
/* Waits for one of the next few of some kind, and then perhaps for a little longer. */
struct moment moment_await(int64_t patience_us);

#endif
