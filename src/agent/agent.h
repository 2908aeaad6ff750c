/* agent.h - what the parts of an agent share. It is the context of each of their handlers. */
#ifndef XP_AGENT_AGENT_H
#define XP_AGENT_AGENT_H

#include "wire/conn.h"
#include "wire/workers.h"

struct agent {
    struct loop *loop;
    char *pool_dir;
    struct conn *daemon; /* NULL once that has hung up */
    struct task *retire;
    int work_count;
    /* For the schedd */
    struct workers *log_workers;
    struct file_service *files;
    GHashTable *stewards; /* by workflow */
    struct nursery *nursery;
    /* For the startd */
    struct stage_service *stages;
};

/* An agent that has had no work in hand for ten minutes exits. */
void agent_begin_work(struct agent *agent);
void agent_end_work(struct agent *agent);

#endif
