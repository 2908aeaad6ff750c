/* workflow_scene.h - a rig that has one workflow, whose steward the test plays. */
#ifndef XP_TESTS_SCHEDD_WORKFLOW_SCENE_H
#define XP_TESTS_SCHEDD_WORKFLOW_SCENE_H

#include "unit/schedd/rig.h"
#include "workflow/charter.h"
#include "workflow/errand.h"

enum { WORKFLOW = 1 };

/* Opens the rig, and returns the steward, which has just connected. Nodes may name n.sub. */
struct conn *open_workflow(struct rig *rig, const char *text, enum planning planning);
struct errand last_errand(const struct conn *steward);
/* With one plain job. */
void answer_errand(struct rig *rig, int cluster);

#endif
