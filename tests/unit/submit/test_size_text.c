#include <glib.h>

#include "submit/size_text.h"
#include "unit/unit.h"

static void test_sizes_round_up_to_the_unit(void)
{
    static const struct {
        const char *text;
        int64_t mib;
    } sizes[] = {
        { "7", 7 },        { "0", 0 },     { "0.0 GB", 0 },     { "0.0001", 1 },    { "1025k", 2 },
        { "2 GiB", 2048 }, { ".5G", 512 }, { "1.2345G", 1264 }, { "1tb", 1048576 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        int64_t size = -1;

        CU_ASSERT(size_text_parse(sizes[i].text, MIB, &size));
        CU_ASSERT_EQUAL(size, sizes[i].mib);
    }
}

static void test_other_text_is_no_size(void)
{
    static const char *const others[] = {
        "", ".", "GB", "-1", "1,5G", "2 gigs", "1e3", "3B", "1 G B", "99999999999999999999T",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        int64_t size = -1;

        CU_ASSERT_FALSE(size_text_parse(others[i], MIB, &size));
        CU_ASSERT_EQUAL(size, -1);
    }
}

UNIT_SUITE(size_text)
{
    CU_ADD_TEST(suite, test_sizes_round_up_to_the_unit);
    CU_ADD_TEST(suite, test_other_text_is_no_size);
}
