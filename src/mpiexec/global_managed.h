/* global_managed.h - what the global manager's two parts for a managed job share. */
#ifndef XP_MPIEXEC_GLOBAL_MANAGED_H
#define XP_MPIEXEC_GLOBAL_MANAGED_H

#include "mpiexec/global.h"
#include "mpiexec/managed/company.h"
#include "mpiexec/managed/conductor.h"
#include "mpiexec/managed/depot.h"
#include "mpiexec/managed/papers.h"

struct managed {
    struct managed_terms terms;
    struct papers papers;
    struct company company;
    struct depot *depot;
    struct spool *spool;
    struct conductor *conductor; /* NULL once the verdict is told */
    int64_t muster_ms;           /* 0 until a member is ready */
    bool keeps_rescue;
};

/* global_managed.c. Both take over the draft. */
void global_send(struct frame_buffer draft, void *global);
void global_send_to_site(int leader, struct frame_buffer draft, void *global);

/* global_members.c */
void global_members_begin(struct global *global);
/* It borrows from the layout. */
struct plan_machine global_members_machine(const struct global *global, int member);
void global_members_on_ready(struct global *global, struct post *post);
void global_members_on_invitation(struct global *global, struct post *post);
void global_members_on_lost(struct global *global, struct post *post);

#endif
