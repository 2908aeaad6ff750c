#include "simulation/dag_text.h"

#include "simulation/chance.h"
#include "simulation/models/payload.h"

static void write_script(GString *text, const struct work *work, int number, const char *kind)
{
    g_string_append_printf(text, "SCRIPT %s n%d " SCRIPT_FILE " %d %d %s%s\n", kind, number,
                           work->number, number, kind, g_str_equal(kind, "POST") ? " $RETURN" : "");
}

static void write_node(GString *text, struct work *work, int number, const char *keyword)
{
    struct work_node *node = &work->nodes[number];

    node->jobs = chance_one_in(4) ? 2 : 1;
    if (work->span_us < 50 * MILLISECOND && chance_one_in(40))
        node->jobs = 110; /* more than a slow schedd removes or holds in one turn */
    g_string_append_printf(text, "%s n%d " WORK_PREFIX "%d.sub\n", keyword, number, work->number);
    g_string_append_printf(text, "VARS n%d number=\"%d\" jobs=\"%d\"\n", number, number,
                           node->jobs);
    if ((node->has_pre = chance_one_in(5)))
        write_script(text, work, number, "PRE");
    if ((node->has_post = chance_one_in(4)))
        write_script(text, work, number, "POST");
}

static void write_ordinary_node(GString *text, struct work *work, int number)
{
    write_node(text, work, number, "JOB");
    if (chance_one_in(2))
        g_string_append_printf(text, "ESTIMATE n%d %dms\n", number, (int)chance_scaled(1, 8000));
    if (chance_one_in(2))
        g_string_append_printf(text, "RETRY n%d 2\n", number);
    if (chance_one_in(3))
        write_script(text, work, number, "HOLD");
    if (chance_one_in(8))
        g_string_append_printf(text, "ABORT-DAG-ON n%d 3 RETURN 1\n", number);
    if (chance_one_in(4))
        g_string_append_printf(text, "CATEGORY n%d lone\nMAXJOBS lone 1\n", number);
}

/* It holds that node and the next, which is its child. */
static void write_sub_dag(GString *text, struct work *work, int number)
{
    g_autoptr(GString) inner = g_string_new(NULL);

    write_ordinary_node(inner, work, number);
    write_ordinary_node(inner, work, number + 1);
    g_string_append_printf(inner, "PARENT n%d CHILD n%d\n", number, number + 1);
    work->nodes[number + 1].parents = 1U << number;
    work->nodes[number].is_in_sub_dag = work->nodes[number + 1].is_in_sub_dag = true;
    g_free(work_store_file(work, "-inner.dag", inner));
    g_string_append_printf(text, "SUBDAG EXTERNAL n%d " WORK_PREFIX "%d-inner.dag\nRETRY n%d 1\n",
                           number, work->number, number);
}

static void list_nodes(GString *text, const char *word, unsigned nodes)
{
    g_string_append(text, word);
    for (int number = 0; number < MOST_NODES; number++) {
        if (nodes >> number & 1)
            g_string_append_printf(text, " n%d", number);
    }
}

/* Makes some of the nodes before a cut the parents of some after it. `hidden` is the bit of the
 * sub-DAG's second node, for which the first stands. */
static void write_edges(GString *text, struct work *work, int count, unsigned hidden)
{
    int cut = (int)chance_between(1, count - 1);
    unsigned parents = chance_between(1, (1 << cut) - 1) & ~hidden;
    unsigned children = chance_between(1, (1 << (count - cut)) - 1) << cut & ~hidden;

    if (!parents || !children)
        return;
    list_nodes(text, "PARENT", parents);
    list_nodes(text, " CHILD", children);
    g_string_append_c(text, '\n');
    for (int number = cut; number < count; number++)
        work->nodes[number].parents |=
            children >> number & 1 ? parents | (parents << 1 & hidden) : 0;
}

void dag_text_write(GString *text, struct work *work)
{
    int count = (int)chance_between(2, MOST_NODES - 1);
    int sub_dag = chance_one_in(3) ? chance_below(count - 1) : -1;

    for (int number = 0; number < count; number++) {
        if (number == sub_dag)
            write_sub_dag(text, work, number++);
        else
            write_ordinary_node(text, work, number);
    }
    for (int lines = count; lines > 0; lines--)
        write_edges(text, work, count, sub_dag < 0 ? 0 : 2U << sub_dag);
    if ((work->has_final_node = chance_one_in(5)))
        write_node(text, work, count++, "FINAL");
    work->node_count = count;
}
