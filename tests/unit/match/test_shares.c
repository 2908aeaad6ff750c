#include "match/claim_report.h"
#include "unit/ads.h"
#include "unit/frames.h"
#include "unit/unit.h"

#define LAB "[ CustomResources = \"Licences Scopes\" ]"

enum { SCOPES = RESOURCE_COUNT + 1 };

static void test_a_machines_own_resources_are_requested_and_counted(void)
{
    struct share available = { .of = { [RESOURCE_CPUS] = 4, [SCOPES] = 3 } };
    struct classad *machine = unit_ad(LAB);
    struct share request;

    CU_ASSERT(share_requested(unit_ad("[ requestscopes = 2 ]"), machine, &request));
    CU_ASSERT(share_covers(&available, &request));
    share_subtract(&available, &request);
    CU_ASSERT_FALSE(share_covers(&available, &request));
    share_publish(&available, machine);
    CU_ASSERT_EQUAL(classad_int_or(machine, "Scopes", -1), 1);
    CU_ASSERT_EQUAL(classad_int_or(machine, "Licences", -1), 0);
    CU_ASSERT_FALSE(share_requested(unit_ad("[ RequestScopes = \"two\" ]"), machine, &request));
}

static void test_a_claims_report_keeps_custom_amounts_and_details(void)
{
    struct claim_report sent = { .share.of[SCOPES] = 2, .retiring = true, .details = "[ A = 1 ]" };
    struct frame_buffer out = { 0 };
    struct claim_report got;
    struct frame in;

    frame_begin(&out, 1);
    claim_report_put(&out, &sent);
    in = unit_frame(&out, 1, 0);
    got = claim_report_get(&in);
    CU_ASSERT(!in.bad && got.retiring);
    CU_ASSERT_EQUAL(got.share.of[SCOPES], 2);
    UNIT_ASSERT_TEXT(got.details, sent.details);
    frame_buffer_clear(&out);
}

static struct classad *three_static_slots(struct share *total)
{
    struct classad *machine = unit_ad("[ Machine = \"m\"; State = \"Unclaimed\" ]");

    *total = (struct share){ .of = { 7, 1000 } };
    share_make_static(total, 3, machine);
    return machine;
}

static void test_a_job_takes_the_whole_of_a_static_slot_and_no_more(void)
{
    struct share total;
    struct classad *machine = three_static_slots(&total);
    struct share request;

    CU_ASSERT(total.of[RESOURCE_CPUS] == 6 && total.of[RESOURCE_MEMORY] == 999);
    CU_ASSERT(share_requested(unit_ad("[ RequestMemory = 10 ]"), machine, &request));
    CU_ASSERT(request.of[RESOURCE_CPUS] == 2 && request.of[RESOURCE_MEMORY] == 333);
    CU_ASSERT_FALSE(share_requested(unit_ad("[ RequestCpus = 3 ]"), machine, &request));
}

static void test_each_static_slot_is_listed_once_claimed_or_not(void)
{
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
    g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    g_autoptr(GString) listed = g_string_new(NULL);
    struct claim_report claim = { .slot = 2, .owner = "ann" };
    struct share total;

    g_array_append_val(claims, claim);
    slot_ads_add(slots, three_static_slots(&total), claims);
    for (guint i = 0; i < slots->len; i++) {
        g_autofree char *name = classad_eval_string(slots->pdata[i], "Name", NULL);
        g_autofree char *state = classad_eval_string(slots->pdata[i], "State", NULL);

        g_string_append_printf(listed, "%s %s;", name, state);
    }
    UNIT_ASSERT_TEXT(listed->str, "slot1@m Unclaimed;slot2@m Claimed;slot3@m Unclaimed;");
}

static void test_a_machine_has_only_so_many_static_slots_whatever_it_says(void)
{
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
    g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    struct classad *machine = unit_ad("[ StaticSlots = 4294967295 ]");
    struct share total = { .of = { 8192, 8192 } };

    slot_ads_add(slots, machine, claims);
    CU_ASSERT_EQUAL(slots->len, 2048);
    share_make_static(&total, 8192, machine);
    CU_ASSERT_EQUAL(share_static_slots(machine) * classad_int_or(machine, "StaticSlotCpus", 0),
                    8192);
}

UNIT_SUITE(shares)
{
    CU_ADD_TEST(suite, test_a_machines_own_resources_are_requested_and_counted);
    CU_ADD_TEST(suite, test_a_claims_report_keeps_custom_amounts_and_details);
    CU_ADD_TEST(suite, test_a_job_takes_the_whole_of_a_static_slot_and_no_more);
    CU_ADD_TEST(suite, test_each_static_slot_is_listed_once_claimed_or_not);
    CU_ADD_TEST(suite, test_a_machine_has_only_so_many_static_slots_whatever_it_says);
}
