/* terms.c - the part of machine.h that works out a call's arguments, and an activity's options. */
#include <math.h>

#include "classad/footprint.h"
#include "flow/machine.h"

enum { LONGEST_ESTIMATE_S = 1000000000 };

static const struct flow_variable *parameter_at(const struct flow_call *call, guint index)
{
    const GArray *parameters =
        call->process ? call->process->parameters : call->activity->parameters;

    return g_array_index(parameters, struct flow_parameter, index).variable;
}

struct classad *terms_arguments(struct instance *self)
{
    const struct flow_call *call = self->statement->call;
    struct classad *arguments = classad_new();
    size_t bytes = 0;

    for (guint i = 0; arguments && i < call->arguments->len; i++) {
        const struct flow_expr *expr = call->arguments->pdata[i];
        struct classad_expr *value;

        if (parameter_at(call, i)->is_shared)
            continue;
        value = call->process ? evaluate(self, expr, NULL) : evaluate_defined(self, expr, NULL);
        bytes += value ? classad_expr_footprint(value) : 0;
        if (value && check_value_size(self, expr->place, bytes, 0))
            classad_set(arguments, parameter_at(call, i)->name, value);
        else
            g_clear_pointer(&arguments, classad_unref);
        classad_expr_unref(value);
    }
    return arguments;
}

/* An option as it is in force. */
struct option {
    const struct flow_expr *expr;    /* or NULL */
    const struct classad *arguments; /* if it is the declaration's */
};

static struct option option_of(const struct instance *self, const struct flow_request *request,
                               enum flow_option which)
{
    const struct flow_expr *own = self->statement->call->options[which];

    return own ? (struct option){ own, NULL }
               : (struct option){ request->activity->options[which], request->arguments };
}

static bool read_count(struct instance *self, struct option option, int least, int most, int *count)
{
    int64_t number = *count;
    bool suits =
        !option.expr || evaluate_int(self, option.expr, option.arguments, least, most, &number);

    *count = (int)number;
    return suits;
}

static bool read_urgency(struct instance *self, struct option option, int *urgency)
{
    struct classad_expr *value = option.expr ? evaluate(self, option.expr, option.arguments) : NULL;
    double seconds = FLOW_DEFAULT_ESTIMATE_S;
    bool suits =
        !option.expr || (value && classad_expr_real(value, NULL, NULL, &seconds) && seconds >= 0);

    if (value && !suits)
        throw_unsuited(self, option.expr, value, "a number of seconds");
    if (suits)
        *urgency = (int)MIN(ceil(seconds + self->later_work_s), LONGEST_ESTIMATE_S);
    classad_expr_unref(value);
    return suits;
}

/* The match knows no variables, so each is replaced by its value. */
static void add_requirement(GString *out, struct instance *self, struct option option)
{
    const struct flow_expr *expr = option.expr;
    struct classad *scope = scope_of(self, expr, option.arguments);
    size_t copied = 0;

    g_string_append(out, out->len > 0 ? " && (" : "(");
    for (guint i = 0; i < expr->uses->len && out->len <= FLOW_MOST_ARGUMENT_TEXT; i++) {
        const struct flow_use *use = &g_array_index(expr->uses, struct flow_use, i);
        const struct classad_expr *value = classad_lookup(scope, use->name);

        g_string_append_len(out, expr->text + copied, (gssize)(use->offset - copied));
        g_string_append(out, value ? "(" : "(undefined");
        if (value)
            classad_expr_print(out, value, CLASSAD_NEW);
        g_string_append_c(out, ')');
        copied = use->offset + use->length;
    }
    g_string_append_printf(out, "%s)", expr->text + copied);
    classad_unref(scope);
}

static bool read_requirements(struct instance *self, struct flow_request *request, GString *text)
{
    const struct flow_expr *declared = request->activity->options[FLOW_REQUIRES];
    const struct flow_expr *own = self->statement->call->options[FLOW_REQUIRES];

    if (declared)
        add_requirement(text, self, (struct option){ declared, request->arguments });
    if (own)
        add_requirement(text, self, (struct option){ own, NULL });
    request->requirements = text->len > 0 ? text->str : NULL;
    if (text->len > FLOW_MOST_ARGUMENT_TEXT)
        throw_message(self, self->statement->place, "`requires` may come to at most %d MiB",
                      FLOW_MOST_ARGUMENT_TEXT >> 20);
    return text->len <= FLOW_MOST_ARGUMENT_TEXT;
}

bool terms_options(struct instance *self, struct flow_request *request, GString *requirements)
{
    request->replicas = 1;
    return read_count(self, option_of(self, request, FLOW_RETRY), 0, INT32_MAX,
                      &request->retries) &&
           read_count(self, option_of(self, request, FLOW_REPLICAS), 1, FLOW_MOST_REPLICAS,
                      &request->replicas) &&
           read_count(self, option_of(self, request, FLOW_PRIORITY), INT32_MIN, INT32_MAX,
                      &request->priority) &&
           read_urgency(self, option_of(self, request, FLOW_ESTIMATE), &request->urgency) &&
           read_requirements(self, request, requirements);
}
