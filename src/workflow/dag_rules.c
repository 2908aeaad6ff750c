#include <math.h>
#include <string.h>

#include "submit/size_text.h"
#include "workflow/dag_reader.h"

enum {
    MOST_SETTINGS = 50 * 1000 * 1000,
    LONGEST_ESTIMATE_DAYS = 10000,
};

/* The nodes that a line is about: one, none, or with ALL_NODES the scope's ordinary ones. */
struct targets {
    struct dag_reader *reader;
    int number; /* -1 for all */
    int next;
    int end;
};

static struct targets read_targets(struct dag_reader *reader, bool takes_final)
{
    struct targets targets = { reader, .number = -1 };
    const char *name;

    if (dag_keyword(reader, "ALL_NODES")) {
        targets.end = reader->scope->nodes.count;
        return targets;
    }
    name = dag_need(reader, "a node's name");
    if ((targets.number = dag_node_number(reader, name)) < 0 && reader->is_rescue)
        dag_warn(reader, "the workflow no longer has the node %.200s", name);
    else if (targets.number < 0)
        dag_refuse_unknown(reader, name);
    else if (!takes_final && graph_node(reader->graph, targets.number)->kind == NODE_FINAL)
        dag_warn(reader, "%s has no effect on a FINAL node", reader->command);
    else
        targets.end = 1;
    return targets;
}

/* NULL after the last. */
static struct node *next_target(struct targets *targets)
{
    struct dag_reader *reader = targets->reader;

    if (++reader->settings_made > MOST_SETTINGS)
        dag_fail(reader, "the nodes have more than %d settings in all", MOST_SETTINGS);
    while (!reader->failed && targets->next++ < targets->end) {
        bool is_named = targets->number >= 0;
        struct node *node = graph_node(
            reader->graph, is_named ? targets->number : reader->scope->nodes.at[targets->next - 1]);

        if (is_named || node->kind <= NODE_SUBDAG)
            return node;
    }
    return NULL;
}

/* VARS */

/* In the value, \" is a quote and \\ a backslash. */
static bool read_value(struct dag_reader *reader, GString *assignment)
{
    char *at = reader->rest + 1;

    for (; *at && *at != *reader->rest; at++)
        g_string_append_c(
            assignment,
            *at == '\\' && (at[1] == '\\' || at[1] == '"' || at[1] == *reader->rest) ? *++at : *at);
    if (*at)
        reader->rest = at + 1 + strspn(at + 1, " \t");
    return *at;
}

/* NULL if it is of no use. */
static const char *read_variable(struct dag_reader *reader)
{
    size_t sign = *reader->rest == '+';
    size_t length =
        sign + strspn(reader->rest + sign, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-");
    g_autoptr(GString) text = g_string_new_len(reader->rest, (gssize)length);
    char *equals = reader->rest + length + strspn(reader->rest + length, " \t");

    if (*reader->rest == '#')
        dag_expect_end(reader);
    if (length == sign || *equals != '=') {
        dag_fail(reader, "VARS needs name=\"value\", not '%.200s'", reader->rest);
        return NULL;
    }
    reader->rest = equals + 1 + strspn(equals + 1, " \t");
    if (g_ascii_strncasecmp(text->str, "queue", strlen("queue")) == 0)
        dag_fail(reader, "a variable's name cannot begin with queue, as %.200s does", text->str);
    else if (*reader->rest != '"' && *reader->rest != '\'')
        dag_fail(reader, "the value of %.200s must be in double quotes", text->str);
    else if (!read_value(reader, g_string_append_c(text, '=')))
        dag_fail(reader, "a quote is not closed");
    if (!memchr(text->str, '-', length))
        return graph_keep(reader->graph, text->str);
    dag_warn(reader, "%.*s has no effect, since no macro's name can have a -", (int)length,
             text->str);
    return NULL;
}

/* A variable may have the keyword's name. */
static bool read_placement(struct dag_reader *reader, const char *keyword)
{
    char *before = reader->rest;

    if (dag_keyword(reader, keyword) && *reader->rest != '=')
        return true;
    reader->rest = before;
    return false;
}

void dag_vars(struct dag_reader *reader)
{
    const struct targets all = read_targets(reader, true);
    bool appends =
        !read_placement(reader, "PREPEND") &&
        (read_placement(reader, "APPEND") || reader->settings->value[CHARTER_APPENDS_VARS]);

    do {
        const char *assignment = read_variable(reader);
        struct targets targets = all;

        for (struct node *node; assignment && (node = next_target(&targets));)
            recipe_add(appends ? &node->recipe->appendices : &node->recipe->definitions,
                       assignment);
    } while (*reader->rest && !reader->failed);
}

/* Scripts */

static int need_result(struct dag_reader *reader)
{
    return dag_need_int(reader, "an exit code", INT32_MIN + 1, INT32_MAX);
}

static int read_streams(struct dag_reader *reader)
{
    static const char *const names[] = { "STDOUT", "STDERR", "ALL" };

    for (int i = 0; i < (int)G_N_ELEMENTS(names); i++) {
        if (dag_keyword(reader, names[i]))
            return i + 1;
    }
    dag_fail(reader, "DEBUG needs STDOUT, STDERR or ALL after its file");
    return 0;
}

static enum script_kind read_script_head(struct dag_reader *reader, struct script_rules *rules,
                                         struct script_recipe *recipe)
{
    for (;;) {
        if (dag_keyword(reader, "DEFER")) {
            rules->defer_on = need_result(reader);
            rules->defer_s = dag_need_int(reader, "a number of seconds", 0, INT32_MAX);
        } else if (dag_keyword(reader, "DEBUG")) {
            recipe->debug_file = graph_keep(reader->graph, dag_need(reader, "a file after DEBUG"));
            recipe->debug_streams = read_streams(reader);
        } else {
            break;
        }
    }
    for (int kind = 0; kind < SCRIPT_KINDS; kind++) {
        if (dag_keyword(reader, script_name(kind)))
            return kind;
    }
    dag_fail(reader, "SCRIPT needs PRE, POST or HOLD before the node's name");
    return SCRIPT_PRE;
}

void dag_script(struct dag_reader *reader)
{
    struct script_rules rules = { .exists = true };
    struct script_recipe recipe = { 0 };
    enum script_kind kind = read_script_head(reader, &rules, &recipe);
    struct targets targets = read_targets(reader, true);

    recipe.program = graph_keep(reader->graph, dag_need(reader, "a program after the node's name"));
    recipe.arguments = graph_keep(reader->graph, dag_take_rest(reader));
    for (struct node *node; (node = next_target(&targets));) {
        node->rules.scripts[kind] = rules;
        node->recipe->scripts[kind] = recipe;
    }
}

void dag_pre_skip(struct dag_reader *reader)
{
    struct targets targets = read_targets(reader, true);
    int result = need_result(reader);

    if (result == 0)
        dag_fail(reader, "PRE_SKIP needs an exit code other than 0");
    for (struct node *node; (node = next_target(&targets));)
        node->rules.pre_skip = result;
}

/* Failures */

void dag_retry(struct dag_reader *reader)
{
    struct targets targets = read_targets(reader, false);
    int retries = dag_need_int(reader, "a count", 0, INT32_MAX);
    int unless_exit = dag_keyword(reader, "UNLESS-EXIT") ? need_result(reader) : RESULT_NONE;

    for (struct node *node; (node = next_target(&targets));) {
        node->rules.retries = retries;
        node->rules.unless_exit = unless_exit;
    }
}

void dag_abort(struct dag_reader *reader)
{
    struct targets targets = read_targets(reader, false);
    int result = need_result(reader);
    int exit_code = result >= 0 && result <= 255 ? result : 1;

    if (dag_keyword(reader, "RETURN"))
        exit_code = dag_need_int(reader, "an exit code", 0, 255);
    for (struct node *node; (node = next_target(&targets));) {
        node->rules.abort_on = result;
        node->rules.abort_with = exit_code;
    }
}

void dag_done(struct dag_reader *reader)
{
    struct targets targets = read_targets(reader, true);

    for (struct node *node; (node = next_target(&targets));)
        dag_mark_done(reader, node);
}

void dag_save_point(struct dag_reader *reader)
{
    read_targets(reader, true);
    dag_word(reader);
    dag_warn(reader, "no save point is written; 'xdag -retry NODE' runs again from any node");
}

/* Estimates */

enum { DAY_MS = 24 * 60 * 60 * 1000 };

static const struct {
    const char *name;
    int ms;
} time_units[] = {
    { "MS", 1 }, { "S", 1000 }, { "M", 60 * 1000 }, { "H", 60 * 60 * 1000 }, { "D", DAY_MS },
};

/* In milliseconds, or 0 if it is none. Where no unit is attached, it may be the next word. */
static int read_time_unit(struct dag_reader *reader, const char *attached)
{
    for (size_t i = 0; i < G_N_ELEMENTS(time_units); i++) {
        if (*attached ? g_ascii_strcasecmp(attached, time_units[i].name) == 0
                      : dag_keyword(reader, time_units[i].name))
            return time_units[i].ms;
    }
    return *attached ? 0 : 1000;
}

static int64_t need_time_ms(struct dag_reader *reader)
{
    const char *word = dag_need(reader, "a time after the node's name");
    g_autofree char *number = g_strndup(word, strspn(word, G_CSET_DIGITS "."));
    int unit_ms = read_time_unit(reader, word + strlen(number));
    char *end;
    double ms = round(g_ascii_strtod(number, &end) * unit_ms);

    if (!*number || *end || unit_ms == 0)
        dag_fail(reader, "ESTIMATE needs a time such as 90, 1.5s, 20m or 2h, not '%.200s'", word);
    else if (ms > (double)LONGEST_ESTIMATE_DAYS * DAY_MS)
        dag_fail(reader, "ESTIMATE takes at most %d days, not %.200s", LONGEST_ESTIMATE_DAYS, word);
    return reader->failed ? 0 : (int64_t)ms;
}

/* A blank may stand before its unit, so it is the rest of the line. */
static int64_t need_size(struct dag_reader *reader)
{
    const char *text = dag_take_rest(reader);
    int64_t bytes = 0;

    if (strchr(text, '#'))
        dag_fail(reader, "a comment must have a line of its own");
    else if (!size_text_parse(text, 1, &bytes))
        dag_fail(reader, "OUTPUT needs a size such as 500M or 2G, not '%.200s'", text);
    return bytes;
}

/* A line that gives only one of the two leaves the other as it is. */
void dag_estimate(struct dag_reader *reader)
{
    struct targets targets = read_targets(reader, true);
    bool has_time = !dag_keyword(reader, "OUTPUT");
    int64_t ms = has_time ? need_time_ms(reader) : 0;
    bool has_output = !has_time || dag_keyword(reader, "OUTPUT");
    int64_t bytes = has_output ? need_size(reader) : 0;

    for (struct node *node; (node = next_target(&targets));) {
        struct estimate *estimate = &node->recipe->estimate;

        estimate->has_time |= has_time;
        estimate->has_output |= has_output;
        estimate->ms = has_time ? ms : estimate->ms;
        estimate->output_bytes = has_output ? bytes : estimate->output_bytes;
    }
}

/* Order */

void dag_priority(struct dag_reader *reader)
{
    struct targets targets = read_targets(reader, false);
    int priority = dag_need_int(reader, "a priority", INT32_MIN, INT32_MAX);

    for (struct node *node; (node = next_target(&targets));)
        node->rules.priority = priority;
}

/* A name that starts with a + is the same in all splices. */
static int read_category(struct dag_reader *reader)
{
    const char *name = dag_need(reader, "a category's name");
    char *whole = g_strconcat(*name == '+' ? "" : reader->scope->prefix, name, NULL);
    int number = GPOINTER_TO_INT(g_hash_table_lookup(reader->categories, whole));

    if (!number)
        number =
            (int)g_array_set_size(reader->category_limits, reader->category_limits->len + 1)->len;
    g_hash_table_replace(reader->categories, whole, GINT_TO_POINTER(number));
    return number;
}

void dag_category(struct dag_reader *reader)
{
    struct targets targets = read_targets(reader, false);
    int category = read_category(reader);

    for (struct node *node; (node = next_target(&targets));)
        node->rules.category = category;
}

void dag_max_jobs(struct dag_reader *reader)
{
    int category = read_category(reader);

    g_array_index(reader->category_limits, int, category - 1) =
        dag_need_int(reader, "a count", 0, INT32_MAX);
}

void dag_apply_categories(struct dag_reader *reader)
{
    for (int i = 0; i < graph_size(reader->graph); i++) {
        struct node *node = graph_node(reader->graph, i);
        struct node_rules *rules = &node->rules;

        if (rules->category) {
            rules->category_limit =
                g_array_index(reader->category_limits, int, rules->category - 1);
        } else if (node->kind == NODE_SUBDAG) {
            rules->category = (int)reader->category_limits->len + 1;
            rules->category_limit = MOST_SUBDAGS_AT_ONCE;
        }
    }
}
