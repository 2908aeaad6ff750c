#include "flow/language/weights.h"

#include <math.h>

#include "flow/language/tree.h"

#define LEAST_WORK_S 0.001 /* of an activity, since 0 says that there is none */
#define MOST_WORK_S 1e12
#define GUESSED_ROUNDS 10.0

/* Statements. `weighed` is the set of bodies whose work is known. */

static bool is_constant(const struct flow_expr *expr)
{
    return expr && FL_WHOLE(fl_expr, expr)->is_constant;
}

static double amount_or(const struct flow_expr *expr, double otherwise)
{
    return is_constant(expr) ? FL_WHOLE(fl_expr, expr)->amount : otherwise;
}

static double call_work(const struct flow_call *call, GHashTable *weighed)
{
    const struct flow_expr *estimate = call->options[FLOW_ESTIMATE];

    if (call->process)
        return g_hash_table_contains(weighed, call->process->body) ? call->process->body->work_s
                                                                   : FLOW_DEFAULT_ESTIMATE_S;
    if (!estimate)
        estimate = call->activity->options[FLOW_ESTIMATE];
    return fmax(amount_or(estimate, FLOW_DEFAULT_ESTIMATE_S), LEAST_WORK_S);
}

static double rounds_of(const struct flow_statement *loop)
{
    double first = amount_or(loop->value, 0);

    if (loop->kind == FLOW_WHILE || !is_constant(loop->value))
        return GUESSED_ROUNDS;
    if (!loop->last)
        return first;
    if (!is_constant(loop->last) || (loop->stride && !is_constant(loop->stride)))
        return GUESSED_ROUNDS;
    return fmax(floor((amount_or(loop->last, 0) - first) / amount_or(loop->stride, 1)) + 1, 0);
}

static double rounds_in_turn(const struct flow_statement *loop)
{
    double rounds = rounds_of(loop);

    return loop->is_parallel ? ceil(rounds / amount_or(loop->width, fmax(rounds, 1))) : rounds;
}

static struct flow_statement *child_at(const struct flow_statement *parent, guint index)
{
    return parent->children->pdata[index];
}

static double most_work(const struct flow_statement *parent, guint first, guint end)
{
    double most = 0;

    for (guint i = first; i < end; i++)
        most = fmax(most, child_at(parent, i)->work_s);
    return most;
}

static double sequence_work(const struct flow_statement *block)
{
    double work = 0;

    for (guint i = block->children->len; i-- > 0;) {
        child_at(block, i)->later_work_s = work;
        work = fmin(work + child_at(block, i)->work_s, MOST_WORK_S);
    }
    return work;
}

/* A catch is not expected to run, so it counts only if nothing else would. */
static double try_work(const struct flow_statement *try)
{
    guint end = try->children->len - try->has_finally;
    double finally = try->has_finally ? child_at(try, end)->work_s : 0;
    double work = child_at(try, 0)->work_s + finally;

    for (guint i = 0; i < end; i++)
        child_at(try, i)->later_work_s = finally;
    return work > 0 ? work : most_work(try, 1, end);
}

static double work_of(const struct flow_statement *statement, GHashTable *weighed)
{
    if (statement->call)
        return call_work(statement->call, weighed);
    if (statement->kind == FLOW_FOR || statement->kind == FLOW_WHILE)
        return child_at(statement, 0)->work_s * rounds_in_turn(statement);
    if (statement->kind == FLOW_TRY)
        return try_work(statement);
    if (statement->kind == FLOW_BLOCK && !statement->is_parallel)
        return sequence_work(statement);
    return most_work(statement, 0, statement->children->len);
}

static void weigh(struct flow_statement *statement, GHashTable *weighed)
{
    for (guint i = 0; i < statement->children->len; i++)
        weigh(child_at(statement, i), weighed);
    statement->work_s = fmin(work_of(statement, weighed), MOST_WORK_S);
}

/* Processes are weighed depth first, with a stack of their own, since a chain of calls may be as
 * long as the text allows. */

struct task {
    struct flow_statement *body;
    bool has_callees_weighed; /* but for those that are being weighed below it on the stack */
};

static void push(GArray *stack, struct flow_statement *body, bool has_callees_weighed)
{
    g_array_append_vals(stack, &(struct task){ body, has_callees_weighed }, 1);
}

/* The first that it calls ends up on top. */
static void push_callees(GArray *stack, const struct flow_statement *statement)
{
    if (statement->call && statement->call->process)
        push(stack, statement->call->process->body, false);
    for (guint i = statement->children->len; i-- > 0;)
        push_callees(stack, child_at(statement, i));
}

void fl_weigh(const struct flow_program *program)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct task));
    g_autoptr(GHashTable) begun = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) weighed = g_hash_table_new(NULL, NULL);

    for (guint i = program->processes->len; i-- > 0;)
        push(stack, ((struct flow_process *)program->processes->pdata[i])->body, false);
    push(stack, program->top, false);
    while (stack->len > 0) {
        struct task task = g_array_index(stack, struct task, stack->len - 1);

        g_array_set_size(stack, stack->len - 1);
        if (task.has_callees_weighed) {
            weigh(task.body, weighed);
            g_hash_table_add(weighed, task.body);
        } else if (g_hash_table_add(begun, task.body)) {
            push(stack, task.body, true);
            push_callees(stack, task.body);
        }
    }
}
