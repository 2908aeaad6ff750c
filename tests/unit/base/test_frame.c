#include <string.h>

#include "base/frame.h"
#include "unit/unit.h"

static void test_fields_survive_the_trip(void)
{
    const int64_t numbers[] = { 0, 1, -1, 63, 64, -65, INT64_MAX, INT64_MIN };
    char *words[] = { "one", "", "tw\no", NULL };
    struct frame_buffer out = { 0 };
    struct frame in;
    const char **strings;

    frame_begin(&out, 7);
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++)
        frame_put_int(&out, numbers[i]);
    frame_put_strings(&out, words);

    CU_ASSERT_EQUAL(frame_measure(out.data, NULL), (ssize_t)out.size);
    in = frame_open(out.data, out.size);
    CU_ASSERT_EQUAL(in.type, 7);
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++)
        CU_ASSERT_EQUAL(frame_get_int(&in), numbers[i]);
    strings = frame_get_strings(&in);
    UNIT_ASSERT_TEXT(strings[1], "");
    UNIT_ASSERT_TEXT(strings[2], "tw\no");
    CU_ASSERT_PTR_NULL(strings[3]);
    CU_ASSERT_FALSE(in.bad);
    free(strings);
    frame_buffer_clear(&out);
}

static void test_frame_cut_anywhere_is_bad(void)
{
    struct frame_buffer out = { 0 };

    frame_begin(&out, 1);
    frame_put_int(&out, 1 << 30);
    frame_put_string(&out, "text");
    for (size_t size = FRAME_HEADER_SIZE; size < out.size; size++) {
        struct frame in = frame_open(out.data, size);

        frame_get_int(&in);
        UNIT_ASSERT_TEXT(frame_get_string(&in), "");
        CU_ASSERT_TRUE(in.bad);
    }
    frame_buffer_clear(&out);
}

static void test_string_with_a_nul_is_bad(void)
{
    struct frame_buffer out = { 0 };
    struct frame in;

    frame_begin(&out, 1);
    frame_put_bytes(&out, "a\0b", 3);
    in = frame_open(out.data, out.size);
    frame_get_string(&in);
    CU_ASSERT_TRUE(in.bad);
    frame_buffer_clear(&out);
}

static void test_count_beyond_the_frame_is_bad(void)
{
    struct frame_buffer out = { 0 };
    struct frame in;

    frame_begin(&out, 1);
    frame_put_int(&out, INT64_MAX);
    in = frame_open(out.data, out.size);
    CU_ASSERT_EQUAL(frame_get_count(&in), 0);
    CU_ASSERT_TRUE(in.bad);
    frame_buffer_clear(&out);
}

static void test_other_version_and_huge_length_are_refused(void)
{
    const unsigned char other_version[] = { FRAME_VERSION + 1, 1, 0, 0, 0, 0 };
    const unsigned char huge[] = { FRAME_VERSION, 1, 1, 0, 0, 1 };
    struct xp_error err;

    CU_ASSERT_EQUAL(frame_measure(other_version, &err), -1);
    UNIT_ASSERT_CONTAINS(err.text, "wire version 2");
    CU_ASSERT_EQUAL(frame_measure(huge, &err), -1);
    UNIT_ASSERT_CONTAINS(err.text, "16 MiB");
}

UNIT_SUITE(frame)
{
    CU_ADD_TEST(suite, test_fields_survive_the_trip);
    CU_ADD_TEST(suite, test_frame_cut_anywhere_is_bad);
    CU_ADD_TEST(suite, test_string_with_a_nul_is_bad);
    CU_ADD_TEST(suite, test_count_beyond_the_frame_is_bad);
    CU_ADD_TEST(suite, test_other_version_and_huge_length_are_refused);
}
