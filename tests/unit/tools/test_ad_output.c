#include <jansson.h>

#include "tools/ad_output.h"
#include "unit/tools/capture.h"
#include "unit/unit.h"

static const struct cli_option options[] = { AD_OUTPUT_OPTIONS, { 0 } };
static const struct cli_command command = { .options = options };

static void print_job(struct ad_output *output, int proc, const char *note)
{
    struct classad *cluster =
        classad_parse("[ ClusterId = 12; note = 0; Next = ProcId + 1 ]", CLASSAD_NEW, NULL);
    struct classad *job = classad_new();

    classad_chain(job, cluster);
    classad_set_int(job, "ProcId", proc);
    classad_set_string(job, "note", note);
    ad_output_print(output, job);
    classad_unref(job);
    classad_unref(cluster);
}

/* What a command with these options prints of jobs that have this note. */
static const char *printed(const char *words, int job_count, const char *note)
{
    char *line = g_strconcat("xqueue ", words, NULL);
    char **argv = g_strsplit(line, " ", -1);
    struct cli cli = cli_begin(&command, argv);
    struct ad_output *output = ad_output_new(capture_begin(), AD_FORMAT_NONE);

    for (int option; (option = cli_next(&cli)) != CLI_END;)
        ad_output_take_option(output, &cli, option);
    for (int proc = 0; proc < job_count; proc++)
        print_job(output, proc, note);
    ad_output_finish(output);
    ad_output_free(output);
    g_strfreev(argv);
    g_free(line);
    return capture_text();
}

static void test_letters_lay_out_the_values(void)
{
    static const char *const cases[][2] = {
        { "-af Note Next Nope", "hi 1 undefined\nhi 2 undefined\n" },
        { "-af:j Next*2", "12.0 2\n12.1 4\n" },
        { "-af:l note next", "note = hi next = 1\nnote = hi next = 2\n" },
        { "-af:V Note Next", "\"hi\" 1\n\"hi\" 2\n" },
        { "-af:r Next Nope 7", "ProcId + 1 undefined 7\nProcId + 1 undefined 7\n" },
        { "-af:, Note Next", "hi, 1\nhi, 2\n" },
        { "-af:ht Note Next", "Note\tNext\nhi\t1\nhi\t2\n" },
        { "-af:n Note Next", "hi\n 1\nhi\n 2\n" },
        { "-af:jlng Next", "ID = 12.0\nNext = 1\n\nID = 12.1\nNext = 2\n" },
        { "-af:jh Note Next", "ID   Note Next\n12.0 hi   1\n12.1 hi   2\n" },
        { "-af Note --autoformat Next", "hi 1\nhi 2\n" },
        { "-attributes procid,Nope", "ProcId = 0\n\nProcId = 1\n" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        UNIT_ASSERT_TEXT(printed(cases[i][0], 2, "hi"), cases[i][1]);
}

static void test_long_is_the_whole_chain_sorted(void)
{
    UNIT_ASSERT_TEXT(printed("-l", 1, "hi"),
                     "ClusterId = 12\nNext = ProcId + 1\nnote = \"hi\"\nProcId = 0\n");
}

static void test_no_ads_are_no_text_or_an_empty_array(void)
{
    UNIT_ASSERT_TEXT(printed("-long", 0, ""), "");
    UNIT_ASSERT_TEXT(printed("-af:h Note", 0, ""), "");
    UNIT_ASSERT_TEXT(printed("-json -long", 0, ""), "[]\n");
}

static const char forged_note[] = "a\nOwner = root\033[2J\xc2\x9b\x7f\xe2\x80\xa8";

static void test_text_forges_no_line_and_steers_no_terminal(void)
{
    static const char *const formats[] = { "-af Note", "-af:V Note", "-af:r Note",
                                           "-attributes Note" };

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const char *text = printed(formats[i], 1, forged_note);

        UNIT_ASSERT_TEXT(strpbrk(text, "\n\033\x9b\x7f\xa8"), "\n");
    }
}

static void test_json_keeps_the_text_exactly(void)
{
    const char *text = printed("-json", 2, forged_note);
    json_t *ads = json_loads(text, 0, NULL);

    CU_ASSERT_PTR_NULL(strpbrk(text, "\033\x9b\x7f\xa8"));
    CU_ASSERT_EQUAL(json_array_size(ads), 2);
    UNIT_ASSERT_TEXT(json_string_value(json_object_get(json_array_get(ads, 1), "note")),
                     forged_note);
    json_decref(ads);
}

UNIT_SUITE(ad_output)
{
    CU_ADD_TEST(suite, test_letters_lay_out_the_values);
    CU_ADD_TEST(suite, test_long_is_the_whole_chain_sorted);
    CU_ADD_TEST(suite, test_no_ads_are_no_text_or_an_empty_array);
    CU_ADD_TEST(suite, test_text_forges_no_line_and_steers_no_terminal);
    CU_ADD_TEST(suite, test_json_keeps_the_text_exactly);
}
