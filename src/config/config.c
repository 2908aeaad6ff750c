#include "config/config.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "classad/classad.h"
#include "config/config_text.h"
#include "config/setting_guess.h"
#include "config/settings.h"
#include "config/value_text.h"

enum { MOST_MISTAKES = 100, MOST_GUESSES = 100 };

struct config {
    char *directory;
    char **environment;
    struct macros *macros;
    GHashTable *values; /* by name, expanded; a number is in digits */
    GPtrArray *warnings;
    GPtrArray *mistakes; /* borrowed; NULL unless loading goes on after one */
    int forgiven;        /* with the repeats that a file which includes itself makes */
};

/* The defaults, for the file at path. */
static struct config *config_new(const char *path)
{
    struct config *config = g_new0(struct config, 1);
    char *whole = g_canonicalize_filename(path, NULL);

    config->directory = g_path_get_dirname(whole);
    config->environment = g_get_environ();
    config->macros = macros_new(&(struct surroundings){ config->directory, config->environment });
    config->values = macros_name_table(g_free);
    config->warnings = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; setting_at(i); i++) {
        const struct setting *setting = setting_at(i);
        char *value = setting->detect ? setting->detect() : g_strdup(setting->fallback);

        if (value)
            macros_define(config->macros, setting->name, value, (struct place){ 0 });
        g_free(value);
    }
    g_free(whole);
    return config;
}

void config_free(struct config *config)
{
    if (!config)
        return;
    g_ptr_array_unref(config->warnings);
    g_hash_table_unref(config->values);
    macros_free(config->macros);
    g_strfreev(config->environment);
    g_free(config->directory);
    g_free(config);
}

/* Notes a mistake, and tells whether to look for more. */
static bool forgive(void *context, const struct xp_error *err)
{
    struct config *config = context;
    GPtrArray *mistakes = config->mistakes;

    if (!mistakes || ++config->forgiven > MOST_MISTAKES)
        return false;
    if (!g_ptr_array_find_with_equal_func(mistakes, err->text, g_str_equal, NULL))
        g_ptr_array_add(mistakes, g_strdup(err->text));
    return true;
}

/* A macro that does not expand gets no value, and no further check. */
static int expand_all(struct config *config, struct xp_error *err)
{
    for (guint i = 0; i < config->macros->names->len; i++) {
        char *name = config->macros->names->pdata[i];
        GString *value = g_string_new(NULL);
        int rc = macros_value(config->macros, macros_find(config->macros, name), value, err);

        g_strstrip(value->str);
        g_hash_table_insert(config->values, name, g_string_free(value, rc < 0));
        if (rc < 0 && !forgive(config, err))
            return -1;
    }
    return 0;
}

static int check_int(struct config *config, char *name, const struct setting *setting,
                     struct xp_error *err)
{
    const char *text = config_string(config, name);
    int64_t number;

    if (g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0 ||
        !value_text_int(text, &number) || number < setting->min || number > setting->max)
        return xp_fail(err,
                       "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%.200s'",
                       name, setting->min, setting->max, text);
    g_hash_table_insert(config->values, name, g_strdup_printf("%" PRId64, number));
    return 0;
}

static int check_real(struct config *config, char *name, const struct setting *setting,
                      struct xp_error *err)
{
    const char *text = config_string(config, name);
    double number;

    if (!value_text_real(text, &number) ||
        !(number >= (double)setting->min && number <= (double)setting->max))
        return xp_fail(err, "%s must be a number from %" PRId64 " to %" PRId64 ", not '%.200s'",
                       name, setting->min, setting->max, text);
    g_hash_table_insert(config->values, name, g_strdup_printf("%.15g", number));
    return 0;
}

static int check_bool(struct config *config, char *name, struct xp_error *err)
{
    const char *text = config_string(config, name);
    bool value;

    if (!value_text_bool(text, &value))
        return xp_fail(err, "%s must be true or false, not '%.200s'", name, text);
    g_hash_table_insert(config->values, name, g_strdup(value ? "true" : "false"));
    return 0;
}

static int check_word(const struct config *config, const char *name, struct xp_error *err)
{
    const char *text = config_string(config, name);
    bool is_word = *text;

    for (const char *at = text; *at; at++)
        is_word &= *at != ' ' && *at != '"' && !g_ascii_iscntrl(*at);
    return is_word ? 0
                   : xp_fail(err, "%s must be one word without quotes, not '%.200s'", name, text);
}

static int check_expr(const struct config *config, const char *name, struct xp_error *err)
{
    struct classad_expr *expr = classad_expr_parse(config_string(config, name), CLASSAD_OLD, err);

    if (!expr)
        return xp_wrap(err, "%s is not an expression", name);
    classad_expr_unref(expr);
    return 0;
}

static int check_attribute(const struct config *config, const struct macro *list, const char *name,
                           struct xp_error *err)
{
    struct macro *macro = macros_find(config->macros, name);

    if (!macro)
        return place_fail(list->place, err, "%s lists %.200s, which is not defined", list->name,
                          name);
    macro->used = true;
    if (config_string(config, name) && check_expr(config, name, err) < 0)
        return place_wrap(macro->place.file ? macro->place : list->place, err);
    return 0;
}

static int check_attributes(struct config *config, const char *list, struct xp_error *err)
{
    g_auto(GStrv) names = config_list(config, list);

    for (char **name = names; *name; name++) {
        if (check_attribute(config, macros_find(config->macros, list), *name, err) < 0 &&
            !forgive(config, err))
            return -1;
    }
    return 0;
}

static int check_setting(struct config *config, char *name, const struct setting *setting,
                         struct xp_error *err)
{
    int rc = 0;

    switch (setting->type) {
    case SETTING_INT:
        rc = check_int(config, name, setting, err);
        break;
    case SETTING_REAL:
        rc = check_real(config, name, setting, err);
        break;
    case SETTING_BOOL:
        rc = check_bool(config, name, err);
        break;
    case SETTING_TEXT:
        break;
    case SETTING_WORD:
        rc = check_word(config, name, err);
        break;
    case SETTING_EXPR:
        rc = check_expr(config, name, err);
        break;
    case SETTING_ATTRIBUTES:
        return check_attributes(config, name, err);
    }
    if (rc < 0 && err && setting->type != SETTING_EXPR && strstr(config_string(config, name), " #"))
        xp_fail(err, "%s; a comment needs a line of its own", err->text);
    return rc < 0 ? place_wrap(macros_find(config->macros, name)->place, err) : 0;
}

static void add_warning(void *config, const char *text)
{
    g_ptr_array_add(((struct config *)config)->warnings, g_strdup(text));
}

static void warn_of_unused(struct config *config, const struct macro *macro)
{
    const char *nearest = config->warnings->len < MOST_GUESSES ? setting_guess(macro->name) : NULL;
    struct xp_error warning;

    if (nearest)
        place_fail(macro->place, &warning, "%s is not a setting (did you mean %s?)", macro->name,
                   nearest);
    else
        place_fail(macro->place, &warning, "%s is not a setting, and nothing refers to it",
                   macro->name);
    add_warning(config, warning.text);
}

/* A default is written as its check would leave it. Checking all would slow each command's start.
 */
static bool needs_check(const struct setting *setting, const char *value)
{
    return value &&
           (setting->type == SETTING_ATTRIBUTES || g_strcmp0(value, setting->fallback) != 0);
}

static int check_all(struct config *config, struct xp_error *err)
{
    if (expand_all(config, err) < 0)
        return -1;
    for (guint i = 0; i < config->macros->names->len; i++) {
        char *name = config->macros->names->pdata[i];
        const struct setting *setting = setting_find(name);

        if (!setting)
            continue;
        macros_find(config->macros, name)->used = true;
        if (needs_check(setting, config_string(config, name)) &&
            check_setting(config, name, setting, err) < 0 && !forgive(config, err))
            return -1;
    }
    for (guint i = 0; i < config->macros->names->len; i++) {
        const struct macro *macro = macros_find(config->macros, config->macros->names->pdata[i]);

        if (!macro->used)
            warn_of_unused(config, macro);
    }
    return 0;
}

/* Closes lines. */
static struct config *load(const char *path, struct lines *lines, GPtrArray *mistakes,
                           struct xp_error *err)
{
    struct config *config = config_new(path);
    struct statement_hooks hooks = { .warn = add_warning, .forgive = forgive, .context = config };

    config->mistakes = mistakes;
    if (statements_read(config->macros, lines, &hooks, err) < 0 || check_all(config, err) < 0)
        g_clear_pointer(&config, config_free);
    lines_close(lines);
    return config;
}

static struct lines *open_file(const char *path, struct xp_error *err)
{
    return lines_open(path, &(struct surroundings){ .directory = "." }, err);
}

struct config *config_load(const char *pool_dir, struct xp_error *err)
{
    g_autofree char *path = g_build_filename(pool_dir, CONFIG_FILE_NAME, NULL);
    struct lines *lines = open_file(path, err);

    if (!lines && errno == ENOENT)
        lines = lines_of_text("", 0, path);
    return lines ? load(path, lines, NULL, err) : NULL;
}

GPtrArray *config_check_file(const char *path)
{
    GPtrArray *mistakes = g_ptr_array_new_with_free_func(g_free);
    struct xp_error err;
    struct lines *lines = open_file(path, &err);
    struct config *config = lines ? load(path, lines, mistakes, &err) : NULL;

    if (!config && !g_ptr_array_find_with_equal_func(mistakes, err.text, g_str_equal, NULL))
        g_ptr_array_add(mistakes, g_strdup(err.text));
    for (guint i = 0; config && i < config->warnings->len; i++)
        g_ptr_array_add(mistakes, g_strdup(config->warnings->pdata[i]));
    config_free(config);
    return mistakes;
}

struct config *config_load_text(const char *path, const GString *text, struct xp_error *err)
{
    return load(path, lines_of_text(text->str, text->len, path), NULL, err);
}

int config_scan_text(const char *path, const GString *text, const struct statement_hooks *hooks,
                     struct xp_error *err)
{
    struct config *config = config_new(path);
    struct lines *lines = lines_of_text(text->str, text->len, path);
    int rc = statements_read(config->macros, lines, hooks, err);

    lines_close(lines);
    config_free(config);
    return rc;
}

const char *config_string(const struct config *config, const char *name)
{
    return g_hash_table_lookup(config->values, name);
}

int64_t config_int(const struct config *config, const char *name)
{
    g_assert(setting_find(name) && setting_find(name)->type == SETTING_INT);
    return g_ascii_strtoll(config_string(config, name), NULL, 10);
}

double config_real(const struct config *config, const char *name)
{
    g_assert(setting_find(name) && setting_find(name)->type == SETTING_REAL);
    return g_ascii_strtod(config_string(config, name), NULL);
}

bool config_bool(const struct config *config, const char *name)
{
    g_assert(setting_find(name) && setting_find(name)->type == SETTING_BOOL);
    return strcmp(config_string(config, name), "true") == 0;
}

char **config_members(const struct config *config, const char *family)
{
    g_autoptr(GStrvBuilder) members = g_strv_builder_new();

    for (guint i = 0; i < config->macros->names->len; i++) {
        const char *name = config->macros->names->pdata[i];
        g_autofree char *member = setting_member(family, name);

        if (member && setting_find(name) == setting_find(family))
            g_strv_builder_add(members, member);
    }
    return g_strv_builder_end(members);
}

char **config_list(const struct config *config, const char *name)
{
    return value_text_list(config_string(config, name), COMMAS_AND_BLANKS);
}

struct classad_expr *config_expr(const struct config *config, const char *name)
{
    return classad_expr_parse(config_string(config, name), CLASSAD_OLD, NULL);
}

const struct macros *config_macros(const struct config *config)
{
    return config->macros;
}

const GPtrArray *config_warnings(const struct config *config)
{
    return config->warnings;
}
