#include "workflow/dag_reader.h"

enum { HIGHEST_PIN = 1000 };

static void add_pin(struct dag_reader *reader, bool is_out)
{
    const char *name = dag_need(reader, "a node's name");
    struct dag_pin pin = { is_out, dag_need_int(reader, "a pin's number", 1, HIGHEST_PIN),
                           dag_node_number(reader, name) };

    if (pin.node < 0)
        dag_refuse_unknown(reader, name);
    else if (reader->scope->pins)
        g_array_append_val(reader->scope->pins, pin);
}

void dag_pin_in(struct dag_reader *reader)
{
    add_pin(reader, false);
}

void dag_pin_out(struct dag_reader *reader)
{
    add_pin(reader, true);
}

/* Adds each of the next splice's nodes to the list of its pin. */
static void read_side(struct dag_reader *reader, bool is_out, struct node_numbers *by_pin)
{
    const char *name = dag_need(reader, "the names of two splices");
    const struct dag_splice *splice = g_hash_table_lookup(reader->scope->splices, name);

    if (!splice)
        dag_fail(reader, "there is no splice %.200s", name);
    for (guint i = 0; splice && i < splice->pins->len; i++) {
        const struct dag_pin *pin = &g_array_index(splice->pins, struct dag_pin, i);

        if (pin->is_out == is_out)
            node_numbers_add(&by_pin[pin->number - 1], pin->node);
    }
}

void dag_connect(struct dag_reader *reader)
{
    struct node_numbers outs[HIGHEST_PIN] = { { 0 } };
    struct node_numbers ins[HIGHEST_PIN] = { { 0 } };
    struct xp_error cause;

    read_side(reader, true, outs);
    read_side(reader, false, ins);
    for (int i = 0; i < HIGHEST_PIN; i++) {
        if ((outs[i].count > 0) != (ins[i].count > 0) || (i == 0 && outs[i].count == 0))
            dag_fail(reader,
                     "pin %d needs a PIN_OUT in the first splice, and a PIN_IN in the second",
                     i + 1);
        if (!reader->failed && graph_connect(reader->graph, &outs[i], &ins[i], &cause) < 0)
            dag_fail(reader, "%s", cause.text);
        g_free(outs[i].at);
        g_free(ins[i].at);
    }
}
