/* global.h - what the parts of the global manager share. */
#ifndef XP_MPIEXEC_GLOBAL_H
#define XP_MPIEXEC_GLOBAL_H

#include "mpiexec/hub.h"
#include "mpiexec/judge.h"
#include "mpiexec/roster.h"
#include "mpiexec/sinks.h"
#include "mpiexec/sources.h"
#include "wire/link.h"

enum phase {
    PHASE_UNINFORMED, /* it has no blueprint yet */
    PHASE_MUSTERING,  /* the other managers join, and the files are opened */
    PHASE_RUNNING,
    PHASE_ENDING,   /* the ranks that are left are being ended */
    PHASE_FLUSHING, /* their output is being written */
    PHASE_LEAVING,  /* the schedd and the other managers have the verdict */
};

struct global {
    struct manager manager;
    enum phase phase;
    struct blueprint blueprint;
    struct roster roster;
    struct judge judge;
    struct hub *hub;
    struct managed *managed; /* NULL for a native job */
    struct sinks *sinks;
    struct sources *sources;
    struct event *console;
    bool is_watched; /* the console's stdout is a terminal */
    struct task *alarm;
    int64_t due_ms; /* when it stops waiting for ranks to end; 0 before it has begun to */
    int64_t limit_ms;
    int64_t awake_ms; /* when it last knew itself to be running */

    struct daemon daemon; /* only what a link reads */
    struct link schedd;
    struct task *retell;
    char *told_tree;
    bool is_dismissed;
};

static inline bool global_takes_members(const struct global *global)
{
    return global->phase == PHASE_MUSTERING || (global->managed && global->phase == PHASE_RUNNING);
}

/* global_course.c */
void global_begin(struct global *global);
/* Makes the contact for a member that is to start a site manager. Fails with errno. */
int global_open_to_site(struct global *global, int leader, struct xp_error *err);
/* Does what this turn's news, and the time, call for. */
void global_advance(void *context);
/* Members that gave it up while it was frozen are not at fault. */
void global_check_own_silence(struct global *global);
/* Has a turn end, for news that came outside of one. */
void global_wake(struct global *global);

/* global_posts.c */
post_fn global_on_post;
/* As for a native job. It leaves the fields bad if it fails. */
void global_take_post(struct global *global, struct post *post);
/* Starts the sinks and the sources, on the console if the job has one. See sinks_new(). */
void global_open_streams(struct global *global, const int64_t kept[2]);

/* global_managed.c */
void global_managed_begin(struct global *global);
int global_managed_on_post(struct global *global, struct post *post);
void global_managed_start(struct global *global);
/* For each turn, and then as each of the last two phases begins. */
void global_managed_advance(struct global *global);
void global_managed_flush(struct global *global);
void global_managed_leave(struct global *global);
/* Once the verdict is committed. Until then, another attempt would need the rescue file. */
void global_managed_close(struct global *global);
/* With the ranks' files. */
bool global_managed_is_busy(const struct global *global);

/* global_members.c */
void global_members_update(struct global *global, const struct layout *layout,
                           const enum member_state *states);
void global_members_tell_wanted(struct global *global);
bool global_members_are_mustered(struct global *global);

/* global_schedd.c */
void global_dial_schedd(struct global *global);
/* Each does nothing while the schedd is away; it hears all again when it is back. */
void global_tell_contact(struct global *global, int member);
void global_tell_loss(struct global *global, int member);
void global_tell_tree(struct global *global);
void global_tell_verdict(struct global *global);

#endif
