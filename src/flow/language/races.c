/* One walk through the text, with a clock that ticks for each statement. A variable was named in
 * another branch of a controller if that was between its start and that of the branch in hand. Only
 * the latest time need be kept: the first mention in each branch is compared with the one before.
 */
#include "flow/language/races.h"

#include "flow/language/expression.h"

/* A parallel controller around the statement in hand. */
struct fork {
    const struct flow_statement *statement;
    int start;
    int branch_start;
};

struct mention {
    int time; /* 0 for none */
    int line;
};

struct history {
    int birth;
    struct mention named;
    struct mention changed;
    /* The outermost fork that was found to have it in two branches, and the earlier of those. */
    int rival_depth;
    int rival_start;
    struct mention rival;
};

struct walk {
    int now;
    int depth;
    struct fork forks[FLOW_MOST_NESTING];
    GHashTable *histories; /* of variables that are not shared */
};

/* The depth of the fork that had another branch in hand at that time, or -1. */
static int fork_between(const struct walk *walk, int time)
{
    int depth = walk->depth - 1;

    while (depth >= 0 && time < walk->forks[depth].start)
        depth--;
    return depth >= 0 && time < walk->forks[depth].branch_start ? depth : -1;
}

static bool has_rival(const struct walk *walk, const struct history *history)
{
    return history->rival_depth < walk->depth &&
           walk->forks[history->rival_depth].start == history->rival_start;
}

static void note_named(const struct walk *walk, struct history *history, int line)
{
    int depth = fork_between(walk, history->named.time);

    if (depth >= 0 && !has_rival(walk, history)) {
        history->rival_depth = depth;
        history->rival_start = walk->forks[depth].start;
        history->rival = history->named;
    }
    history->named = (struct mention){ walk->now, line };
}

static int read_expr(const struct walk *walk, const struct flow_expr *expr, struct xp_error *err)
{
    for (guint i = 0; expr && i < expr->uses->len; i++) {
        const struct flow_use *use = &g_array_index(expr->uses, struct flow_use, i);
        struct history *history = g_hash_table_lookup(walk->histories, use->variable);

        if (!history)
            continue;
        if (fork_between(walk, history->changed.time) >= 0)
            return flow_place_fail(fl_use_place(expr, use), err,
                                   "another branch changes '%s', at line %d; declare it shared",
                                   use->variable->name, history->changed.line);
        note_named(walk, history, expr->place.line);
    }
    return 0;
}

static int read_each(const struct walk *walk, struct flow_expr *const *exprs, size_t count,
                     struct xp_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (read_expr(walk, exprs[i], err) < 0)
            return -1;
    }
    return 0;
}

static int read_array(const struct walk *walk, const GPtrArray *exprs, struct xp_error *err)
{
    return read_each(walk, (struct flow_expr *const *)exprs->pdata, exprs->len, err);
}

/* All that the statement works out itself. That includes its children's conditions. */
static int read_header(const struct walk *walk, const struct flow_statement *statement,
                       struct xp_error *err)
{
    struct flow_expr *const parts[] = { statement->value, statement->last, statement->stride,
                                        statement->width, statement->join_condition };
    const struct flow_call *call = statement->call;

    for (guint i = 0; i < statement->children->len; i++) {
        const struct flow_statement *child = statement->children->pdata[i];

        if (read_array(walk, child->cases, err) < 0)
            return -1;
    }
    if (call && (read_array(walk, call->arguments, err) < 0 ||
                 read_each(walk, call->options, FLOW_OPTIONS, err) < 0))
        return -1;
    return read_each(walk, parts, G_N_ELEMENTS(parts), err);
}

static int change(const struct walk *walk, const struct flow_statement *set, struct xp_error *err)
{
    struct history *history = g_hash_table_lookup(walk->histories, set->target);

    if (!history)
        return 0;
    for (int i = walk->depth - 1; i >= 0 && walk->forks[i].start > history->birth; i--) {
        enum flow_kind kind = walk->forks[i].statement->kind;

        if (kind == FLOW_FOR || kind == FLOW_WHILE)
            return flow_place_fail(set->place, err,
                                   "each branch of the %s at line %d would change '%s'; declare "
                                   "it shared",
                                   kind == FLOW_FOR ? "parfor" : "parwhile",
                                   walk->forks[i].statement->place.line, set->target->name);
    }
    note_named(walk, history, set->place.line);
    if (has_rival(walk, history))
        return flow_place_fail(set->place, err,
                               "another branch uses '%s', at line %d; declare it shared",
                               set->target->name, history->rival.line);
    history->changed = history->named;
    return 0;
}

static void add_variables(const struct walk *walk, const struct flow_statement *home)
{
    for (guint i = 0; i < home->variables->len; i++) {
        struct flow_variable *variable = home->variables->pdata[i];
        struct history history = { .birth = walk->now };

        if (!variable->is_shared)
            g_hash_table_insert(walk->histories, variable, g_memdup2(&history, sizeof history));
    }
}

static int visit(struct walk *walk, const struct flow_statement *statement, struct xp_error *err)
{
    walk->now++;
    add_variables(walk, statement);
    if (read_header(walk, statement, err) < 0)
        return -1;
    if (statement->kind == FLOW_SET)
        return change(walk, statement, err);
    if (statement->is_parallel)
        walk->forks[walk->depth++] = (struct fork){ .statement = statement, .start = ++walk->now };
    for (guint i = 0; i < statement->children->len; i++) {
        if (statement->is_parallel)
            walk->forks[walk->depth - 1].branch_start = walk->now + 1;
        if (visit(walk, statement->children->pdata[i], err) < 0)
            return -1;
    }
    walk->depth -= statement->is_parallel;
    return 0;
}

int fl_check_races(const struct flow_statement *body, struct xp_error *err)
{
    g_autoptr(GHashTable) histories = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct walk walk = { .histories = histories };

    return visit(&walk, body, err);
}
