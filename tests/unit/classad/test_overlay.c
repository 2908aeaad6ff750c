#include "classad/overlay.h"
#include "unit/ads.h"
#include "unit/unit.h"

#define SHARED "c = 3; d = 4; e = { 5 }; f = a + b"

static struct classad *over_base(const char *text)
{
    return classad_overlay(unit_ad(text), unit_ad("[ a = 1; b = \"x\"; " SHARED " ]"));
}

static void test_an_overlay_holds_only_what_differs_and_reads_as_the_whole(void)
{
    struct classad *overlay = over_base("[ A = 1; b = 2; " SHARED "; g = 7 ]");
    g_autofree char *own = NULL;

    UNIT_REQUIRE(overlay);
    UNIT_ASSERT_TEXT(own = classad_to_text(overlay), "[ b = 2; g = 7 ]");
    CU_ASSERT_EQUAL(classad_int_or(overlay, "f", 0), 3);
    classad_unref(overlay);
}

static void test_values_that_only_compare_equal_are_differences(void)
{
    struct classad *overlay = over_base("[ a = 1.0; b = \"X\"; " SHARED " ]");

    UNIT_REQUIRE(overlay);
    CU_ASSERT_EQUAL(classad_count(overlay), 2);
    classad_unref(overlay);
}

static void test_a_base_with_more_attributes_or_little_in_common_is_no_use(void)
{
    CU_ASSERT_PTR_NULL(over_base("[ a = 1; " SHARED "; g = 7 ]"));
    CU_ASSERT_PTR_NULL(over_base("[ a = 0; b = 0; " SHARED "; g = 7 ]"));
    CU_ASSERT_PTR_NULL(classad_overlay(unit_ad("[ a = 1 ]"), NULL));
}

UNIT_SUITE(overlay)
{
    CU_ADD_TEST(suite, test_an_overlay_holds_only_what_differs_and_reads_as_the_whole);
    CU_ADD_TEST(suite, test_values_that_only_compare_equal_are_differences);
    CU_ADD_TEST(suite, test_a_base_with_more_attributes_or_little_in_common_is_no_use);
}
