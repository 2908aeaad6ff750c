/* gang.h - the part of dispatch.h that runs parallel jobs together.
 *
 * A gang's attempt has a run for its global manager, which is node 0, and one for each member of
 * its set. Its jobs start when the manager says that the ranks have, and end together with the last
 * run. In an elastic gang, only the global manager's run has to last. */
#ifndef XP_SCHEDD_GANG_H
#define XP_SCHEDD_GANG_H

#include "schedd/dispatch_internal.h"
#include "schedd/ending.h"
#include "schedd/roll.h"

struct gang {
    struct dispatch *dispatch;
    GArray *jobs; /* job_id */
    struct layout *layout;
    struct ending ending;

    struct attempt **runs; /* by node; NULL once it has ended */
    int live_runs;
    struct manager *manager; /* NULL while the global manager is not connected */
    char *first_slot;        /* these two are NULL until they are heard of */
    char *tree;

    struct roll *roll; /* NULL unless it is elastic; the rest is for such a one */
    int wanted_slots;  /* after a restart, 0 until the global manager is back */
    bool knows_wanted;
    bool is_fragile;     /* the loss of a member would restart it */
    bool has_news;       /* its roll has changed in this turn */
    int64_t hopeless_ms; /* for how long gang_watch.c has seen it so */
};

/* A claim that has been offered for a set. */
struct berth {
    struct host *host;
    int64_t claim;
    struct classad *machine;
    struct set_member member;
};

static inline struct berth *berth_at(const GArray *berths, guint index)
{
    return &g_array_index(berths, struct berth, index);
}

static inline struct job *gang_job(const struct gang *gang, guint index)
{
    return queue_job(gang->dispatch->schedd->queue, g_array_index(gang->jobs, job_id, index));
}

static inline bool attempt_is_elastic_member(const struct attempt *run)
{
    return run->gang && run->gang->roll && run->id.node > 0;
}

/* gang_rows.c */
/* Takes over all three, and stores it. */
struct gang *gang_new(struct dispatch *dispatch, GArray *jobs, struct layout *layout,
                      struct roll *roll);
void gang_store_plan(const struct gang *gang);
/* Also has it reviewed. */
void gang_store_ending(struct gang *gang);
/* Also frees it. */
void gang_delete(struct gang *gang);
/* NULL if the job is in none. */
struct gang *gang_of(const struct dispatch *dispatch, const struct job *job);
/* Their runs follow, through gang_add_run(). */
void gangs_load(struct dispatch *dispatch);
void gangs_free(struct dispatch *dispatch);

/* gang_orders.c */
/* Runs the set whose first job that is on the berths, which are in order, with its global manager
 * on `home`. False, with nothing changed, if they are not what it needs. */
bool gang_begin(struct host *home, struct job *first, const GArray *berths);
/* To an elastic gang. */
void gang_add_member(struct gang *gang, const struct berth *berth);
/* It borrows the layout; the caller unrefs the jobs. */
struct blueprint gang_blueprint(const struct gang *gang);
/* The whole ad by which the startd judges that run, and its files move. The caller unrefs it. */
struct classad *gang_run_ad(const struct gang *gang, int node);

/* gang_elastic.c */
/* Has dispatch_review_gangs() look at it, if it is elastic. */
void gang_review(struct gang *gang);
/* The elastic gang whose claims have that number, or NULL. */
struct gang *gang_of_set(const struct dispatch *dispatch, int64_t set);
/* False if it has no use for the berth. */
bool gang_grow(struct gang *gang, const struct berth *berth);
/* These two are for a member of an elastic gang: the tree has given it up, or its run is gone. */
void gang_note_loss(struct attempt *run);
void gang_note_departure(struct gang *gang, int member, const struct outcome *outcome);
/* As attempt_write_off(), for a member of which nothing more is expected. */
void gang_write_off_after(struct attempt *run, int64_t patience_ms);
/* Its host has as long to answer as its ranks may live on, which is less if it has been silent for
 * the heartbeat's limit. */
void gang_write_off(struct attempt *run, bool is_silent);
/* How long a member's ranks may live once it hears nothing from above. Noticing takes a heartbeat's
 * limit, and if its machine manager is stopped meanwhile, waking takes another. */
int64_t gang_lingering_ms(const struct gang *gang);
/* How long a run may be silent before it is given up. */
int64_t gang_patience_ms(const struct attempt *run);
/* It leaves any run alone but a member of an elastic gang. */
void gang_ask_back(struct attempt *run);
/* For a member of any gang that is ending, whose contact will thus never come. */
void gang_recall_unlaunched(const struct attempt *run);

/* gang_watch.c */
/* For a gang that has come nearer to its end, or has changed. */
void gang_watch(const struct gang *gang);
/* For each contact that goes to a member's run. */
void gang_watch_joining(struct attempt *run);
/* Whether contacts are still coming for it, so that it has not joined. */
bool gang_awaits(const struct attempt *run);

/* managers.c */
/* A global manager that lives dials again at once. Accepts NULL. */
void manager_hang_up(struct manager *manager);
/* Of an elastic gang, if its global manager is connected. */
void manager_tell_members(const struct gang *gang);

/* gang.c */
void gang_add_run(struct attempt *run);
void gang_note_launch(struct attempt *run, const char *slot, bool has_sandbox);
/* Their names, each once and with commas between them. Free it with g_free(). */
char *gang_machines(const struct gang *gang, bool with_gone);
/* Returns that of the whole gang. */
struct usage gang_note_usage(struct attempt *run, const struct usage *usage);
void gang_note_start(struct gang *gang, const char *tree);
void gang_note_verdict(struct gang *gang, const struct outcome *verdict, int culprit,
                       enum manager_sequel sequel);
/* For a run that is gone. After the last, it frees the gang and may free its jobs. */
void gang_note_end(struct gang *gang, int node, const struct outcome *outcome);
/* Whether its runs were all asked to end. */
bool gang_is_called_off(const struct gang *gang);
/* These three are as in dispatch.h. */
void gang_kill(struct gang *gang, struct job *job, bool at_once);
void gang_abandon(struct gang *gang);
struct classad *gang_describe(const struct gang *gang, const struct classad *ad);

#endif
