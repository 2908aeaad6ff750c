#include <string.h>

#include "startd/value_log.h"
#include "unit/scratch.h"
#include "unit/unit.h"

static int write_text(struct value_log *log, const char *text, bool replaces)
{
    struct frame_buffer records = { (unsigned char *)text, .size = strlen(text) };

    return value_log_write(log, &records, replaces, NULL);
}

static void assert_holds(const struct value_log *log, const char *expected)
{
    g_autoptr(GBytes) bytes = value_log_read(log);
    g_autoptr(GBytes) wanted = g_bytes_new(expected, strlen(expected));

    CU_ASSERT_TRUE(g_bytes_equal(bytes, wanted));
}

static void test_it_gives_back_only_what_this_boot_has_written(void)
{
    char *spool = scratch_new();
    struct value_log *log = value_log_new(spool);

    scratch_write(spool, "values.log", "00000000-0000-0000-0000-000000000000\nold");
    assert_holds(log, "");
    CU_ASSERT_EQUAL(write_text(log, "one", true), 0);
    CU_ASSERT_EQUAL(write_text(log, "two", false), 0);
    assert_holds(log, "onetwo");
    CU_ASSERT_EQUAL(write_text(log, "", true), 0);
    assert_holds(log, "");
    value_log_free(log);
    scratch_remove(spool);
}

static void test_a_failed_replacement_leaves_the_old_records(void)
{
    char *spool = scratch_new();
    struct value_log *log = value_log_new(spool);

    CU_ASSERT_EQUAL(write_text(log, "one", true), 0);
    scratch_write(spool, "values.new/", "");
    CU_ASSERT_EQUAL(write_text(log, "two", true), -1);
    assert_holds(log, "one");
    value_log_free(log);
    scratch_remove(spool);
}

UNIT_SUITE(value_log)
{
    CU_ADD_TEST(suite, test_it_gives_back_only_what_this_boot_has_written);
    CU_ADD_TEST(suite, test_a_failed_replacement_leaves_the_old_records);
}
