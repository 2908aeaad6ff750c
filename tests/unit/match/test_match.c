#include "match/class_ad.h"
#include "match/share.h"
#include "unit/ads.h"
#include "unit/unit.h"

static void check_class(const char *job, const char *machine, const char *expected)
{
    struct machine_reads machines;
    struct classad_reads reads;
    struct classad *class;
    bool changing;
    char *text;

    machine_reads_init(&machines);
    machine_reads_add_ad(&machines, unit_ad(machine), &changing);
    classad_reads_init(&reads);
    class = class_ad_make(unit_ad(job), &machines, &reads);
    text = classad_to_text(class);
    UNIT_ASSERT_TEXT(text, expected);
    g_free(text);
    classad_unref(class);
    classad_reads_clear(&reads);
    machine_reads_clear(&machines);
}

static void test_a_class_has_what_the_job_reads_of_itself_and_no_more(void)
{
    check_class("[ Args = 1; Rank = Liking; Liking = Size; Size = 2; RequestCpus = 3 ]", "[]",
                "[ liking = Size; rank = Liking; requestcpus = 3; size = 2 ]");
}

static void test_a_class_has_what_machines_read(void)
{
    check_class("[ Args = 1; Group = Lab; Lab = 2 ]", "[ Start = TARGET.Group == 2 ]",
                "[ group = Lab; lab = 2 ]");
}

static void test_eval_on_either_side_keeps_the_whole_job(void)
{
    check_class("[ Args = 1; Rank = eval(Name) ]", "[]", "[ Args = 1; Rank = eval(Name) ]");
    check_class("[ Args = 1 ]", "[ Start = eval(Policy) ]", "[ Args = 1 ]");
}

static void test_requests_are_rounded_up_and_may_read_the_machine(void)
{
    struct share share;

    CU_ASSERT(share_requested(unit_ad("[ RequestCpus = 0; RequestMemory = Memory / 3.0 ]"),
                              unit_ad("[ Memory = 100 ]"), &share));
    CU_ASSERT_EQUAL(share.of[RESOURCE_CPUS], 1);
    CU_ASSERT_EQUAL(share.of[RESOURCE_MEMORY], 34);
    CU_ASSERT_EQUAL(share.of[RESOURCE_DISK], 0);
}

static void test_a_request_that_is_no_amount_fits_nowhere(void)
{
    static const char *const jobs[] = { "[ RequestMemory = \"lots\" ]", "[ RequestDisk = 1e30 ]",
                                        "[ RequestCpus = real(\"NaN\") ]" };
    struct share share;

    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        CU_ASSERT_FALSE(share_requested(unit_ad(jobs[i]), unit_ad("[]"), &share));
}

UNIT_SUITE(match)
{
    CU_ADD_TEST(suite, test_a_class_has_what_the_job_reads_of_itself_and_no_more);
    CU_ADD_TEST(suite, test_a_class_has_what_machines_read);
    CU_ADD_TEST(suite, test_eval_on_either_side_keeps_the_whole_job);
    CU_ADD_TEST(suite, test_requests_are_rounded_up_and_may_read_the_machine);
    CU_ADD_TEST(suite, test_a_request_that_is_no_amount_fits_nowhere);
}
