#include "match/claim_report.h"
#include "match/placement.h"
#include "unit/ads.h"
#include "unit/unit.h"

#define MANY "MpiSites = \"many\"; "

static struct classad *ad_with(const char *usual, const char *changes)
{
    g_autofree char *text = g_strconcat("[ Requirements = true; ", usual, changes, " ]", NULL);

    return unit_ad(text);
}

/* A bar starts the next machine. They are called a, b, c and so on. */
static GArray *vacancies_of(const char *machines)
{
    GArray *vacancies = g_array_new(FALSE, FALSE, sizeof(struct vacancy));
    g_auto(GStrv) each = g_strsplit(machines, "|", -1);

    for (int i = 0; each[i]; i++) {
        const struct classad *ad = ad_with("Cpus = 4; Memory = 4000; ", each[i]);
        const char name[] = { (char)('a' + i), '\0' };
        struct share room;
        struct share total;
        struct vacancy vacancy;

        share_read(ad, &room, &total);
        vacancy = vacancy_of(NULL, g_intern_string(name), ad, &room);
        g_array_append_val(vacancies, vacancy);
    }
    return vacancies;
}

/* A bar starts the next job. */
static struct set set_of(const char *jobs)
{
    g_auto(GStrv) each = g_strsplit(jobs, "|", -1);
    struct set set = { 0 };

    for (char **job = each; *job; job++)
        set_add_job(&set, ad_with("", *job), ad_with("", *job));
    return set;
}

/* "b4 a1+2" has four slots on b, and on a one of a part and two of another. */
static void expect(const char *machines, const char *jobs, const char *expected)
{
    g_autoptr(GArray) vacancies = vacancies_of(machines);
    struct set set = set_of(jobs);
    g_autoptr(GArray) seats = placement_find(&set, vacancies);
    g_autoptr(GString) text = g_string_new(seats ? "" : "none");

    for (guint i = 0; seats && i < seats->len; i++) {
        const struct seat *seat = seat_at(seats, i);

        g_string_append_printf(text, "%s%s", i > 0 ? " " : "", seat->vacancy.name);
        for (guint each = 0; each < seat->portions->len; each++)
            g_string_append_printf(text, "%s%d", each ? "+" : "", portion_at(seat, each)->slots);
        CU_ASSERT(share_covers(&seat->vacancy.room, &seat->share));
    }
    UNIT_ASSERT_TEXT(text->str, expected);
    set_clear(&set);
}

static void test_a_set_takes_the_fewest_machines_and_the_smallest_that_do(void)
{
    const char *pool = "Cpus = 2 | Cpus = 8 | Cpus = 4 | Cpus = 3";

    expect(pool, "MinHosts = 1", "a1");
    expect(pool, "MinHosts = 3", "d3");
    expect(pool, "MinHosts = 5", "b5");
    expect(pool, "MinHosts = 11", "b8 d3");
    expect(pool, "MinHosts = 17", "b8 c4 d3 a2");
    expect(pool, "MinHosts = 18", "none");
    expect(pool, "MinHosts = 4; RequestCpus = 3", "b2 d1 c1");
    expect("Cpus = 0", "MinHosts = 1", "none");
}

static void test_rank_beats_packing_and_does_not_scatter(void)
{
    expect("Cpus = 8 | Cpus = 1; Fast = 2 | Cpus = 2; Fast = 1", "MinHosts = 4; Rank = Fast",
           "b1 c2 a1");
    expect("| Memory = 4001", "MinHosts = 4; RequestMemory = 500; Rank = Memory", "b4");
}

static void test_a_set_stays_in_one_site_unless_it_may_span(void)
{
    const char *pool = "Site = \"x\" | Site = \"y\"; Cpus = 6 | Site = \"x\" | Site = \"z\"";

    expect(pool, "MinHosts = 6", "b6");
    expect(pool, "MinHosts = 7", "a4 c3");
    expect(pool, "MinHosts = 9", "none");
    expect(pool, MANY "MinHosts = 6", "b6");
    expect(pool, MANY "MinHosts = 8", "a4 c4");
    expect(pool, MANY "MinHosts = 12", "a4 c4 d4");
    expect(pool, MANY "MinHosts = 14", "b6 a4 c4");
}

static void test_the_members_of_a_site_follow_each_other(void)
{
    expect("Site = \"x\"; Fast = 3 | Site = \"y\"; Fast = 2 | Site = \"x\"; Fast = 1",
           MANY "MinHosts = 12; Rank = Fast", "a4 c4 b4");
}

static void test_an_avoided_host_is_used_only_when_there_is_no_other_way(void)
{
    const char *pool = "Site = \"x\"; Cpus = 8; Bad = true | Site = \"x\"; Fast = 9 |"
                       "Site = \"y\"; Cpus = 3 | Site = \"y\"; Cpus = 3";

    expect(pool, "MinHosts = 6; Rank = Bad =?= true ? -1e30 : (Fast ?: 0)", "c3 d3");
    expect(pool, "MinHosts = 7; Rank = Bad =?= true ? -1e30 : (Fast ?: 0)", "b4 a3");
}

static void test_each_slot_is_judged_against_what_is_left(void)
{
    expect("|", "MinHosts = 4; RequestMemory = 1500", "a2 b2");
    expect("|", "MinHosts = 4; RequestMemory = 500; Requirements = Memory > 2600", "a3 b1");
    expect("Requirements = Cpus > 2 |", "MinHosts = 6", "b4 a2");
    expect("|", "MinHosts = 2; RequestCpus = TARGET.Cpus", "a1 b1");
    expect("Cpus = 4", "MinHosts = 4; RequestMemory = TARGET.Memory / 2", "a4");
    expect("StaticSlots = 2; StaticSlotCpus = 2; StaticSlotMemory = 2000 | Cpus = 1",
           "MinHosts = 3", "a2 b1");
    expect("GPUs = 1 | | GPUs = 2", "MinHosts = 3; RequestGPUs = 1", "c2 a1");
    expect("CustomResources = \"Tapes\"; Tapes = 5", "MinHosts = 3; RequestTapes = 2", "none");
}

static void test_only_the_gpus_that_suit_count(void)
{
    const char *pool = "GPUs = 3; AvailableGPUs = { [ Size = 8 ], [ Size = 80 ], [ Size = 80 ] }";

    expect(pool, "MinHosts = 2; RequestGPUs = 1; RequireGPUs = Size > 40", "a2");
    expect(pool, "MinHosts = 3; RequestGPUs = 1; RequireGPUs = Size > 40", "none");
    expect("GPUs = 2; GPUs_0 = [ Size = 80 ]; AvailableGPUs = GPUs >= 2 ? { GPUs_0, GPUs_0 } : {}",
           "MinHosts = 2; RequestGPUs = 1; RequireGPUs = Size > 40; "
           "Requirements = countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= RequestGPUs",
           "a2");
}

static void test_parts_share_machines_and_the_choosy_one_gets_its_own(void)
{
    expect("| Cpus = 3", "MinHosts = 1; RequestCpus = 2 | MinHosts = 3", "b1+1 a2");
    expect("Cpus = 2; Disks = true |", "MinHosts = 2 | MinHosts = 2; Requirements = Disks",
           "b2 a2");
    expect("Site = \"x\"; Disks = true; Cpus = 1 | Site = \"y\"",
           "MinHosts = 1 | MinHosts = 1; Requirements = Disks", "none");
}

static void test_a_claim_of_several_static_slots_is_shown_in_each(void)
{
    const struct claim_report reports[] = { { .slot = 1, .owner = "ann", .share.of = { 6, 300 } },
                                            { .slot = 3, .owner = "bob", .share.of = { 2, 100 } } };
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
    g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    g_autoptr(GString) text = g_string_new(NULL);

    slot_ads_add(slots, ad_with("StaticSlots = 5; StaticSlotCpus = 2; StaticSlotMemory = 100", ""),
                 g_array_append_vals(claims, reports, G_N_ELEMENTS(reports)));
    for (guint i = 0; i < slots->len; i++) {
        g_autofree char *owner = classad_eval_string(slots->pdata[i], "RemoteOwner", NULL);

        CU_ASSERT_EQUAL(classad_int_or(slots->pdata[i], "SlotID", 0), i + 1);
        CU_ASSERT_EQUAL(classad_int_or(slots->pdata[i], "Cpus", 0), 2);
        g_string_append_printf(text, "%s ", owner ? owner : "-");
    }
    UNIT_ASSERT_TEXT(text->str, "ann ann bob ann - ");
}

UNIT_SUITE(placement)
{
    CU_ADD_TEST(suite, test_a_set_takes_the_fewest_machines_and_the_smallest_that_do);
    CU_ADD_TEST(suite, test_rank_beats_packing_and_does_not_scatter);
    CU_ADD_TEST(suite, test_a_set_stays_in_one_site_unless_it_may_span);
    CU_ADD_TEST(suite, test_the_members_of_a_site_follow_each_other);
    CU_ADD_TEST(suite, test_an_avoided_host_is_used_only_when_there_is_no_other_way);
    CU_ADD_TEST(suite, test_each_slot_is_judged_against_what_is_left);
    CU_ADD_TEST(suite, test_only_the_gpus_that_suit_count);
    CU_ADD_TEST(suite, test_parts_share_machines_and_the_choosy_one_gets_its_own);
    CU_ADD_TEST(suite, test_a_claim_of_several_static_slots_is_shown_in_each);
}
