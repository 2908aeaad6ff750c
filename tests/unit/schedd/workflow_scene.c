#include "unit/schedd/workflow_scene.h"

#include "schedd/workflows.h"
#include "unit/frames.h"
#include "unit/scratch.h"
#include "unit/unit.h"
#include "workflow/workflow.h"

static void submit_workflow(struct rig *rig, const char *text, enum planning planning)
{
    char *folder = scratch_new();
    struct config *config = config_load(folder, NULL);
    struct workflow workflow;

    scratch_write(folder, "w.dag", text);
    scratch_write(folder, "n.sub", "executable = /bin/true\nqueue\n");
    workflow_init(&workflow, NULL, NULL);
    charter_set_text(&workflow.charter, CHARTER_DIRECTORY, g_strdup(folder));
    charter_append(&workflow.charter, CHARTER_FILES, "w.dag");
    workflow.charter.number[CHARTER_PLANNING] = planning;
    CU_ASSERT_EQUAL(workflow_read(&workflow, config, NULL), 0);
    frame_put_string(rig_say(&rig->client, MSG_SUBMIT), "key");
    rig_say(&rig->client, MSG_RESERVE);
    rig_turn(rig, 0);
    CU_ASSERT_EQUAL(workflow_put(&rig->client.said, &workflow, WORKFLOW, NULL), 0);
    rig_say(&rig->client, MSG_PUBLISH);
    rig_turn(rig, 0);
    workflow_clear(&workflow);
    config_free(config);
    scratch_remove(folder);
}

struct conn *open_workflow(struct rig *rig, const char *text, enum planning planning)
{
    struct conn *steward = &rig->others[0];

    rig_open(rig);
    submit_workflow(rig, text, planning);
    steward->handler = &workflows_steward_handler;
    steward->context = workflows_welcome_steward(rig->schedd.workflows, steward, 1000);
    frame_put_int(rig_say(steward, MSG_STEWARD_OF), WORKFLOW);
    rig_turn(rig, 0);
    return steward;
}

struct errand last_errand(const struct conn *steward)
{
    struct frame in = unit_frame(&steward->heard, MSG_ERRAND, 0);
    struct errand errand = errand_get(&in);

    CU_ASSERT_FALSE(in.bad);
    return errand;
}

void answer_errand(struct rig *rig, int cluster)
{
    struct conn *steward = &rig->others[0];

    frame_put_int(rig_say(steward, MSG_CLUSTER_AD), cluster);
    frame_put_string(&steward->said, "[ Requirements = true; RequestMemory = 100 ]");
    frame_put_string(rig_say(steward, MSG_JOB_AD), "[]");
    frame_put_string(rig_say(steward, MSG_SUBMITTED), "");
    rig_turn(rig, 0);
}
