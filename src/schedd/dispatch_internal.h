/* dispatch_internal.h - what the parts of dispatch.h share. */
#ifndef XP_SCHEDD_DISPATCH_INTERNAL_H
#define XP_SCHEDD_DISPATCH_INTERNAL_H

#include "base/outcome.h"
#include "job/job_attributes.h"
#include "job/run_id.h"
#include "schedd/budgets.h"
#include "schedd/classes.h"
#include "schedd/dispatch.h"

struct dispatch {
    struct schedd *schedd;
    GHashTable *hosts;          /* by name */
    GHashTable *attempts;       /* by run_id */
    GHashTable *gangs;          /* by the id of each of their jobs */
    GHashTable *musters;        /* the sets of claims that are arriving, by number */
    GHashTable *reviewed_gangs; /* the elastic ones that this turn has news for */
    GHashTable *publishers;     /* by interned owner, the pace of all that its runs set */
    GQueue hungry;              /* claims that may have room */
    bool awaits_steward;        /* one of them has just begun to linger */
    int64_t commit_by_ms;       /* 0 unless the commit is put off for that */
    GSequence *leased;          /* hosts, by when a lease there could first run out */
    int64_t next_watch_ms;      /* over the runs that no heartbeat covers */
    bool draining;              /* also while it is stopping */
    bool stopping;
    int local_running[2]; /* by whether they are of the scheduler universe */
    int64_t local_looks;
    int64_t local_resumes_ms;
};

/* How one user's recent jobs with one program have gone on a host. */
struct tally {
    guint kind;
    int cluster; /* of the last */
    int successes;
    int failures;
    int64_t first_ms;
    int64_t last_ms;
};

/* How a host's jobs have gone, as blame.c keeps it. */
struct host_record {
    int sent_cluster; /* of the last job that it was sent */
    int64_t sent_class;
    struct tally tallies[16];
    bool last_failed;
    int strikes;     /* jobs that failed here and then succeeded elsewhere */
    bool is_suspect; /* these two hold until its next success */
    int64_t suspected_ms;
    const char *wronged; /* interned: the owner who gets back the tries spent before then */
};

struct host {
    struct host_record record;
    struct dispatch *dispatch;
    char *name;
    struct conn *conn;
    bool listed; /* on this connection, it has listed its runs */
    int64_t renewed_ms;
    GSequenceIter *leased; /* NULL if it has no place there */
    int64_t first_expiry_ms;
    GQueue attempts;
    GHashTable *claims; /* by id; they last no longer than the connection */
};

/* One run: all of an ordinary job's attempt, or a part of a gang's. */
struct attempt {
    struct run_id id;
    struct job *job;   /* a gang's first */
    struct gang *gang; /* or NULL */
    struct host *host;
    int64_t claim;
    int64_t class_id;
    int64_t sent_ms;
    int64_t lease_ms;
    struct pace publishing;
    char *refusal;      /* of the values that it last set, or NULL */
    bool is_unwanted;   /* this and the rest are for a gang's */
    int64_t awaited_ms; /* since when its host owes an answer to a contact */
    int64_t contacted_ms;
    int contacts;
    int64_t leaving_ms;  /* for how long gang_watch.c has seen it asked back */
    int64_t silent_ms;   /* for how long gang_watch.c has waited for a sign of life */
    int64_t answered_ms; /* its host's last renewal, as of the last round */
    struct usage usage;
    GList link;
};

static inline struct frame_buffer *host_begin(const struct host *host, int type)
{
    return host->dispatch->schedd->world->begin(host->conn, type);
}

/* attempts.c */
/* Has its startd dial the schedd, unless it is connected. */
struct host *host_summon(struct dispatch *dispatch, const char *name);
/* Stores a new attempt of an idle job. */
struct attempt *attempt_begin(struct host *host, int64_t claim, struct job *job);
/* Stores a run of a gang, whose jobs have been dispatched. */
struct attempt *attempt_begin_run(struct host *host, int64_t claim, struct job *job, int node);
/* Starts its MSG_RUN, up to the ads. */
struct frame_buffer *attempt_order(const struct attempt *attempt);
/* Asks for its end as that job, in its present state, would have it. */
void attempt_kill(const struct attempt *attempt, struct job *job, bool at_once);
/* Kills it, drops its outputs, and waits only that long and the margin for its host's answer. */
void attempt_write_off(struct attempt *attempt, int64_t patience_ms);
/* Stops waiting for its end. */
void attempt_abandon(struct attempt *attempt);
enum job_trigger attempt_trigger(enum outcome_kind kind);

/* claims.c */
void claim_free(void *data);
/* The context of these two is the host. */
int claims_on_offer(struct frame *in, void *context);
int claims_on_closed(struct frame *in, void *context);
/* Makes up a claim for the class's first job, and no other. */
void claims_run_alone(struct host *host, int64_t id, struct job_class *class);
/* Makes up one for a global manager. */
void claims_make_up(struct host *host, int64_t id);
/* Gives the claim back, if the host still has it. */
void claims_release(struct host *host, int64_t id);
/* The attempt's claim has room again, and its class a new measure. */
void claims_note_end(const struct attempt *attempt, const struct outcome *outcome);

/* blame.c */
enum blame {
    BLAME_NONE,
    BLAME_MAYBE_HOST,  /* if the job runs again, it prefers another */
    BLAME_TRY_ANOTHER, /* it could not start, and goes back to idle to do the same */
};
/* Changes the job's ad, which the move that follows stores. */
enum blame blame_judge(const struct attempt *attempt, const struct outcome *outcome);

/* publishing.c */
/* The context is the host. */
int publishing_on_values(struct frame *in, void *context);
/* A run whose values were refused must not pass for one that went well. It borrows the refusal. */
void publishing_spoil(struct outcome *outcome, const char *refusal);

/* musters.c */
GHashTable *musters_new(void);
/* Takes note of a claim that is a member of a set. Fails if `member` is malformed. */
int musters_add(struct host *host, int64_t claim, int64_t class_id, const struct classad *machine,
                const char *member);

/* local.c */
void local_count(struct dispatch *dispatch, struct job *job, int change);
void local_pause(struct dispatch *dispatch);

#endif
