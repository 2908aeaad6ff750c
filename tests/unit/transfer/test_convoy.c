/* Three runs that take their steps together. Run N has the sandbox scratch/N. */
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "transfer/staging_steps.h"
#include "unit/scratch.h"
#include "unit/transfer/rig.h"
#include "unit/unit.h"

enum { RUNS = 3, CACHED_SIZE = 2000 };

#define OWN_INPUT "TransferInput = strcat(\"in/\", ProcId);"
#define OWN_OUTPUT "Out = strcat(\"out.\", ProcId);"

struct party {
    struct rig *rig;
    struct staging *runs[RUNS];
};

static struct party party_new(const char *attributes)
{
    struct party party = { .rig = rig_new(attributes) };

    for (int proc = 0; proc < RUNS; proc++) {
        g_autofree char *scratch = g_strdup_printf("%s/%d/", party.rig->scratch, proc);
        g_autofree char *input = g_strdup_printf("home/in/%d", proc);

        g_mkdir_with_parents(scratch, ACCESSPERMS);
        scratch_write(party.rig->root, input, input);
        party.runs[proc] = rig_staging(party.rig, proc, scratch);
    }
    return party;
}

static void party_end(struct party *party)
{
    for (int proc = 0; proc < RUNS; proc++)
        staging_free(party->runs[proc]);
    rig_free(party->rig);
}

/* Returns a + for each that got through, and a - for each other. */
static const char *travel(struct party *party, enum stage_step step)
{
    static char marks[RUNS + 1];
    struct convoy convoy = { .count = RUNS };

    for (int proc = 0; proc < RUNS; proc++) {
        convoy.members[proc] = party->runs[proc];
        staging_prepare(party->runs[proc], step, &(struct outcome){ .kind = OUTCOME_EXITED });
    }
    (step == STAGE_IN ? staging_fetch_together : staging_send_together)(&convoy);
    for (int proc = 0; proc < RUNS; proc++)
        marks[proc] = party->runs[proc]->is_through ? '+' : '-';
    return marks;
}

/* Each has said its number. */
static struct party party_that_has_run(const char *attributes)
{
    struct party party = party_new(attributes);

    UNIT_ASSERT_TEXT(travel(&party, STAGE_IN), "+++");
    scratch_write(party.rig->scratch, "0/_condor_stdout", "zero");
    scratch_write(party.rig->scratch, "1/_condor_stdout", "one");
    scratch_write(party.rig->scratch, "2/_condor_stdout", "two");
    return party;
}

static void hang_up(struct party *party)
{
    rig_settle(party->rig);
    for (int proc = 0; proc < RUNS; proc++)
        party->runs[proc]->tunnels = party->rig->tunnels;
}

static void test_each_gets_its_own_files_for_one_question_in_and_two_out(void)
{
    struct party party = party_that_has_run(OWN_INPUT OWN_OUTPUT);

    rig_assert_names(party.rig, "scratch/1", ".xpool-inputs 1 _condor_stdout");
    rig_assert_file(party.rig, "scratch/2/2", "home/in/2");
    scratch_write(party.rig->scratch, "1/made", "new");
    party.rig->vouches_left = 2;
    UNIT_ASSERT_TEXT(travel(&party, STAGE_OUT), "+++");
    rig_assert_names(party.rig, "home", "in made out.0 out.1 out.2");
    rig_assert_file(party.rig, "home/out.0", "zero");
    rig_assert_file(party.rig, "home/out.2", "two");
    CU_ASSERT_EQUAL(party.rig->dials, 1);
    party_end(&party);
}

static void test_of_outputs_with_one_name_the_last_runs_stays(void)
{
    struct party party = party_that_has_run("Out = \"out\"");

    UNIT_ASSERT_TEXT(travel(&party, STAGE_OUT), "+++");
    rig_assert_names(party.rig, "home", "in out");
    rig_assert_file(party.rig, "home/out", "two");
    party_end(&party);
}

static void test_runs_that_made_nothing_need_no_tunnel(void)
{
    struct party party = party_new(OWN_INPUT "Cmd = \"in/0\"");

    UNIT_ASSERT_TEXT(travel(&party, STAGE_IN), "+++");
    hang_up(&party);
    UNIT_ASSERT_TEXT(travel(&party, STAGE_OUT), "+++");
    CU_ASSERT_EQUAL(party.rig->dials, 1);
    party_end(&party);
}

static void test_a_small_file_is_cached_once_it_is_repeated_and_a_change_is_seen(void)
{
    struct party party = party_new("Cmd = \"program\"");

    for (const char *letter = "ab"; *letter; letter++) {
        g_autofree char *text = g_strnfill(CACHED_SIZE, *letter);

        scratch_write(party.rig->root, "home/program", text);
        UNIT_ASSERT_TEXT(travel(&party, STAGE_IN), "+++");
        CU_ASSERT_EQUAL(party.runs[0]->cached_bytes, 0);
        CU_ASSERT_EQUAL(party.runs[1]->cached_bytes, CACHED_SIZE);
        CU_ASSERT_EQUAL(party.runs[2]->cached_bytes, 0);
        rig_assert_file(party.rig, "scratch/0/program", text);
        rig_assert_file(party.rig, "scratch/1/program", text);
        rig_assert_file(party.rig, "scratch/2/program", text);
    }
    party_end(&party);
}

static void test_a_large_input_or_a_url_is_left_to_go_alone(void)
{
    struct party party = party_new(OWN_INPUT "In = ProcId == 2 ? \"file:///a\" : \"\"");
    g_autofree char *large = g_strnfill(CONVOY_MOST_BYTES + 1, 'x');

    scratch_write(party.rig->root, "home/in/0", large);
    UNIT_ASSERT_TEXT(travel(&party, STAGE_IN), "-+-");
    party_end(&party);
}

static void test_a_large_or_a_missing_output_is_left_to_go_alone(void)
{
    struct party party = party_that_has_run(OWN_OUTPUT "TransferOutput = \"made\"");
    g_autofree char *large = g_strnfill(CONVOY_MOST_BYTES + 1, 'x');

    scratch_write(party.rig->scratch, "0/made", large);
    scratch_write(party.rig->scratch, "2/made", "small");
    UNIT_ASSERT_TEXT(travel(&party, STAGE_OUT), "--+");
    rig_assert_names(party.rig, "home", "in made out.2");
    party_end(&party);
}

static void test_one_runs_missing_input_fails_only_that_run(void)
{
    struct party party = party_new("TransferInput = ProcId == 1 ? \"absent\" : \"in/0\"");

    UNIT_ASSERT_TEXT(travel(&party, STAGE_IN), "---");
    for (int proc = 0; proc < RUNS; proc++)
        CU_ASSERT_EQUAL(staging_fetch_inputs(party.runs[proc]), proc == 1 ? -1 : 0);
    party_end(&party);
}

static void test_nothing_is_shown_unless_the_schedd_vouches_at_the_last_moment(void)
{
    for (int vouches = 0; vouches < 2; vouches++) {
        struct party party = party_that_has_run(OWN_OUTPUT);

        party.rig->vouches_left = vouches;
        UNIT_ASSERT_TEXT(travel(&party, STAGE_OUT), "---");
        hang_up(&party);
        rig_assert_names(party.rig, "home", "in");
        party_end(&party);
    }
}

static void test_none_is_through_before_its_outputs_are_in_place_wherever_a_tunnel_breaks(void)
{
    bool is_through = false;

    for (int cut = 0; !is_through; cut += 11) {
        struct party party = party_that_has_run(OWN_OUTPUT);

        hang_up(&party);
        party.rig->cut_after = cut;
        is_through = *travel(&party, STAGE_OUT) == '+';
        for (int proc = 0; proc < RUNS; proc++) {
            if (!party.runs[proc]->is_through)
                CU_ASSERT_EQUAL(staging_send_outputs(party.runs[proc]), 0);
        }
        hang_up(&party);
        rig_assert_names(party.rig, "home", "in out.0 out.1 out.2");
        rig_assert_file(party.rig, "home/out.1", "one");
        party_end(&party);
    }
}

static void test_it_stops_when_any_member_is_called_off(void)
{
    struct party party = party_new(OWN_INPUT);
    struct convoy convoy = { { party.runs[0], party.runs[1] }, .count = 2 };

    party.runs[0]->stop_fd = party.runs[1]->stop_fd = eventfd(0, EFD_CLOEXEC);
    staging_call_off(party.runs[1]);
    staging_fetch_together(&convoy);
    CU_ASSERT_FALSE(party.runs[0]->is_through);
    rig_assert_names(party.rig, "scratch/1", "");
    close(party.runs[0]->stop_fd);
    party_end(&party);
}

UNIT_SUITE(convoy)
{
    CU_ADD_TEST(suite, test_each_gets_its_own_files_for_one_question_in_and_two_out);
    CU_ADD_TEST(suite, test_of_outputs_with_one_name_the_last_runs_stays);
    CU_ADD_TEST(suite, test_runs_that_made_nothing_need_no_tunnel);
    CU_ADD_TEST(suite, test_a_small_file_is_cached_once_it_is_repeated_and_a_change_is_seen);
    CU_ADD_TEST(suite, test_a_large_input_or_a_url_is_left_to_go_alone);
    CU_ADD_TEST(suite, test_a_large_or_a_missing_output_is_left_to_go_alone);
    CU_ADD_TEST(suite, test_one_runs_missing_input_fails_only_that_run);
    CU_ADD_TEST(suite, test_nothing_is_shown_unless_the_schedd_vouches_at_the_last_moment);
    CU_ADD_TEST(suite,
                test_none_is_through_before_its_outputs_are_in_place_wherever_a_tunnel_breaks);
    CU_ADD_TEST(suite, test_it_stops_when_any_member_is_called_off);
}
