/* What is kept of a workflow, in the queue's database or in a rescue file, gives it back. */
#include "unit/properties/random_text.h"
#include "unit/round_trips.h"
#include "unit/scratch.h"
#include "unit/seeds.h"
#include "unit/unit.h"
#include "workflow/rescue.h"

enum { SEEDS = 300, RESCUE_SEEDS = 60 };

static const char *kept_text(struct graph *graph, GRand *random)
{
    g_autofree char *text = random_text(random);

    return graph_keep(graph, text);
}

static void fill_node(struct graph *graph, struct node *node, GRand *random)
{
    struct recipe *recipe = node->recipe = g_new0(struct recipe, 1);

    node->rules.priority = (int)random_number(random);
    node->rules.retries = unit_below(random, INT32_MAX);
    node->rules.unless_exit = (int)random_number(random);
    node->rules.abort_with = unit_below(random, 256);
    node->progress.stage = unit_below(random, 2) ? STAGE_FRESH : STAGE_SUCCEEDED;
    recipe->form = unit_below(random, RECIPE_AD + 1);
    recipe->source = kept_text(graph, random);
    recipe->directory = kept_text(graph, random);
    for (int left = unit_below(random, 3); left > 0; left--)
        recipe_add(&recipe->definitions, kept_text(graph, random));
    for (int i = unit_below(random, 2 * SCRIPT_KINDS); i < SCRIPT_KINDS; i++) {
        node->rules.scripts[i] = (struct script_rules){ true, i, unit_below(random, 100) };
        recipe->scripts[i].program = kept_text(graph, random);
        recipe->scripts[i].arguments = kept_text(graph, random);
    }
}

static struct graph *random_graph(GRand *random)
{
    struct graph *graph = graph_new();

    for (int i = 0, count = 1 + unit_below(random, 8); i < count; i++) {
        g_autofree char *name = g_strdup_printf("node%d", i);
        int child = graph_add(graph, name, unit_below(random, 4) ? NODE_JOB : NODE_SUBDAG, NULL);
        int parent = unit_below(random, i + 1);

        fill_node(graph, graph_node(graph, child), random);
        if (parent < child)
            graph_connect(graph, &(struct node_numbers){ &parent, 1 },
                          &(struct node_numbers){ &child, 1 }, NULL);
    }
    UNIT_REQUIRE(graph_finish(graph, NULL) == 0);
    return graph;
}

static bool workflow_survives(GRand *random)
{
    struct graph *graph = random_graph(random);
    struct charter charter;
    bool survives;

    charter_init(&charter);
    for (int i = 0; i < CHARTER_TEXTS; i++) {
        g_autofree char *text = random_text(random);

        charter_set_text(&charter, i, g_strconcat("/", text, NULL));
    }
    for (int i = 0; i < CHARTER_LISTS; i++)
        charter_set_list(&charter, i, random_texts(random));
    charter_append(&charter, CHARTER_FILES, "flow.dag");
    for (int i = 0; i < CHARTER_NUMBERS; i++)
        charter.number[i] = unit_below(random, 1000);
    survives = nothing_is_lost(round_trip_workflow(&charter, graph));
    charter_clear(&charter);
    graph_free(graph);
    return survives;
}

static void test_charters_and_nodes_survive_being_stored(void)
{
    unit_try_seeds(SEEDS, workflow_survives);
}

static void ignore(void *context XP_UNUSED, const char *text XP_UNUSED)
{
}

static bool read_workflow(struct workflow *workflow, const char *folder)
{
    struct config *config = config_load(folder, NULL);
    g_autofree char *note = NULL;
    bool is_read;

    workflow_init(workflow, ignore, NULL);
    charter_set_text(&workflow->charter, CHARTER_DIRECTORY, g_strdup(folder));
    charter_append(&workflow->charter, CHARTER_FILES, "flow.dag");
    is_read =
        workflow_read(workflow, config, NULL) == 0 && rescue_resume(workflow, &note, NULL) == 0;
    config_free(config);
    return is_read;
}

/* With whatever names a DAG file can give. */
static void write_workflow(struct workflow *workflow, const char *folder, GRand *random)
{
    static const char *const quotes[] = { "", "\"", "'" };
    g_autoptr(GString) text = g_string_new("JOB plain n.sub\n");

    for (int left = 10; left >= 0; left--) {
        g_autofree char *name = random_text(random);
        const char *quote = UNIT_ANY_OF(random, quotes);
        size_t before = text->len;

        if (left > 0)
            g_string_append_printf(text, "JOB %s%s%s n.sub\n", quote, name, quote);
        scratch_write(folder, "flow.dag", text->str);
        if (!read_workflow(workflow, folder))
            g_string_truncate(text, before);
        if (left > 0)
            workflow_clear(workflow);
    }
}

static bool rescue_file_survives(GRand *random)
{
    char *folder = scratch_new();
    struct workflow first;
    struct workflow second;
    struct snapshot ended;
    bool survives;

    write_workflow(&first, folder, random);
    for (int i = 0; i < graph_size(first.graph); i++)
        graph_node(first.graph, i)->progress.stage =
            unit_below(random, 3) ? STAGE_SUCCEEDED : STAGE_FAILED;
    ended = (struct snapshot){ .charter = first.charter, .graph = first.graph };
    ended.engine = engine_new(first.graph, &(struct throttles){ 0 }, ended.halt, NULL, NULL);
    survives = rescue_write(&ended, NULL) == 0;
    survives &= read_workflow(&second, folder);
    for (int i = 0; survives && i < graph_size(first.graph); i++) {
        survives = (graph_node(first.graph, i)->progress.stage == STAGE_SUCCEEDED) ==
                   (graph_node(second.graph, i)->progress.stage == STAGE_SUCCEEDED);
    }
    engine_free(ended.engine);
    workflow_clear(&first);
    workflow_clear(&second);
    scratch_remove(folder);
    return survives;
}

static void test_a_rescue_file_marks_just_the_nodes_that_are_done(void)
{
    unit_try_seeds(RESCUE_SEEDS, rescue_file_survives);
}

UNIT_SUITE(workflows)
{
    CU_ADD_TEST(suite, test_charters_and_nodes_survive_being_stored);
    CU_ADD_TEST(suite, test_a_rescue_file_marks_just_the_nodes_that_are_done);
}
