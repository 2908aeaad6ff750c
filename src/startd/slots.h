/* slots.h - the startd's decisions: which claims stand, what runs on them, and what the schedds
 * must hear. No I/O, no clock: events come in as calls, and actions leave as frames.
 *
 * The claims never add up to more than the machine offers. A run that was given to the launcher
 * is remembered until its schedd has recorded its end; one that still waits is simply dropped if
 * the connection is, since the schedd takes back whatever the next list of runs leaves out. */
#ifndef XP_STARTD_SLOTS_H
#define XP_STARTD_SLOTS_H

#include "base/outcome.h"
#include "job/run_id.h"
#include "match/market.h"
#include "startd/users.h"
#include "transfer/stage.h"
#include "wire/messages.h"

struct slots;

/* To xjob. Strings are borrowed, and may be NULL. */
struct job_answer {
    const char *refusal;
    const char *value; /* as an expression */
    bool may_be_old;
};

struct slots_actions {
    /* Each starts a frame. The schedd is one that is connected. */
    struct frame_buffer *(*to_schedd)(const char *schedd, int type, bool urgent, void *context);
    struct frame_buffer *(*to_launcher)(int type, void *context);
    /* Asks for a connection. */
    void (*reach)(const char *schedd, void *context);
    /* Asks for slots_tick() no later than this. */
    void (*wake)(int64_t at_ms, void *context);
    /* An order stands, whatever becomes of that user's agent, until the next one or its end. */
    void (*stage)(uid_t uid, const struct stage_order *order, void *context);
    void (*unstage)(uid_t uid, int64_t token, void *context);
    int64_t (*wall_ms)(void);
    /* Ends a request of xjob's. */
    void (*answer)(void *asker, const struct job_answer *answer, void *context);
    /* As value_log_write(). */
    int (*log_values)(const struct frame_buffer *records, bool replaces, void *context,
                      struct xp_error *err);
};

struct machine_offer {
    struct classad *ad;
    struct share total;
    int64_t grace_ms;         /* between asking a job to end and killing it */
    int64_t longest_grace_ms; /* that a job may ask for instead */
    const char *pool_dir;     /* given to jobs, so that commands in them find this pool */
    const char *commands_dir; /* from search_path_folder() */
    struct classad *policy;   /* from policy_new() */
    int64_t update_ms;        /* between reports of a job whose usage is steady */
    int64_t suspect_ms;       /* for which a suspect machine takes no jobs */
    int64_t most_ad_bytes;    /* of memory for one user's large job ads */
    bool uses_cgroups;
    bool limits_memory;
    bool limits_disk;
    bool is_quiet; /* the matchmaker need not hear of it */
};

/* It borrows `users`. Only the schedd of `host`, which is this one, may run jobs without a grant.
 */
struct slots *slots_new(const struct slots_actions *actions, void *context, struct users *users,
                        const char *host);
void slots_free(struct slots *slots);
/* Call it before all else, and after each sample. It takes references to the ads. */
void slots_set_machine(struct slots *slots, const struct machine_offer *offer);
/* Lets each claim finish the job that it has, and no more. */
void slots_close_claims(struct slots *slots);
/* Also grants no more, and with `vacate` ends the jobs. */
void slots_stop(struct slots *slots, bool vacate);
/* Whether a job still runs, or a schedd has yet to record an end. */
bool slots_busy(const struct slots *slots);
bool slots_have_processes(const struct slots *slots);
void slots_tick(struct slots *slots, int64_t now_ms);

struct poll {
    int64_t now_ms;
    int64_t wall_ms;
    bool memory_is_short; /* on the host as a whole */
};

/* Has the jobs measured, and applies the owner's policy. It is due as long as there are any. */
void slots_poll(struct slots *slots, const struct poll *poll);
bool slots_have_jobs(const struct slots *slots);
/* What the running jobs have written within their shares, as last measured. */
int64_t slots_used_disk_kib(const struct slots *slots);

/* A draining machine grants no claims. DRAIN_CANCEL also clears it of suspicion. */
void slots_drain(struct slots *slots, enum drain_mode mode);
enum drain_mode slots_drain_mode(const struct slots *slots);
int slots_granted_claims(const struct slots *slots);
/* As MSG_SUSPECT: it grants that user none for a while. */
void slots_suspect(struct slots *slots, const char *user, int64_t jobs, int64_t now_ms);

/* From the matchmaker */

void slots_matchmaker_connected(struct slots *slots);
void slots_grant(struct slots *slots, const struct grant *grant, int64_t now_ms, int64_t wall_ms);
/* As MSG_RETIRE: the claim takes no more jobs, and unless run_time_ms is negative, its job is
 * evicted if it has had that long. */
void slots_retire(struct slots *slots, int64_t claim, int64_t run_time_ms, int64_t now_ms);

/* False if nothing has changed. The caller unrefs report->claims; the rest is borrowed. */
bool slots_take_report(struct slots *slots, struct machine_report *report);

/* From a schedd */

struct run_order {
    int64_t claim;
    struct run_id id;
    int64_t lease_ms;
    int64_t wall_ms;               /* now */
    const struct classad *cluster; /* NULL for the same as the claim's last run */
    struct classad *job;           /* gets chained to it */
};

void slots_schedd_connected(struct slots *slots, const char *schedd, int64_t now_ms);
/* Returns whether runs of that schedd's are left, so that it must be dialled again. */
bool slots_schedd_lost(struct slots *slots, const char *schedd);
void slots_renewed(struct slots *slots, const char *schedd, int64_t asked_ms, int64_t now_ms);
void slots_run(struct slots *slots, const char *schedd, const struct run_order *order,
               int64_t now_ms);
/* As MSG_CONTACT. A repeated or empty one is answered with a renewal. */
void slots_contact(struct slots *slots, const char *schedd, struct run_id id, const char *contact,
                   int64_t now_ms);
/* As MSG_KILL and MSG_RECALL. */
void slots_kill(struct slots *slots, const char *schedd, struct run_id id, int signal,
                int64_t grace_ms);
/* Comes before a kill: nobody wants its outputs. */
void slots_discard(struct slots *slots, const char *schedd, struct run_id id, int64_t now_ms);
void slots_recall(struct slots *slots, const char *schedd, struct run_id id);
void slots_recorded(struct slots *slots, const char *schedd, struct run_id id);
void slots_release(struct slots *slots, const char *schedd, int64_t claim);
/* As MSG_VALUES_TAKEN. */
void slots_values_taken(struct slots *slots, const char *schedd, struct run_id id,
                        const struct job_answer *answer, int64_t rest_ms, int64_t now_ms);

/* From xjob, in the run that has that token. Each gets one answer, now or later, unless its asker
 * is forgotten first. */

void slots_set_values(struct slots *slots, int64_t token, void *asker, const char *text,
                      int64_t now_ms);
void slots_get_value(struct slots *slots, int64_t token, void *asker, const char *name,
                     int64_t now_ms);
void slots_forget_asker(struct slots *slots, int64_t token, void *asker);

/* From the launcher. Nothing else may happen before slots_listed(). */

/* A run that an earlier startd began. Fails if the note cannot be read. */
int slots_adopt(struct slots *slots, int64_t token, const void *note, size_t note_size,
                const char *job_ad);
/* After the last of those: what earlier startds have logged. */
void slots_recover_values(struct slots *slots, const unsigned char *log, size_t size);
void slots_listed(struct slots *slots);
void slots_prepared(struct slots *slots, int64_t token, int64_t now_ms);
void slots_started(struct slots *slots, int64_t token, int64_t wall_ms);
void slots_measured(struct slots *slots, int64_t token, const struct usage *usage, int64_t now_ms);
void slots_suspended(struct slots *slots, int64_t token, int processes, int64_t wall_ms);
void slots_ended(struct slots *slots, int64_t token, const struct outcome *told, int64_t now_ms);

/* From an agent, in answer to the order that stands. */
void slots_staged(struct slots *slots, const struct stage_result *result, int64_t now_ms);

#endif
