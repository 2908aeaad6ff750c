/* instance.c - the part of machine.h that makes and ends instances, and passes word between them.
 */
#include "flow/machine.h"

enum { BYTES_BESIDE = 128 }; /* in its flow's queues and tables */

const struct flow_statement *instance_child_statement(const struct instance *parent, int position)
{
    const struct flow_statement *statement = parent->statement;

    if (statement->call)
        return statement->call->process && position == 0 ? statement->call->process->body : NULL;
    return (guint)position < statement->children->len ? statement->children->pdata[position] : NULL;
}

static size_t size_for(const struct flow_statement *statement)
{
    return sizeof(struct instance) +
           (CELL_VARIABLES + statement->variables->len) * sizeof(struct cell);
}

int instance_count_cells(const struct instance *self)
{
    return CELL_VARIABLES + (int)self->statement->variables->len;
}

/* What the parent has left to do after a child that it begins now. */
static double work_after(const struct instance *parent, const struct flow_statement *child)
{
    const struct flow_statement *statement = parent->statement;
    const struct progress *progress = &parent->progress;
    int64_t width = statement->is_parallel ? progress->width : 1;
    int64_t rounds_left = width ? MAX(progress->total - progress->begun, 0) / width : 0;

    if (statement->kind == FLOW_FOR)
        return (double)rounds_left * child->work_s;
    if (statement->kind == FLOW_WHILE)
        return MAX(statement->work_s - child->work_s, 0);
    return statement->is_parallel || statement->call ? 0 : child->later_work_s;
}

static bool guards(const struct flow_statement *statement, int position)
{
    if (statement->kind == FLOW_TRY)
        return position == 0 && try_count_catches(statement) > 0;
    return statement->is_parallel && statement->join == FLOW_JOIN_ANY;
}

static void adopt(struct instance *parent, struct instance *child)
{
    child->level = parent->level + 1;
    child->depth = parent->depth + (parent->statement->call != NULL);
    child->is_guarded = parent->is_guarded || guards(parent->statement, child->position);
    child->later_work_s = parent->later_work_s + work_after(parent, child->statement);
    child->progress.doubt = parent->progress.doubt;
    g_queue_push_tail_link(&parent->children, &child->sibling);
    if (parent->statement->call)
        call_bind(child);
}

struct instance *instance_new(struct flow *flow, struct instance *parent, int position)
{
    const struct flow_statement *statement =
        parent ? instance_child_statement(parent, position) : flow->program->top;
    struct instance *self = g_malloc0(size_for(statement));

    self->flow = flow;
    self->statement = statement;
    self->parent = parent;
    self->position = position;
    self->sibling.data = self;
    for (int i = 0; i < instance_count_cells(self); i++)
        self->cells[i].owner = self;
    if (parent)
        adopt(parent, self);
    flow->under_way++;
    flow_count_bytes(flow, (int64_t)size_for(statement) + BYTES_BESIDE);
    return self;
}

struct instance *instance_begin(struct instance *parent, int position)
{
    struct flow *flow = parent->flow;
    struct instance *child;

    parent->progress.begun++;
    child = instance_new(flow, parent, position);
    child->number = ++flow->ledger.last_number;
    flow->idle_statements++;
    instance_touch(parent);
    instance_touch(child);
    return child;
}

void instance_free(struct instance *self)
{
    struct flow *flow = self->flow;

    cells_unwatch(self);
    instance_leave_place(self);
    for (int i = 0; i < instance_count_cells(self); i++)
        cell_clear(&self->cells[i]);
    if (self->due.data)
        g_queue_unlink(&flow->due, &self->due);
    if (self->dirty.data)
        g_queue_unlink(&flow->dirty, &self->dirty);
    if (self->parent)
        g_queue_unlink(&self->parent->children, &self->sibling);
    rows_release(flow, self->row);
    flow->foreseen -= controller_foresee(self);
    flow->under_way--;
    flow_count_bytes(flow, -(int64_t)size_for(self->statement) - BYTES_BESIDE -
                               self->progress.request_bytes);
    call_set_arguments(self, NULL);
    g_free(self);
}

void instance_touch(struct instance *self)
{
    self->flow->has_changed = true;
    if (self->dirty.data)
        return;
    self->dirty.data = self;
    g_queue_push_tail_link(&self->flow->dirty, &self->dirty);
}

void instance_wake(struct instance *self)
{
    if (self->due.data)
        g_queue_unlink(&self->flow->due, &self->due);
    self->due.data = self;
    g_queue_push_head_link(&self->flow->due, &self->due);
}

void instance_leave_place(struct instance *self)
{
    g_clear_pointer(&self->place, g_sequence_remove);
}

/* Ending */

void instance_conclude(struct instance *self, enum ending ending, struct classad_expr *value)
{
    self->flow->foreseen -= controller_foresee(self);
    self->progress.phase = PHASE_LEAVING;
    self->progress.ending = ending;
    cell_set(&self->cells[CELL_OUTCOME], value);
    instance_touch(self);
}

void instance_pass_up(struct instance *child, enum ending ending)
{
    instance_conclude(child->parent, ending, cell_take(&child->cells[CELL_OUTCOME]));
    if (ending == ENDS_BY_THROW)
        child->parent->progress.ending_doubt = child->progress.ending_doubt;
}

struct instance *instance_finish(struct instance *self)
{
    struct instance *parent = self->parent;
    enum ending ending = self->progress.stop ? ENDS_STOPPED : self->progress.ending;

    if (!parent) {
        self->flow->ledger.has_ended = true;
        instance_touch(self);
        return NULL;
    }
    parent->progress.ended++;
    instance_touch(parent);
    if (parent->statement->call)
        call_take_end(self, ending);
    else if (parent->statement->kind == FLOW_TRY)
        try_take_end(self, ending);
    else
        controller_take_end(self, ending);
    instance_free(self);
    return parent;
}

/* From the last, so that the first is moved first. */
void instance_pass_stop(struct instance *self, enum stop stop)
{
    if (stop <= self->passed)
        return;
    self->passed = stop;
    for (GList *each = self->children.tail; each; each = each->prev) {
        struct instance *child = each->data;

        if (child->progress.stop >= stop)
            continue;
        child->progress.stop = stop;
        if (!child->progress.ending_doubt)
            child->progress.ending_doubt = self->progress.ending_doubt;
        instance_touch(child);
        instance_wake(child);
    }
}
