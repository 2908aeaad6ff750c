#include "flow/language/control.h"

/* A barrier is what a jump from here would have to leave, but may not; or NULL. */
struct surroundings {
    bool is_in_loop;
    const char *loop_barrier;
    const char *return_barrier;
};

static int check_jump(const struct flow_statement *jump, struct surroundings around,
                      struct xp_error *err)
{
    bool returns = jump->kind == FLOW_RETURN;
    const char *word = returns ? "return" : jump->kind == FLOW_BREAK ? "break" : "continue";
    const char *barrier = returns ? around.return_barrier : around.loop_barrier;

    if (!returns && !around.is_in_loop)
        return flow_place_fail(jump->place, err, "'%s' stands outside any loop", word);
    if (barrier)
        return flow_place_fail(jump->place, err, "'%s' cannot leave %s", word, barrier);
    return 0;
}

/* Among the children from `first` up to `end`, only the last may lack a condition. */
static int check_reached(const struct flow_statement *parent, guint first, guint end,
                         struct xp_error *err)
{
    for (guint i = first + 1; i < end; i++) {
        const struct flow_statement *before = parent->children->pdata[i - 1];
        const struct flow_statement *child = parent->children->pdata[i];

        if (before->cases->len == 0)
            return flow_place_fail(
                child->place, err, "this is never reached, since the %s of line %d takes all",
                parent->kind == FLOW_TRY ? "catch" : "default", before->place.line);
    }
    return 0;
}

static int check_itself(const struct flow_statement *statement, struct surroundings around,
                        struct xp_error *err)
{
    guint count = statement->children->len;

    switch (statement->kind) {
    case FLOW_RETURN:
    case FLOW_BREAK:
    case FLOW_CONTINUE:
        return check_jump(statement, around, err);
    case FLOW_SWITCH:
        return check_reached(statement, 0, count, err);
    case FLOW_WHILE:
        if (statement->is_parallel && !statement->width)
            return flow_place_fail(statement->place, err,
                                   "a parwhile needs a width, as in parwhile CONDITION width 10");
        return 0;
    case FLOW_TRY:
        if (count == 1)
            return flow_place_fail(statement->place, err, "a try needs a catch or a finally");
        return check_reached(statement, 1, count - statement->has_finally, err);
    default:
        return 0;
    }
}

static struct surroundings around_child(const struct flow_statement *parent, guint index,
                                        struct surroundings around)
{
    if (parent->kind == FLOW_FOR || parent->kind == FLOW_WHILE) {
        around.is_in_loop = true;
        around.loop_barrier = NULL;
    }
    if (parent->is_parallel)
        around.loop_barrier = around.return_barrier = "a parallel branch";
    if (parent->has_finally && index == parent->children->len - 1)
        around.loop_barrier = around.return_barrier = "a finally block";
    return around;
}

static int check(const struct flow_statement *statement, struct surroundings around,
                 struct xp_error *err)
{
    if (check_itself(statement, around, err) < 0)
        return -1;
    for (guint i = 0; i < statement->children->len; i++) {
        if (check(statement->children->pdata[i], around_child(statement, i, around), err) < 0)
            return -1;
    }
    return 0;
}

int fl_check_control(const struct flow_statement *body, struct xp_error *err)
{
    return check(body, (struct surroundings){ 0 }, err);
}
