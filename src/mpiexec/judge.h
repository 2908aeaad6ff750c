/* judge.h - decides when a native job is over, and keeps how any job went. No I/O, no clock.
 *
 * Until a rank calls MPI_Init, a job without MpiRanks is HTCondor's parallel job: it ends with
 * node 0, or with the last node. From then on, any rank that leaves early ends it. */
#ifndef XP_MPIEXEC_JUDGE_H
#define XP_MPIEXEC_JUDGE_H

#include "job/manager.h"
#include "match/layout.h"
#include "mpiexec/post.h"

struct rank_end {
    int rank;
    int status; /* from wait() */
    enum rank_stage stage;
};

struct verdict {
    struct outcome outcome; /* its reason is NULL unless somebody is at fault */
    int culprit;            /* the member that a retry should avoid, or -1 */
    int signal;             /* for the ranks that are left */
    bool is_unhurried;      /* they get a moment to end by themselves */
    enum manager_sequel sequel;
};

/* Fill in the first three, and end with judge_clear(). */
struct judge {
    const struct layout *layout;
    bool expects_mpi;
    bool waits_for_all;

    bool has_decided; /* after which nothing changes the verdict */
    struct verdict verdict;
    bool has_seen_mpi;
    int ended_ranks;
    struct rank_end outsider; /* the first that ended without MPI_Init, if has_outsider */
    bool has_outsider;
    struct rank_end decisive; /* whose status the job gets if all goes in order */
};

void judge_clear(struct judge *judge);
void judge_rank_in_mpi(struct judge *judge);
void judge_rank_ended(struct judge *judge, struct rank_end end);
void judge_abort(struct judge *judge, int member, int rank, int code);
void judge_stray(struct judge *judge, int member, enum stray stray);
void judge_lost(struct judge *judge, int member, enum level level, bool is_silent);
void judge_own_silence(struct judge *judge);
/* `member` is -1 for the submit host. It may overturn a verdict that blames nobody. */
void judge_unrunnable(struct judge *judge, int member, enum obstacle obstacle, int code,
                      const char *why);
void judge_asked_to_end(struct judge *judge, int signal);
/* Nobody is left to read the job's output. */
void judge_unheard(struct judge *judge, int signal);

/* For a managed job, whose own rules say when it is over. It takes over the reason, or NULL. */
void judge_decide(struct judge *judge, struct outcome outcome, enum manager_sequel sequel,
                  char *reason);
/* As in "rank 3 on north1 was killed by signal 9 (Killed)". Free it with g_free(). */
char *judge_tell_end(const struct judge *judge, int member, struct rank_end end);
/* That of a job which such an end has ended. */
struct outcome judge_failure_of(struct rank_end end);
/* The same for an exit code that a rank has named. */
struct outcome judge_exit_of(int code);

#endif
