/* xpool.conf, with the files that it includes. Settings that load must all be fit to read, and a
 * change to them must take effect. */
#include "classad/classad.h"
#include "config/config.h"
#include "config/settings.h"
#include "fuzz/fuzz.h"
#include "matchmaker/sharing_rules.h"
#include "schedd/admission.h"
#include "schedd/rules.h"

static void check_expr(const struct config *config, const char *name)
{
    struct classad_expr *expr = config_expr(config, name);

    FUZZ_REQUIRE(expr, "%s", name);
    classad_expr_unref(expr);
}

static void check_setting(const struct config *config, const char *name)
{
    const struct setting *setting = setting_find(name);
    g_auto(GStrv) items = config_list(config, name);

    if (setting->type == SETTING_INT)
        FUZZ_REQUIRE(config_int(config, name) >= setting->min &&
                         config_int(config, name) <= setting->max,
                     "%s", name);
    if (setting->type == SETTING_EXPR)
        check_expr(config, name);
    for (char **item = items; setting->type == SETTING_ATTRIBUTES && *item; item++)
        check_expr(config, *item);
}

static void use(const struct config *config)
{
    const GPtrArray *names = config_macros(config)->names;

    for (guint i = 0; i < names->len; i++) {
        if (setting_find(names->pdata[i]))
            check_setting(config, names->pdata[i]);
    }
    sharing_rules_free(sharing_rules_new(config, "example", false));
    site_rules_free(site_rules_new(config));
    admission_free(admission_new(config));
}

static void check_change(void)
{
    struct xp_error err;
    struct config *config;

    if (config_store(FUZZ_FOLDER, (char *[]){ "NUM_CPUS=77", "START", NULL }, &err) < 0)
        return;
    /* With $RANDOM_CHOICE() it need not load twice. */
    if ((config = config_load(FUZZ_FOLDER, &err)))
        FUZZ_REQUIRE(config_int(config, "NUM_CPUS") == 77, "%s", config_string(config, "NUM_CPUS"));
    config_free(config);
}

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    struct xp_error err = { "" };
    struct config *config;

    fuzz_write_files(input, CONFIG_FILE_NAME);
    config = config_load(FUZZ_FOLDER, &err);
    FUZZ_REQUIRE(config || *err.text, "a refusal");
    if (config) {
        use(config);
        check_change();
    } else {
        g_ptr_array_unref(config_check_file(FUZZ_FOLDER "/" CONFIG_FILE_NAME));
    }
    config_free(config);
}
