/* A workflow in either syntax, with its other files and its rescue files. One that is accepted must
 * survive being sent, must come to an end, and must resume from the rescue file that it leaves.
 * An input that begins as a flow's rescue file does is one. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "fuzz/submitting.h"
#include "unit/round_trips.h"
#include "unit/seeds.h"
#include "workflow/flow_rescue.h"
#include "workflow/picture.h"
#include "workflow/rescue.h"

enum { MOST_ORDERS = 500 };

static void ignore(void *context G_GNUC_UNUSED, const char *text G_GNUC_UNUSED)
{
}

static int read_file(struct workflow *workflow, const char *name, size_t size, struct xp_error *err)
{
    struct submit_options options = submitting_options();
    struct charter *charter = &workflow->charter;

    workflow_init(workflow, ignore, NULL);
    charter_set_text(charter, CHARTER_DIRECTORY, g_strdup(FUZZ_FOLDER));
    charter_set_list(charter, CHARTER_ENVIRONMENT, g_strdupv(options.around.environment));
    charter_append(charter, CHARTER_FILES, name);
    charter->number[CHARTER_USE_DAG_DIR] = size % 4 == 0;
    return workflow_read(workflow, options.config, err);
}

static int resume(struct workflow *workflow, struct xp_error *err)
{
    g_autofree char *note = NULL;

    return rescue_resume(workflow, &note, err);
}

static void check_sending(struct workflow *workflow)
{
    struct frame_buffer out = { 0 };
    const char *lost = NULL;

    if (workflow_put(&out, workflow, 1, NULL) == 0)
        lost = round_trip_workflow(&workflow->charter, workflow->graph);
    FUZZ_REQUIRE(!lost, "%s", lost);
    frame_buffer_clear(&out);
}

static void end_step(struct engine *engine, struct order step, int64_t now_ms, GRand *random)
{
    int result = unit_below(random, 4) ? 0 : 1 + unit_below(random, 3);

    if (step.kind == ORDER_SCRIPT) {
        engine_script_ended(engine, step.node, step.script, result, now_ms);
        return;
    }
    if (unit_below(random, 4) == 0)
        engine_job_held(engine, step.node);
    if (result)
        engine_job_failed(engine, step.node, 0, result);
    engine_jobs_ended(engine, step.node);
}

static void meddle(struct engine *engine, const struct graph *graph, GRand *random)
{
    int number = unit_below(random, graph_size(graph));
    struct xp_error err;

    if (unit_below(random, 8) == 0)
        engine_remove(engine);
    else if (graph_node(graph, number)->kind != NODE_JOIN &&
             engine_check_unblocked(engine, number, &err) == 0)
        engine_rerun(engine, number);
}

/* Steps end in any order, and some fail. Retries and deferrals may keep it from ending here. */
static void run(struct engine *engine, const struct graph *graph, GRand *random)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct order));
    struct order order = { ORDER_NOTHING };
    int64_t now_ms = 0;

    for (int i = 1; i < MOST_ORDERS && order.kind != ORDER_END; i++) {
        if (unit_below(random, 16) == 0)
            meddle(engine, graph, random);
        if (engine_next(engine, now_ms, &order)) {
            if (order.kind == ORDER_SUBMIT)
                engine_submitted(engine, order.node, i);
            if (order.kind == ORDER_SUBMIT || order.kind == ORDER_SCRIPT)
                g_array_append_val(steps, order);
        } else if (steps->len > 0) {
            int any = unit_below(random, steps->len);

            end_step(engine, g_array_index(steps, struct order, any), now_ms, random);
            g_array_remove_index_fast(steps, any);
        } else {
            FUZZ_REQUIRE((now_ms = engine_due_ms(engine)) < INT64_MAX, "stuck at order %d", i);
        }
    }
}

static bool is_done(const struct graph *graph, int number)
{
    return graph_node(graph, number)->progress.stage == STAGE_SUCCEEDED;
}

static void check_resuming(const struct snapshot *ended, size_t size)
{
    g_autoptr(GString) expected = g_string_new(NULL); /* 'd' for each node that is done */
    struct workflow again;
    struct xp_error err;

    if (ended->charter.number[CHARTER_NEXT_RESCUE] == 0 || rescue_write(ended, &err) < 0)
        return;
    FUZZ_REQUIRE(read_file(&again, "flow.dag", size, &err) == 0, "%s", err.text);
    /* A rescue file cannot undo the DAG file's own DONE, even after a rerun. */
    for (int i = 0; i < graph_size(again.graph); i++)
        g_string_append_c(expected,
                          is_done(ended->graph, i) || is_done(again.graph, i) ? 'd' : '-');
    again.charter.number[CHARTER_RESCUE_FROM] = ended->charter.number[CHARTER_NEXT_RESCUE];
    FUZZ_REQUIRE(resume(&again, &err) == 0, "%s", err.text);
    for (int i = 0; i < graph_size(again.graph); i++) {
        const struct node *node = graph_node(ended->graph, i);

        FUZZ_REQUIRE(node->kind > NODE_SUBDAG ||
                         is_done(again.graph, i) == (expected->str[i] == 'd'),
                     "%s", node->name);
    }
    workflow_clear(&again);
}

static void use(struct workflow *workflow, size_t size)
{
    struct throttles throttles = charter_throttles(&workflow->charter);
    g_autoptr(GRand) random = g_rand_new_with_seed(size);
    g_autoptr(GString) picture = g_string_new(NULL);
    g_autoptr(GHashTable) extras = g_hash_table_new(NULL, NULL);
    struct snapshot snapshot = { .charter = workflow->charter,
                                 .graph = workflow->graph,
                                 .extras = extras };

    graph_count_edges(workflow->graph);
    snapshot.engine = engine_new(workflow->graph, &throttles, (struct halt){ 0 }, NULL, NULL);
    run(snapshot.engine, snapshot.graph, random);
    picture_dot(picture, snapshot.graph, snapshot.engine, "");
    picture_status(picture, &snapshot, 1, 2);
    check_resuming(&snapshot, size);
    engine_free(snapshot.engine);
}

/* The text that it would leave, if it failed at once. NULL if the file is refused. */
static char *rewritten(const char *rescue_file, size_t size, struct xp_error *err)
{
    g_autofree char *files = g_strconcat("param n = 1\nactivity a(x) from \"a.sub\"\nrun a(n)\n"
                                         "=== a.flow.rescue001\n",
                                         rescue_file, NULL);
    struct classad *outline = classad_new();
    struct workflow workflow;
    const struct frame_buffer *answers = &workflow.answers;
    GString *text = g_string_new(NULL);
    int rc;

    fuzz_write_files(files, "a.flow");
    rc = read_file(&workflow, "a.flow", size, err) < 0 ? -1 : resume(&workflow, err);
    flow_rescue_add_heading(text,
                            &(struct snapshot){ .charter = workflow.charter, .outline = outline });
    for (size_t at = 0, length; at < answers->size; at += length) {
        struct frame in =
            frame_open(answers->data + at, length = frame_measure(answers->data + at, NULL));
        struct flow_answer answer = flow_answer_get(&in);

        flow_rescue_add_answer(&answer, text);
    }
    workflow_clear(&workflow);
    classad_unref(outline);
    return g_string_free(text, rc < 0);
}

static void try_flow_rescue(const char *input, size_t size)
{
    struct xp_error err = { "" };
    g_autofree char *first = rewritten(input, size, &err);
    g_autofree char *second = first ? rewritten(first, size, &err) : NULL;

    FUZZ_REQUIRE(first || *err.text, "a refusal");
    FUZZ_REQUIRE(g_strcmp0(first, second) == 0, "%s", second ? second : err.text);
}

static void try_dag(const char *input, size_t size)
{
    struct workflow workflow;
    struct xp_error err = { "" };

    fuzz_write_files(input, "flow.dag");
    if (read_file(&workflow, "flow.dag", size, &err) == 0 && resume(&workflow, &err) == 0) {
        check_sending(&workflow);
        use(&workflow, size);
    } else {
        FUZZ_REQUIRE(*err.text, "a refusal");
    }
    workflow_clear(&workflow);
}

void fuzz_one(const char *input, size_t size)
{
    if (g_str_has_prefix(input, "# Flow") && !strstr(input, "==="))
        try_flow_rescue(input, size);
    else
        try_dag(input, size);
}
