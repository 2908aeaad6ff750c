#include "workflow/workflow.h"

#include <stdlib.h>
#include <string.h>

#include "job/job_attributes.h"
#include "job/job_command.h"
#include "match/market.h"
#include "submit/file_text.h"
#include "wire/messages.h"
#include "workflow/activity_check.h"
#include "workflow/activity_dag.h"
#include "workflow/dag_file.h"
#include "workflow/dag_settings.h"
#include "workflow/flow_file.h"
#include "workflow/flow_parameters.h"
#include "workflow/itinerary.h"
#include "workflow/jdl_dag.h"

void workflow_init(struct workflow *workflow, void (*warn)(void *context, const char *text),
                   void *context)
{
    *workflow = (struct workflow){
        .graph = graph_new(), .ad = classad_new(), .warn = warn, .context = context
    };
    workflow->assignments = g_ptr_array_new();
    charter_init(&workflow->charter);
    for (int i = 0; i < DAG_SETTINGS; i++)
        workflow->charter.number[i] = SETTING_NOT_GIVEN;
}

void workflow_clear(struct workflow *workflow)
{
    charter_clear(&workflow->charter);
    graph_free(workflow->graph);
    classad_unref(workflow->ad);
    g_clear_pointer(&workflow->assignments, g_ptr_array_unref);
    flow_program_free(workflow->program);
    frame_buffer_clear(&workflow->answers);
}

char *workflow_identity(const char *directory, const char *file)
{
    g_autofree char *path = g_canonicalize_filename(file, directory);
    g_autofree char *whole = path_from(directory, file);
    char *real = realpath(whole, NULL);
    char *identity = g_strdup(real ? real : path);

    free(real);
    return identity;
}

/* Reading */

static void name_files(struct charter *charter, const char *journal_folder)
{
    const char *directory = charter->text[CHARTER_DIRECTORY];
    char **files = charter->list[CHARTER_FILES];
    g_autofree char *file = path_from(directory, files[0]);
    g_autofree char *path = activity_dag_tagged(charter, file);
    g_autofree char *identity = workflow_identity(directory, files[0]);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = journal_folder ? path_from(directory, journal_folder) : NULL;

    charter_set_text(charter, CHARTER_IDENTITY, activity_dag_tagged(charter, identity));
    charter_set_text(charter, CHARTER_JOURNAL,
                     folder ? g_strconcat(folder, "/", name, ".dagman.out", NULL)
                            : g_strconcat(path, ".dagman.out", NULL));
    charter_set_text(charter, CHARTER_STEM, g_steal_pointer(&path));
}

static int read_flow(struct workflow *workflow, const struct config *config, struct xp_error *err)
{
    struct charter *charter = &workflow->charter;

    if (charter->number[CHARTER_PLANNING])
        return xp_fail(err,
                       "%s is a flow, which has no graph to plan; run it without -plan, and give "
                       "its activities estimates",
                       charter->list[CHARTER_FILES][0]);
    if (!(workflow->program = flow_file_read(charter, err)))
        return -1;
    for (guint i = 0; i < workflow->assignments->len; i++) {
        if (flow_parameters_assign(charter, workflow->program, workflow->assignments->pdata[i],
                                   err) < 0)
            return -1;
    }
    return activity_check_all(workflow->program, workflow, config, err);
}

/* A DAG file may have any name. */
static bool is_flow(const char *name, const char *text)
{
    return flow_file_is_named(name) && (!dag_file_begins(text) || flow_file_is_likely(text));
}

static int refuse_flow_among(char **files, const struct surroundings *around, struct xp_error *err)
{
    for (; *files; files++) {
        g_autofree char *text =
            flow_file_is_named(*files) ? file_text_read(*files, around, NULL) : NULL;

        if (text && is_flow(*files, text))
            return xp_fail(err, "%s is a flow, and so runs on its own; it can import other files",
                           *files);
    }
    return 0;
}

static int read_graph(struct workflow *workflow, const char *text, const struct config *config,
                      struct dag_settings *settings, struct xp_error *err)
{
    char **files = workflow->charter.list[CHARTER_FILES];
    int rc;

    if (workflow->assignments->len > 0)
        return xp_fail(err, "%s is a DAG, and so takes no -param", files[0]);
    if (!files[1] && !dag_file_begins(text) && file_text_is_jdl(text))
        rc = jdl_dag_read(workflow, config, settings, err);
    else
        rc = dag_file_read(workflow, settings, err);
    if (rc < 0 && !dag_file_begins(text) && flow_file_is_likely(text))
        return xp_fail(err, "%s reads like a flow, whose name must end in .flow", files[0]);
    return rc;
}

static int read_files(struct workflow *workflow, const struct config *config,
                      struct dag_settings *settings, struct xp_error *err)
{
    const struct charter *charter = &workflow->charter;
    struct surroundings around = { charter->text[CHARTER_DIRECTORY],
                                   charter->list[CHARTER_ENVIRONMENT] };
    char **files = charter->list[CHARTER_FILES];
    g_autofree char *text = NULL;

    if (g_strv_contains((const char *const *)files, "-"))
        return xp_fail(err, "a workflow must be in a file, since its logs are named after that");
    if (g_regex_match_simple("[.]rescue[0-9]{3}$", files[0], G_REGEX_RAW, 0))
        return xp_fail(err, "%s is a rescue file; name its %s, which then resumes from it",
                       files[0], strcasestr(files[0], ".flow.rescue") ? "flow" : "DAG file");
    if (workflow->config_path &&
        dag_settings_read(settings, workflow->config_path, &around, err) < 0)
        return -1;
    if (!(text = file_text_read(files[0], &around, err)))
        return -1;
    if (files[1] && refuse_flow_among(files, &around, err) < 0)
        return -1;
    return is_flow(files[0], text) ? read_flow(workflow, config, err)
                                   : read_graph(workflow, text, config, settings, err);
}

int workflow_read(struct workflow *workflow, const struct config *config, struct xp_error *err)
{
    struct charter *charter = &workflow->charter;
    struct dag_settings settings = dag_settings_of(charter, config);
    struct classad *appended = classad_copy(workflow->ad);
    int rc;

    name_files(charter, workflow->journal_folder);
    rc = read_files(workflow, config, &settings, err);
    classad_update(workflow->ad, appended); /* options beat SET_JOB_ATTR */
    classad_unref(appended);
    if (rc < 0)
        return -1;
    if (graph_finish(workflow->graph, err) < 0)
        return xp_wrap(err, "%s", charter->list[CHARTER_FILES][0]);
    if (graph_size(workflow->graph) == 0 && !workflow->program)
        return xp_fail(err, "%s has no nodes; add a line such as `JOB name file.sub`",
                       charter->list[CHARTER_FILES][0]);
    if (charter->number[CHARTER_PLANNING] && graph_size(workflow->graph) > ITINERARY_MOST_NODES)
        return xp_fail(err, "%s has too many nodes for -plan, which takes %d; run it without",
                       charter->list[CHARTER_FILES][0], ITINERARY_MOST_NODES);
    for (int i = 0; i < DAG_SETTINGS; i++) {
        charter->number[i] = settings.value[i];
        charter->number[CHARTER_OPTION_BITS] |= settings.is_option[i] << i;
    }
    return 0;
}

/* Sending */

static void name_batch(struct workflow *workflow, int cluster)
{
    struct charter *charter = &workflow->charter;
    g_autofree char *file = g_path_get_basename(charter->text[CHARTER_STEM]);
    char *name = classad_eval_string(workflow->ad, "JobBatchName", NULL);

    if (*charter->text[CHARTER_BATCH_NAME])
        g_free(name);
    else
        charter_set_text(charter, CHARTER_BATCH_NAME,
                         name ? name : g_strdup_printf("%s+%d", file, cluster));
    classad_set_string(workflow->ad, "JobBatchName", charter->text[CHARTER_BATCH_NAME]);
}

static void complete_ad(struct workflow *workflow, int cluster)
{
    const struct charter *charter = &workflow->charter;
    g_autofree char *log = g_strconcat(charter->text[CHARTER_STEM], ".dagman.log", NULL);
    g_autoptr(GString) arguments = g_string_new(NULL);

    for (char **file = charter->list[CHARTER_FILES]; *file; file++)
        job_words_append(arguments, *file);
    name_batch(workflow, cluster);
    classad_set_int(workflow->ad, "JobUniverse", JOB_UNIVERSE_SCHEDULER);
    classad_set_string(workflow->ad, "Cmd", "xdag");
    classad_set_string(workflow->ad, "Arguments", arguments->str);
    classad_set_string(workflow->ad, "Iwd", charter->text[CHARTER_DIRECTORY]);
    classad_set_string(workflow->ad, "UserLog", log);
    classad_set_string(workflow->ad, "Err", charter->text[CHARTER_JOURNAL]);
    classad_set_int(workflow->ad, "JobPrio", charter->number[CHARTER_PRIORITY]);
}

static int put_nodes(struct frame_buffer *out, const struct graph *graph, struct xp_error *err)
{
    struct frame_buffer scratch[2] = { { 0 } };
    int rc = 0;

    for (int i = 0; i < graph_size(graph) && rc == 0; i++) {
        frame_begin(out, MSG_NODE);
        record_put_node(out, graph_node(graph, i), scratch);
        if (out->size - out->last_frame > NODE_MAX_SIZE)
            rc = xp_fail(err, "the node %s is over the limit of %d MiB", graph_node(graph, i)->name,
                         NODE_MAX_SIZE >> 20);
        else if (out->size > WORKFLOW_MAX_SIZE)
            rc = xp_fail(err, "the nodes are over the limit of %d MiB; use submit files",
                         WORKFLOW_MAX_SIZE >> 20);
    }
    frame_buffer_clear(&scratch[0]);
    frame_buffer_clear(&scratch[1]);
    return rc;
}

static void put_answers(struct frame_buffer *out, struct frame_buffer *answers)
{
    for (size_t at = 0, size; at < answers->size; at += size) {
        struct frame answer;

        size = frame_measure(answers->data + at, NULL);
        answer = frame_open(answers->data + at, size);
        frame_begin(out, answer.type);
        frame_put_rest(out, &answer);
    }
    frame_buffer_clear(answers);
}

int workflow_put(struct frame_buffer *out, struct workflow *workflow, int cluster,
                 struct xp_error *err)
{
    complete_ad(workflow, cluster);
    frame_begin(out, MSG_CHARTER);
    charter_put(out, &workflow->charter);
    frame_begin(out, MSG_CLUSTER_AD);
    frame_put_int(out, cluster);
    frame_put_ad(out, workflow->ad);
    if (out->size > JOB_AD_MAX_SIZE)
        return xp_fail(err, "the environment and attributes are over the limit of %d MiB",
                       JOB_AD_MAX_SIZE >> 20);
    frame_begin(out, MSG_JOB_AD);
    frame_put_string(out, "[]");
    put_answers(out, &workflow->answers);
    return put_nodes(out, workflow->graph, err);
}
