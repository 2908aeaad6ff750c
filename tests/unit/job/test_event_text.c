#include <string.h>

#include "job/event_text.h"
#include "job/job_attributes.h"
#include "unit/unit.h"

static void test_a_reason_neither_ends_an_event_nor_begins_one(void)
{
    static const char *const rows[][2] = {
        { "no disk", "no disk" },  { "a\n...\n005 (001.000.000) b", "a ... 005 [001.000.000) b" },
        { " ...x", "'...x" },      { "\xc2\xa0...x", "'\xc2\xa0...x" },
        { "wait...", "wait... " }, { "a\xe2\x80\xa8z\xff", "a   z\xef\xbf\xbd" },
    };
    const struct outcome run = { 0 };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *removed = event_text_aborted(0, rows[i][0]);
        g_autofree char *evicted = event_text_evicted(0, &run, rows[i][0]);
        g_autofree char *line = g_strconcat(rows[i][1], "\n", NULL);

        UNIT_ASSERT_TEXT(strchr(removed, '\t') + 1, line);
        UNIT_ASSERT_TEXT(strstr(evicted, "\tReason: ") + strlen("\tReason: "), line);
    }
}

static void test_an_address_is_no_option_file_command_or_header(void)
{
    static const char *const refused[] = { "-a",    "+box", "a/b",    "|sh",        "`id`",
                                           "$(id)", "a\nb", "a\033b", "a\xc2\x85z", "a\vb" };
    g_auto(GStrv) taken = job_mail_addresses("o'hara@x.org, b+c@y;host$", NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        CU_ASSERT_PTR_NULL(job_mail_addresses(refused[i], NULL));
    UNIT_REQUIRE(taken);
    CU_ASSERT_EQUAL(g_strv_length(taken), 3);
}

UNIT_SUITE(event_text)
{
    CU_ADD_TEST(suite, test_a_reason_neither_ends_an_event_nor_begins_one);
    CU_ADD_TEST(suite, test_an_address_is_no_option_file_command_or_header);
}
