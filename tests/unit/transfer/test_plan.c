#include "transfer/names.h"
#include "transfer/plan.h"
#include "unit/unit.h"

static struct plan *plan_with(const char *attributes, const char *slot, struct mishap *mishap)
{
    g_autofree char *job = g_strdup_printf("[ Iwd = \"/home\"; %s ]", attributes);

    return plan_of_job(job, slot, mishap);
}

static void test_what_leaves_depends_on_the_outcome(void)
{
    static const char on_success[] = "WhenToTransferOutput = \"ON_SUCCESS\"";
    static const char or_evict[] = "WhenToTransferOutput = \"ON_EXIT_OR_EVICT\"";
    static const struct {
        const char *attributes;
        enum outcome_kind kind;
        int code;
        enum plan_cargo expected;
    } cases[] = {
        { "", OUTCOME_EXITED, 0, PLAN_CARGO_ALL },
        { "", OUTCOME_EXITED, 1, PLAN_CARGO_WHAT_EXISTS },
        { "JobSuccessExitCode = 9", OUTCOME_EXITED, 9, PLAN_CARGO_ALL },
        { "JobSuccessExitCode = 9", OUTCOME_SIGNALLED, 9, PLAN_CARGO_WHAT_EXISTS },
        { "Out = \"o\"", OUTCOME_INTERRUPTED, 0, PLAN_CARGO_NONE },
        { "Out = \"o\"; StreamOut = true", OUTCOME_INTERRUPTED, 0, PLAN_CARGO_STREAMED },
        { on_success, OUTCOME_EXITED, 0, PLAN_CARGO_ALL },
        { on_success, OUTCOME_EXITED, 1, PLAN_CARGO_STREAMS },
        { or_evict, OUTCOME_INTERRUPTED, 0, PLAN_CARGO_TO_KEEP },
        { or_evict, OUTCOME_UNRUNNABLE, 0, PLAN_CARGO_NONE },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct plan *plan = plan_with(cases[i].attributes, "", &(struct mishap){ 0 });
        struct outcome outcome = { .kind = cases[i].kind, .code = cases[i].code };

        UNIT_REQUIRE(plan);
        CU_ASSERT_EQUAL(plan_cargo(plan, &outcome), cases[i].expected);
        plan_free(plan);
    }
}

static void test_a_machines_value_can_only_be_part_of_one_name(void)
{
    static const char *const values[] = { "..", ".", "", "a/b", "a,b", "a;b", "a=b", " .. " };

    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        g_autofree char *slot = g_strdup_printf("Tag = \"%s\"\n", values[i]);
        struct mishap mishap = { 0 };

        CU_ASSERT_PTR_NULL(plan_with("TransferInput = \"data/$$(Tag)/x\"", slot, &mishap));
        UNIT_ASSERT_CONTAINS(mishap.error.text, "$$(Tag) is '");
    }
}

static void test_a_url_is_shown_without_its_secrets(void)
{
    g_autofree char *shown = name_shown("https://ann:p@ss@host/a@b/c?key=d/e#f");
    g_autofree char *last = name_last("https://host/a/c?key=d/e");

    UNIT_ASSERT_TEXT(shown, "https://host/a@b/c");
    UNIT_ASSERT_TEXT(last, "c");
}

UNIT_SUITE(plan)
{
    CU_ADD_TEST(suite, test_what_leaves_depends_on_the_outcome);
    CU_ADD_TEST(suite, test_a_machines_value_can_only_be_part_of_one_name);
    CU_ADD_TEST(suite, test_a_url_is_shown_without_its_secrets);
}
