/* macros.c - the table of macros. expansion.c expands them. */
#include "config/macros.h"

#include "config/value_text.h"

#include <string.h>

static guint hash_name(gconstpointer name)
{
    guint hash = 0;

    for (const unsigned char *at = name; *at; at++)
        hash = hash * 33 + (*at | 0x20U); /* the bit in which the cases of a letter differ */
    return hash;
}

static gboolean same_name(gconstpointer a, gconstpointer b)
{
    return strcmp(a, b) == 0 || g_ascii_strcasecmp(a, b) == 0;
}

GHashTable *macros_name_table(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_name, same_name, NULL, free_value);
}

size_t macros_name_length(const char *text)
{
    size_t length = 0;

    while (g_ascii_isalnum(text[length]) || text[length] == '_' || text[length] == '.')
        length++;
    return length;
}

bool macros_is_name(const char *text)
{
    return *text && text[macros_name_length(text)] == '\0';
}

char *macros_quote(const char *text)
{
    GString *quoted = g_string_new(text);

    value_text_replace(quoted, "$", "$(DOLLAR)");
    return g_string_free(quoted, FALSE);
}

static void free_definitions(struct macro *macro)
{
    while (macro) {
        struct macro *hidden = macro->hidden;

        g_free(macro->name);
        g_free(macro->value);
        g_free(macro);
        macro = hidden;
    }
}

struct macros *macros_new(const struct surroundings *around)
{
    struct macros *macros = g_new0(struct macros, 1);

    macros->around = *around;
    macros->by_name = macros_name_table(NULL);
    macros->names = g_ptr_array_new_with_free_func(g_free);
    return macros;
}

void macros_free(struct macros *macros)
{
    if (!macros)
        return;
    for (guint i = 0; i < macros->names->len; i++)
        free_definitions(macros_find(macros, macros->names->pdata[i]));
    g_hash_table_unref(macros->by_name);
    g_clear_pointer(&macros->arguments, g_hash_table_unref);
    g_ptr_array_unref(macros->names);
    g_free(macros);
}

static uint32_t second_letter_bit(const char *name)
{
    return UINT32_C(1) << (*name ? name[1] & 31 : 0);
}

/* A job's ad takes hundreds of commands that its file does not have. */
struct macro *macros_find(const struct macros *macros, const char *name)
{
    return macros->initials[*name & 31] & second_letter_bit(name)
               ? g_hash_table_lookup(macros->by_name, name)
               : NULL;
}

struct macro *macros_set_argument(struct macros *macros, const char *name, const char *value)
{
    struct macro *macro = g_new(struct macro, 1);

    *macro = (struct macro){ .name = g_strdup(name), .value = g_strdup(value) };
    if (!macros->arguments)
        macros->arguments = macros_name_table((GDestroyNotify)free_definitions);
    g_hash_table_replace(macros->arguments, macro->name, macro);
    return macro;
}

struct macro *macros_find_argument(const struct macros *macros, const char *name)
{
    struct macro *argument =
        macros->arguments ? g_hash_table_lookup(macros->arguments, name) : NULL;
    const struct macro *defined = argument ? macros_find(macros, name) : NULL;

    return defined && defined->is_item ? NULL : argument;
}

struct macro *macros_find_meant(const struct macros *macros, const char *name)
{
    struct macro *argument = macros_find_argument(macros, name);

    return argument ? argument : macros_find(macros, name);
}

struct macro *macros_push(struct macros *macros, const char *name, const char *value,
                          struct place place)
{
    struct macro *macro = g_new(struct macro, 1);
    gpointer key;
    gpointer hidden = NULL;

    if (!g_hash_table_lookup_extended(macros->by_name, name, &key, &hidden)) {
        key = g_strdup(name);
        macros->initials[*name & 31] |= second_letter_bit(name);
        g_ptr_array_add(macros->names, key);
    }
    *macro = (struct macro){
        .name = g_strdup(name), .value = g_strdup(value), .place = place, .hidden = hidden
    };
    g_hash_table_insert(macros->by_name, key, macro);
    return macro;
}

void macros_pop(struct macros *macros, const char *name)
{
    gpointer key;
    gpointer found;

    if (g_hash_table_lookup_extended(macros->by_name, name, &key, &found)) {
        struct macro *macro = found;

        g_hash_table_insert(macros->by_name, key, g_steal_pointer(&macro->hidden));
        free_definitions(macro);
    }
}

struct macro *macros_define(struct macros *macros, const char *name, const char *value,
                            struct place place)
{
    struct macro *macro = macros_push(macros, name, value, place);

    macro->used = macro->hidden && macro->hidden->used;
    if (!strchr(value, '$')) /* it cannot refer to the definitions before it */
        free_definitions(g_steal_pointer(&macro->hidden));
    return macro;
}
