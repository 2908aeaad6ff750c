/* slots_internal.h - what the parts of slots.h share. */
#ifndef XP_STARTD_SLOTS_INTERNAL_H
#define XP_STARTD_SLOTS_INTERNAL_H

#include "base/launch.h"
#include "match/purse.h"
#include "startd/policy.h"
#include "startd/slots.h"

struct slots {
    const struct slots_actions *actions;
    void *context;
    struct users *users;
    char *host;
    struct machine_offer machine; /* its ad is `sampled`, and what openness.c adds */
    struct classad *sampled;
    struct share claimed;
    bool stopping;
    enum drain_mode drain_mode;
    GPtrArray *suspecting; /* the users whose jobs it has failed; empty unless it is suspect */
    int64_t suspected_jobs;
    int64_t trusted_again_ms;
    bool disk_is_full; /* until the next sample that is news */
    int64_t polled_wall_ms;
    int short_polls; /* in a row, at which memory was short */

    GHashTable *claims;       /* by id */
    GHashTable *slot_numbers; /* those in use */
    GHashTable *holders;      /* by name */
    GHashTable *purses;       /* by owner */
    GHashTable *ad_bytes;     /* by owner, the sum of their burdens */
    GHashTable *launched;     /* runs by token */
    int64_t last_token;

    GQueue values;          /* those of all holders */
    GHashTable *name_bytes; /* by owner, what is left for new names in them */
    int64_t log_room;       /* until their log starts over */

    int64_t grants_answered;
    bool report_is_due;
    bool ad_is_due;
    bool ad_is_untold;
};

/* A schedd that has claims or runs here. */
struct holder {
    struct slots *slots;
    char *name;
    bool connected;
    GHashTable *runs;   /* by run_id */
    GHashTable *values; /* by run_id, as run_values.h has them */
    int64_t renewed_ms; /* when the last renewal that it answered was asked for */
    bool renewing;
};

struct claim {
    struct holder *holder;
    struct claim_report report;
    int64_t class_id;
    char *member; /* its grant's, if it is one of a set */
    char *slot_name;
    struct classad *view;    /* the machine as it was before this share was carved from it */
    struct classad *slot_ad; /* the share itself, as its jobs see it */
    char *slot_ad_text;
    struct classad *assets; /* as assets.h has them; NULL if the machine has none */
    struct classad *cluster;
    struct burden *burden; /* of that, or NULL */
    struct run *current;
    GQueue waiting; /* the runs that were sent ahead */
    bool closed;    /* it takes no more, and goes when the current one ends */
    bool is_brisk;  /* its last job was over in a moment */
};

/* A run without a sandbox skips the three that are marked. */
enum run_phase {
    RUN_WAITING,   /* behind its claim's current one, where it may also be in the next three */
    RUN_PREPARING, /* sandbox: the launcher makes its folder */
    RUN_FETCHING,  /* sandbox: the agent fetches its inputs */
    RUN_READY,     /* it waits for its time, a fresh lease, and perhaps a contact */
    RUN_LAUNCHED,
    RUN_DELIVERING, /* sandbox: the job has ended, and the agent sends its outputs */
    RUN_OVER,       /* the schedd has yet to record it */
};

struct run {
    struct run_id id;
    struct holder *holder;
    struct claim *claim; /* NULL once it is over, or delivers without it */
    enum run_phase phase;
    char *slot_name;
    int64_t lease_ms;
    struct classad *job;
    struct burden *burden; /* each may be NULL */
    struct burden *cluster_burden;
    struct launch_request *request; /* from when its turn comes until it is launched */
    int64_t arrived_ms;
    int64_t due_ms; /* it holds its claim until then, unlaunched */
    bool awaits_contact;
    int64_t token; /* 0 unless the launcher has it */

    char *owner; /* NULL until it has a uid */
    uid_t uid;
    char *sandbox;           /* the folder's path, or NULL if it runs in place */
    int64_t moving_since_ms; /* while it is fetching or delivering */
    struct traffic traffic;
    bool overlaps; /* its transfer goes on beside its claim's current run */
    bool is_unwanted;
    bool is_too_costly; /* to be judged, so it is not to begin */

    int64_t started_wall_ms; /* 0 until it has */
    struct outcome outcome;

    int64_t launched_ms;
    enum activity activity;
    int64_t activity_wall_ms;
    int suspended_processes;
    int64_t suspension_wall_ms; /* when that last changed, or 0 */
    struct usage usage;
    struct usage told; /* to the schedd */
    int64_t told_ms;
    int64_t disk_due_ms;
};

/* claims.c */
struct holder *holder_of(struct slots *slots, const char *name);
struct frame_buffer *holder_begin(const struct holder *holder, int type, bool urgent);
/* Ends a message that has a date, so that the schedd can allow for a wrong clock. */
void holder_put_time(const struct holder *holder, struct frame_buffer *out);
void holder_ask_renewal(struct holder *holder, int64_t now_ms);
struct claim *claim_add(struct holder *holder, const struct claim_report *report);
/* For a job of the local or scheduler universe. It takes nothing from the machine. */
struct claim *claim_add_local(struct holder *holder, int64_t id);
struct claim *claim_find(const struct holder *holder, int64_t id);
/* `act` may free the claim. A NULL holder stands for all. */
void each_claim(struct slots *slots, const struct holder *holder,
                void (*act)(struct claim *claim, int64_t now_ms), int64_t now_ms);
/* Brings its report up to date with its assets, and with what its job is doing. */
void claim_note_details(struct claim *claim);
void claim_forget_cluster(struct claim *claim);
/* May free the claim. */
void claim_close(struct claim *claim);
/* Renews its lease in time. */
void run_keep_lease(const struct run *run, int64_t now_ms);
/* Returns the runs that were sent ahead if they have waited too long, or else sees to a timer. */
void claim_bound_waits(struct claim *claim, int64_t now_ms);

/* runs.c */
struct run *run_add(struct claim *claim, struct run_id id, int64_t lease_ms);
void run_free(void *data);
void run_report_start(const struct run *run);
/* If it is a member, and its slots are wanted elsewhere. Accepts NULL. */
void run_report_recall(const struct run *run);
void run_keep_outcome(struct run *run, const struct outcome *outcome);
void run_leave_claim(struct run *run);
void run_set_activity(struct run *run, enum activity activity, int64_t wall_ms);
/* Ends a claim's current run, and closes the claim. May free both, unless the run is launched. */
void run_evict(struct run *run, enum obstacle cause, bool at_once);
/* Tells the schedd, and frees the claim for the next. */
void run_finish(struct run *run, const struct outcome *outcome);
bool claim_admits(const struct claim *claim, struct run *run);
/* Whether it has so many runs in hand that its news can wait to be sent in a group. */
bool claim_has_plenty(const struct claim *claim);
/* Starts the next run if the claim is vacant, and watches it. May free the claim. */
void claim_advance(struct claim *claim, int64_t now_ms);
void claim_return_waiting(struct claim *claim);
void holder_list_runs(const struct holder *holder);

/* launching.c */
struct frame_buffer *run_tell_launcher(const struct run *run, int type);
/* For one that has its claim and its job. The caller frees it. */
char *run_find_owner(const struct run *run);
/* For one that has just become its claim's current, or overlaps. It may be over at once. False if
 * the claim can run no job now. */
bool run_begin(struct run *run);
void run_launch(struct run *run, int64_t now_ms);
/* Bounds the time that a silent schedd keeps the claim waiting for a transfer. */
void run_watch_transfer(struct run *run, int64_t now_ms);

/* overlap.c, for claims that have a current run */
bool claim_may_overlap(const struct claim *claim);
void claim_stage_ahead(struct claim *claim);
/* Keeps the leases of runs that have left their claims. */
void slots_watch_deliveries(struct slots *slots, int64_t now_ms);

/* watching.c */
/* What the kernel may hold it to; 0 for no limit. */
int64_t run_memory_ceiling_kib(const struct run *run);
void run_report_suspension(const struct run *run);

/* run_values.c */
void run_values_free(void *data);

/* publishing.c */
/* These two send what is not committed: before the run's end, and before the list of runs. */
void run_report_values(const struct run *run);
void holder_report_values(const struct holder *holder);
void run_forget_values(const struct run *run);
/* Sends what is due, and answers those who have waited long enough. */
void slots_watch_values(struct slots *slots, int64_t now_ms);

/* openness.c */
/* Each claim's ad of assets. The caller unrefs the array. */
GPtrArray *slots_taken_assets(const struct slots *slots);
void slots_renew_ad(struct slots *slots, bool is_news);
void slots_note_full_disk(struct slots *slots);
void slots_watch_suspicion(struct slots *slots, int64_t now_ms);

/* burdens.c */
/* Counts its job's ad against its owner, and its claim's cluster if that came with it. False if
 * that has taken the owner past the limit. */
bool run_count_ads(struct run *run, bool brings_cluster);
/* The same for what it has set, in place of *burden. */
bool run_count_values(const struct run *run, const struct classad *values, struct burden **burden);
/* Accepts NULL. */
void burden_unref(struct burden *burden);

/* spending.c. It is ended with purse_close(). */
struct spending slots_spend(struct slots *slots, const char *owner);

#endif
