/* floor.h - all that a machine manager decides for a managed job: which ranks are created, which
 * have a turn, and where their pieces go. It does no I/O but through its spool. */
#ifndef XP_MPIEXEC_MANAGED_FLOOR_H
#define XP_MPIEXEC_MANAGED_FLOOR_H

#include "mpiexec/managed/tenant.h"

struct floor;

struct floor_terms {
    struct managed_terms job;
    int member;
    int ranks;
    int turns;
    int most_blocked;
    int most_with_urgent; /* the same, when the rank that is to be created is urgent */
};

struct floor_world {
    /* The job's time. */
    int64_t (*now_us)(void *context);
    /* Upwards. Takes over the draft. */
    void (*send)(struct frame_buffer draft, void *context);
    bool (*has_room)(void *context);
    /* Starts its process, which is to be welcomed with that memory. After a failure, which the
     * world reports, no more are created. */
    int (*create)(struct tenant *tenant, struct frame memory, void *context);
    /* It has an answer to get. */
    void (*speak)(struct tenant *tenant, void *context);
    void (*kill)(struct tenant *tenant, void *context);
    /* The host's load average, times 100. */
    int (*load_percent)(void *context);
};

struct floor *floor_new(const struct floor_terms *terms, struct spool *spool,
                        const struct floor_world *world, void *context);
void floor_free(struct floor *floor);

/* From above. Fails if it is malformed, or not a managed job's. */
int floor_take_post(struct floor *floor, struct post *post);
/* From a rank. False, and the job is failed, if it is bad. */
bool floor_take_frame(struct floor *floor, struct tenant *tenant, struct frame *in);
/* Its process has ended, and all its frames are taken. Returns whether it came to its end. */
bool floor_note_end(struct floor *floor, struct tenant *tenant, int status, int64_t cpu_us);
/* Its output and its files have gone up too. Frees it. */
void floor_dismiss(struct floor *floor, struct tenant *tenant);
/* Its ranks are being ended from outside, through no fault of theirs. It creates no more. */
void floor_stop(struct floor *floor);
/* Whether its messages are logged. */
bool floor_logs(const struct floor *floor);
/* For the end of each turn. Returns the time at which to call it again. */
int64_t floor_advance(struct floor *floor, bool may_create);

#endif
