#include "transfer/manifest.h"

/* Each entry is one of these, a name and a comma. */
enum { MADE = '+', LACKING = '-' };

void manifest_add(GString *manifest, const char *listed, bool is_made)
{
    g_string_append_printf(manifest, "%c%s,", is_made ? MADE : LACKING, listed);
}

char *manifest_merge(const char *one, const char *other)
{
    g_autofree char *both = g_strconcat(one, other, NULL);
    g_auto(GStrv) entries = g_strsplit(both, ",", -1);
    g_autoptr(GHashTable) made = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    GString *merged;

    if (!*one || !*other)
        return g_strdup("");
    for (char **entry = entries; *entry; entry++) {
        if (**entry == MADE)
            g_hash_table_add(made, *entry + 1);
    }
    merged = g_string_new(MANIFEST_BLANK);
    for (char **entry = entries; *entry; entry++) {
        if (**entry && g_hash_table_add(told, *entry + 1))
            manifest_add(merged, *entry + 1, g_hash_table_contains(made, *entry + 1));
    }
    return g_string_free(merged, FALSE);
}

char *manifest_first_lack(const char *manifest)
{
    g_auto(GStrv) entries = g_strsplit(manifest, ",", -1);

    for (char **entry = entries; *entry; entry++) {
        if (**entry == LACKING)
            return g_strdup(*entry + 1);
    }
    return NULL;
}
