#include "workflow/flow_rescue.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "classad/inspect.h"
#include "classad/source.h"
#include "wire/messages.h"
#include "workflow/flow_outline.h"
#include "workflow/flow_parameters.h"

#define VERSION_MARK "# Flow rescue file, version "

enum { FORMAT_VERSION = 1, LONGEST_COMMENT = 2000 };

/* Writing */

XP_PRINTF(2, 3) static void add_comment(GString *text, const char *format, ...)
{
    g_autofree char *shown = NULL;
    char comment[LONGEST_COMMENT];
    va_list args;

    va_start(args, format);
    g_vsnprintf(comment, sizeof comment, format, args);
    va_end(args);
    shown = xp_shown_line(comment);
    g_string_append_printf(text, "# %s\n", shown);
}

static void add_cause(GString *text, const struct snapshot *snapshot)
{
    const struct classad *failure = flow_outline_record(snapshot->outline, "Failure");
    g_autofree char *exception = failure ? flow_outline_exception(failure) : NULL;

    if (exception && snapshot->halt.cause != WORKFLOW_REMOVED)
        add_comment(text, "Workflow %d failed: %s", snapshot->id, exception);
    else
        add_comment(text, "Workflow %d was removed.", snapshot->id);
}

void flow_rescue_add_heading(GString *text, const struct snapshot *snapshot)
{
    const struct charter *charter = &snapshot->charter;

    g_string_append_printf(text, VERSION_MARK "%d\n", FORMAT_VERSION);
    add_cause(text, snapshot);
    add_comment(text, "Mend the cause and run 'xdag %s%s' again.",
                charter->number[CHARTER_USE_DAG_DIR] ? "-usedagdir " : "",
                charter->list[CHARTER_FILES][0]);
    add_comment(text,
                "The calls below then take no job. Delete a line to have its call run again.");
    if (*charter->text[CHARTER_FLOW_PARAMETERS])
        g_string_append_printf(text, "[ Parameters = %s ]\n",
                               charter->text[CHARTER_FLOW_PARAMETERS]);
}

void flow_rescue_add_answer(const struct flow_answer *answer, void *text)
{
    GString *out = text;
    size_t start = out->len;

    g_string_append_printf(out, "[ Number = %" PRId64 "; Activity = ", answer->ordinal);
    classad_string_print(out, answer->activity);
    g_string_append_printf(out, "; Arguments = %s; %s = %s ]\n", answer->arguments,
                           answer->is_failure ? "Failure" : "Result", answer->value);
    if (out->len - start > LINES_MAX_BYTES)
        add_comment(g_string_truncate(out, start),
                    "%s.%" PRId64 " runs again, since its line would be longer than %d MiB.",
                    answer->activity, answer->ordinal, LINES_MAX_BYTES >> 20);
}

/* Reading */

struct reading {
    struct workflow *workflow;
    struct lines *lines;
    struct classad *parameters;
    GHashTable *activities; /* the flow's, by their names in lower case */
    GHashTable *warned;     /* such names */
    int64_t count;
};

static const struct {
    const char *name;
    enum classad_type type;
} members[] = {
    { "Number", CLASSAD_INT }, { "Activity", CLASSAD_STRING }, { "Arguments", CLASSAD_AD },
    { "Result", CLASSAD_AD },  { "Failure", CLASSAD_AD },      { "Parameters", CLASSAD_AD },
};

/* What a person has written is evaluated, so that 1e3 is found by a call with 1000.0. A failure is
 * not, since a job's ad has expressions. */
static int settle_member(struct classad *line, const char *name, enum classad_type type,
                         struct xp_error *err)
{
    struct classad_expr *value;
    bool fits;

    if (g_ascii_strcasecmp(name, "Failure") == 0 && flow_outline_record(line, name))
        return 0;
    if (!(value = flow_constant_of(classad_lookup(line, name), err)))
        return xp_wrap(err, "in %s", name);
    fits = classad_literal_type(value) == type;
    classad_set(line, name, value);
    classad_expr_unref(value);
    if (fits)
        return 0;
    return xp_fail(err, "%s must be %s", name,
                   type == CLASSAD_AD    ? "a record, as in [size = 3]"
                   : type == CLASSAD_INT ? "a whole number"
                                         : "a string");
}

static int take_member(struct classad *line, const char *name, struct xp_error *err)
{
    struct xp_nearest nearest = { .word = name };

    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        if (g_ascii_strcasecmp(name, members[i].name) == 0)
            return settle_member(line, members[i].name, members[i].type, err);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        xp_nearest_offer(&nearest, members[i].name);
    if (nearest.best)
        return xp_fail(err, "%.200s means nothing here (did you mean %s?)", name, nearest.best);
    return xp_fail(err, "%.200s means nothing here; a job's values go in Result = [...]", name);
}

/* A call has each parameter, also one that it leaves to the default. */
static bool could_be_given(const struct flow_activity *activity, const struct classad *arguments)
{
    const GArray *parameters = activity->parameters;

    if ((arguments ? classad_count(arguments) : 0) != parameters->len)
        return false;
    for (guint i = 0; i < parameters->len; i++) {
        if (!classad_lookup(arguments,
                            g_array_index(parameters, struct flow_parameter, i).variable->name))
            return false;
    }
    return true;
}

static void warn_if_useless(struct reading *reading, const char *name, const struct classad *line)
{
    const struct flow_activity *activity = g_hash_table_lookup(reading->activities, name);
    const struct workflow *workflow = reading->workflow;
    struct xp_error warning;

    if ((activity && could_be_given(activity, flow_outline_record(line, "Arguments"))) ||
        !g_hash_table_add(reading->warned, g_strdup(name)))
        return;
    place_fail(
        lines_place(reading->lines), &warning,
        activity ? "the Arguments must name just the parameters of %.200s, or the line is of no use"
                 : "the flow has no activity %.200s, so its lines are of no use",
        name);
    workflow->warn(workflow->context, warning.text);
}

static char *arguments_text_of(const struct classad *line)
{
    const struct classad *given = flow_outline_record(line, "Arguments");
    struct classad *none = classad_new();
    char *text = flow_arguments_text(given ? given : none);

    classad_unref(none);
    return text;
}

static int take_answer(struct reading *reading, const struct classad *line, struct xp_error *err)
{
    const struct classad_expr *activity = classad_lookup(line, "Activity");
    const struct classad *result = flow_outline_record(line, "Result");
    const struct classad *failure = flow_outline_record(line, "Failure");
    int64_t number = classad_int_or(line, "Number", 0);
    struct frame_buffer *out = &reading->workflow->answers;
    g_autofree char *name = NULL;
    g_autofree char *arguments = NULL;
    g_autofree char *value = NULL;

    if (!activity || !result == !failure)
        return xp_fail(err, "a line needs an Activity, and either a Result or a Failure");
    if (number < 0 || number > FLOW_HIGHEST_PAST_ORDINAL)
        return xp_fail(err, "its Number is out of range");
    name = g_ascii_strdown(classad_as_string(activity), -1);
    arguments = arguments_text_of(line);
    value = classad_to_text(result ? result : failure);
    warn_if_useless(reading, name, line);
    frame_begin(out, MSG_ANSWER);
    flow_answer_put(out, &(struct flow_answer){ number, name, arguments, !result, value });
    reading->count++;
    if (out->size - out->last_frame > NODE_MAX_SIZE)
        return xp_fail(err, "its values are over the limit of %d MiB", NODE_MAX_SIZE >> 20);
    if (out->size > WORKFLOW_MAX_SIZE)
        return xp_fail(err, "the lines are over the limit of %d MiB; -force starts afresh",
                       WORKFLOW_MAX_SIZE >> 20);
    return 0;
}

static int take_record(struct reading *reading, struct classad *line, struct xp_error *err)
{
    const struct classad *parameters;

    for (size_t i = 0; i < classad_count(line); i++) {
        if (take_member(line, classad_name_at(line, i), err) < 0)
            return -1;
    }
    if (!(parameters = flow_outline_record(line, "Parameters")))
        return take_answer(reading, line, err);
    if (classad_count(line) > 1)
        return xp_fail(err, "Parameters needs a line of its own");
    classad_update(reading->parameters, parameters);
    return 0;
}

static int take_ad(struct reading *reading, const char *line, struct xp_error *err)
{
    struct classad_expr *expr = classad_expr_parse(line, CLASSAD_NEW, err);
    int rc = -1;

    if (*line != '[' || (expr && !classad_expr_ad(expr)))
        xp_fail(err, "a line must be one ad in [ ], or a comment after #");
    else if (expr)
        rc = take_record(reading, classad_expr_ad(expr), err);
    classad_expr_unref(expr);
    return rc;
}

static int take_line(struct reading *reading, const char *line, struct xp_error *err)
{
    if (g_str_has_prefix(line, VERSION_MARK) &&
        g_ascii_strtoll(line + strlen(VERSION_MARK), NULL, 10) > FORMAT_VERSION)
        return xp_fail(err, "a later release of xpool wrote this; -force starts afresh");
    return !*line || *line == '#' || g_str_has_prefix(line, "//") ? 0 : take_ad(reading, line, err);
}

static char *tell_taken(struct reading *reading)
{
    struct workflow *workflow = reading->workflow;
    g_autoptr(GString) kept = g_string_new(NULL);

    flow_parameters_inherit(&workflow->charter, workflow->program, reading->parameters, kept);
    return g_strdup_printf(
        "resuming from %s: taking the outcome of %" PRId64 " activit%s%s%s; -force starts afresh",
        lines_place(reading->lines).file, reading->count, reading->count == 1 ? "y" : "ies",
        kept->len ? ", with -param" : "", kept->str + (kept->len ? strlen(",") : 0));
}

int flow_rescue_read(struct workflow *workflow, struct lines *lines, char **note,
                     struct xp_error *err)
{
    const GPtrArray *activities = workflow->program->activities;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct reading reading = { workflow, lines, classad_new(), by_name, .warned = warned };
    char *line;
    int rc;

    for (guint i = 0; i < activities->len; i++)
        g_hash_table_insert(
            by_name, g_ascii_strdown(((struct flow_activity *)activities->pdata[i])->name, -1),
            activities->pdata[i]);
    while ((rc = lines_read(lines, &line, err)) > 0) {
        if (take_line(&reading, line, err) < 0) {
            rc = place_wrap(lines_place(lines), err);
            break;
        }
    }
    if (rc == 0)
        *note = tell_taken(&reading);
    classad_unref(reading.parameters);
    return rc;
}
