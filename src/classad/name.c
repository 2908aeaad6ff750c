#include "classad/name.h"

#include <string.h>

#include "base/hash.h"
#include "classad/classad.h"
#include "classad/meter.h"

enum { BYTES_PER_NAME = 64 }; /* apart from its text */
enum { RECENT_NAMES = 512 };

static const struct {
    const char *text;
    enum ca_role role;
} roles[] = {
    { "my", CA_ROLE_MY },
    { "self", CA_ROLE_MY },
    { "target", CA_ROLE_TARGET },
    { "other", CA_ROLE_TARGET },
    { "root", CA_ROLE_ROOT },
    { "toplevel", CA_ROLE_ROOT },
    { "parent", CA_ROLE_PARENT },
    { "currenttime", CA_ROLE_CURRENT_TIME },
    { "servertime", CA_ROLE_CURRENT_TIME },
};

static const char *const keywords[] = { "true", "false", "undefined", "error", "is", "isnt", NULL };

static int64_t *lent_bytes;

static GHashTable *spellings(void)
{
    static GHashTable *table;

    if (!table)
        table = g_hash_table_new(xp_hash_text, g_str_equal);
    return table;
}

/* Most callers name an attribute by a constant, whose address then says where to look first. */
static const struct ca_name *find_spelling(const char *text)
{
    static const struct ca_name *recent[RECENT_NAMES];
    const struct ca_name **last = &recent[ca_hash_address(text) % RECENT_NAMES];

    if (!*last || strcmp((*last)->text, text) != 0)
        *last = g_hash_table_lookup(spellings(), text);
    return *last;
}

static enum ca_role role_of(const char *folded)
{
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (strcmp(roles[i].text, folded) == 0)
            return roles[i].role;
    }
    return CA_ROLE_NONE;
}

static bool is_identifier(const char *folded)
{
    return folded[0] && !g_ascii_isdigit(folded[0]) &&
           !folded[strspn(folded, G_CSET_a_2_z G_CSET_DIGITS "_")] &&
           !g_strv_contains(keywords, folded);
}

static const struct ca_name *add_spelling(const char *text)
{
    g_autofree char *folded = g_ascii_strdown(text, -1);
    size_t size = strlen(text) + 1;
    struct ca_name *name = g_malloc(sizeof *name + size);

    name->key = strcmp(folded, text) == 0 ? name : ca_name_intern(folded);
    name->role = name->key == name ? role_of(folded) : name->key->role;
    name->column = 0;
    name->needs_quotes = name->key == name ? !is_identifier(folded) : name->key->needs_quotes;
    memcpy(name->text, text, size);
    g_hash_table_insert(spellings(), name->text, name);
    return name;
}

const struct ca_name *ca_name_intern(const char *text)
{
    const struct ca_name *name = find_spelling(text);

    return name ? name : add_spelling(text);
}

static const struct ca_name *intern_within(const char *text, int64_t *bytes_left)
{
    const struct ca_name *name = find_spelling(text);

    if (name)
        return name;
    if (*bytes_left <= 0)
        return ca_name_find_key(text);
    *bytes_left -= BYTES_PER_NAME + (int64_t)strlen(text);
    return add_spelling(text);
}

void classad_lend_names(int64_t *bytes)
{
    lent_bytes = bytes;
}

const struct ca_name *ca_name_intern_parsed(const char *text)
{
    return lent_bytes ? intern_within(text, lent_bytes) : ca_name_intern(text);
}

const struct ca_name *ca_name_intern_computed(const char *text)
{
    static int64_t bytes_left = CLASSAD_MAX_EVAL_NAMES;

    return intern_within(text, &bytes_left);
}

const struct ca_name *ca_name_find_key(const char *text)
{
    const struct ca_name *name = find_spelling(text);
    g_autofree char *folded = NULL;

    if (name)
        return name->key;
    folded = g_ascii_strdown(text, -1);
    return g_hash_table_lookup(spellings(), folded);
}

const char *classad_fold_name(const char *name)
{
    return ca_name_intern(name)->key->text;
}
