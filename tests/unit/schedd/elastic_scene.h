/* elastic_scene.h - a managed job, 1.0, on a schedd's rig with three hosts and a global manager. */
#ifndef XP_TESTS_SCHEDD_ELASTIC_SCENE_H
#define XP_TESTS_SCHEDD_ELASTIC_SCENE_H

#include <signal.h>

#include "base/outcome.h"
#include "job/manager.h"
#include "match/market.h"
#include "unit/schedd/rig.h"

enum { HOME, NORTH, SOUTH, MANAGER };
enum { MOST_NODES = 16, SET = 70 };

static const struct outcome exited = { .kind = OUTCOME_EXITED };
static const struct outcome killed = { OUTCOME_SIGNALLED, .code = SIGKILL };
static const struct outcome interrupted = { .kind = OUTCOME_INTERRUPTED };
static const struct outcome cut_off = { OUTCOME_EXITED, .code = MANAGER_CUT_OFF };

/* A rig whose peers remember what they have heard of job 1.0. */
struct scene {
    struct rig rig;
    int attempt;
    int hosts[MOST_NODES]; /* of each run, plus 1; 0 once it has ended */
    int64_t claims;
    struct demand demand;     /* the last that was not withdrawn */
    char members[MOST_NODES]; /* a letter for each one's state */
};

int scene_heard(const struct scene *scene, int peer, int type);
void scene_turn(struct scene *scene, int64_t after_ms);
struct frame_buffer *scene_say(struct scene *scene, int peer, int type);
struct frame_buffer *scene_say_of(struct scene *scene, int node, int type);
void scene_connect_manager(struct scene *scene);
void scene_restart(struct scene *scene);
void scene_open_idle(struct scene *scene, const char *attributes);
void scene_close(struct scene *scene);
void scene_offer_part(struct scene *scene, int host, int slots, int index, int count);
void scene_offer(struct scene *scene, int host, int slots);
void scene_launch(struct scene *scene, int node, bool has_sandbox);
/* On two slots of the north, in a sandbox. */
void scene_start(struct scene *scene);
void scene_open_running(struct scene *scene, const char *attributes);
void scene_end_run(struct scene *scene, int node, const struct outcome *outcome);
void scene_end_all(struct scene *scene, const struct outcome *outcome);
void scene_tell(struct scene *scene, int type, int number);
void scene_tell_verdict(struct scene *scene, int code, enum manager_sequel sequel);
void scene_edit(struct scene *scene, const char *edits);
/* With a global manager that dials again whenever it is hung up on. */
void scene_wait_seconds(struct scene *scene, int seconds);
bool scene_is(const struct scene *scene, enum job_state state);
bool scene_holds(const struct scene *scene, const char *text);
bool scene_would_take(const struct scene *scene, int host);

#endif
