#include "submit/jdl_ad.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "classad/inspect.h"
#include "config/value_text.h"
#include "job/match_macros.h"

#define PARAMETER_MARK "_PARAM_"

enum { SHOWN_LENGTH = 80 };
enum { MOST_GROWTH = 8 * LINES_MAX_BYTES }; /* a value may be read several times */

struct jdl_ad jdl_ad_of(struct jdl *jdl, const struct classad *ad, struct place place)
{
    return (struct jdl_ad){
        .jdl = jdl,
        .ad = ad,
        .place = place,
        .commands = g_ptr_array_new_with_free_func(g_free),
        .texts = g_ptr_array_new_with_free_func(g_free),
        .arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
    };
}

void jdl_ad_clear(struct jdl_ad *ad)
{
    for (guint i = 0; i < ad->commands->len; i++)
        macros_pop(ad->jdl->target->macros, ad->commands->pdata[i]);
    g_ptr_array_unref(ad->commands);
    g_ptr_array_unref(ad->texts);
    g_ptr_array_unref(ad->arrays);
}

char *jdl_keep(struct jdl_ad *ad, char *text)
{
    g_ptr_array_add(ad->texts, text);
    return text;
}

static GPtrArray *new_array(struct jdl_ad *ad)
{
    GPtrArray *array = g_ptr_array_new();

    g_ptr_array_add(ad->arrays, array);
    return array;
}

static bool may_grow(struct jdl_ad *ad, size_t bytes, const char *by_what)
{
    if ((ad->grown_bytes += bytes) > MOST_GROWTH)
        jdl_fail(ad->jdl, ad->place, "with %s filled in, the job is over the limit of %d MiB",
                 by_what, LINES_MAX_BYTES >> 20);
    return ad->grown_bytes <= MOST_GROWTH;
}

static char *replaced(struct jdl_ad *ad, const char *text, const char *part, const char *with)
{
    GString *result = g_string_new(text);
    size_t length = value_text_replaced_length(text, part, with);

    if (length <= result->len || may_grow(ad, length - result->len, PARAMETER_MARK))
        value_text_replace(result, part, with);
    return jdl_keep(ad, g_string_free(result, FALSE));
}

/* What stands for text between double quotes. */
static const char *escaped(struct jdl_ad *ad, const char *text)
{
    GString *quoted = g_string_new(NULL);

    classad_string_print(quoted, text);
    return jdl_keep(ad, g_string_free(g_string_truncate(quoted, quoted->len - 1), FALSE)) + 1;
}

/* An activity's macros. JDL has no others, so any other $(NAME) stays as it is. */

/* The plain text of the one that begins there, or NULL. */
static const char *macro_at(struct jdl_ad *ad, const char *start)
{
    struct macros *macros = ad->jdl->target->macros;
    size_t length = macros_name_length(start + strlen("$("));
    g_autofree char *name = g_strndup(start + strlen("$("), length);
    bool is_calls = g_ascii_strcasecmp(name, "JOB") == 0 || g_ascii_strcasecmp(name, "RETRY") == 0;
    struct macro *macro =
        is_calls ? macros_find_meant(macros, name) : macros_find_argument(macros, name);
    g_autoptr(GString) value = g_string_new(NULL);
    struct xp_error cause;

    if (!macro || start[strlen("$(") + length] != ')' || ad->jdl->failed)
        return NULL;
    if (macros_value(macros, macro, value, &cause) < 0)
        jdl_fail(ad->jdl, ad->place, "%s", cause.text);
    return jdl_keep(ad, match_macros_unquote(value->str));
}

static char *with_macros(struct jdl_ad *ad, char *text, bool is_expression)
{
    GString *result;

    if (!ad->jdl->target->options->activity)
        return text;
    result = g_string_new(NULL);
    for (char *start; (start = strstr(text, "$("));) {
        const char *value = start > text && start[-1] == '$' ? NULL : macro_at(ad, start);

        g_string_append_len(result, text, start - text);
        if (value && may_grow(ad, strlen(value), "its parameters")) {
            g_string_append(result, is_expression ? escaped(ad, value) : value);
            text = strchr(start, ')') + 1;
        } else {
            g_string_append_c(result, *start);
            text = start + 1;
        }
    }
    return jdl_keep(ad, g_string_free(g_string_append(result, text), FALSE));
}

/* Messages */

struct place jdl_place_of(const struct jdl_ad *ad, const struct classad_expr *value)
{
    const struct classad_origin *origin =
        value ? classad_sources_find(ad->jdl->sources, value) : NULL;

    return origin ? (struct place){ origin->file, origin->line } : ad->place;
}

struct place jdl_place(const struct jdl_ad *ad, const char *name)
{
    return jdl_place_of(ad, classad_lookup(ad->ad, name));
}

static void word_message(struct place place, struct xp_error *message, const char *format,
                         va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);

    place_fail(place, message, "%s", xp_one_line(text));
}

void jdl_fail(struct jdl *jdl, struct place place, const char *format, ...)
{
    va_list args;

    if (jdl->failed)
        return;
    va_start(args, format);
    word_message(place, &jdl->error, format, args);
    va_end(args);
    jdl->failed = true;
}

void jdl_warn(struct jdl_ad *ad, const char *name, const char *format, ...)
{
    const struct submit_sink *sink = ad->jdl->target->sink;
    struct xp_error warning;
    va_list args;

    if (ad->jdl->failed ||
        !g_hash_table_add(ad->jdl->warned, g_strconcat(classad_fold_name(name), " ", format, NULL)))
        return;
    va_start(args, format);
    word_message(jdl_place(ad, name), &warning, format, args);
    va_end(args);
    sink->warn(sink->context, warning.text);
}

static void refuse(struct jdl_ad *ad, const char *name, const char *wanted)
{
    const struct classad_origin *origin =
        classad_sources_find(ad->jdl->sources, classad_lookup(ad->ad, name));

    jdl_fail(ad->jdl, jdl_place(ad, name), "%s must be %s, not %.*s", name, wanted,
             (int)MIN(origin->length, SHOWN_LENGTH), origin->text);
}

/* Attributes */

bool jdl_has(const struct jdl_ad *ad, const char *name)
{
    return classad_lookup(ad->ad, name);
}

static struct classad_expr *evaluate(const struct jdl_ad *ad, const char *name)
{
    return jdl_has(ad, name) ? classad_eval_nested(ad->ad, name, ad->jdl->root) : NULL;
}

static char *with_parameter(struct jdl_ad *ad, const char *text)
{
    const char *parameter = ad->parameter ? ad->parameter : PARAMETER_MARK;

    return with_macros(ad, replaced(ad, text, PARAMETER_MARK, parameter), false);
}

const char *jdl_string(struct jdl_ad *ad, const char *name)
{
    struct classad_expr *value = evaluate(ad, name);
    const char *text = value ? classad_as_string(value) : NULL;

    if (text)
        text = with_parameter(ad, text);
    else if (value)
        refuse(ad, name, "a string in double quotes");
    classad_expr_unref(value);
    return text && *text ? text : NULL;
}

static bool add_strings(struct jdl_ad *ad, const struct classad_expr *value, GPtrArray *strings)
{
    const char *text = classad_as_string(value);
    const struct classad_expr *member;

    if (text && *(text = with_parameter(ad, text)))
        g_ptr_array_add(strings, (char *)text);
    for (size_t i = 0; (member = classad_expr_member(value, i)); i++) {
        if (!add_strings(ad, member, strings))
            return false;
    }
    return text || classad_literal_type(value) == CLASSAD_LIST;
}

GPtrArray *jdl_strings(struct jdl_ad *ad, const char *name)
{
    struct classad_expr *value = evaluate(ad, name);
    GPtrArray *strings = new_array(ad);

    if (value && !add_strings(ad, value, strings)) {
        refuse(ad, name, "a string in double quotes or a list of them");
        g_ptr_array_set_size(strings, 0);
    }
    classad_expr_unref(value);
    return strings;
}

bool jdl_int(struct jdl_ad *ad, const char *name, int64_t least, int64_t *value)
{
    struct classad_expr *literal = evaluate(ad, name);
    g_autoptr(GString) digits = NULL;
    bool fits;

    if (!literal)
        return false;
    digits = g_string_new(NULL);
    if (classad_as_string(literal) && strstr(classad_as_string(literal), "$("))
        g_string_append(digits, with_parameter(ad, classad_as_string(literal)));
    else
        classad_expr_print(digits, literal, CLASSAD_NEW);
    classad_expr_unref(literal);
    fits = g_ascii_string_to_signed(digits->str, 10, least, INT32_MAX, value, NULL);
    if (!fits)
        refuse(ad, name,
               jdl_keep(
                   ad, g_strdup_printf("a whole number from %" PRId64 " to %d", least, INT32_MAX)));
    return fits;
}

/* Starts a pattern that matches only at the start of a name, and never within a string. */
#define OUTSIDE_STRINGS "([\"'])(\\\\.|(?!\\1).)*+\\1(*SKIP)(*FAIL)|(?<![\\w.])"

static char *printed(struct jdl_ad *ad, const struct classad_expr *expr)
{
    GString *text = g_string_new(NULL);

    classad_expr_print(text, expr, CLASSAD_NEW);
    return jdl_keep(ad, g_string_free(text, FALSE));
}

/* A node's root.Rank is its collection's, but in the job's ad it would be the node's own. */
static const char *with_root_value(struct jdl_ad *ad, const char *name, const char *text)
{
    const struct classad_expr *shared = classad_lookup(ad->jdl->root, name);
    g_autoptr(GRegex) reference = NULL;
    const char *pattern;

    if (!shared || !strcasestr(text, "root.") || !macros_is_name(name))
        return text;
    pattern = jdl_keep(ad, g_strconcat(OUTSIDE_STRINGS "root\\.", name, "\\b", NULL));
    reference = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return jdl_keep(
        ad, g_regex_replace_literal(reference, text, -1, 0,
                                    jdl_keep(ad, g_strconcat("(", printed(ad, shared), ")", NULL)),
                                    0, NULL));
}

const char *jdl_expression(struct jdl_ad *ad, const char *name)
{
    static GRegex *other;
    const struct classad_expr *expr = classad_lookup(ad->ad, name);
    const char *text;

    if (!expr)
        return NULL;
    if (!other)
        other =
            g_regex_new(OUTSIDE_STRINGS "other(?=[.[])", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    text = with_root_value(ad, name, printed(ad, expr));
    text = jdl_keep(ad, g_regex_replace_literal(other, text, -1, 0, "TARGET", 0, NULL));
    if (ad->parameter)
        text = replaced(ad, text, PARAMETER_MARK, escaped(ad, ad->parameter));
    return with_macros(ad, (char *)text, true);
}

static void add_words(struct jdl_ad *ad, const struct classad_expr *value, GPtrArray *words)
{
    const struct classad_origin *origin = classad_sources_find(ad->jdl->sources, value);
    const char *text = classad_as_string(value);
    const struct classad_expr *member;

    if (classad_literal_type(value) != CLASSAD_LIST)
        g_ptr_array_add(
            words, jdl_keep(ad, text ? g_strdup(text) : g_strndup(origin->text, origin->length)));
    for (size_t i = 0; (member = classad_expr_member(value, i)); i++)
        add_words(ad, member, words);
}

GPtrArray *jdl_words(struct jdl_ad *ad, const struct classad_expr *value)
{
    GPtrArray *words = new_array(ad);

    if (value)
        add_words(ad, value, words);
    return words;
}

/* Commands */

static void push_command(struct jdl_ad *ad, const char *name, const char *command, char *quoted)
{
    struct macros *macros = ad->jdl->target->macros;

    if (!macros_find(macros, command)) {
        macros_push(macros, command, quoted, jdl_place(ad, name))->is_new_syntax = true;
        g_ptr_array_add(ad->commands, g_strdup(command));
    }
    g_free(quoted);
}

void jdl_command(struct jdl_ad *ad, const char *name, const char *command, const char *value)
{
    if (value)
        push_command(ad, name, command, submit_quote(value));
}

void jdl_expression_command(struct jdl_ad *ad, const char *name, const char *command,
                            const char *text)
{
    if (text)
        push_command(ad, name, command, macros_quote(text));
}
