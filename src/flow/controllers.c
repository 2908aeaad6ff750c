/* controllers.c - the part of machine.h that runs block, switch, for and while.
 *
 * Each kind only says what its next child is. In turn, that is asked when the last has ended; in
 * parallel, whenever there is room for a branch. */
#include <inttypes.h>

#include "base/order.h"
#include "flow/machine.h"

/* What each kind works out before its first child */

static bool prepare_range(struct instance *self)
{
    const struct flow_statement *statement = self->statement;
    struct progress *progress = &self->progress;
    uint64_t span;
    uint64_t stride;
    int64_t last;

    progress->stride = 1;
    if (!evaluate_int(self, statement->value, NULL, INT64_MIN, INT64_MAX, &progress->first) ||
        !evaluate_int(self, statement->last, NULL, INT64_MIN, INT64_MAX, &last) ||
        (statement->stride &&
         !evaluate_int(self, statement->stride, NULL, -INT64_MAX, INT64_MAX, &progress->stride)))
        return false;
    if (progress->stride == 0) {
        throw_message(self, statement->place, "a range cannot go by 0");
        return false;
    }
    if (progress->stride > 0 ? last < progress->first : last > progress->first)
        return true;
    span = (uint64_t)MAX(last, progress->first) - (uint64_t)MIN(last, progress->first);
    stride = ABS(progress->stride);
    progress->total = (int64_t)MIN(span / stride, INT64_MAX - 1) + 1;
    return true;
}

static bool prepare_list(struct instance *self)
{
    struct classad_expr *list = evaluate(self, self->statement->value, NULL);
    bool is_list = list && classad_literal_type(list) == CLASSAD_LIST;

    if (is_list)
        self->progress.total = (int64_t)classad_list_size(list);
    else if (list)
        throw_unsuited(self, self->statement->value, list, "a list or a range");
    cell_set(&self->cells[CELL_HELD], list);
    return is_list;
}

/* One that its join may end early can have any number of items. */
static bool prepare_items(struct instance *self)
{
    const struct flow_statement *statement = self->statement;

    if (!(statement->last ? prepare_range(self) : prepare_list(self)))
        return false;
    if (!statement->is_parallel || statement->join != FLOW_JOIN_ALL ||
        self->progress.total <= FLOW_MOST_CALLS)
        return true;
    throw_message(self, statement->place, "this parfor has %" PRId64 " items; the limit is %d",
                  self->progress.total, FLOW_MOST_CALLS);
    return false;
}

static bool prepare_subject(struct instance *self)
{
    struct classad_expr *subject = evaluate_defined(self, self->statement->value, NULL);

    cell_set(&self->cells[CELL_HELD], subject);
    return subject;
}

static void prepare(struct instance *self)
{
    const struct flow_statement *statement = self->statement;

    if ((statement->width &&
         !evaluate_int(self, statement->width, NULL, 1, INT32_MAX, &self->progress.width)) ||
        (statement->kind == FLOW_FOR && !prepare_items(self)) ||
        (statement->kind == FLOW_SWITCH && statement->value && !prepare_subject(self)))
        return;
    self->progress.phase = PHASE_UNDER_WAY;
    instance_touch(self);
    controller_resume(self);
}

void controller_resume(struct instance *self)
{
    const struct flow_statement *statement = self->statement;

    self->flow->foreseen += controller_foresee(self);
    cells_watch(self, statement->join_condition);
    if (statement->is_parallel && statement->kind == FLOW_WHILE)
        cells_watch(self, statement->value);
}

int64_t controller_foresee(const struct instance *self)
{
    const struct progress *progress = &self->progress;

    if (self->statement->kind != FLOW_FOR || progress->phase != PHASE_UNDER_WAY ||
        self->statement->work_s == 0)
        return 0;
    return MIN(progress->total - progress->begun, FLOW_MOST_CALLS);
}

/* Each kind's next child, or NULL */

static struct instance *next_statement(struct instance *self)
{
    int position = (int)self->progress.begun;

    return instance_child_statement(self, position) ? instance_begin(self, position) : NULL;
}

static bool case_holds(struct instance *self, const struct flow_expr *expr)
{
    const struct classad_expr *subject = self->cells[CELL_HELD].value;
    struct classad_expr *value = subject ? evaluate_defined(self, expr, NULL) : NULL;
    bool holds =
        subject ? value && classad_values_equal(subject, value) : evaluate_condition(self, expr);

    classad_expr_unref(value);
    return holds;
}

static bool is_chosen(struct instance *self, const struct flow_statement *block)
{
    for (guint i = 0; i < block->cases->len && !instance_is_leaving(self); i++) {
        if (case_holds(self, block->cases->pdata[i]))
            return true;
    }
    return block->cases->len == 0 && self->progress.begun == 0;
}

static struct instance *next_case(struct instance *self)
{
    struct progress *progress = &self->progress;
    const struct flow_statement *block;

    while (!instance_is_leaving(self) && (self->statement->is_parallel || progress->begun == 0) &&
           (block = instance_child_statement(self, (int)progress->cursor))) {
        int position = (int)progress->cursor++;

        instance_touch(self);
        if (is_chosen(self, block))
            return instance_begin(self, position);
    }
    return NULL;
}

static struct instance *next_item(struct instance *self)
{
    const struct progress *progress = &self->progress;
    const struct classad_expr *list = self->cells[CELL_HELD].value;
    int64_t index = progress->begun;
    struct instance *body;

    if (index >= progress->total)
        return NULL;
    self->flow->foreseen -= controller_foresee(self);
    body = instance_begin(self, 0);
    self->flow->foreseen += controller_foresee(self);
    cell_set(&body->cells[CELL_VARIABLES],
             list ? evaluate_in(classad_list_at(list, index), NULL)
                  : classad_value_int((int64_t)((uint64_t)progress->first +
                                                (uint64_t)index * (uint64_t)progress->stride)));
    return body;
}

static struct instance *next_round(struct instance *self)
{
    return evaluate_condition(self, self->statement->value) ? instance_begin(self, 0) : NULL;
}

static move_fn *const next_child[] = {
    [FLOW_BLOCK] = next_statement,
    [FLOW_SWITCH] = next_case,
    [FLOW_FOR] = next_item,
    [FLOW_WHILE] = next_round,
};

/* Branches */

static double urgency(const struct instance *self)
{
    const struct flow_statement *first = instance_child_statement(self, 0);

    return self->later_work_s + (first ? first->work_s : 0);
}

/* Among equals the inner loop goes first, so that few are under way. */
static int compare_wants(const void *a, const void *b, void *context XP_UNUSED)
{
    const struct instance *left = a;
    const struct instance *right = b;
    int order = XP_ORDER(urgency(right), urgency(left));

    if (order == 0)
        order = XP_ORDER(right->level, left->level);
    return order ? order : XP_ORDER(left->number, right->number);
}

static bool could_branch(const struct instance *self)
{
    const struct progress *progress = &self->progress;

    return !instance_is_leaving(self) &&
           (progress->width == 0 || self->children.length < progress->width);
}

static void want_branch(struct instance *self)
{
    bool needs_room = self->statement->kind == FLOW_FOR && self->progress.width == 0;

    if (!could_branch(self))
        instance_leave_place(self);
    else if (!self->place)
        self->place = g_sequence_insert_sorted(
            needs_room ? self->flow->hungry : self->flow->wanting, self, compare_wants, NULL);
}

/* One that has no branch makes one at once, so that every controller gets on. */
static struct instance *next_branch(struct instance *self)
{
    bool may_branch = self->may_branch || self->children.length == 0;
    struct instance *branch = NULL;

    self->may_branch = false;
    if (may_branch && could_branch(self) && !(branch = next_child[self->statement->kind](self)))
        instance_leave_place(self);
    else
        want_branch(self);
    return branch;
}

/* Moving */

static void stop_children(struct instance *self)
{
    struct progress *progress = &self->progress;
    bool is_uncaught = progress->ending == ENDS_BY_THROW && !self->is_guarded;

    cells_unwatch(self);
    instance_leave_place(self);
    if (progress->phase == PHASE_LEAVING)
        instance_pass_stop(self, is_uncaught ? STOP_GENTLY : STOP_NOW);
    instance_pass_stop(self, progress->stop);
}

/* With `join any`, a branch that ends well concludes it, so what is left is a failure. */
static void run_out(struct instance *self)
{
    struct classad_expr *failure = cell_take(&self->cells[CELL_OUTCOME]);

    instance_conclude(self, failure ? ENDS_BY_THROW : ENDS_WELL, failure);
}

struct instance *controller_move(struct instance *self)
{
    const struct flow_statement *statement = self->statement;
    struct instance *child = NULL;

    if (self->progress.phase == PHASE_FRESH && !instance_is_leaving(self))
        prepare(self);
    if (statement->join_condition && !instance_is_leaving(self) &&
        evaluate_condition(self, statement->join_condition))
        instance_conclude(self, ENDS_WELL, NULL);
    if (!instance_is_leaving(self) && statement->is_parallel)
        child = next_branch(self);
    else if (!instance_is_leaving(self) && self->children.length == 0)
        child = next_child[statement->kind](self);
    if (child)
        return child;
    if (instance_is_leaving(self))
        stop_children(self);
    else if (self->children.length == 0)
        run_out(self);
    return self->children.length == 0 ? instance_finish(self) : NULL;
}

static void take_end_for_any(struct instance *child, enum ending ending)
{
    struct instance *self = child->parent;

    if (ending == ENDS_WELL) {
        instance_conclude(self, ENDS_WELL, NULL);
        self->progress.ending_doubt = 0;
    } else if (!self->cells[CELL_OUTCOME].value) {
        cell_set(&self->cells[CELL_OUTCOME], cell_take(&child->cells[CELL_OUTCOME]));
        self->progress.ending_doubt = child->progress.ending_doubt;
    }
}

void controller_take_end(struct instance *child, enum ending ending)
{
    struct instance *self = child->parent;
    const struct flow_statement *statement = self->statement;
    bool is_loop = statement->kind == FLOW_FOR || statement->kind == FLOW_WHILE;

    if (instance_is_leaving(self))
        return;
    if (statement->is_parallel && statement->join == FLOW_JOIN_ANY)
        take_end_for_any(child, ending);
    else if (is_loop && ending == ENDS_BY_BREAK)
        instance_conclude(self, ENDS_WELL, NULL);
    else if (ending != ENDS_WELL && !(is_loop && ending == ENDS_BY_CONTINUE))
        instance_pass_up(child, ending);
}
