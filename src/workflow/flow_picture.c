#include "workflow/flow_picture.h"

struct drawing {
    GString *out;
    GHashTable *numbers; /* of the processes' nodes */
    struct flow_picture_size size;
};

/* Returns its number. DOT quotes as ads do. */
static int add_node(struct drawing *drawing, const char *label, const char *shape)
{
    g_string_append_printf(drawing->out, "    %d [shape=%s label=", ++drawing->size.nodes, shape);
    classad_string_print(drawing->out, label);
    g_string_append(drawing->out, "];\n");
    return drawing->size.nodes;
}

static void add_edge(struct drawing *drawing, int from, int to, const char *style)
{
    g_string_append_printf(drawing->out, "    %d -> %d%s;\n", from, to, style);
    drawing->size.edges++;
}

static const char *shape_of(const struct flow_statement *statement)
{
    if (statement->call)
        return statement->call->activity ? "ellipse" : "component";
    return statement->is_parallel ? "box3d" : "box";
}

static void add_within(struct drawing *drawing, const struct flow_statement *parent, int number)
{
    for (guint i = 0; i < parent->children->len; i++) {
        const struct flow_statement *child = parent->children->pdata[i];
        int own = number;

        if (child->heading && (child->call || child->kind <= FLOW_TRY)) {
            own = add_node(drawing, child->heading, shape_of(child));
            add_edge(drawing, number, own, "");
        }
        if (child->call && child->call->process)
            add_edge(drawing, own,
                     GPOINTER_TO_INT(g_hash_table_lookup(drawing->numbers, child->call->process)),
                     " [style=dashed]");
        add_within(drawing, child, own);
    }
}

struct flow_picture_size flow_picture_dot(GString *out, const struct flow_program *program)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    struct drawing drawing = { out, .numbers = numbers };
    const GPtrArray *processes = program->processes;
    int top;

    g_string_append(out, "digraph flow {\n    ordering=out;\n");
    top = add_node(&drawing, g_array_index(program->sources, struct flow_source, 0).name, "note");
    for (guint i = 0; i < processes->len; i++) {
        const struct flow_process *process = processes->pdata[i];
        g_autofree char *label = g_strconcat("process ", process->name, NULL);

        g_hash_table_insert(numbers, (void *)process,
                            GINT_TO_POINTER(add_node(&drawing, label, "note")));
    }
    add_within(&drawing, program->top, top);
    for (guint i = 0; i < processes->len; i++)
        add_within(&drawing, ((struct flow_process *)processes->pdata[i])->body, top + 1 + (int)i);
    g_string_append(out, "}\n");
    return drawing.size;
}
