#include "unit/forecast/rig.h"

#include <string.h>

#include "config/host.h"
#include "unit/scratch.h"

static void ignore(void *context G_GNUC_UNUSED, const char *text G_GNUC_UNUSED)
{
}

struct rig *rig_new(void)
{
    struct rig *rig = g_new0(struct rig, 1);

    rig->folder = scratch_new();
    rig_write(rig, CONFIG_FILE_NAME, "MACHINE_NAME = home\nUID_DOMAIN = here\n");
    rig_write(rig, "n.sub",
              "executable = $(program:prog)\narguments = $(JOB)\nrequest_memory = $(memory:100)\n"
              "should_transfer_files = $(should:YES)\ntransfer_input_files = $(takes:)\n"
              "transfer_output_files = $(gives:)\nqueue $(jobs:1)\n");
    rig->request.config = rig->config = config_load(rig->folder, NULL);
    workflow_init(&rig->workflow, ignore, NULL);
    return rig;
}

void rig_free(struct rig *rig)
{
    forecast_free(rig->forecast);
    survey_clear(&rig->survey);
    workflow_clear(&rig->workflow);
    config_free(rig->config);
    scratch_remove(rig->folder);
    g_free(rig);
}

void rig_write(struct rig *rig, const char *name, const char *text)
{
    scratch_write(rig->folder, name, text);
}

void rig_write_bytes(struct rig *rig, const char *name, size_t size)
{
    g_autofree char *text = g_strnfill(size, 'x');

    rig_write(rig, name, text);
}

void rig_read(struct rig *rig, const char *dag)
{
    struct charter *charter = &rig->workflow.charter;
    struct xp_error err = { "" };

    if (dag) {
        rig_write(rig, "flow.dag", dag);
        charter_set_text(charter, CHARTER_DIRECTORY, g_strdup(rig->folder));
        charter_append(charter, CHARTER_FILES, "flow.dag");
        charter_append(charter, CHARTER_ENVIRONMENT, "PATH=/usr/bin:/bin");
        workflow_read(&rig->workflow, rig->config, &err);
        UNIT_ASSERT_TEXT(err.text, "");
        UNIT_REQUIRE(!*err.text);
        rig->request.graph = rig->workflow.graph;
        rig->request.charter = charter;
    }
    survey_init(&rig->survey, &rig->request);
}

/* Takes the text. */
static struct classad *extended(const struct classad *base, char *text)
{
    struct classad *own = classad_parse(text, CLASSAD_NEW, NULL);
    struct classad *ad = base ? classad_copy(base) : classad_new();

    UNIT_REQUIRE(own);
    classad_update(ad, own);
    classad_unref(own);
    g_free(text);
    return ad;
}

struct classad *rig_add_host(struct rig *rig, const char *name, const char *attributes)
{
    struct classad *ad = extended(
        NULL, g_strdup_printf("[ Machine = \"%s\"; PoolHost = strcat(\"pool-\", Machine);"
                              " FileSystemDomain = Machine; Arch = \"%s\"; OpSys = \"" HOST_OPSYS
                              "\"; HasFileTransfer = true; KFlops = 1000; Requirements = true;"
                              " TotalCpus = 1; TotalMemory = 8000; TotalDisk = 1e9;"
                              " Cpus = TotalCpus; Memory = TotalMemory; Disk = TotalDisk; %s ]",
                              name, host_arch(), attributes));

    g_ptr_array_add(rig->survey.slots, ad);
    return ad;
}

void rig_add_claim(struct rig *rig, const char *slot, const char *owner, const char *attributes)
{
    GPtrArray *slots = rig->survey.slots;

    g_ptr_array_add(slots, extended(slots->pdata[slots->len - 1],
                                    g_strdup_printf("[ Name = \"%s\"; RemoteOwner = \"%s@here\";"
                                                    " Cpus = 1; Memory = 100; Disk = 0; %s ]",
                                                    slot, owner, attributes)));
}

void rig_add_run(struct rig *rig, struct rig_run run)
{
    int node = rig_task(rig, run.node);
    const struct preview *preview = rig->survey.previews.of[node];
    struct classad *job = extended(
        preview ? preview->job : NULL,
        g_strdup_printf("[ JobStatus = 4; ExitCode = 0; LastRemoteHost = \"slot1_1@%s\";"
                        " RunSeconds = %g; QDate = 1000; EnteredCurrentStatus = 2000; %s ]",
                        run.host, run.seconds, run.attributes ? run.attributes : ""));

    history_add(&rig->survey.history, job, run.as_kin ? NO_NODE : node, run.is_current);
    classad_unref(job);
}

const struct forecast *rig_forecast(struct rig *rig)
{
    forecast_free(rig->forecast);
    return rig->forecast = forecast_of_survey(&rig->request, &rig->survey);
}

int rig_task(const struct rig *rig, const char *node)
{
    int number = graph_find(rig->workflow.graph, node, NULL);

    UNIT_REQUIRE(number >= 0);
    return number;
}

double rig_cost(const struct rig *rig, const char *node)
{
    return task_graph_task(rig->forecast->graph, rig_task(rig, node))->cost;
}

const struct node_forecast *rig_node(const struct rig *rig, const char *node)
{
    return &rig->forecast->nodes[rig_task(rig, node)];
}

double rig_bytes(const struct rig *rig, const char *from, const char *to)
{
    struct task_edges edges = task_graph_successors(rig->forecast->graph, rig_task(rig, from));

    for (int i = 0; i < edges.count; i++) {
        if (edges.at[i].task == rig_task(rig, to))
            return edges.at[i].bytes;
    }
    return -1;
}

int rig_index(const struct rig *rig, const char *machine)
{
    for (int i = 0; i < rig->forecast->problem.machine_count; i++) {
        if (strcmp(rig->forecast->machines[i].name, machine) == 0)
            return i;
    }
    return NO_MACHINE;
}

const struct plan_machine *rig_machine(const struct rig *rig, const char *machine)
{
    UNIT_REQUIRE(rig_index(rig, machine) != NO_MACHINE);
    return &rig->forecast->machines[rig_index(rig, machine)];
}

const char *rig_places(const struct rig *rig, const char *node)
{
    static char text[200];
    const struct plan_problem *problem = &rig->forecast->problem;

    *text = '\0';
    for (int i = 0; i < problem->machine_count; i++) {
        if (!problem->may_run(rig_task(rig, node), i, problem->context))
            continue;
        g_strlcat(text, *text ? " " : "", sizeof text);
        g_strlcat(text, problem->machines[i].name, sizeof text);
    }
    return text;
}
