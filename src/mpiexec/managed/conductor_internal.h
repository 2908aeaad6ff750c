/* conductor_internal.h - what the parts of a conductor share. */
#ifndef XP_MPIEXEC_MANAGED_CONDUCTOR_INTERNAL_H
#define XP_MPIEXEC_MANAGED_CONDUCTOR_INTERNAL_H

#include "mpiexec/managed/conductor.h"
#include "mpiexec/managed/dealer.h"
#include "mpiexec/managed/stall.h"

/* A rank that has sent nothing leaves no sign of having lived, but the first are the likeliest. */
enum { URGENT_ORPHANS = 4 };

struct standing {
    int deaths;
    bool has_finished;
};

struct conductor {
    struct conductor_stage stage;
    const struct conductor_world *world;
    void *context;
    struct dealer *dealer;
    struct course *course; /* NULL without a graph, and until it has begun */
    struct standing *of;   /* by rank */
    bool has_begun;
    bool waives_inputs;
    int machines; /* that were welcomed, and are not lost */

    /* conductor_log.c */
    bool recovers;
    GQueue feeds;
    GHashTable *note_counts; /* by member */
    bool has_fresh_notes;    /* since the last commit */
    bool must_commit;        /* in this turn */
    int64_t commit_us;       /* at the latest; INT64_MAX if there is nothing to commit */

    /* conductor_output.c */
    GHashTable *echoes; /* two for each unfinished rank that has printed */
    GQueue unwritten;
    int64_t last_mark;

    /* conductor_ends.c */
    int finished;
    int living; /* at the last count */
    int fruitless_losses;
    bool has_seen_mpi;
    struct rank_end failure; /* the first that finished with a status, if any did */
    int failure_member;
    bool is_hopeless; /* resuming would end in the same way */
    bool has_resumed;
    struct stall stall;
    int64_t most_turns; /* that the job has had at once */
    bool has_told_of_waiting;
};

static inline int64_t conductor_now_us(const struct conductor *conductor)
{
    return conductor->world->now_us(conductor->context);
}

static inline bool conductor_is_over(const struct conductor *conductor)
{
    return conductor->stage.judge->has_decided;
}

static inline int conductor_get_rank(const struct conductor *conductor, struct post *post)
{
    return (int)frame_get_range(&post->fields, 0, conductor->stage.ranks - 1);
}

typedef void conductor_post_fn(struct conductor *conductor, struct post *post);

/* conductor.c */
/* With all that it has received and done, on that member if it can be, or on any for -1. */
void conductor_place(struct conductor *conductor, int rank, int home, bool is_urgent);

/* conductor_plan.c */
/* As conductor_begin(), for a job with a graph. It makes the course, which the next three need. */
void conductor_follow_plan(struct conductor *conductor, const struct plan_machine *machines,
                           const int *members, int count);
void conductor_fill_ticket(const struct conductor *conductor, struct ticket *ticket);
void conductor_note_arrival(struct conductor *conductor, int member,
                            const struct plan_machine *machine);
/* For each turn. */
void conductor_keep_course(struct conductor *conductor);
void conductor_note_progress(struct conductor *conductor, int rank);
/* For a rank that has lost its member. If backups apply it returns true, and will place the rank
 * once its host is there. */
bool conductor_displace(struct conductor *conductor, int rank);
bool conductor_has_displaced(const struct conductor *conductor);
/* Accepts NULL. */
void course_free(struct course *course);

/* conductor_log.c */
conductor_post_fn conductor_on_piece, conductor_on_note, conductor_on_feed;
void conductor_feed(struct conductor *conductor, int rank);
/* Returns whether more can be fed at once. */
bool conductor_work_log(struct conductor *conductor);
void conductor_commit(struct conductor *conductor);

/* conductor_output.c */
conductor_post_fn conductor_on_output;
void conductor_rewind_output(struct conductor *conductor, int rank);
/* It counts as finished in the journal once its output is written. */
void conductor_close_output(struct conductor *conductor, int rank, int status);

/* conductor_ends.c */
conductor_post_fn conductor_on_end, conductor_on_orphans, conductor_on_abort, conductor_on_fault,
    conductor_on_answer;
/* `member` is -1 if it finished in an earlier attempt. */
void conductor_count_finish(struct conductor *conductor, int member, struct rank_end end);
/* Also calls the roll. */
void conductor_look_for_end(struct conductor *conductor);

#endif
