#include "unit/schedd/workflow_scene.h"

#include "schedd/workflows.h"
#include "unit/frames.h"
#include "unit/scratch.h"
#include "unit/unit.h"
#include "workflow/workflow.h"

static void submit_workflow(struct rig *rig, const char *name, const char *text,
                            enum planning planning, const struct flow_answer *past)
{
    char *folder = scratch_new();
    struct config *config = config_load(folder, NULL);
    struct workflow workflow;
    struct frame reserved;

    scratch_write(folder, name, text);
    scratch_write(folder, "n.sub", "executable = /bin/true\nqueue\n");
    workflow_init(&workflow, NULL, NULL);
    charter_set_text(&workflow.charter, CHARTER_DIRECTORY, g_strdup(folder));
    charter_append(&workflow.charter, CHARTER_FILES, name);
    workflow.charter.number[CHARTER_PLANNING] = planning;
    CU_ASSERT_EQUAL(workflow_read(&workflow, config, NULL), 0);
    if (past) {
        frame_begin(&workflow.answers, MSG_ANSWER);
        flow_answer_put(&workflow.answers, past);
    }
    frame_put_string(rig_say(&rig->client, MSG_SUBMIT), folder);
    rig_say(&rig->client, MSG_RESERVE);
    rig_turn(rig, 0);
    reserved = unit_frame(&rig->client.heard, MSG_DONE, 0);
    CU_ASSERT_EQUAL(workflow_put(&rig->client.said, &workflow, (int)frame_get_int(&reserved), NULL),
                    0);
    rig_say(&rig->client, MSG_PUBLISH);
    rig_turn(rig, 0);
    workflow_clear(&workflow);
    config_free(config);
    scratch_remove(folder);
}

void submit_flow(struct rig *rig, const char *text, const struct flow_answer *past)
{
    submit_workflow(rig, "w.flow", text, PLANNING_NONE, past);
}

struct conn *connect_steward(struct rig *rig)
{
    struct conn *steward = &rig->others[0];

    steward->handler = &workflows_steward_handler;
    steward->context = workflows_welcome_steward(rig->schedd.workflows, steward, 1000);
    frame_put_int(rig_say(steward, MSG_STEWARD_OF), WORKFLOW);
    rig_turn(rig, 0);
    return steward;
}

struct conn *open_workflow(struct rig *rig, const char *text, enum planning planning)
{
    rig_open(rig);
    submit_workflow(rig, "w.dag", text, planning, NULL);
    return connect_steward(rig);
}

struct errand last_errand(const struct conn *steward)
{
    struct frame in = unit_frame(&steward->heard, MSG_ERRAND, 0);
    struct errand errand = errand_get(&in);

    CU_ASSERT_FALSE(in.bad);
    return errand;
}

void say_plain_job(struct conn *steward, int cluster)
{
    frame_put_int(rig_say(steward, MSG_CLUSTER_AD), cluster);
    frame_put_string(&steward->said, "[ Requirements = true; RequestMemory = 100 ]");
    frame_put_string(rig_say(steward, MSG_JOB_AD), "[]");
    frame_put_string(rig_say(steward, MSG_SUBMITTED), "");
}

void answer_errand(struct rig *rig, int cluster)
{
    say_plain_job(&rig->others[0], cluster);
    rig_turn(rig, 0);
}
