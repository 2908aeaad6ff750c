#include "job/job_command.h"

#include <string.h>

#include "config/value_text.h"

#define BLANKS " \t\r\n"

static char **finish_vector(GPtrArray *strings)
{
    g_ptr_array_add(strings, NULL);
    return (char **)g_ptr_array_free(strings, FALSE);
}

/* Returns the end of the word that starts at `at`, or NULL if a quote stays open. */
static const char *read_word(const char *at, GString *word)
{
    bool quoted = false;

    for (; *at && (quoted || !strchr(BLANKS, *at)); at++) {
        if (*at != '\'')
            g_string_append_c(word, *at);
        else if (quoted && at[1] == '\'')
            g_string_append_c(word, *at++);
        else
            quoted = !quoted;
    }
    return quoted ? NULL : at;
}

char **job_words_split(const char *text, struct xp_error *err)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    GString *word = g_string_new(NULL);

    while (text && *(text += strspn(text, BLANKS))) {
        text = read_word(text, g_string_truncate(word, 0));
        g_ptr_array_add(words, g_strndup(word->str, word->len));
    }
    g_string_free(word, TRUE);
    if (text)
        return finish_vector(words);
    g_ptr_array_unref(words);
    xp_fail(err, "a single quote is not closed; for a literal one, write '' within single quotes");
    return NULL;
}

void job_words_append(GString *words, const char *word)
{
    if (words->len > 0)
        g_string_append_c(words, ' ');
    if (*word && !strpbrk(word, BLANKS "'")) {
        g_string_append(words, word);
        return;
    }
    g_string_append_c(words, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            g_string_append_c(words, '\'');
        g_string_append_c(words, *word);
    }
    g_string_append_c(words, '\'');
}

/* Blanks before a name are dropped; those after a value are part of it. */
static char **split_old_variables(const char *text)
{
    GPtrArray *variables = g_ptr_array_new();

    while (*(text += strspn(text, BLANKS ";"))) {
        size_t length = strcspn(text, ";\n");

        g_ptr_array_add(variables, g_strndup(text, length));
        text += length;
    }
    return finish_vector(variables);
}

char **job_variables_split(const char *text, bool old_syntax, struct xp_error *err)
{
    char **variables = old_syntax ? split_old_variables(text) : job_words_split(text, err);

    for (char **variable = variables; variable && *variable; variable++) {
        if (**variable == '=' || !strchr(*variable, '=')) {
            xp_fail(err, "'%.200s' is not of the form NAME=VALUE", *variable);
            g_strfreev(variables);
            return NULL;
        }
    }
    return variables;
}

static guint hash_variable_name(gconstpointer variable)
{
    guint hash = 0;

    for (const unsigned char *at = variable; *at != '='; at++)
        hash = hash * 33 + *at;
    return hash;
}

static gboolean same_variable_name(gconstpointer a, gconstpointer b)
{
    return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}

void job_variables_drop_repeats(char **variables)
{
    GHashTable *last = g_hash_table_new(hash_variable_name, same_variable_name);
    char **kept = variables;

    for (char **variable = variables; *variable; variable++)
        g_hash_table_add(last, *variable);
    for (char **variable = variables; *variable; variable++) {
        if (g_hash_table_lookup(last, *variable) == *variable)
            *kept++ = *variable;
        else
            g_free(*variable);
    }
    *kept = NULL;
    g_hash_table_unref(last);
}

/* The string in the attribute `name`, else in `old_name`, else an empty one. */
static char *either_string(const struct classad *job, const char *name, const char *old_name,
                           bool *is_old)
{
    char *text = classad_eval_string(job, name, NULL);

    *is_old = !text;
    if (!text)
        text = classad_eval_string(job, old_name, NULL);
    return text ? text : g_strdup("");
}

char **job_arguments(const struct classad *job, struct xp_error *err)
{
    bool is_old;
    char *text = either_string(job, "Arguments", "Args", &is_old);
    char **arguments = is_old ? value_text_list(text, BLANKS) : job_words_split(text, err);

    if (!arguments)
        xp_wrap(err, "the job's arguments are wrong");
    g_free(text);
    return arguments;
}

char **job_environment(const struct classad *job, struct xp_error *err)
{
    bool is_old;
    char *text = either_string(job, "Environment", "Env", &is_old);
    char **variables = job_variables_split(text, is_old, err);

    if (variables)
        job_variables_drop_repeats(variables);
    else
        xp_wrap(err, "the job's environment is wrong");
    g_free(text);
    return variables;
}

char **job_command_line(const struct classad *job, struct xp_error *err)
{
    g_autofree char *program = classad_eval_string(job, "Cmd", NULL);
    g_auto(GStrv) arguments = program ? job_arguments(job, err) : NULL;
    g_autoptr(GStrvBuilder) line = g_strv_builder_new();

    if (!program)
        xp_fail(err, "its attribute Cmd is not a string");
    if (!arguments)
        return NULL;
    g_strv_builder_add(line, program);
    g_strv_builder_addv(line, (const char **)arguments);
    return g_strv_builder_end(line);
}
