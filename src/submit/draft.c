#include "submit/draft.h"

#include <inttypes.h>
#include <string.h>

#include "classad/inspect.h"
#include "config/value_text.h"
#include "job/match_macros.h"
#include "job/parallel.h"

enum { MOST_PARSED = 256 };

static void unref_expr(void *expr)
{
    classad_expr_unref(expr);
}

void draft_init(struct draft *draft)
{
    draft->absent = classad_expr_parse("undefined", CLASSAD_OLD, NULL);
    draft->watched = macros_name_table(NULL);
    draft->overridden = macros_name_table(NULL);
    draft->guessed = submit_is_trial(draft->options) ? macros_name_table(NULL) : NULL;
    draft->commands = macros_name_table(NULL);
    draft->asked = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(draft->parsed); i++)
        draft->parsed[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, unref_expr);
    draft->warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    draft->giving_names = g_ptr_array_new();
    draft->scratch = g_ptr_array_new_with_free_func(g_free);
}

void draft_clear(struct draft *draft)
{
    classad_expr_unref(draft->absent);
    g_hash_table_unref(draft->watched);
    g_hash_table_unref(draft->overridden);
    g_clear_pointer(&draft->guessed, g_hash_table_unref);
    g_hash_table_unref(draft->commands);
    g_ptr_array_unref(draft->asked);
    for (size_t i = 0; i < G_N_ELEMENTS(draft->parsed); i++)
        g_hash_table_unref(draft->parsed[i]);
    g_hash_table_unref(draft->warned);
    g_ptr_array_unref(draft->giving_names);
    g_ptr_array_unref(draft->scratch);
    g_free(draft->directory);
    g_free(draft->graph_path);
}

GHashTable *draft_commands(struct draft *draft)
{
    for (guint i = 0; i < draft->asked->len; i++)
        g_hash_table_add(draft->commands, draft->asked->pdata[i]);
    g_ptr_array_set_size(draft->asked, 0);
    return draft->commands;
}

char *draft_keep(struct draft *draft, char *text)
{
    g_ptr_array_add(draft->scratch, text);
    return text;
}

const char *draft_format(struct draft *draft, const char *format, ...)
{
    va_list args;
    char *text;

    va_start(args, format);
    text = g_strdup_vprintf(format, args);
    va_end(args);
    return draft_keep(draft, text);
}

/* A macro that came to nothing is the likely cause of whatever is wrong with a value. */
static void word_message(struct draft *draft, struct xp_error *message, const char *format,
                         va_list args)
{
    const char *text = draft_keep(draft, g_strdup_vprintf(format, args));

    if (draft->undefined && draft->undefined_in == draft->command)
        text = draft_format(draft, "%s ($(%s) is not defined)", text, draft->undefined);
    place_fail(draft->place, message, "%s", text);
}

void draft_fail(struct draft *draft, const char *format, ...)
{
    va_list args;

    if (draft->failed)
        return;
    va_start(args, format);
    word_message(draft, &draft->error, format, args);
    va_end(args);
    draft->failed = true;
}

void draft_vwarn(struct draft *draft, const char *format, va_list args)
{
    struct xp_error warning;

    if (draft->failed ||
        !g_hash_table_add(draft->warned, g_strconcat(draft->command, " ", format, NULL)))
        return;
    word_message(draft, &warning, format, args);
    draft->sink->warn(draft->sink->context, warning.text);
}

void draft_warn(struct draft *draft, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    draft_vwarn(draft, format, args);
    va_end(args);
}

/* Commands */

const char *draft_macro_text(struct draft *draft, struct macro *macro)
{
    GString *value = g_string_new(NULL);
    const char *text;

    macro->used = true;
    draft->undefined = NULL;
    draft->command = macro->name;
    draft->place = macro->place;
    draft->syntax = macro->is_new_syntax ? CLASSAD_NEW : CLASSAD_OLD;
    if (!draft->failed && macros_value(draft->macros, macro, value, &draft->error) < 0)
        draft->failed = true;
    text = g_strstrip(draft_keep(draft, g_string_free(value, FALSE)));
    if (strstr(text, PARALLEL_NODE_MARK) && draft_is_managed(draft))
        draft_fail(draft,
                   "%s has $(Node), but the ranks of a managed job have no fixed node; a rank "
                   "finds its number in $OMPI_COMM_WORLD_RANK",
                   macro->name);
    return *text && !draft->failed ? text : NULL;
}

const char *draft_text(struct draft *draft, command_names names)
{
    for (const char *const *name = names; draft->written && *name; name++)
        g_ptr_array_add(draft->asked, (char *)*name);
    for (; *names; names++) {
        struct macro *macro = macros_find(draft->macros, *names);

        if (macro)
            return draft_macro_text(draft, macro);
    }
    return NULL;
}

const char *draft_unquoted(struct draft *draft, command_names names)
{
    const char *text = draft_text(draft, names);
    size_t length = text ? strlen(text) : 0;

    if (length < 2 || text[0] != '"' || text[length - 1] != '"')
        return text;
    return draft_keep(draft, g_strndup(text + 1, length - 2));
}

const char *draft_path_text(struct draft *draft, command_names names)
{
    const char *text = draft_text(draft, names);

    if (!text)
        return NULL;
    if (strstr(text, " #") || strstr(text, "\t#"))
        draft_warn(draft, "the path in %s is all of '%.200s'; a comment needs a line of its own",
                   draft->command, text);
    else if (strchr("\"'", *text) && strrchr(text + 1, *text))
        draft_warn(draft, "the quotes in %s = %.200s are part of the path; leave them out",
                   draft->command, text);
    return text;
}

const char *draft_expr_text(struct draft *draft, command_names names)
{
    const char *text = draft_text(draft, names);
    const struct classad_expr *expr = text ? draft_parse(draft, text) : NULL;

    if (expr && classad_as_string(expr))
        draft_warn(draft, "%s is in quotes, so it is a string and is not evaluated; leave them out",
                   draft->command);
    return text;
}

static bool refuse(struct draft *draft, const char *text, const char *wanted)
{
    draft_fail(draft, "%s must be %s, not '%.200s'%s", draft->command, wanted, text,
               strchr(text, '#') ? "; a comment needs a line of its own" : "");
    return false;
}

bool draft_int(struct draft *draft, command_names names, int64_t *value)
{
    const char *text = draft_text(draft, names);

    return text && (value_text_int(text, value) || refuse(draft, text, "a whole number"));
}

int64_t draft_count(struct draft *draft, command_names names, int least, int most)
{
    int64_t count = 0;

    if (draft_int(draft, names, &count) && (count < least || count > most))
        draft_fail(draft, "%s must be from %d to %d, not %" PRId64, draft->command, least, most,
                   count);
    return count;
}

bool draft_bool(struct draft *draft, command_names names, bool *value)
{
    const char *text = draft_text(draft, names);
    double number;

    if (!text)
        return false;
    if (!value_text_real(text, &number))
        return refuse(draft, text, "true or false");
    *value = number != 0;
    return true;
}

bool draft_flag(struct draft *draft, command_names names)
{
    bool value = false;

    return draft_bool(draft, names, &value) && value;
}

int draft_choice(struct draft *draft, command_names names, command_names words)
{
    const char *text = draft_text(draft, names);

    if (!text)
        return -1;
    for (int i = 0; words[i]; i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return i;
    }
    refuse(draft, text,
           draft_format(draft, "one of %s", draft_keep(draft, g_strjoinv(", ", (char **)words))));
    return -1;
}

const char *draft_never_filled(struct draft *draft, const char *text)
{
    return text && strstr(text, MATCH_MACRO_START) ? draft_keep(draft, match_macros_unquote(text))
                                                   : text;
}

/* Attributes */

static void note_write(struct draft *draft, const char *name)
{
    if (draft->written)
        g_ptr_array_add(draft->written, (char *)g_intern_string(name));
}

static bool may_set(struct draft *draft, const char *name)
{
    if (g_hash_table_contains(draft->overridden, name))
        return false;
    note_write(draft, name);
    return true;
}

void draft_set_string(struct draft *draft, const char *name, const char *value)
{
    if (value && may_set(draft, name))
        classad_set_string(draft->ad, name, value);
}

void draft_set_int(struct draft *draft, const char *name, int64_t value)
{
    if (may_set(draft, name))
        classad_set_int(draft->ad, name, value);
}

void draft_set_bool(struct draft *draft, const char *name, bool value)
{
    if (may_set(draft, name))
        classad_set_bool(draft->ad, name, value);
}

const struct classad_expr *draft_parse(struct draft *draft, const char *text)
{
    GHashTable *parsed = draft->parsed[draft->syntax];
    struct classad_expr *expr = g_hash_table_lookup(parsed, text);
    struct xp_error cause;

    if (expr)
        return expr;
    if (!(expr = classad_expr_parse(text, draft->syntax, &cause))) {
        draft_fail(draft, "the value of %s, '%.200s', is not an expression: %s", draft->command,
                   text, cause.text);
        return NULL;
    }
    if (classad_check_calls(expr, &cause) < 0)
        draft_warn(draft, "in %s, %s; the call gives error", draft->command, cause.text);
    if (g_hash_table_size(parsed) == MOST_PARSED)
        g_hash_table_remove_all(parsed);
    g_hash_table_insert(parsed, g_strdup(text), expr);
    return expr;
}

/* Whether text has an operator outside brackets and strings that binds less than || or &&. */
static bool binds_loosely(const char *text, bool is_and)
{
    bool quoted = false;
    int depth = 0;

    for (const char *at = text; *at; at++) {
        quoted ^= *at == '"' && (at == text || at[-1] != '\\');
        depth += quoted ? 0 : (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        if (!quoted && depth == 0 &&
            ((*at == '?' && at[1] != '=') || (is_and && g_str_has_prefix(at, "||"))))
            return true;
    }
    return false;
}

const char *draft_operand(struct draft *draft, const char *text, bool is_and)
{
    draft_parse(draft, text);
    return binds_loosely(text, is_and) ? draft_format(draft, "(%s)", text) : text;
}

GHashTable *draft_names_in(struct draft *draft, const char *text)
{
    const struct classad_expr *expr = text ? draft_parse(draft, text) : NULL;
    struct classad *empty = classad_new();
    struct classad_reads reads;
    GHashTable *names;

    classad_reads_init(&reads);
    names = g_hash_table_ref(reads.my);
    g_hash_table_unref(reads.target);
    reads.target = g_hash_table_ref(names); /* either side's names count */
    if (expr)
        classad_reads_add(&reads, expr, empty);
    classad_reads_clear(&reads);
    classad_unref(empty);
    return names;
}

void draft_set_expr(struct draft *draft, const char *name, const char *text)
{
    const struct classad_expr *expr = text ? draft_parse(draft, text) : NULL;

    if (expr && may_set(draft, name))
        classad_set(draft->ad, name, expr);
}

void draft_override(struct draft *draft, const char *name, const char *text)
{
    const struct classad_expr *expr = text ? draft_parse(draft, text) : draft->absent;

    note_write(draft, name);
    if (expr)
        classad_set(draft->ad, name, expr);
}

const struct classad_expr *draft_lookup(struct draft *draft, const char *name)
{
    const struct classad_expr *expr = classad_lookup(draft->ad, name);

    draft->read_ad = true;
    if (draft->guessed && !draft->failed && g_hash_table_contains(draft->guessed, name))
        draft->macros->traits |= MACRO_PROVISIONAL;
    if (draft->written)
        g_hash_table_add(draft->watched, (char *)g_intern_string(name));
    return expr == draft->absent ? NULL : expr;
}

const char *draft_string(struct draft *draft, const char *name)
{
    if (!draft_lookup(draft, name))
        return NULL;
    return draft_keep(draft, classad_eval_string(draft->ad, name, NULL));
}

int64_t draft_int_or(struct draft *draft, const char *name, int64_t fallback)
{
    return draft_lookup(draft, name) ? classad_int_or(draft->ad, name, fallback) : fallback;
}

bool draft_is_managed(struct draft *draft)
{
    const char *mode = draft_string(draft, MPI_MODE);

    return mode && g_ascii_strcasecmp(mode, "managed") == 0;
}

/* Paths */

static const char *whole_path(struct draft *draft, const char *directory, const char *path)
{
    char *whole = draft_keep(draft, path_from(directory, path));
    char *kept = whole;

    for (const char *at = whole; *at; at++) {
        if (at[0] != '/' || at[1] != '/')
            *kept++ = *at;
    }
    *kept = '\0';
    return whole;
}

const char *draft_submit_path(struct draft *draft, const char *path)
{
    return whole_path(draft, draft->options->around.directory, path);
}

const char *draft_job_path(struct draft *draft, const char *path)
{
    draft->macros->traits |= draft->macros->base_traits;
    return whole_path(draft, draft->directory, path);
}

void draft_set_directory(struct draft *draft, const char *directory)
{
    g_free(draft->directory);
    draft->macros->base_directory = draft->directory = g_strdup(directory);
    draft->macros->base_traits = directory ? draft->macros->traits : 0;
}

bool draft_is_final(const struct draft *draft, const char *path)
{
    return !draft->options->is_preview && !(draft->macros->traits & MACRO_PROVISIONAL) &&
           !strstr(path, MATCH_MACRO_START) && !strstr(path, PARALLEL_NODE_MARK);
}
