/* rows.c - the part of flow.h that stores a flow, and loads it again.
 *
 * Each row is one frame. Row 0 has the ledger, each instance has a row, and so has each value. A
 * list that has only grown gets a row for what is new, which takes in the rows before it that are
 * no longer; so it has few, and an item is written only a few times. Fields may be appended. */
#include <stddef.h>
#include <string.h>

#include "base/order.h"
#include "flow/machine.h"

enum row_kind { ROW_LEDGER = 1, ROW_INSTANCE = 2, ROW_VALUE = 3 };

/* The stored order of the numbers in a ledger and in a progress. */
#define IN_LEDGER(name) offsetof(struct ledger, name)
static const size_t ledger_fields[] = {
    IN_LEDGER(last_number), IN_LEDGER(last_serial), IN_LEDGER(last_ordinal), IN_LEDGER(calls),
    IN_LEDGER(done),        IN_LEDGER(failed),      IN_LEDGER(recalled),     IN_LEDGER(unrecalled),
    IN_LEDGER(breaches),    IN_LEDGER(has_ended),   IN_LEDGER(doubts),
};
#define IN_PROGRESS(name) offsetof(struct progress, name)
static const size_t progress_fields[] = {
    IN_PROGRESS(doubt),  IN_PROGRESS(ending_doubt),  IN_PROGRESS(begun),   IN_PROGRESS(ended),
    IN_PROGRESS(cursor), IN_PROGRESS(width),         IN_PROGRESS(total),   IN_PROGRESS(first),
    IN_PROGRESS(stride), IN_PROGRESS(ticket),        IN_PROGRESS(ordinal), IN_PROGRESS(urgency),
    IN_PROGRESS(serial), IN_PROGRESS(request_bytes),
};

static int64_t *field_at(void *numbers, size_t offset)
{
    return (int64_t *)((char *)numbers + offset);
}

static const char *cell_name(const struct instance *self, int index)
{
    const struct flow_variable *variable =
        index >= CELL_VARIABLES ? self->statement->variables->pdata[index - CELL_VARIABLES] : NULL;

    if (variable)
        return self->statement->kind == FLOW_TRY ? " caught" : variable->name;
    return index == CELL_HELD ? " held" : " outcome";
}

/* Storing */

void rows_release(struct flow *flow, int row)
{
    if (row)
        g_array_append_val(flow->freed_rows, row);
}

static int pop(GArray *rows)
{
    int row = g_array_index(rows, int, rows->len - 1);

    g_array_set_size(rows, rows->len - 1);
    return row;
}

/* One that is written over need not be erased. */
static int take_row(struct flow *flow)
{
    if (flow->freed_rows->len > 0)
        return pop(flow->freed_rows);
    return flow->vacant_rows->len > 0 ? pop(flow->vacant_rows) : ++flow->last_row;
}

static void write_row(const struct flow *flow, int row, struct frame_buffer *out)
{
    flow->world->store(flow->context, row, out->data, out->size);
    out->size = 0;
}

static size_t count_items(const struct classad_expr *value)
{
    return value && classad_literal_type(value) == CLASSAD_LIST ? classad_list_size(value) : 0;
}

/* Returns the first item that is then not stored. */
static size_t drop_outdated_parts(struct cell *cell)
{
    size_t first = cell->change == CELL_REPLACED ? 0 : cell->stored_items;

    while (cell->parts && cell->parts->len > 0) {
        struct stored_part last =
            g_array_index(cell->parts, struct stored_part, cell->parts->len - 1);

        if (first > 0 && first - last.first_item > count_items(cell->value) - first)
            break;
        first = MIN(first, last.first_item);
        rows_release(cell->owner->flow, last.row);
        g_array_set_size(cell->parts, cell->parts->len - 1);
    }
    return first;
}

static void store_cell(struct instance *self, int index, struct frame_buffer *out)
{
    struct cell *cell = &self->cells[index];
    struct stored_part part = { .first_item = drop_outdated_parts(cell) };
    g_autoptr(GString) text = NULL;

    cell->change = CELL_STORED;
    cell->stored_items = count_items(cell->value);
    if (!cell->value || (part.first_item > 0 && part.first_item == cell->stored_items))
        return;
    text = g_string_new(NULL);
    if (part.first_item > 0)
        classad_list_print_from(text, cell->value, part.first_item);
    else
        classad_expr_print(text, cell->value, CLASSAD_NEW);
    frame_begin(out, ROW_VALUE);
    frame_put_int(out, self->number);
    frame_put_string(out, cell_name(self, index));
    frame_put_int(out, (int64_t)part.first_item);
    frame_put_string(out, text->str);
    write_row(self->flow, part.row = take_row(self->flow), out);
    if (!cell->parts)
        cell->parts = g_array_new(FALSE, FALSE, sizeof part);
    g_array_append_val(cell->parts, part);
}

static void store_instance(struct instance *self, struct frame_buffer *out)
{
    frame_begin(out, ROW_INSTANCE);
    frame_put_int(out, self->number);
    frame_put_int(out, self->parent ? self->parent->number : 0);
    frame_put_int(out, self->position);
    frame_put_string(out, self->arguments);
    frame_put_int(out, self->progress.phase);
    frame_put_int(out, self->progress.ending);
    frame_put_int(out, self->progress.stop);
    for (size_t i = 0; i < G_N_ELEMENTS(progress_fields); i++)
        frame_put_int(out, *field_at(&self->progress, progress_fields[i]));
    self->row = self->row ? self->row : take_row(self->flow);
    write_row(self->flow, self->row, out);
    for (int i = 0; i < instance_count_cells(self); i++) {
        if (self->cells[i].change != CELL_STORED)
            store_cell(self, i, out);
    }
}

void flow_store(struct flow *flow)
{
    struct frame_buffer out = { 0 };

    if (!flow->has_changed)
        return;
    flow->has_changed = false;
    while (flow->dirty.length > 0) {
        struct instance *self = g_queue_pop_head_link(&flow->dirty)->data;

        self->dirty.data = NULL;
        store_instance(self, &out);
    }
    while (flow->freed_rows->len > 0) {
        int row = pop(flow->freed_rows);

        flow->world->erase(flow->context, row);
        g_array_append_val(flow->vacant_rows, row);
    }
    frame_begin(&out, ROW_LEDGER);
    frame_put_int(&out, flow->current ? flow->current->number : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(ledger_fields); i++)
        frame_put_int(&out, *field_at(&flow->ledger, ledger_fields[i]));
    write_row(flow, 0, &out);
    frame_buffer_clear(&out);
}

/* Loading */

/* In the order in which they are taken: an instance, and then its values' parts. */
struct loaded_row {
    int row;
    int64_t instance;
    int64_t first_item; /* -1 for the instance's own */
    void *bytes;
    size_t size;
};

struct loading {
    struct flow *flow;
    GArray *rows;
    GHashTable *instances; /* by number */
    int64_t current;
};

static void clear_row(void *row)
{
    g_free(((struct loaded_row *)row)->bytes);
}

static int compare_rows(const void *a, const void *b)
{
    const struct loaded_row *left = a;
    const struct loaded_row *right = b;
    int order = XP_ORDER(left->instance, right->instance);

    return order ? order : XP_ORDER(left->first_item, right->first_item);
}

static bool gather(struct loading *loading, int number, const void *bytes, size_t size)
{
    struct flow *flow = loading->flow;
    struct loaded_row row = { number, .first_item = -1, .size = size };
    struct frame in;

    if (size < FRAME_HEADER_SIZE || number < (int)loading->rows->len ||
        (number > 0 && number <= flow->last_row))
        return false;
    in = frame_open(bytes, size);
    if (number == 0) {
        loading->current = frame_get_int(&in);
        for (size_t i = 0; i < G_N_ELEMENTS(ledger_fields); i++)
            *field_at(&flow->ledger, ledger_fields[i]) = frame_get_range(&in, 0, INT64_MAX / 2);
        return in.type == ROW_LEDGER && !in.bad;
    }
    while (++flow->last_row < number)
        g_array_append_val(flow->vacant_rows, flow->last_row);
    row.instance = frame_get_range(&in, 1, flow->ledger.last_number);
    if (in.type == ROW_VALUE && frame_get_string(&in))
        row.first_item = frame_get_range(&in, 0, INT32_MAX);
    row.bytes = g_memdup2(bytes, size);
    g_array_append_val(loading->rows, row);
    return !in.bad;
}

static bool load_instance(struct loading *loading, int row, int64_t number, struct frame *in)
{
    struct flow *flow = loading->flow;
    int64_t parent_number = frame_get_int(in);
    struct instance *parent = g_hash_table_lookup(loading->instances, &parent_number);
    int position = (int)frame_get_range(in, 0, INT32_MAX);
    struct instance *self;

    if (parent ? !instance_child_statement(parent, position) : flow->top != NULL)
        return false;
    self = instance_new(flow, parent, position);
    flow->top = flow->top ? flow->top : self;
    self->number = number;
    self->row = row;
    call_set_arguments(self, g_strdup(frame_get_string(in)));
    self->progress.phase = frame_get_range(in, PHASE_FRESH, PHASE_LEAVING);
    self->progress.ending = frame_get_range(in, ENDS_WELL, ENDS_STOPPED);
    self->progress.stop = frame_get_range(in, STOP_NONE, STOP_BY_FORCE);
    for (size_t i = 0; i < G_N_ELEMENTS(progress_fields) && in->at < in->end; i++)
        *field_at(&self->progress, progress_fields[i]) = frame_get_int(in);
    flow_count_bytes(flow, self->progress.request_bytes);
    return g_hash_table_insert(loading->instances, &self->number, self);
}

static struct cell *find_cell(struct instance *self, const char *name)
{
    for (int i = 0; self && i < instance_count_cells(self); i++) {
        if (strcmp(cell_name(self, i), name) == 0)
            return &self->cells[i];
    }
    return NULL;
}

/* A negative number is printed as an operator and its operand. Within a list or a record that does
 * no harm, since members are evaluated when they are taken out. */
static struct classad_expr *parse_value(const char *text)
{
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, NULL);
    struct classad_expr *value;

    if (!expr || classad_literal_type(expr) != CLASSAD_ERROR)
        return expr;
    value = evaluate_in(expr, NULL);
    classad_expr_unref(expr);
    return value;
}

static bool load_part(struct instance *self, int row, struct frame *in)
{
    struct cell *cell = find_cell(self, frame_get_string(in));
    struct stored_part part = { row, frame_get_int(in) };
    struct classad_expr *value = parse_value(frame_get_string(in));
    bool fits = cell && value && part.first_item == count_items(cell->value) &&
                (part.first_item > 0 ? count_items(value) > 0 : !cell->value);

    if (fits && part.first_item > 0)
        cell_extend(cell, value);
    else if (fits)
        cell_set(cell, classad_expr_ref(value));
    classad_expr_unref(value);
    if (!fits)
        return false;
    cell->parts = cell->parts ? cell->parts : g_array_new(FALSE, FALSE, sizeof part);
    g_array_append_val(cell->parts, part);
    cell->stored_items = count_items(cell->value);
    cell->change = CELL_STORED;
    return true;
}

static bool load_row(struct loading *loading, const struct loaded_row *row)
{
    struct frame in = frame_open(row->bytes, row->size);
    int64_t number = frame_get_int(&in);

    if (in.type == ROW_INSTANCE)
        return load_instance(loading, row->row, number, &in) && !in.bad;
    return in.type == ROW_VALUE &&
           load_part(g_hash_table_lookup(loading->instances, &number), row->row, &in);
}

/* Parents are moved first, so a stop that was on its way goes on down. */
static void resume(struct loading *loading)
{
    struct flow *flow = loading->flow;

    for (guint i = loading->rows->len; i-- > 0;) {
        const struct loaded_row *row = &g_array_index(loading->rows, struct loaded_row, i);
        struct instance *self = g_hash_table_lookup(loading->instances, &row->instance);

        if (row->first_item >= 0)
            continue;
        if (self->statement->call)
            call_resume(self);
        else if (self->statement->kind <= FLOW_WHILE && self->progress.phase == PHASE_UNDER_WAY)
            controller_resume(self);
        instance_wake(self);
    }
    flow->current = g_hash_table_lookup(loading->instances, &loading->current);
    while (flow->dirty.length > 0)
        g_queue_pop_head_link(&flow->dirty)->data = NULL;
    flow->has_changed = false;
}

int flow_load(struct flow *flow, flow_row_reader *read, void *context, struct xp_error *err)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct loaded_row));
    g_autoptr(GHashTable) instances = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct loading loading = { flow, rows, .instances = instances };
    const void *bytes;
    size_t size;
    int row;

    g_array_set_clear_func(rows, clear_row);
    while (read(context, &row, &bytes, &size)) {
        if (!gather(&loading, row, bytes, size))
            return xp_fail(err, "its row %d makes no sense", row);
    }
    g_array_sort(rows, compare_rows);
    for (guint i = 0; i < rows->len; i++) {
        const struct loaded_row *each = &g_array_index(rows, struct loaded_row, i);

        if (!load_row(&loading, each))
            return xp_fail(err, "its row %d does not fit its program", each->row);
    }
    if (!flow->top)
        return xp_fail(err, "it has no rows");
    resume(&loading);
    return 0;
}
