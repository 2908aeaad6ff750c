/* ledger.h - the truth about each job: what is on its schedd's disk, what its processes did, and
 * what its event log says. No daemon's memory comes into it. */
#ifndef XP_SIMULATION_LEDGER_H
#define XP_SIMULATION_LEDGER_H

#include "job/job_id.h"
#include "job/job_state.h"
#include "simulation/work.h"

/* Each edit also sets an attribute of this name, followed by the edit's own number. */
#define EDIT_MARK "EditNumber"

/* As they are stored. */
enum result { RESULT_IS_SUCCESS, RESULT_IS_FAILURE, RESULT_IS_REMOVAL };

struct cluster {
    struct host *host;
    int id;
    struct work *work; /* NULL until it is published */
    bool is_workflow;  /* its one job stands for one */
    int size;
    GPtrArray *jobs;   /* by proc; a submit that was rolled back may have left more */
    struct call *call; /* if it is an activity's */
};

struct job {
    struct cluster *cluster;
    job_id id;
    bool is_rival; /* a replica, or an entry of a catalogue */

    /* On the disk */
    bool is_queued;
    enum job_state state; /* JOB_GONE unless it is queued */
    int attempt;
    unsigned edits; /* a bit for the number of each EDIT_MARK in its ad */
    bool is_recorded;
    int64_t recorded_us;
    enum result result;

    /* Its processes. A run that xpool has sent no signal ends by itself. */
    int runs;
    int ends;                 /* of attempts that still counted, which were not xpool's doing */
    int killed_attempt;       /* the latest that something else has killed */
    int exited_attempt;       /* the latest that has ended by itself */
    int exit_code;            /* of that one */
    int64_t success_began_us; /* the last run that ended by itself with 0; 0 if none has */
    int reported_attempt;     /* the latest of whose end its schedd was told */
    int ranks_attempt;        /* the latest of which a rank has begun */
    unsigned succeeded_ranks; /* a bit for each, in that attempt; in any, if it is managed */

    /* Its user */
    bool is_unwanted; /* its own removal has been asked for */
    bool may_be_removed;
    bool may_be_forced; /* out of the queue, with no wait for its processes */
    bool is_surely_removed;
    bool is_surely_held;
    int releases_asked; /* of those that can reach it */
    int releases_answered;

    /* Its event log */
    bool is_logged_as_submitted;
    int logged_runs;
    bool is_logged_as_ended;
};

/* Of all hosts, once they are published. */
extern GPtrArray *ledger_jobs;

/* Each makes the entry if there is none. */
struct cluster *ledger_cluster(struct host *host, int id);
struct job *ledger_job(struct host *host, job_id id);

/* No other attempt of a job of its schedd has the same. */
int64_t job_run_number(const struct job *job, int attempt);
/* Both speak of its latest attempt, since no other counts. */
bool job_has_exited_with(const struct job *job, int code);
bool job_has_succeeded(const struct job *job);
/* Whether its state on the disk is one from which only a release lets it run again. */
bool job_is_kept_from_running(const struct job *job);

/* For printf: printf("job " JOB_FORMAT, JOB_PARTS(job)) */
#define JOB_FORMAT "%s#" JOB_ID_FORMAT
#define JOB_PARTS(job) (job)->cluster->host->name, JOB_ID_PARTS((job)->id)

#endif
