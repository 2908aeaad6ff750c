/* unit.h - what CUnit programs share. A test file ends with its suite, and needs no main():
 *
 *     UNIT_SUITE(frame)
 *     {
 *         CU_ADD_TEST(suite, test_numbers_survive_the_trip);
 *     }
 */
#ifndef XP_TESTS_UNIT_H
#define XP_TESTS_UNIT_H

#include <CUnit/CUnit.h>
#include <stdlib.h>

#define UNIT_SUITE(name)                                                                           \
    static void add_##name##_tests(CU_pSuite suite);                                               \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        add_##name##_tests(unit_suite(#name));                                                     \
    }                                                                                              \
    static void add_##name##_tests(CU_pSuite suite)

/* Ends the test unless the condition holds, in a way that the static analyser can follow. */
#define UNIT_REQUIRE(condition)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            CU_FAIL_FATAL(condition);                                                              \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* These show both strings when they fail. `actual` may be NULL. */
#define UNIT_ASSERT_TEXT(actual, expected) unit_assert_text(actual, expected, 1, __FILE__, __LINE__)
#define UNIT_ASSERT_CONTAINS(actual, part) unit_assert_text(actual, part, 0, __FILE__, __LINE__)

CU_pSuite unit_suite(const char *name);
void unit_assert_text(const char *actual, const char *expected, int whole, const char *file,
                      unsigned line);

#endif
