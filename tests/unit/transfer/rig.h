/* rig.h - both sides of a sandbox in one process, joined by tunnels that can be made to break. */
#ifndef XP_TESTS_TRANSFER_RIG_H
#define XP_TESTS_TRANSFER_RIG_H

#include "transfer/serve.h"
#include "transfer/staging.h"

struct rig {
    char *root; /* which has the folders home, scratch and cache */
    char *scratch;
    char *cache;
    char *job;
    int vouches_left; /* negative for no end */
    int cut_after;    /* the bytes that the next tunnel carries, or negative for all */
    int dials;
    enum bid bid;        /* the latest */
    int bids_to_put_off; /* before the answer is given */
    enum bid_answer bid_answer;
    GMutex stall; /* while this is held, a question about run 0 alone gets no answer */
    struct tunnel_pool *tunnels;
    GPtrArray *threads;
};

/* attributes, in new syntax, are added to the job's Iwd and ProcId. */
struct rig *rig_new(const char *attributes);
void rig_free(struct rig *rig);
/* The execute end of a new tunnel. */
int rig_dial(void *rig, int64_t token);
/* Hangs up, and waits until the submit side has finished. */
void rig_settle(struct rig *rig);
struct staging *rig_staging(struct rig *rig, int proc, const char *scratch);
/* Takes a step as a new agent would, for a job that has succeeded. */
enum stage_verdict rig_step(struct rig *rig, int (*step)(struct staging *staging));
void rig_assert_file(const struct rig *rig, const char *name, const char *expected);
/* The names in a folder, sorted and a space apart. */
void rig_assert_names(const struct rig *rig, const char *folder, const char *expected);

#endif
