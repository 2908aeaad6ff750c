/* The files of a flow. Each after the first follows a line "=== NAME". */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "flow/program.h"
#include "fuzz/fuzz.h"

#define FIRST_FILE "main.flow"

static char *load(const char *name, void *input, struct xp_error *err)
{
    g_autofree char *mark = g_strconcat("\n=== ", name, "\n", NULL);
    const char *start = input;
    const char *end;

    if (strcmp(name, FIRST_FILE) != 0) {
        if (!(start = strstr(start, mark))) {
            xp_fail(err, "no such file");
            return NULL;
        }
        start += strlen(mark);
    }
    end = strstr(start, "\n=== ");
    return end ? g_strndup(start, end - start) : g_strdup(start);
}

static char *load_as_saved_on_windows(const char *name, void *input, struct xp_error *err)
{
    g_autofree char *plain = load(name, input, err);
    GString *text;

    if (!plain)
        return NULL;
    text = g_string_new(plain);
    if (!strchr(plain, '\r'))
        g_string_replace(text, "\n", "\r\n", 0);
    return g_string_free(g_string_prepend(text, "\xef\xbb\xbf"), FALSE);
}

static void require_parses(const char *text)
{
    struct xp_error err;
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, &err);

    FUZZ_REQUIRE(expr, "%s: %s", text, err.text);
    classad_expr_unref(expr);
}

static bool is_around(const struct flow_statement *home, const GPtrArray *path)
{
    return g_ptr_array_find((GPtrArray *)path, home, NULL);
}

/* `path` has the statements around it. */
static void check_expr(const struct flow_expr *expr, const GPtrArray *path)
{
    size_t end = 0;

    if (!expr)
        return;
    FUZZ_REQUIRE(expr->expr && expr->text, "line %d is not compiled", expr->place.line);
    for (guint i = 0; i < expr->uses->len; i++) {
        const struct flow_use *use = &g_array_index(expr->uses, struct flow_use, i);
        const struct flow_variable *variable = use->variable;

        FUZZ_REQUIRE(use->offset >= end, "%s", expr->text);
        end = use->offset + use->length;
        FUZZ_REQUIRE(end <= strlen(expr->text), "%s", expr->text);
        FUZZ_REQUIRE(path ? is_around(variable->home, path) &&
                                variable->home->variables->pdata[variable->slot] == variable
                          : !variable->home,
                     "%s in %s", variable->name, expr->text);
    }
}

static void check_exprs(const GPtrArray *exprs, const GPtrArray *path)
{
    for (guint i = 0; i < exprs->len; i++)
        check_expr(exprs->pdata[i], path);
}

static void check_options(struct flow_expr *const *options, const GPtrArray *path)
{
    for (int i = 0; i < FLOW_OPTIONS; i++)
        check_expr(options[i], path);
    if (options[FLOW_REQUIRES])
        require_parses(options[FLOW_REQUIRES]->text);
}

static void check_call(const struct flow_call *call, const GPtrArray *path)
{
    const GArray *parameters =
        call->process ? call->process->parameters : call->activity->parameters;

    FUZZ_REQUIRE(call->arguments->len == parameters->len, "%u arguments", call->arguments->len);
    check_exprs(call->arguments, path);
    check_options(call->options, path);
}

static void check_statement(struct flow_statement *statement, GPtrArray *path)
{
    const struct flow_expr *const parts[] = { statement->value, statement->last, statement->stride,
                                              statement->width, statement->join_condition };
    const char *heading = statement->heading ? statement->heading : "";

    FUZZ_REQUIRE(xp_is_one_line(heading) && g_utf8_validate(heading, -1, NULL), "%s", heading);
    FUZZ_REQUIRE(isfinite(statement->work_s + statement->later_work_s) && statement->work_s >= 0,
                 "%s", heading);
    FUZZ_REQUIRE(statement->kind != FLOW_SET || is_around(statement->target->home, path), "%s",
                 heading);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        check_expr(parts[i], path);
    check_exprs(statement->cases, path);
    if (statement->call)
        check_call(statement->call, path);
    g_ptr_array_add(path, statement);
    for (guint i = 0; i < statement->children->len; i++)
        check_statement(statement->children->pdata[i], path);
    g_ptr_array_remove_index(path, path->len - 1);
}

static void check_activity(const struct flow_activity *activity)
{
    FUZZ_REQUIRE(activity->descriptions->len > 0, "%s", activity->name);
    check_options(activity->options, NULL);
    for (guint i = 0; i < activity->descriptions->len; i++) {
        const char *condition =
            g_array_index(activity->descriptions, struct flow_description, i).condition;

        if (condition) {
            FUZZ_REQUIRE(xp_is_one_line(condition), "%s", condition);
            require_parses(condition);
        }
    }
}

static void check_program(const struct flow_program *program)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();

    check_statement(program->top, path);
    for (guint i = 0; i < program->processes->len; i++)
        check_statement(((struct flow_process *)program->processes->pdata[i])->body, path);
    for (guint i = 0; i < program->activities->len; i++)
        check_activity(program->activities->pdata[i]);
}

static void check_error(const char *error)
{
    static GRegex *placed;

    if (!placed)
        placed = g_regex_new(":[1-9][0-9]*:[1-9][0-9]*: .", G_REGEX_RAW, 0, NULL);
    FUZZ_REQUIRE(xp_is_one_line(error), "%s", error);
    FUZZ_REQUIRE(g_regex_match(placed, error, 0, NULL) || strstr(error, "..."), "%s", error);
    /* ClassAds take each shape that the grammar does. */
    FUZZ_REQUIRE(!g_str_has_suffix(error, ": the expression cannot go on with this"), "%s", error);
}

void fuzz_one(const char *input, G_GNUC_UNUSED size_t size)
{
    struct xp_error err = { "" };
    struct xp_error other_err = { "" };
    struct flow_program *program = flow_program_read(FIRST_FILE, load, (char *)input, &err);
    struct flow_program *other =
        flow_program_read(FIRST_FILE, load_as_saved_on_windows, (char *)input, &other_err);

    FUZZ_REQUIRE(strcmp(err.text, other_err.text) == 0, "%s, or %s", err.text, other_err.text);
    if (program)
        check_program(program);
    else
        check_error(err.text);
    flow_program_free(program);
    flow_program_free(other);
}
