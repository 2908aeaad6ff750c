/* workflow_scene.h - a rig that has one workflow, whose steward the test plays. */
#ifndef XP_TESTS_SCHEDD_WORKFLOW_SCENE_H
#define XP_TESTS_SCHEDD_WORKFLOW_SCENE_H

#include "flow/answer.h"
#include "unit/schedd/rig.h"
#include "workflow/charter.h"
#include "workflow/errand.h"

enum { WORKFLOW = 1 };

/* Opens the rig, and returns the steward, which has just connected. Nodes may name n.sub. */
struct conn *open_workflow(struct rig *rig, const char *text, enum planning planning);
/* For an open rig. It resumes with that answer, unless that is NULL. */
void submit_flow(struct rig *rig, const char *text, const struct flow_answer *past);
struct conn *connect_steward(struct rig *rig);
struct errand last_errand(const struct conn *steward);
/* Both with one plain job. The first ends no turn. */
void say_plain_job(struct conn *steward, int cluster);
void answer_errand(struct rig *rig, int cluster);

#endif
