#include "match/class_ad.h"
#include "unit/startd/rig.h"
#include "unit/unit.h"

static void test_glue_names_have_values_and_read_nothing_of_jobs(void)
{
    struct classad *machine = machine_with("", NULL, NULL);
    struct machine_reads reads;
    bool changing;

    for (size_t i = 0; i < classad_count(machine); i++) {
        struct classad_expr *value = classad_eval(classad_expr_at(machine, i), machine, NULL);

        CU_ASSERT(classad_literal_type(value) > CLASSAD_ERROR);
        classad_expr_unref(value);
    }
    machine_reads_init(&reads);
    CU_ASSERT_FALSE(machine_reads_add_ad(&reads, machine, &changing));
    CU_ASSERT_FALSE(changing);
    machine_reads_clear(&reads);
    classad_unref(machine);
}

static void test_free_cpus_follow_claims_and_totals_do_not(void)
{
    struct classad *machine = machine_with("NUM_CPUS = 8\nMEMORY = 900\n", NULL, NULL);

    share_publish(&(struct share){ .of[RESOURCE_CPUS] = 5 }, machine);
    CU_ASSERT_EQUAL(classad_int_or(machine, "GlueCEStateFreeCPUs", 0), 5);
    CU_ASSERT_EQUAL(classad_int_or(machine, "GlueCEStateRunningJobs", 0), 3);
    CU_ASSERT_EQUAL(classad_int_or(machine, "GlueCEInfoTotalCPUs", 0), 8);
    CU_ASSERT_EQUAL(classad_int_or(machine, "GlueHostMainMemoryRAMSize", 0), 900);
    classad_unref(machine);
}

static void test_a_site_may_give_its_own_value(void)
{
    struct classad *machine = machine_with(
        "GlueHostBenchmarkSI00 = 7\nSTARTD_ATTRS = GlueHostBenchmarkSI00\n", NULL, NULL);

    CU_ASSERT_EQUAL(classad_int_or(machine, "GlueHostBenchmarkSI00", 0), 7);
    classad_unref(machine);
}

UNIT_SUITE(glue)
{
    CU_ADD_TEST(suite, test_glue_names_have_values_and_read_nothing_of_jobs);
    CU_ADD_TEST(suite, test_free_cpus_follow_claims_and_totals_do_not);
    CU_ADD_TEST(suite, test_a_site_may_give_its_own_value);
}
