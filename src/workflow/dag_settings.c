#include "workflow/dag_settings.h"

#include "config/statements.h"
#include "config/value_text.h"

static const struct {
    const char *name;
    bool is_truth;
} known[DAG_SETTINGS] = {
    [CHARTER_MAX_JOBS] = { "DAGMAN_MAX_JOBS_SUBMITTED" },
    [CHARTER_MAX_IDLE] = { "DAGMAN_MAX_JOBS_IDLE" },
    [CHARTER_MAX_PRE] = { "DAGMAN_MAX_PRE_SCRIPTS" },
    [CHARTER_MAX_POST] = { "DAGMAN_MAX_POST_SCRIPTS" },
    [CHARTER_MAX_HOLD] = { "DAGMAN_MAX_HOLD_SCRIPTS" },
    [CHARTER_ALWAYS_RUN_POST] = { "DAGMAN_ALWAYS_RUN_POST", true },
    [CHARTER_APPENDS_VARS] = { "DAGMAN_DEFAULT_APPEND_VARS", true },
    [CHARTER_AUTO_RESCUE] = { "DAGMAN_AUTO_RESCUE", true },
    [CHARTER_MAX_RESCUE] = { "DAGMAN_MAX_RESCUE_NUM" },
    [CHARTER_RESETS_RETRIES] = { "DAGMAN_RESET_RETRIES_UPON_RESCUE", true },
};

struct dag_settings dag_settings_of(const struct charter *options, const struct config *pool)
{
    struct dag_settings settings;

    for (int i = 0; i < DAG_SETTINGS; i++) {
        settings.value[i] = options->number[i];
        settings.is_option[i] = options->number[i] >= 0;
        dag_settings_offer(&settings, i,
                           known[i].is_truth ? config_bool(pool, known[i].name)
                                             : (int)config_int(pool, known[i].name));
    }
    return settings;
}

void dag_settings_offer(struct dag_settings *settings, enum charter_number which, int value)
{
    if (!settings->is_option[which])
        settings->value[which] = value;
}

static int take(struct dag_settings *settings, int which, struct macros *macros,
                struct xp_error *err)
{
    const struct macro *macro = macros_find(macros, known[which].name);
    g_autofree char *text = NULL;
    int64_t count = 0;
    bool truth = false;

    if (!macro)
        return 0;
    if (!(text = macros_expanded(macros, macro->value, macro->place, err)))
        return -1;
    if (known[which].is_truth ? !value_text_bool(text, &truth)
                              : !value_text_int(text, &count) || count < 0)
        return place_fail(macro->place, err, "%s must be %s, not '%.200s'", known[which].name,
                          known[which].is_truth ? "true or false" : "a count", text);
    dag_settings_offer(settings, which, known[which].is_truth ? truth : (int)MIN(count, INT32_MAX));
    return 0;
}

int dag_settings_read(struct dag_settings *settings, const char *path,
                      const struct surroundings *around, struct xp_error *err)
{
    struct lines *lines = lines_open(path, around, err);
    struct macros *macros = macros_new(around);
    int rc = lines ? statements_read(macros, lines, &(struct statement_hooks){ 0 }, err) : -1;

    for (int i = 0; i < DAG_SETTINGS && rc == 0; i++)
        rc = take(settings, i, macros, err);
    macros_free(macros);
    lines_close(lines);
    return rc;
}
