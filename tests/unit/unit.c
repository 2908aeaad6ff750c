#include "unit/unit.h"

#include <CUnit/Basic.h>
#include <stdio.h>
#include <string.h>

CU_pSuite unit_suite(const char *name)
{
    if (!CU_registry_initialized() && CU_initialize_registry() != CUE_SUCCESS)
        abort();
    return CU_add_suite(name, NULL, NULL);
}

void unit_assert_text(const char *actual, const char *expected, int whole, const char *file,
                      unsigned line)
{
    char message[4096];
    int holds = actual && (whole ? strcmp(actual, expected) == 0 : !!strstr(actual, expected));

    snprintf(message, sizeof message, "got <%s>, which %s <%s>", actual ? actual : "NULL",
             whole ? "is not" : "lacks", expected);
    CU_assertImplementation(holds, line, message, file, "", CU_FALSE);
}

int main(void)
{
    int passed;

    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    passed = CU_get_number_of_tests_run() > 0 && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
