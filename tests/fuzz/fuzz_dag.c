/* A workflow in either syntax, with its other files and its rescue files. One that is accepted must
 * survive being sent, must come to an end, and must resume from the rescue file that it leaves. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "fuzz/submitting.h"
#include "unit/round_trips.h"
#include "unit/seeds.h"
#include "workflow/picture.h"
#include "workflow/rescue.h"

enum { MOST_ORDERS = 500 };

static void ignore(void *context G_GNUC_UNUSED, const char *text G_GNUC_UNUSED)
{
}

static int read_workflow(struct workflow *workflow, size_t size, struct xp_error *err)
{
    struct submit_options options = submitting_options();
    struct charter *charter = &workflow->charter;

    workflow_init(workflow, ignore, NULL);
    charter_set_text(charter, CHARTER_DIRECTORY, g_strdup(FUZZ_FOLDER));
    charter_set_list(charter, CHARTER_ENVIRONMENT, g_strdupv(options.around.environment));
    charter_append(charter, CHARTER_FILES, "flow.dag");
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
    FUZZ_REQUIRE(read_workflow(&again, size, &err) == 0, "%s", err.text);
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

void fuzz_one(const char *input, size_t size)
{
    struct workflow workflow;
    struct xp_error err = { "" };

    fuzz_write_files(input, "flow.dag");
    if (read_workflow(&workflow, size, &err) == 0 && resume(&workflow, &err) == 0) {
        check_sending(&workflow);
        use(&workflow, size);
    } else {
        FUZZ_REQUIRE(*err.text, "a refusal");
    }
    workflow_clear(&workflow);
}
