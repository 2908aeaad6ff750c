#include <stdarg.h>
#include <string.h>

#include "workflow/dag_reader.h"

void dag_fail(struct dag_reader *reader, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    if (!reader->failed)
        place_vfail(reader->place, &reader->error, format, args);
    va_end(args);
    reader->failed = true;
}

void dag_warn(struct dag_reader *reader, const char *format, ...)
{
    struct xp_error warning;
    va_list args;

    va_start(args, format);
    place_vfail(reader->place, &warning, format, args);
    va_end(args);
    if (!reader->failed)
        reader->workflow->warn(reader->workflow->context, warning.text);
}

static void skip_blanks(struct dag_reader *reader, char *from)
{
    reader->rest = from + strspn(from, " \t");
}

/* Where the word ends. A name may have both kinds of quote, so in a rescue file a doubled one
 * stands for itself. */
static char *close_quotes(const struct dag_reader *reader, char *word, char quote)
{
    char *end = strchrnul(word, quote);

    for (; reader->is_rescue && *end && end[1] == quote; end = strchrnul(end + 1, quote))
        memmove(end, end + 1, strlen(end));
    return end;
}

char *dag_word(struct dag_reader *reader)
{
    char quote = *reader->rest;
    bool is_quoted = quote == '"' || quote == '\'';
    char *word = reader->rest + is_quoted;
    char *end = is_quoted ? close_quotes(reader, word, quote) : word + strcspn(word, " \t");

    if (is_quoted && !*end)
        dag_fail(reader, "a quote is not closed");
    if (reader->failed || !*reader->rest)
        return NULL;
    skip_blanks(reader, end + (*end != '\0'));
    *end = '\0';
    return word;
}

const char *dag_need(struct dag_reader *reader, const char *what)
{
    const char *word = dag_word(reader);

    if (!word || !*word)
        dag_fail(reader, "%s needs %s", reader->command, what);
    return word ? word : "";
}

int dag_need_int(struct dag_reader *reader, const char *what, int least, int most)
{
    const char *word = dag_need(reader, what);
    gint64 value = least;

    if (!g_ascii_string_to_signed(word, 10, INT64_MIN, INT64_MAX, &value, NULL))
        dag_fail(reader, "%s needs %s, and '%.200s' is no whole number", reader->command, what,
                 word);
    else if (value < least || value > most)
        dag_fail(reader, "%s needs %s from %d to %d, not %s", reader->command, what, least, most,
                 word);
    return (int)CLAMP(value, least, most);
}

/* DAGMan takes - and _ for each other. */
bool dag_keyword(struct dag_reader *reader, const char *keyword)
{
    char *at = reader->rest;

    for (; *keyword; keyword++, at++) {
        if (g_ascii_toupper(*at) != *keyword &&
            !(*at && strchr("-_", *at) && strchr("-_", *keyword)))
            return false;
    }
    if (reader->failed || !strchr(" \t", *at))
        return false;
    skip_blanks(reader, at);
    return true;
}

const char *dag_take_rest(struct dag_reader *reader)
{
    const char *rest = reader->rest;

    reader->rest += strlen(rest);
    return rest;
}

void dag_expect_end(struct dag_reader *reader)
{
    if (*reader->rest == '#')
        dag_fail(reader, "a comment must have a line of its own");
    else if (*reader->rest)
        dag_fail(reader, "%s does not take '%.200s'", reader->command, reader->rest);
}

const char *dag_scoped_path(struct dag_reader *reader, const char *path)
{
    const char *directory = reader->scope->directory;
    g_autofree char *whole = *directory ? path_from(directory, path) : NULL;

    return graph_keep(reader->graph, whole ? whole : path);
}
