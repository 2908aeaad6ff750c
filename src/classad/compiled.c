/* Runs the programs of one ad against the cells of another. */
#include "classad/compiled.h"

#include "classad/cells.h"

enum { NODES_PER_STEP = 4 };

/* Of one program, for one pair of ads. */
struct run {
    const struct classad *my;
    struct classad_compiled *target;
    bool is_evaluating; /* the rest is not set until then */
    struct ca_scope scopes[2];
    struct ca_evaluation evaluation;
};

/* Running */

static struct ca_value run_node(struct run *run, const struct ca_node *node);

static struct ca_value evaluate(struct run *run, const struct classad_expr *expr)
{
    struct ca_value value;

    if (!run->is_evaluating) {
        run->is_evaluating = true;
        run->scopes[0] = (struct ca_scope){ .ad = run->my, .peer = &run->scopes[1] };
        run->scopes[1] = (struct ca_scope){ .ad = run->target->ad, .peer = &run->scopes[0] };
        ca_program_evaluation_begin(&run->evaluation);
    }
    value = ca_eval(&run->evaluation, expr, &run->scopes[0]);
    return ca_spend_on(&run->evaluation, value) ? value : ca_error();
}

static struct ca_value run_column(struct run *run, const struct ca_node *node)
{
    const union ca_cell *cell;

    if (!run->target->has_literals)
        ca_fill_literals(run->target);
    cell = ca_cell(run->target, node->expr->key);
    return cell->state == CA_CELL_VARIES ? evaluate(run, node->expr) : cell->constant;
}

/* Most operands are constants of either ad, which are not worth a call. */
static inline struct ca_value operand(struct run *run, const struct ca_node *node)
{
    if (node->kind == CA_NODE_CONSTANT)
        return node->value;
    if (node->kind == CA_NODE_COLUMN && ca_has_cell(run->target, node->column)) {
        const union ca_cell *cell = &ca_columns[node->column][run->target->row];

        if (cell->state != CA_CELL_VARIES)
            return cell->constant;
    }
    return run_node(run, node);
}

static inline const struct ca_node *after(const struct ca_node *node)
{
    return node + node->size;
}

static inline struct ca_value run_chain(struct run *run, const struct ca_node *node)
{
    struct ca_value result = operand(run, node + 1);

    for (const struct ca_node *each = after(node + 1); each < after(node); each = after(each))
        result = ca_binary(each->op, result, operand(run, each));
    return result;
}

static struct ca_value run_logic(struct run *run, const struct ca_node *node)
{
    bool decisive = node->kind == CA_NODE_ANY;
    struct ca_value result = ca_bool(!decisive);

    for (const struct ca_node *each = node + 1; each < after(node); each = after(each)) {
        struct ca_value truth =
            ca_truth(each->kind == CA_NODE_CHAIN ? run_chain(run, each) : operand(run, each));

        if (ca_is_undefined(truth))
            result = truth;
        else if (ca_is_error(truth) || truth.integer == decisive)
            return truth;
    }
    return result;
}

static struct ca_value run_first_defined(struct run *run, const struct ca_node *node)
{
    struct ca_value result = ca_undefined();

    for (const struct ca_node *each = node + 1; each < after(node) && ca_is_undefined(result);
         each = after(each))
        result = operand(run, each);
    return result;
}

static struct ca_value run_choice(struct run *run, const struct ca_node *node)
{
    struct ca_value truth = ca_truth(operand(run, node + 1));
    const struct ca_node *if_true = after(node + 1);

    if (truth.type != CLASSAD_BOOL)
        return truth;
    return operand(run, truth.integer ? if_true : after(if_true));
}

static struct ca_value run_node(struct run *run, const struct ca_node *node)
{
    switch (node->kind) {
    case CA_NODE_COLUMN:
        return run_column(run, node);
    case CA_NODE_CHAIN:
        return run_chain(run, node);
    case CA_NODE_ALL:
    case CA_NODE_ANY:
        return run_logic(run, node);
    case CA_NODE_FIRST_DEFINED:
        return run_first_defined(run, node);
    case CA_NODE_CHOICE:
        return run_choice(run, node);
    case CA_NODE_UNARY:
        return ca_unary(node[1].op, operand(run, node + 1));
    default:
        return evaluate(run, node->expr);
    }
}

/* False if the evaluator's part was too much for it. */
static bool run_program(const struct ca_node *program, const struct classad *my,
                        struct classad_compiled *target, struct ca_value *value)
{
    struct run run;

    run.my = my;
    run.target = target;
    run.is_evaluating = false;
    classad_meter.work += 1 + program->size / NODES_PER_STEP;
    *value = operand(&run, program);
    if (!run.is_evaluating)
        return true;
    ca_evaluation_end(&run.evaluation);
    return !ca_aborted(&run.evaluation);
}

/* As ca_eval_number(). */
static inline struct ca_value number_of(struct classad_compiled *my, const struct ca_name *key,
                                        struct classad_compiled *target)
{
    const union ca_cell *cell = ca_cell(my, key);
    struct ca_value value;

    if (cell->state != CA_CELL_VARIES)
        return cell->constant;
    if (cell->program && run_program(cell->program, my->ad, target, &value))
        return value;
    return ca_eval_number(ca_ad_find(my->ad, key), my->ad, target->ad);
}

/* Questions */

const struct ca_name *classad_key(const char *name)
{
    const struct ca_name *key = ca_name_intern(name)->key;

    ca_column_of(key);
    return key;
}

static const struct ca_name *requirements_key(void)
{
    static const struct ca_name *key;

    return key ? key : (key = classad_key("Requirements"));
}

static const struct ca_name *rank_key(void)
{
    static const struct ca_name *key;

    return key ? key : (key = classad_key("Rank"));
}

bool classad_compiled_accepts(struct classad_compiled *my, struct classad_compiled *target)
{
    return ca_holds(number_of(my, requirements_key(), target));
}

bool classad_compiled_match(struct classad_compiled *a, struct classad_compiled *b)
{
    return classad_compiled_accepts(a, b) && classad_compiled_accepts(b, a);
}

double classad_compiled_rank(struct classad_compiled *my, struct classad_compiled *target)
{
    return ca_as_rank(number_of(my, rank_key(), target));
}

void classad_compiled_prepare(struct classad_compiled *compiled)
{
    ca_cell(compiled, requirements_key());
    ca_cell(compiled, rank_key());
}

bool classad_compiled_refuses_all(struct classad_compiled *my)
{
    const union ca_cell *cell = ca_cell(my, requirements_key());

    return cell->state != CA_CELL_VARIES && !ca_holds(cell->constant);
}

bool classad_compiled_real(struct classad_compiled *my, const struct ca_name *key,
                           struct classad_compiled *target, double *value)
{
    struct ca_value result = number_of(my, key, target);

    if (ca_is_number(result))
        *value = ca_as_real(result);
    return ca_is_number(result);
}

double classad_compiled_fixed_real(struct classad_compiled *my, const struct ca_name *key)
{
    const union ca_cell *cell = ca_cell(my, key);

    return cell->state == CA_CELL_VARIES ? 0 : ca_as_rank(cell->constant);
}

bool classad_compiled_lacks(struct classad_compiled *my, const struct ca_name *key)
{
    return key->column > 0 ? ca_cell(my, key)->state == CLASSAD_UNDEFINED
                           : !ca_ad_find(my->ad, key);
}
