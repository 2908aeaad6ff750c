#include "config/settings.h"

#include <glib.h>
#include <string.h>

#include "base/text.h"
#include "config/macros.h"
#include "config/settings_tables.h"

static const struct setting *const tables[] = {
    machine_settings,  queue_settings, workflow_settings, sharing_settings,
    transfer_settings, mpi_settings,   pool_settings,
};

/* Every command loads the settings, so finding one must be quick. */
struct setting_index {
    GPtrArray *all;
    GHashTable *by_name;
};

static const struct setting_index *setting_index(void)
{
    static struct setting_index index;

    if (g_once_init_enter(&index.by_name)) {
        GHashTable *by_name = macros_name_table(NULL);

        index.all = g_ptr_array_new();
        for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
            for (const struct setting *setting = tables[i]; setting->name; setting++) {
                g_ptr_array_add(index.all, (void *)setting);
                g_hash_table_insert(by_name, (void *)setting->name, (void *)setting);
            }
        }
        g_once_init_leave(&index.by_name, by_name);
    }
    return &index;
}

const struct setting *setting_at(size_t index)
{
    const GPtrArray *all = setting_index()->all;

    return index < all->len ? all->pdata[index] : NULL;
}

bool setting_is_family(const struct setting *setting)
{
    return strchr(setting->name, '*');
}

char *setting_member(const char *family, const char *name)
{
    size_t before = strcspn(family, "*");
    size_t after = strlen(family + before + 1);
    size_t length = strlen(name);

    if (length <= before + after || g_ascii_strncasecmp(family, name, before) != 0 ||
        g_ascii_strcasecmp(family + before + 1, name + length - after) != 0)
        return NULL;
    return g_strndup(name + before, length - before - after);
}

const struct setting *setting_find(const char *name)
{
    const struct setting *family = NULL;
    const struct setting *setting = g_hash_table_lookup(setting_index()->by_name, name);

    if (setting)
        return setting;
    for (size_t i = 0; (setting = setting_at(i)); i++) {
        g_autofree char *member =
            setting_is_family(setting) ? setting_member(setting->name, name) : NULL;

        if (member && (!family || strlen(setting->name) > strlen(family->name)))
            family = setting;
    }
    return family;
}

const char *setting_default_text(const struct setting *setting)
{
    if (setting->detect)
        return "detected";
    return setting->fallback && *setting->fallback ? setting->fallback : "none";
}

const char *setting_nearest(const char *name)
{
    struct xp_nearest nearest = { .word = name };
    const struct setting *setting;

    for (size_t i = 0; (setting = setting_at(i)); i++)
        xp_nearest_offer(&nearest, setting->name);
    return nearest.best;
}
