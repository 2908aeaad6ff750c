#include "workflow/activity_dag.h"

#include <string.h>

#include "config/value_text.h"
#include "workflow/activity_jobs.h"

enum { LONGEST_TAG = 60, DIGEST_LENGTH = 16 };

static int take_call(struct charter *inner, const struct charter *outer, const struct node *node,
                     struct xp_error *err)
{
    const struct call_recipe *call = node->recipe->call;
    const struct call_entry *entry = &call->entries[0];

    if (call->replicas > 1)
        return place_fail((struct place){ entry->file, entry->line }, err,
                          "a DAG cannot have replicas; use retry");
    charter_append(inner, CHARTER_FILES, entry->source);
    charter_set_text(inner, CHARTER_FLOW_FOLDER, activity_folder(outer, entry));
    charter_set_text(inner, CHARTER_REQUIREMENTS, g_strdup(call->requirements));
    if (call->arguments)
        charter_set_list(inner, CHARTER_ARGUMENTS, g_strdupv((char **)call->arguments->pdata));
    inner->number[CHARTER_FORCE] = outer->number[CHARTER_FORCE] && node->progress.try == 0;
    return 0;
}

void activity_dag_copy_call(struct charter *to, const struct charter *from)
{
    charter_set_text(to, CHARTER_FLOW_FOLDER, g_strdup(from->text[CHARTER_FLOW_FOLDER]));
    charter_set_text(to, CHARTER_REQUIREMENTS, g_strdup(from->text[CHARTER_REQUIREMENTS]));
    charter_set_list(to, CHARTER_ARGUMENTS, g_strdupv(from->list[CHARTER_ARGUMENTS]));
}

int activity_dag_begin(struct charter *inner, const struct charter *outer, const struct node *node,
                       struct xp_error *err)
{
    if (node->recipe->call)
        return take_call(inner, outer, node, err);
    charter_append(inner, CHARTER_FILES, node->recipe->source);
    activity_dag_copy_call(inner, outer);
    inner->number[CHARTER_FORCE] = node->progress.is_stale;
    return 0;
}

/* Names */

/* In order, and with their names in lower case, since a flow may spell them in any way. */
static char **normal_form(char *const *arguments)
{
    char **normal = g_strdupv((char **)arguments);

    for (char **argument = normal; *argument; argument++) {
        for (char *at = *argument; *at && *at != '='; at++)
            *at = g_ascii_tolower(*at);
    }
    value_text_sort(normal, g_strv_length(normal), false);
    return normal;
}

static bool suits_a_name(const char *argument)
{
    static const char harmless[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.+-";
    const char *equals = argument + strspn(argument, harmless);

    return *equals == '=' && equals[1 + strspn(equals + 1, harmless)] == '\0';
}

static char *tag_of(char *const *arguments)
{
    g_auto(GStrv) normal = normal_form(arguments);
    g_autofree char *readable = g_strjoinv(",", normal);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    bool is_readable = strlen(readable) <= LONGEST_TAG;

    for (char **argument = normal; *argument; argument++) {
        is_readable &= suits_a_name(*argument);
        g_checksum_update(digest, (const guchar *)*argument, (gssize)strlen(*argument) + 1);
    }
    return is_readable ? g_strconcat(".", readable, NULL)
                       : g_strdup_printf(".%.*s", DIGEST_LENGTH, g_checksum_get_string(digest));
}

char *activity_dag_tagged(const struct charter *charter, const char *path)
{
    char *const *arguments = charter->list[CHARTER_ARGUMENTS];
    g_autofree char *tag = arguments[0] ? tag_of(arguments) : NULL;

    return g_strconcat(path, tag, NULL);
}
