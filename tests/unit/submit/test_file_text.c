#include <glib.h>

#include "submit/file_text.h"
#include "unit/scratch.h"
#include "unit/unit.h"

static void test_jdl_is_known_even_when_it_is_faulty(void)
{
    CU_ASSERT(file_text_is_jdl("# about\n\n  [ Executable"));
    CU_ASSERT(file_text_is_jdl("/* about */"));
    CU_ASSERT(file_text_is_jdl("executable=\"/bin/date\""));
    CU_ASSERT(file_text_is_jdl("Executable = /bin/date;\n"));
    CU_ASSERT(file_text_is_jdl("Arguments = \"x\"; // why\n# queue\nQueue = \"long\"\n"));
}

static void test_a_submit_file_is_known_even_without_queue(void)
{
    CU_ASSERT_FALSE(file_text_is_jdl(""));
    CU_ASSERT_FALSE(file_text_is_jdl("Executable = \"a\";\n  QUEUE 2\n"));
    CU_ASSERT_FALSE(file_text_is_jdl("executable = a\narguments = \"b; c\"\n"));
    CU_ASSERT_FALSE(file_text_is_jdl("environment = A=1;B=2;\n# Executable = \"a\";\n"));
}

static void test_every_line_end_becomes_lf(void)
{
    char *directory = scratch_new();
    g_autofree char *text = NULL;

    scratch_write(directory, "job", "\xef\xbb\xbfw\r\n\r\nx\ry\n\nz");
    text = file_text_read("job", &(struct surroundings){ .directory = directory }, NULL);
    UNIT_ASSERT_TEXT(text, "w\n\nx\ny\n\nz");
    scratch_remove(directory);
}

static void test_what_is_not_text_is_refused_at_once(void)
{
    struct xp_error err = { "" };

    CU_ASSERT_PTR_NULL(file_text_read("zero", &(struct surroundings){ .directory = "/dev" }, &err));
    UNIT_ASSERT_TEXT(err.text, "zero:1: this is not plain text; save it as UTF-8");
}

UNIT_SUITE(file_text)
{
    CU_ADD_TEST(suite, test_jdl_is_known_even_when_it_is_faulty);
    CU_ADD_TEST(suite, test_a_submit_file_is_known_even_without_queue);
    CU_ADD_TEST(suite, test_every_line_end_becomes_lf);
    CU_ADD_TEST(suite, test_what_is_not_text_is_refused_at_once);
}
