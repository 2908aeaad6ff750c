/* The arguments, environment and owner of a job.
 *
 * In version 2 of HTCondor's syntax for the first two, blanks separate words, single quotes keep
 * them together, and '' in quotes is a quote. Version 1 has no quoting. */
#include <pwd.h>
#include <string.h>

#include "classad/function.h"

enum { WORD_STEPS = 4, ENTRY_STEPS = 16, NAME_SERVICE_STEPS = CLASSAD_MAX_EVAL_STEPS / 20 };

static const char blanks[] = " \t\r\n";

/* Words */

/* Returns where the word ends, or NULL if a quote is left open. */
static const char *read_word(const char *text, bool quoting, GString *word)
{
    bool quoted = false;

    for (; *text && (quoted || !strchr(blanks, *text)); text++) {
        if (!quoting || *text != '\'')
            g_string_append_c(word, *text);
        else if (quoted && text[1] == '\'')
            g_string_append_c(word, *text++);
        else
            quoted = !quoted;
    }
    return quoted ? NULL : text;
}

/* A list of strings, or error. */
static struct ca_value split_words(struct ca_evaluation *evaluation, const char *text, bool quoting)
{
    GArray *words = ca_values_new();

    while (text && *(text += strspn(text, blanks)) && ca_spend(evaluation, WORD_STEPS)) {
        GString *word = g_string_new(NULL);

        text = read_word(text, quoting, word);
        ca_values_add(words, ca_take_string(evaluation, word));
    }
    if (text && !ca_aborted(evaluation))
        return ca_take_list(evaluation, words);
    g_array_unref(words);
    return ca_error();
}

/* Quotes only the runs of characters that need it. */
static void append_word(GString *out, const char *word)
{
    static const char special[] = " \t\r\n'";

    g_string_append(out, out->len > 0 ? " " : "");
    g_string_append(out, *word ? "" : "''");
    for (bool quoted = false; *word || quoted; word++) {
        if (quoted != (*word && strchr(special, *word))) {
            g_string_append_c(out, '\'');
            quoted = !quoted;
        }
        if (!*word)
            break;
        g_string_append_len(out, *word == '\'' ? "''" : word, *word == '\'' ? 2 : 1);
    }
}

/* Arguments */

/* 1 or 2; 0 if the call asks for another. */
static int64_t version_of(const struct ca_call *call)
{
    int64_t version = call->count > 1 ? call->args[1].integer : 2;

    return version == 1 || version == 2 ? version : 0;
}

static struct ca_value arguments_to_list(const struct ca_call *call)
{
    if (!version_of(call))
        return ca_error();
    return split_words(call->evaluation, call->args[0].string, version_of(call) == 2);
}

static struct ca_value list_to_arguments(const struct ca_call *call)
{
    const struct ca_list *list = call->args[0].list;
    int64_t version = version_of(call);
    g_autoptr(GString) out = g_string_new(NULL);

    for (size_t i = 0; i < list->count && ca_string_fits(call->evaluation, out); i++) {
        struct ca_value word = ca_list_member(call->evaluation, list, i);

        if (word.type != CLASSAD_STRING || (version == 1 && strpbrk(word.string, blanks)))
            return ca_error();
        if (version == 2)
            append_word(out, word.string);
        else
            g_string_append_printf(out, "%s%s", out->len > 0 ? " " : "", word.string);
    }
    return version ? ca_take_string(call->evaluation, g_steal_pointer(&out)) : ca_error();
}

/* Environments: trees from each NAME to its NAME=VALUE. */

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return strcmp(a, b);
}

static GTree *environment_new(void)
{
    return g_tree_new_full(compare_names, NULL, g_free, g_free);
}

/* A $$(macro) that is still to be expanded may stand for a whole entry. */
static bool environment_set(GTree *environment, const char *text, size_t length)
{
    g_autofree char *entry = g_strndup(text, length);
    size_t name_length = strcspn(entry, "=");

    if (name_length == 0 || (name_length == length && !strstr(entry, "$$")))
        return false;
    g_tree_insert(environment, g_strndup(text, name_length), g_steal_pointer(&entry));
    return true;
}

static struct ca_value environment_text(struct ca_evaluation *evaluation, GTree *environment)
{
    GString *out = g_string_new(NULL);

    for (GTreeNode *node = g_tree_node_first(environment); node; node = g_tree_node_next(node))
        append_word(out, g_tree_node_value(node));
    return ca_take_string(evaluation, out);
}

/* Entries end at a semicolon, unless the text starts with another mark. */
static struct ca_value environment_v1_to_v2(const struct ca_call *call)
{
    g_autoptr(GTree) environment = environment_new();
    const char *text = call->args[0].string;
    char mark = *text && strchr("!#$%&*+,-/:<>?@^`|~", *text) ? *text : ';';
    const char skipped[] = { ' ', '\t', '\r', '\n', mark, '\0' };

    while (*(text += strspn(text, skipped))) {
        size_t length = strcspn(text, (char[]){ '\n', mark, '\0' });

        if (!ca_spend(call->evaluation, ENTRY_STEPS) || !environment_set(environment, text, length))
            return ca_error();
        text += length;
    }
    return environment_text(call->evaluation, environment);
}

static bool merge_into(struct ca_evaluation *evaluation, GTree *environment, struct ca_value text)
{
    struct ca_value entries =
        text.type == CLASSAD_STRING ? split_words(evaluation, text.string, true) : ca_error();

    for (size_t i = 0; !ca_is_error(entries) && i < entries.list->count; i++) {
        struct ca_value entry = entries.list->values[i];

        if (!ca_spend(evaluation, ENTRY_STEPS) ||
            !environment_set(environment, entry.string, entry.length))
            return false;
    }
    return !ca_is_error(entries);
}

static struct ca_value merge_environments(const struct ca_call *call)
{
    g_autoptr(GTree) environment = environment_new();

    for (size_t i = 0; i < call->count; i++) {
        if (!ca_is_undefined(call->args[i]) &&
            !merge_into(call->evaluation, environment, call->args[i]))
            return ca_error();
    }
    return environment_text(call->evaluation, environment);
}

/* Users */

static struct ca_value user_home(const struct ca_call *call)
{
    struct ca_value user = call->args[0];
    struct passwd entry;
    struct passwd *found = NULL;
    char buffer[4096];

    if (user.type == CLASSAD_STRING && ca_spend(call->evaluation, NAME_SERVICE_STEPS))
        getpwnam_r(user.string, &entry, buffer, sizeof buffer, &found);
    if (found)
        return ca_copy_string(call->evaluation, found->pw_dir, strlen(found->pw_dir));
    if (*ca_call_text(call, 1))
        return call->args[1];
    return user.type == CLASSAD_STRING ? ca_undefined() : ca_unsuited(user);
}

/* There are no user maps, so every name is one that its map lacks. */
static struct ca_value user_map(const struct ca_call *call)
{
    if (ca_is_error(call->args[0]) || ca_is_error(call->args[1]))
        return ca_error();
    return call->count > 3 ? call->args[3] : ca_undefined();
}

const struct ca_function ca_job_functions[] = {
    { "argsToList", "s|i", arguments_to_list, CA_TYPED, 0, 0 },
    { "listToArgs", "l|i", list_to_arguments, CA_TYPED, 0, 0 },
    { "envV1ToV2", "s", environment_v1_to_v2, CA_ERROR_FIRST, 0, 0 },
    { "mergeEnvironment", "*", merge_environments, CA_TYPED, 0, 0 },
    { "userHome", ".|.", user_home, CA_TYPED, 0, 0 },
    { "userMap", "..|..", user_map, CA_TYPED, 0, 0 },
    { 0 },
};
