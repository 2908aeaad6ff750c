#include "startd/assets.h"
#include "startd/nvidia.h"
#include "unit/ads.h"
#include "unit/startd/rig.h"
#include "unit/unit.h"

static GPtrArray *ads_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
}

static GPtrArray *detect(const char *visible)
{
    static const char *const lines[] = {
        "Field \"compute_cap\" is not a valid field to query.",
        "",
        "0, GPU-aaaa-1, Small card, 4096, 550.1, 6.1",
        "1, GPU-bbbb-2, Large card, 81559, 550.1, 9.0\r",
        "2, GPU-cccc-3, Shy card, [N/A], 550.1",
        "CUDA Version                              : 12.4",
    };
    GPtrArray *gpus = ads_new();

    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        nvidia_read_line(gpus, lines[i], visible);
    return gpus;
}

static void assert_string(const struct classad *ad, const char *name, const char *expected)
{
    g_autofree char *text = classad_eval_string(ad, name, NULL);

    UNIT_ASSERT_TEXT(text, expected);
}

static void test_nvidias_lines_give_what_each_card_knows(void)
{
    g_autoptr(GPtrArray) gpus = detect(NULL);

    UNIT_REQUIRE(gpus->len == 3);
    CU_ASSERT_EQUAL(classad_int_or(gpus->pdata[1], "GlobalMemoryMb", 0), 81559);
    CU_ASSERT_EQUAL(classad_int_or(gpus->pdata[1], "Capability", 0), 9);
    CU_ASSERT_EQUAL(classad_int_or(gpus->pdata[2], "MaxSupportedVersion", 0), 12040);
    CU_ASSERT_PTR_NULL(classad_lookup(gpus->pdata[2], "GlobalMemoryMb"));
}

static void test_the_gpus_on_offer_follow_the_pools_own_and_the_setting(void)
{
    static const char *const cases[][3] = {
        { "2,GPU-aaaa", "", "GPU-aaaa-1,GPU-cccc-3" },
        { NULL, "MACHINE_RESOURCE_GPUs = 1", "GPU-aaaa-1" },
        { NULL, "machine_resource_gpus = CUDA1, CUDA2", "1,2" },
        { "", "MACHINE_RESOURCE_GPUs = 2", "0,1" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) gpus = detect(cases[i][0]);
        struct classad *machine = machine_with(cases[i][1], gpus, NULL);

        assert_string(machine, "DetectedGPUs", cases[i][2]);
        classad_unref(machine);
    }
}

static struct classad *take(const struct classad *machine, GPtrArray *taken, const char *job)
{
    struct classad *assets;
    struct share share;

    UNIT_REQUIRE(share_requested(unit_ad(job), machine, &share));
    if ((assets = assets_assign(machine, taken, unit_ad(job), &share)))
        g_ptr_array_add(taken, assets);
    return assets;
}

static void test_each_gpu_goes_to_one_job_that_it_suits(void)
{
    static const char picky[] = "[ RequestGPUs = 1; RequireGPUs = Capability >= 8 ]";
    g_autoptr(GPtrArray) gpus = detect(NULL);
    g_autoptr(GPtrArray) taken = ads_new();
    struct classad *machine = machine_with("", gpus, NULL);

    assert_string(take(machine, taken, picky), "AssignedGPUs", "GPU-bbbb-2");
    CU_ASSERT_PTR_NULL(take(machine, taken, picky));
    assert_string(take(machine, taken, "[]"), "AssignedGPUs", "");
    assert_string(take(machine, taken, "[ RequestGPUs = 2 ]"), "AssignedGPUs",
                  "GPU-aaaa-1,GPU-cccc-3");
    classad_unref(machine);
}

static void test_a_claim_keeps_its_amounts_when_the_kinds_change(void)
{
    struct classad *before = machine_with("MACHINE_RESOURCE_Seats = 5", NULL, NULL);
    struct classad *after =
        machine_with("MACHINE_RESOURCE_Scopes = a b\nMACHINE_RESOURCE_Seats = 5", NULL, NULL);
    g_autoptr(GPtrArray) taken = ads_new();
    struct share share = { .of[RESOURCE_COUNT] = 3 };

    assets_recount(take(before, taken, "[ RequestSeats = 3 ]"), after, &share);
    CU_ASSERT(share.of[RESOURCE_COUNT] == 0 && share.of[RESOURCE_COUNT + 1] == 3);
    classad_unref(before);
    classad_unref(after);
}

static void test_a_wrong_resource_is_left_out_with_the_cause(void)
{
    static const char *const cases[][2] = {
        { "MACHINE_RESOURCE_Memory = 1", "that name" },
        { "MACHINE_RESOURCE_State = 1", "that name" },
        { "MACHINE_RESOURCE_a.b = 1", "that name" },
        { "MACHINE_RESOURCE_Seats = -1", "no amount" },
        { "MACHINE_RESOURCE_Seats = a b a", "a twice" },
        { "MACHINE_RESOURCE_GPUs = 99999", "more than" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) mistakes = g_ptr_array_new_with_free_func(g_free);
        struct classad *machine = machine_with(cases[i][0], NULL, mistakes);

        UNIT_REQUIRE(mistakes->len == 1);
        UNIT_ASSERT_CONTAINS(mistakes->pdata[0], cases[i][1]);
        CU_ASSERT_FALSE(assets_exist(machine));
        classad_unref(machine);
    }
}

UNIT_SUITE(assets)
{
    CU_ADD_TEST(suite, test_nvidias_lines_give_what_each_card_knows);
    CU_ADD_TEST(suite, test_the_gpus_on_offer_follow_the_pools_own_and_the_setting);
    CU_ADD_TEST(suite, test_each_gpu_goes_to_one_job_that_it_suits);
    CU_ADD_TEST(suite, test_a_claim_keeps_its_amounts_when_the_kinds_change);
    CU_ADD_TEST(suite, test_a_wrong_resource_is_left_out_with_the_cause);
}
