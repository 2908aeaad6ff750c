#include "flow/language/names.h"

#include <string.h>

#include "base/hash.h"
#include "base/text.h"

static guint hash_name(const void *key)
{
    const char *name = key;
    char folded[FLOW_LONGEST_NAME + 1];
    size_t length = 0;

    for (; name[length] && length < FLOW_LONGEST_NAME; length++)
        folded[length] = g_ascii_tolower(name[length]);
    folded[length] = '\0';
    return xp_hash_text(folded);
}

static gboolean names_equal(const void *a, const void *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

GHashTable *fl_names_new(void)
{
    return g_hash_table_new(hash_name, names_equal);
}

/* Sorted, since a table's order differs from run to run. */
const char *fl_names_nearest(GHashTable *names, const char *word)
{
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
    struct xp_nearest nearest = { .word = word };

    for (const GList *link = sorted; link; link = link->next)
        xp_nearest_offer(&nearest, link->data);
    return nearest.best;
}

int fl_refuse_unknown(const char *what, struct fl_name name, const char *guess,
                      struct xp_error *err)
{
    g_autofree char *shown = xp_shown_line(name.text);

    if (guess)
        return flow_place_fail(name.place, err, "there is no %s '%s' (did you mean %s?)", what,
                               shown, guess);
    return flow_place_fail(name.place, err, "there is no %s '%s'", what, shown);
}

int fl_refuse_repeated(struct fl_name name, struct flow_place first, struct xp_error *err)
{
    g_autofree char *shown = xp_shown_line(name.text);

    if (first.file == name.place.file)
        return flow_place_fail(name.place, err, "'%s' is already declared, at line %d", shown,
                               first.line);
    return flow_place_fail(name.place, err, "'%s' is already declared, at line %d of %s", shown,
                           first.line, first.file);
}
