/* cells.c - the part of machine.h that holds values, and wakes those who wait for a change. */
#include "classad/footprint.h"
#include "classad/meter.h"
#include "flow/machine.h"

enum { STEPS_PER_WATCHER = 5, BYTES_PER_STEP = 64 };

void flow_count_bytes(struct flow *flow, int64_t change)
{
    flow->bytes += change;
    *flow->owners_bytes += change;
}

void flow_charge_bytes(size_t bytes)
{
    classad_charge((int64_t)bytes / BYTES_PER_STEP);
}

struct cell *cell_of(struct instance *self, const struct flow_variable *variable)
{
    struct cell *cell;

    while (self->statement != variable->home)
        self = self->parent;
    cell = &self->cells[CELL_VARIABLES + variable->slot];
    return cell->alias ? cell->alias : cell;
}

static void note_change(struct cell *cell, size_t bytes)
{
    flow_count_bytes(cell->owner->flow, (int64_t)bytes - (int64_t)cell->bytes);
    cell->bytes = bytes;
    instance_touch(cell->owner);
    for (GList *each = cell->watchers.tail; each; each = each->prev)
        instance_wake(each->data);
    classad_charge((int64_t)cell->watchers.length * STEPS_PER_WATCHER);
}

static size_t measure(const struct classad_expr *value)
{
    size_t bytes = value ? classad_expr_footprint(value) : 0;

    flow_charge_bytes(bytes);
    return bytes;
}

void cell_set(struct cell *cell, struct classad_expr *value)
{
    if (!value && !cell->value)
        return;
    classad_expr_unref(cell->value);
    cell->value = value;
    cell->change = CELL_REPLACED;
    note_change(cell, measure(value));
}

void cell_extend(struct cell *cell, const struct classad_expr *more)
{
    size_t bytes = cell->bytes + classad_members_footprint(more);

    cell->value = classad_list_extend(cell->value, more);
    cell->change = MAX(cell->change, CELL_EXTENDED);
    note_change(cell, bytes);
}

struct classad_expr *cell_take(struct cell *cell)
{
    struct classad_expr *value = cell->value ? classad_expr_ref(cell->value) : NULL;

    cell_set(cell, NULL);
    return value;
}

void cell_clear(struct cell *cell)
{
    struct flow *flow = cell->owner->flow;

    for (guint i = 0; cell->parts && i < cell->parts->len; i++)
        rows_release(flow, g_array_index(cell->parts, struct stored_part, i).row);
    g_clear_pointer(&cell->parts, g_array_unref);
    flow_count_bytes(flow, -(int64_t)cell->bytes);
    classad_expr_unref(cell->value);
}

/* Watching */

static void watch_free(void *data)
{
    struct watch *watch = data;

    g_queue_unlink(&watch->cell->watchers, &watch->link);
    flow_count_bytes(watch->cell->owner->flow, -(int64_t)sizeof *watch);
    g_free(watch);
}

void cells_watch(struct instance *self, const struct flow_expr *expr)
{
    for (guint i = 0; expr && i < expr->uses->len; i++) {
        struct cell *cell = cell_of(self, g_array_index(expr->uses, struct flow_use, i).variable);
        struct watch *watch;

        if (g_queue_peek_tail(&cell->watchers) == self)
            continue;
        watch = g_new(struct watch, 1);
        *watch = (struct watch){ cell, { .data = self } };
        g_queue_push_tail_link(&cell->watchers, &watch->link);
        self->watches = g_slist_prepend(self->watches, watch);
        flow_count_bytes(self->flow, sizeof *watch);
    }
}

void cells_unwatch(struct instance *self)
{
    g_clear_slist(&self->watches, watch_free);
}
