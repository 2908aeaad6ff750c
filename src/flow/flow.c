/* flow.c - the part of flow.h that chooses what is moved next, and keeps the limits. */
#include "classad/meter.h"
#include "flow/machine.h"

enum { STEPS_PER_MOVE = 30 };

struct flow *flow_new(const struct flow_program *program, const struct flow_world *world,
                      void *context, int64_t *owners_bytes)
{
    struct flow *flow = g_new(struct flow, 1);

    *flow = (struct flow){
        .program = program,
        .world = world,
        .context = context,
        .wanting = g_sequence_new(NULL),
        .hungry = g_sequence_new(NULL),
        .answered = g_sequence_new(NULL),
        .tickets = g_hash_table_new(NULL, NULL),
        .freed_rows = g_array_new(FALSE, FALSE, sizeof(int)),
        .vacant_rows = g_array_new(FALSE, FALSE, sizeof(int)),
    };
    flow->owners_bytes = owners_bytes;
    return flow;
}

/* The tree may be deeper than the stack. */
void flow_free(struct flow *flow)
{
    if (!flow)
        return;
    for (struct instance *self = flow->top; self;) {
        struct instance *next = self->children.head ? self->children.head->data : self->parent;

        if (!self->children.head)
            instance_free(self);
        self = next;
    }
    g_sequence_free(flow->wanting);
    g_sequence_free(flow->hungry);
    g_sequence_free(flow->answered);
    g_hash_table_unref(flow->tickets);
    g_array_unref(flow->freed_rows);
    g_array_unref(flow->vacant_rows);
    g_free(flow);
}

void flow_start(struct flow *flow, const struct classad *parameters, struct flow_past past)
{
    const GArray *declared = flow->program->parameters;
    struct instance *top = instance_new(flow, NULL, 0);

    flow->ledger = (struct ledger){ .last_number = 1,
                                    .last_serial = past.answers,
                                    .last_ordinal = past.highest_ordinal,
                                    .unrecalled = past.answers };
    flow->top = flow->current = top;
    flow->move_began_at = classad_work();
    top->number = 1;
    instance_touch(top);
    for (guint i = 0; i < declared->len && !instance_is_leaving(top); i++) {
        const struct flow_parameter *parameter = &g_array_index(declared, struct flow_parameter, i);
        const struct classad_expr *given = classad_lookup(parameters, parameter->variable->name);
        struct flow_expr expr = *parameter->fallback;

        expr.expr = given ? (struct classad_expr *)given : expr.expr;
        cell_set(cell_of(top, parameter->variable), evaluate(top, &expr, NULL));
    }
}

/* Stopping */

/* What was being moved goes on only after the stop has reached it. */
static void halt(struct flow *flow, enum stop stop)
{
    struct progress *progress = &flow->top->progress;

    progress->stop = MAX(progress->stop, stop);
    if (!progress->ending_doubt)
        progress->ending_doubt = flow_new_doubt(flow);
    if (flow->current)
        instance_wake(g_steal_pointer(&flow->current));
    instance_touch(flow->top);
    instance_wake(flow->top);
}

void flow_remove(struct flow *flow)
{
    if (!flow->ledger.has_ended)
        halt(flow, STOP_NOW);
}

/* The loop that has gone round most, if it is in one. */
static struct flow_place busiest_place(const struct instance *self)
{
    struct flow_place place = self->statement->place;
    int64_t most = 0;

    for (; self; self = self->parent) {
        enum flow_kind kind = self->statement->kind;

        if ((kind == FLOW_FOR || kind == FLOW_WHILE) && self->progress.begun > most) {
            most = self->progress.begun;
            place = self->statement->place;
        }
    }
    return place;
}

/* After one breach, the limits are twice as wide, so that finally blocks can run. */
static char *find_breach(const struct flow *flow, const struct instance *self)
{
    int64_t slack = 1 + flow->ledger.breaches;

    if (self->depth > FLOW_MOST_DEPTH * slack)
        return g_strdup_printf("processes call each other more than %d deep", FLOW_MOST_DEPTH);
    if (flow->under_way > FLOW_MOST_UNDER_WAY * slack)
        return g_strdup_printf("more than %d statements are under way at once; give parallel "
                               "controllers a smaller width",
                               FLOW_MOST_UNDER_WAY);
    if (flow->ledger.calls > FLOW_MOST_CALLS * slack)
        return g_strdup_printf("a flow may run at most %d activities", FLOW_MOST_CALLS);
    if (flow->idle_statements > FLOW_MOST_IDLE_STATEMENTS * slack)
        return g_strdup_printf("%d statements have run without starting a job; is this loop "
                               "endless?",
                               FLOW_MOST_IDLE_STATEMENTS);
    if (flow->idle_steps > FLOW_MOST_IDLE_STEPS * slack)
        return g_strdup_printf("expressions have taken %d steps without starting a job; do such "
                               "work in an activity",
                               FLOW_MOST_IDLE_STEPS);
    if (flow->bytes > FLOW_MOST_BYTES * slack)
        return g_strdup_printf("a flow's branches and variables may take at most %d MiB",
                               FLOW_MOST_BYTES >> 20);
    if (*flow->owners_bytes > FLOW_MOST_OWNERS_BYTES * slack)
        return g_strdup_printf("one user's flows may take at most %d MiB together",
                               FLOW_MOST_OWNERS_BYTES >> 20);
    return NULL;
}

static void keep_limits(struct flow *flow, const struct instance *self)
{
    g_autofree char *cause = flow->ledger.breaches < 2 ? find_breach(flow, self) : NULL;
    bool is_too_deep = self->depth > FLOW_MOST_DEPTH;

    if (cause && flow->ledger.breaches == 0)
        cell_set(&flow->top->cells[CELL_HELD],
                 classad_value_record(exception_new(
                     is_too_deep ? self->parent->statement->place : busiest_place(self), cause)));
    if (cause)
        halt(flow, flow->ledger.breaches++ ? STOP_BY_FORCE : STOP_NOW);
}

/* Running */

static struct instance *first_of(GSequence *sequence)
{
    GSequenceIter *first = g_sequence_get_begin_iter(sequence);

    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

/* Branches are made before the next answer is taken, so how answers fall into turns has no say. */
static struct instance *pick(struct flow *flow)
{
    struct instance *self;

    if (flow->due.length > 0) {
        self = g_queue_pop_head_link(&flow->due)->data;
        self->due.data = NULL;
    } else if ((self = first_of(flow->wanting)) ||
               (flow->room > 0 && (self = first_of(flow->hungry)))) {
        self->may_branch = true;
    } else if ((self = first_of(flow->answered))) {
        instance_leave_place(self);
        flow->room++;
    }
    return self;
}

static struct instance *move(struct instance *self)
{
    if (self->statement->call)
        return call_move(self);
    if (self->statement->kind == FLOW_TRY)
        return try_move(self);
    return self->statement->kind <= FLOW_WHILE ? controller_move(self) : effect_move(self);
}

bool flow_run(struct flow *flow, int room, int64_t steps)
{
    int64_t stop_at = classad_work() + steps;

    flow->room = room - g_sequence_get_length(flow->answered);
    if (!flow->ledger.has_ended)
        keep_limits(flow, flow->top); /* its jobs' values grow without a move */
    while (!flow->ledger.has_ended && (flow->current || (flow->current = pick(flow)))) {
        if ((flow->move_began_at = classad_work()) >= stop_at)
            return true;
        classad_charge(STEPS_PER_MOVE);
        flow->current = move(flow->current);
        flow->idle_steps += classad_work() - flow->move_began_at;
        if (flow->current)
            keep_limits(flow, flow->current);
    }
    return false;
}

/* Questions */

bool flow_has_ended(const struct flow *flow)
{
    return flow->ledger.has_ended;
}

bool flow_has_succeeded(const struct flow *flow)
{
    const struct progress *progress = &flow->top->progress;

    return flow->ledger.has_ended && !progress->stop && progress->ending != ENDS_BY_THROW;
}

struct flow_tally flow_tally(const struct flow *flow)
{
    const struct ledger *ledger = &flow->ledger;

    return (struct flow_tally){ ledger->done, ledger->failed, ledger->recalled, flow->foreseen };
}
