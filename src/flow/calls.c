/* calls.c - the part of machine.h that calls processes and activities, and takes their ends.
 *
 * An activity's end is an answer, whether it comes from a job or from a rescue file. Answers are
 * taken in the order of their serials, so a flow that resumes retraces its earlier run. */
#include <string.h>

#include "base/order.h"
#include "classad/footprint.h"
#include "classad/meter.h"
#include "flow/machine.h"

enum {
    STEPS_PER_CALL = 2000, /* that the world takes to begin one */
    STORED_BYTES_PER_STEP = 4,
    MOST_AD_BYTES = 2 << 20,   /* of memory, in an exception */
    LONGEST_ANSWER = 12 << 20, /* so that it fits in a frame */
};

/* Processes */

void call_bind(struct instance *body)
{
    const struct flow_call *call = body->parent->statement->call;

    for (guint i = 0; i < call->arguments->len; i++) {
        const struct flow_variable *parameter = body->statement->variables->pdata[i];
        const struct flow_expr *argument = call->arguments->pdata[i];

        if (parameter->is_shared)
            body->cells[CELL_VARIABLES + i].alias =
                cell_of(body->parent, g_array_index(argument->uses, struct flow_use, 0).variable);
    }
}

static struct instance *enter_process(struct instance *self, const struct classad *arguments)
{
    struct instance *body = instance_begin(self, 0);

    for (guint i = 0; i < self->statement->call->arguments->len; i++) {
        const struct flow_variable *parameter = body->statement->variables->pdata[i];

        if (!parameter->is_shared)
            cell_set(&body->cells[CELL_VARIABLES + i],
                     classad_expr_ref(classad_lookup(arguments, parameter->name)));
    }
    self->progress.phase = PHASE_UNDER_WAY;
    return body;
}

void call_take_end(struct instance *child, enum ending ending)
{
    struct instance *self = child->parent;

    if (ending == ENDS_BY_THROW || ending == ENDS_STOPPED) {
        instance_pass_up(child, ending);
    } else {
        cell_set(&self->cells[CELL_HELD], cell_take(&child->cells[CELL_OUTCOME]));
        self->progress.phase = PHASE_ANSWERED;
    }
}

/* Answers */

static int compare_serials(const void *a, const void *b, void *context XP_UNUSED)
{
    return XP_ORDER(((const struct instance *)a)->progress.serial,
                    ((const struct instance *)b)->progress.serial);
}

void call_resume(struct instance *self)
{
    struct flow *flow = self->flow;

    if (!self->statement->call->activity)
        return;
    if (self->progress.phase == PHASE_UNDER_WAY)
        g_hash_table_insert(flow->tickets, GINT_TO_POINTER(self->progress.ticket), self);
    else if (self->progress.phase == PHASE_ANSWERED)
        self->place = g_sequence_insert_sorted(flow->answered, self, compare_serials, NULL);
}

static struct flow_memo memo_of(const struct instance *self)
{
    const char *name = classad_fold_name(self->statement->call->activity->name);

    return (struct flow_memo){ .answer = { self->progress.ordinal, name, self->arguments } };
}

/* An activity has ended, or more are under way than were since. Calls that are only begun and
 * stopped again do not keep a loop from the limits on idleness. */
static void note_headway(struct flow *flow)
{
    flow->idle_statements = flow->idle_steps = 0;
    flow->most_tickets = g_hash_table_size(flow->tickets);
}

/* Takes over the value. One that is too long to be kept runs again if the flow resumes. */
static void take_answer(struct instance *self, struct flow_memo *memo, struct classad_expr *value)
{
    struct flow *flow = self->flow;
    struct progress *progress = &self->progress;
    bool has_failed = memo->answer.is_failure;

    progress->phase = PHASE_ANSWERED;
    progress->serial = memo->serial;
    progress->ending = has_failed ? ENDS_BY_THROW : ENDS_WELL;
    if (has_failed)
        progress->ending_doubt = memo->serial;
    memo->doubt = has_failed ? memo->serial : progress->doubt;
    if (strlen(memo->answer.value) <= LONGEST_ANSWER)
        flow->world->remember(flow->context, memo);
    cell_set(&self->cells[has_failed ? CELL_OUTCOME : CELL_HELD], value);
    ++*(has_failed ? &flow->ledger.failed : &flow->ledger.done);
    note_headway(flow);
    instance_touch(self);
    call_resume(self);
}

static struct classad_expr *parse_record(const char *text)
{
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, NULL);
    struct classad_expr *value = expr ? evaluate_in(expr, NULL) : NULL;

    classad_expr_unref(expr);
    if (value &&
        (!classad_value_as_record(value) || classad_value_depth(value) > 2 * FLOW_MOST_VALUE_DEPTH))
        g_clear_pointer(&value, classad_expr_unref);
    return value;
}

static bool recall(struct instance *self)
{
    struct flow *flow = self->flow;
    struct flow_memo memo = memo_of(self);
    struct classad_expr *value;

    if (flow->ledger.unrecalled == 0 || !flow->world->recall(flow->context, &memo) ||
        !(value = parse_record(memo.answer.value)))
        return false;
    flow->ledger.unrecalled--;
    flow->ledger.recalled++;
    self->progress.ordinal = memo.answer.ordinal;
    take_answer(self, &memo, value);
    return true;
}

/* Activities */

void call_set_arguments(struct instance *self, char *text)
{
    flow_count_bytes(self->flow, (int64_t)(text ? strlen(text) : 0) -
                                     (int64_t)(self->arguments ? strlen(self->arguments) : 0));
    g_free(self->arguments);
    self->arguments = text;
}

static int64_t measure_request(const struct flow_request *request)
{
    const GArray *descriptions = request->activity->descriptions;
    size_t bytes = request->requirements ? strlen(request->requirements) : 0;

    for (guint i = 0; i < descriptions->len; i++) {
        const struct flow_description *each =
            &g_array_index(descriptions, struct flow_description, i);

        bytes += strlen(each->source) + strlen(each->place.file);
        bytes += each->condition ? strlen(each->condition) : 0;
    }
    return (int64_t)bytes;
}

static void request_jobs(struct instance *self, const struct classad *arguments)
{
    struct flow *flow = self->flow;
    struct progress *progress = &self->progress;
    struct flow_request request = { self->statement->call->activity, .arguments = arguments };
    g_autoptr(GString) requirements = g_string_new(NULL);

    if (!terms_options(self, &request, requirements))
        return;
    progress->ordinal = request.ordinal = ++flow->ledger.last_ordinal;
    progress->urgency = request.urgency;
    flow_count_bytes(flow, progress->request_bytes = measure_request(&request));
    progress->ticket = flow->world->begin(flow->context, &request);
    progress->phase = PHASE_UNDER_WAY;
    instance_touch(self);
    call_resume(self);
}

static void begin_activity(struct instance *self, const struct classad *arguments)
{
    struct flow *flow = self->flow;

    call_set_arguments(self, flow_arguments_text(arguments));
    if (strlen(self->arguments) > FLOW_MOST_ARGUMENT_TEXT)
        throw_message(self, self->statement->place,
                      "an activity's arguments may come to at most %d MiB; use a file",
                      FLOW_MOST_ARGUMENT_TEXT >> 20);
    else if (!recall(self))
        request_jobs(self, arguments);
    if (self->progress.phase == PHASE_LEAVING)
        return;
    flow->ledger.calls++;
    flow->room--;
    if (g_hash_table_size(flow->tickets) > flow->most_tickets)
        note_headway(flow);
    classad_charge(STEPS_PER_CALL + self->progress.request_bytes / STORED_BYTES_PER_STEP);
}

static struct instance *call_of(const struct flow *flow, int ticket)
{
    return g_hash_table_lookup(flow->tickets, GINT_TO_POINTER(ticket));
}

int flow_urgency(const struct flow *flow, int ticket)
{
    const struct instance *self = call_of(flow, ticket);

    return self ? (int)self->progress.urgency : -1;
}

/* NULL if it would be too much for a flow to hold. */
static struct classad_expr *constants_of(const struct classad *ad, size_t most_bytes)
{
    struct classad_expr *record = classad_value_record(classad_flatten(ad));
    struct classad_expr *value = evaluate_in(record, NULL);

    classad_expr_unref(record);
    if (!classad_value_as_record(value) || classad_value_depth(value) >= FLOW_MOST_VALUE_DEPTH ||
        classad_expr_footprint(value) > most_bytes)
        g_clear_pointer(&value, classad_expr_unref);
    return value;
}

/* Values that are too large leave a mark that is no record. */
static void add_values(struct cell *result, const struct classad *values)
{
    const struct classad *earlier = result->value ? classad_value_as_record(result->value) : NULL;
    struct classad_expr *value;
    struct classad *all;

    if (result->value && !earlier)
        return;
    classad_update(all = earlier ? classad_copy(earlier) : classad_new(), values);
    value = constants_of(all, FLOW_MOST_VALUE_BYTES);
    cell_set(result, value ? value : classad_value_undefined());
    classad_unref(all);
}

/* An exception gets printed, and written to a rescue file, and an environment may hold secrets. */
static struct classad_expr *without_environment(const struct classad *job)
{
    struct classad *ad = classad_flatten(job);
    struct classad_expr *value;

    classad_remove(ad, "Environment");
    classad_remove(ad, "Env");
    value = constants_of(ad, MOST_AD_BYTES);
    classad_unref(ad);
    return value;
}

void flow_note_job(struct flow *flow, int ticket, const struct classad *ad, bool has_failed)
{
    struct instance *self = call_of(flow, ticket);

    if (!has_failed)
        add_values(&self->cells[CELL_HELD], ad);
    else if (!self->cells[CELL_OUTCOME].value)
        cell_set(&self->cells[CELL_OUTCOME], without_environment(ad));
}

void flow_note_retry(struct flow *flow, int ticket)
{
    struct instance *self = call_of(flow, ticket);

    cell_set(&self->cells[CELL_HELD], NULL);
    cell_set(&self->cells[CELL_OUTCOME], NULL);
}

static struct classad_expr *failure_of(struct instance *self, struct flow_end end)
{
    const char *name = self->statement->call->activity->name;
    g_autofree char *message = g_strdup_printf("%s failed: %s", name, end.cause);
    struct classad *exception = exception_new(self->statement->place, message);

    classad_set_string(exception, "Activity", name);
    classad_set_text(exception, "Arguments", self->arguments, CLASSAD_NEW, NULL);
    classad_set_int(exception, "Code", end.code);
    if (self->cells[CELL_OUTCOME].value)
        classad_set(exception, "Ad", self->cells[CELL_OUTCOME].value);
    return classad_value_record(exception);
}

static void answer(struct instance *self, struct flow_end end)
{
    struct classad_expr *value = cell_take(&self->cells[CELL_HELD]);
    g_autoptr(GString) text = g_string_new(NULL);
    struct flow_memo memo = memo_of(self);

    if (end.how == FLOW_SUCCEEDED && value && !classad_value_as_record(value))
        end = (struct flow_end){ FLOW_FAILED, .cause = "its values are over the limits of one" };
    if (end.how == FLOW_FAILED || !value) {
        classad_expr_unref(value);
        value =
            end.how == FLOW_FAILED ? failure_of(self, end) : classad_value_record(classad_new());
    }
    classad_expr_print(text, value, CLASSAD_NEW);
    memo.answer.is_failure = end.how == FLOW_FAILED;
    memo.answer.value = text->str;
    memo.serial = ++self->flow->ledger.last_serial;
    take_answer(self, &memo, value);
}

static void withdraw(struct instance *self)
{
    g_hash_table_remove(self->flow->tickets, GINT_TO_POINTER(self->progress.ticket));
    instance_conclude(self, ENDS_STOPPED, NULL);
}

void flow_note_end(struct flow *flow, int ticket, struct flow_end end)
{
    struct instance *self = call_of(flow, ticket);

    if (end.how == FLOW_WITHDRAWN) {
        withdraw(self);
    } else {
        g_hash_table_remove(flow->tickets, GINT_TO_POINTER(ticket));
        answer(self, end);
    }
    if (instance_is_leaving(self))
        instance_wake(self);
}

/* Moving */

static struct instance *begin(struct instance *self)
{
    struct classad *arguments = terms_arguments(self);
    struct instance *body = NULL;

    if (arguments && self->statement->call->process)
        body = enter_process(self, arguments);
    else if (arguments)
        begin_activity(self, arguments);
    classad_unref(arguments);
    return body;
}

static void pass_stop(struct instance *self)
{
    const struct flow *flow = self->flow;
    enum stop stop = self->progress.stop;

    if (self->statement->call->process) {
        instance_pass_stop(self, stop);
    } else if (stop > self->passed) {
        self->passed = stop;
        if (flow->world->stop(flow->context, (int)self->progress.ticket, stop == STOP_GENTLY))
            withdraw(self);
    }
}

struct instance *call_move(struct instance *self)
{
    const struct progress *progress = &self->progress;
    struct instance *body;

    if (progress->phase == PHASE_FRESH && !progress->stop && (body = begin(self)))
        return body;
    if (progress->phase == PHASE_UNDER_WAY)
        pass_stop(self);
    if (progress->phase == PHASE_UNDER_WAY || (self->place && !progress->stop))
        return NULL;
    if (progress->phase == PHASE_ANSWERED && progress->ending == ENDS_WELL && !progress->stop)
        effect_apply(self, cell_take(&self->cells[CELL_HELD]));
    return instance_finish(self);
}
