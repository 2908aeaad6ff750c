#include "job/job_command.h"
#include "unit/unit.h"

static void assert_command(char **(*split)(const struct classad *, struct xp_error *),
                           const char *ad_text, const char *expected)
{
    struct classad *ad = classad_parse(ad_text, CLASSAD_NEW, NULL);
    struct xp_error err;
    g_auto(GStrv) words = split(ad, &err);
    g_autofree char *joined = words ? g_strjoinv("|", words) : g_strdup(err.text);

    UNIT_ASSERT_TEXT(joined, expected);
    classad_unref(ad);
}

static void test_new_attributes_beat_old_ones_unless_undefined(void)
{
    assert_command(job_arguments, "[Arguments = \"'a b' c\"; Args = \"x\"]", "a b|c");
    assert_command(job_arguments, "[Arguments = undefined; Args = \"'a  b'\"]", "'a|b'");
    assert_command(job_environment, "[Environment = \"A=1 B=2 A=3\"; Env = \"C=4\"]", "B=2|A=3");
    assert_command(job_environment, "[Env = \"A=1 2; B=\"]", "A=1 2|B=");
}

static void test_a_variable_needs_a_name_and_a_value(void)
{
    assert_command(job_environment, "[Environment = \"A=1 B\"]",
                   "the job's environment is wrong: 'B' is not of the form NAME=VALUE");
}

static void test_any_words_survive_quoting(void)
{
    static const char *const words[] = { "", "'", "''", "a b", "\n\t", "\"", "\\", "é", NULL };
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) split = NULL;

    for (const char *const *word = words; *word; word++)
        job_words_append(text, *word);
    split = job_words_split(text->str, NULL);
    CU_ASSERT(split && g_strv_equal((const char *const *)split, words));
    CU_ASSERT_PTR_NULL(job_words_split("it's", NULL));
}

UNIT_SUITE(job_command)
{
    CU_ADD_TEST(suite, test_new_attributes_beat_old_ones_unless_undefined);
    CU_ADD_TEST(suite, test_a_variable_needs_a_name_and_a_value);
    CU_ADD_TEST(suite, test_any_words_survive_quoting);
}
