#include "config/config.h"
#include "config/settings.h"
#include "unit/scratch.h"
#include "unit/unit.h"

static struct config *loaded(const char *text, struct xp_error *err)
{
    char *directory = scratch_new();
    struct config *config;

    scratch_write(directory, CONFIG_FILE_NAME, text);
    config = config_load(directory, err);
    scratch_remove(directory);
    return config;
}

static void assert_refused(const char *text, const char *expected)
{
    struct xp_error err = { "" };

    CU_ASSERT_PTR_NULL(loaded(text, &err));
    UNIT_ASSERT_CONTAINS(err.text, expected);
}

/* `after` is NULL if the changes must be refused with `error`, leaving the file alone. */
static void assert_stored(const char *before, const char *changes, const char *after,
                          const char *error)
{
    char *directory = scratch_new();
    g_auto(GStrv) list = g_strsplit(changes, "|", -1);
    g_autofree char *text = NULL;
    struct xp_error err = { "" };

    scratch_write(directory, CONFIG_FILE_NAME, before);
    CU_ASSERT_EQUAL(config_store(directory, list, &err), after ? 0 : -1);
    text = scratch_read(directory, CONFIG_FILE_NAME);
    UNIT_ASSERT_TEXT(text, after ? after : before);
    if (error)
        UNIT_ASSERT_CONTAINS(err.text, error);
    scratch_remove(directory);
}

static void test_without_a_file_every_setting_has_its_default(void)
{
    struct config *config = config_load("/no/such/pool", NULL);

    UNIT_REQUIRE(config);
    for (size_t i = 0; setting_at(i); i++)
        CU_ASSERT_EQUAL(!config_string(config, setting_at(i)->name),
                        setting_is_family(setting_at(i)));
    CU_ASSERT_EQUAL(config_int(config, "NUM_CPUS"), config_int(config, "DETECTED_CPUS"));
    CU_ASSERT_EQUAL(config_warnings(config)->len, 0);
    config_free(config);
}

/* Loading checks no default, but does check the same value in parentheses. */
static void test_each_default_is_as_its_check_would_leave_it(void)
{
    struct config *defaults = loaded("", NULL);
    const struct setting *setting;

    for (size_t i = 0; (setting = setting_at(i)); i++) {
        bool is_evaluated = setting->type == SETTING_INT || setting->type == SETTING_REAL ||
                            setting->type == SETTING_BOOL;
        g_autofree char *text = NULL;
        struct config *checked;

        if (!setting->fallback || setting_is_family(setting) || setting->type == SETTING_TEXT ||
            setting->type == SETTING_ATTRIBUTES)
            continue;
        text = g_strdup_printf("%s = (%s)\n", setting->name, setting->fallback);
        UNIT_REQUIRE((checked = loaded(text, NULL)));
        if (is_evaluated)
            UNIT_ASSERT_TEXT(config_string(defaults, setting->name),
                             config_string(checked, setting->name));
        config_free(checked);
    }
    config_free(defaults);
}

static void test_numbers_may_be_expressions_over_macros(void)
{
    struct config *config = loaded("num_cpus = $(n) * 2\nn = 3\nSITE = $(SITE)-2\n", NULL);

    UNIT_REQUIRE(config);
    CU_ASSERT_EQUAL(config_int(config, "NUM_CPUS"), 6);
    UNIT_ASSERT_TEXT(config_string(config, "site"), "local-2");
    CU_ASSERT_EQUAL(config_warnings(config)->len, 0);
    config_free(config);
}

static void test_a_wrong_value_is_refused_with_its_line(void)
{
    assert_refused("NUM_CPUS = 4 # all", "not '4 # all'; a comment needs a line of its own");
    assert_refused("\nNUM_CPUS = many", "xpool.conf:2: NUM_CPUS must be a whole number");
    assert_refused("NUM_CPUS = -1", "from 0 to");
    assert_refused("SITE = two words", "xpool.conf:1: SITE must be one word");
    assert_refused("START = (", "xpool.conf:1: START is not an expression");
    assert_refused("STARTD_ATTRS = Room", "lists Room, which is not defined");
    assert_refused("STARTD_ATTRS = Room\nRoom = a b", "xpool.conf:2: Room is not an expression");
    assert_refused("include : xpool.conf", "does xpool.conf include itself?");
}

static void test_a_misspelt_name_gets_a_suggestion(void)
{
    struct config *config = loaded("NUM_CPU = 2", NULL);

    UNIT_REQUIRE(config && config_warnings(config)->len == 1);
    UNIT_ASSERT_CONTAINS(config_warnings(config)->pdata[0], "(did you mean NUM_CPUS?)");
    config_free(config);
}

static void test_storing_keeps_the_other_lines(void)
{
    assert_stored("# why\nnum_cpus = \\\n 1\nSITE = a", "NUM_CPUS=2",
                  "# why\nNUM_CPUS = 2\nSITE = a", NULL);
    assert_stored("SITE = a", "MEMORY=5|SITE", "MEMORY = 5\n", NULL);
    assert_stored("SITE = a \\", "MEMORY=5", "SITE = a \\\n\nMEMORY = 5\n", NULL);
    assert_stored("SITE = a\nif true\nSITE = b\nendif\n", "SITE=c",
                  "if true\nSITE = b\nendif\nSITE = c\n", NULL);
}

static void test_storing_mends_a_file_with_a_wrong_value(void)
{
    assert_stored("NUM_CPUS = many\n", "NUM_CPUS=2", "NUM_CPUS = 2\n", NULL);
}

static void test_a_refused_change_stores_none(void)
{
    assert_stored("SITE = a\n", "SITE=b|MEMORY=lots", NULL, "MEMORY must be a whole number");
    assert_stored("SITE = a\n", "NUM_CPU=2", NULL, "did you mean NUM_CPUS?");
    assert_stored("SITE = a\n", "SITE=b\nMEMORY=1", NULL, "must be one line");
    assert_stored("if true\nSITE = a\nendif\n", "SITE", NULL, "xpool.conf:2: SITE is set in a");
}

UNIT_SUITE(config)
{
    CU_ADD_TEST(suite, test_without_a_file_every_setting_has_its_default);
    CU_ADD_TEST(suite, test_each_default_is_as_its_check_would_leave_it);
    CU_ADD_TEST(suite, test_numbers_may_be_expressions_over_macros);
    CU_ADD_TEST(suite, test_a_wrong_value_is_refused_with_its_line);
    CU_ADD_TEST(suite, test_a_misspelt_name_gets_a_suggestion);
    CU_ADD_TEST(suite, test_storing_keeps_the_other_lines);
    CU_ADD_TEST(suite, test_storing_mends_a_file_with_a_wrong_value);
    CU_ADD_TEST(suite, test_a_refused_change_stores_none);
}
