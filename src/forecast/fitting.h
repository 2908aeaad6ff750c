/* fitting.h - sorts jobs into kinds that match alike, chooses the machines for a plan, and tells
 * how many jobs of each kind fit on each. No I/O. */
#ifndef XP_FORECAST_FITTING_H
#define XP_FORECAST_FITTING_H

#include "forecast/hosts.h"
#include "match/class_ad.h"

enum {
    FITTING_USUAL_MACHINES = 256,
    FITTING_MOST_MACHINES = 512, /* with those that few hosts can stand in for */
    FITTING_MOST_KINDS = 1000,
    PLAIN_KIND = 0, /* stands for every job that is not known */
};

struct kind {
    const struct classad *job; /* borrowed; the first of them */
    bool is_used;              /* machines are chosen for those that the caller marks so */
    bool is_in_doubt;          /* it may match more than is shown, and nothing should rely on it */
    int at_hand;               /* the caller's count of its nodes that are ready or queued */
    int machines;              /* that it matches */
};

/* How many jobs of one kind a machine can run at once. */
struct fit {
    guint16 now;
    guint16 if_empty;
    bool is_sent_files;
};

struct fitted_machine {
    const struct host *host; /* NULL if it is only described */
    struct fit *fits;        /* by kind */
};

struct fitting {
    GArray *kinds;    /* struct kind */
    GArray *machines; /* struct fitted_machine */
    bool saw_all;     /* no host was passed over that an unmatched kind might match */

    /* Private */
    const GPtrArray *hosts;
    struct machine_reads reads;
    GHashTable *kinds_by_class;
};

/* Borrows both. */
void fitting_init(struct fitting *fitting, const GPtrArray *hosts, const struct classad *plain_job);
void fitting_clear(struct fitting *fitting);
/* Borrows the job. Negative if the kinds are too many, or if it waits for a date. */
int fitting_add_job(struct fitting *fitting, const struct classad *job);

/* Once all jobs are added, call one of these two. */
void fitting_choose_hosts(struct fitting *fitting);
void fitting_take_machines(struct fitting *fitting, const struct plan_machine *machines, int count);

static inline struct kind *fitting_kind(const struct fitting *fitting, int kind)
{
    return &g_array_index(fitting->kinds, struct kind, kind);
}

static inline const struct fitted_machine *fitting_machine(const struct fitting *fitting, int index)
{
    return &g_array_index(fitting->machines, struct fitted_machine, index);
}

#endif
