/* handlers.c - the part of machine.h that runs try, catch and finally.
 *
 * Answers that come within a handler have the doubt of its exception. A catch that does not throw
 * it on has dealt with it, and the doubt is settled. */
#include "flow/machine.h"

int try_count_catches(const struct flow_statement *statement)
{
    return (int)statement->children->len - 1 - statement->has_finally;
}

static bool is_finally(const struct instance *self, int64_t position)
{
    return position > try_count_catches(self->statement);
}

static struct instance *enter(struct instance *self, int position)
{
    struct instance *block = instance_begin(self, position);

    self->progress.cursor = position;
    self->passed = STOP_NONE;
    if (self->progress.ending_doubt)
        block->progress.doubt = self->progress.ending_doubt;
    return block;
}

/* A condition on a member that this exception lacks is simply not met. */
static bool is_met(struct instance *self, const struct flow_expr *condition)
{
    struct classad *scope = scope_of(self, condition, NULL);
    struct classad_expr *value = evaluate_in(condition->expr, scope);
    bool holds = classad_expr_holds(value, NULL, NULL);

    classad_expr_unref(value);
    classad_unref(scope);
    return holds;
}

static struct instance *find_catch(struct instance *self)
{
    struct progress *progress = &self->progress;

    cell_set(&self->cells[CELL_VARIABLES], classad_expr_ref(self->cells[CELL_OUTCOME].value));
    for (int position = 1; !is_finally(self, position); position++) {
        const struct flow_statement *handler = instance_child_statement(self, position);
        const struct flow_expr *condition = handler->cases->len ? handler->cases->pdata[0] : NULL;
        struct instance *block;

        if (condition && !check_steps(self, condition))
            break;
        if (condition && !is_met(self, condition))
            continue;
        block = enter(self, position);
        instance_conclude(self, ENDS_WELL, NULL);
        progress->ending_doubt = 0;
        return block;
    }
    return NULL;
}

struct instance *try_move(struct instance *self)
{
    struct progress *progress = &self->progress;
    bool is_shielded = is_finally(self, progress->cursor) && progress->stop != STOP_BY_FORCE;
    struct instance *block;

    if (self->children.length > 0) {
        instance_pass_stop(self, is_shielded ? STOP_NONE : progress->stop);
        return NULL;
    }
    if (progress->begun == 0)
        return progress->stop ? instance_finish(self) : enter(self, 0);
    if (progress->cursor == 0 && progress->ending == ENDS_BY_THROW && !progress->stop &&
        (block = find_catch(self)))
        return block;
    if (self->statement->has_finally && !is_finally(self, progress->cursor) &&
        progress->stop != STOP_BY_FORCE)
        return enter(self, try_count_catches(self->statement) + 1);
    return instance_finish(self);
}

static void end_catch(struct instance *block, enum ending ending)
{
    const struct flow *flow = block->flow;
    int64_t doubt = block->progress.doubt;
    int64_t outer_doubt = block->parent->progress.doubt;

    if (doubt != outer_doubt && !(ending == ENDS_BY_THROW && block->progress.ending_doubt == doubt))
        flow->world->settle(flow->context, doubt, outer_doubt);
}

void try_take_end(struct instance *child, enum ending ending)
{
    struct instance *self = child->parent;
    bool is_last = is_finally(self, child->position);

    if (child->position > 0 && !is_last)
        end_catch(child, ending);
    if (!is_last || (ending == ENDS_BY_THROW && self->progress.ending != ENDS_BY_THROW))
        instance_pass_up(child, ending);
}
