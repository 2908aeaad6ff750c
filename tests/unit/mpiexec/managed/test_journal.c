#include "mpiexec/managed/journal.h"
#include "unit/scratch.h"
#include "unit/unit.h"

static const struct journal_job job = { 4, "solver -n 1", "first" };

static struct journal *open_in(const char *folder, const struct journal_job *wanted)
{
    g_autofree char *path = g_build_filename(folder, "rescue", NULL);

    return journal_open(path, wanted);
}

static void add_piece(struct journal *journal, int to, int64_t number)
{
    journal_add_piece(journal, &(struct piece){ 0, to, number, .bytes = "data", .size = 4 });
}

/* Rank 1 has finished, and rank 2 has two pieces and a note. A third is not committed. */
static char *folder_of_a_dead_job(void)
{
    char *folder = scratch_new();
    struct journal *journal = open_in(folder, &job);

    CU_ASSERT_FALSE(journal_is_of_use(journal));
    add_piece(journal, 2, 0);
    add_piece(journal, 1, 0);
    add_piece(journal, 2, 1);
    journal_add_note(journal, 2, fields_in("f", 1), fields_in("mem", 3));
    journal_add_progress(journal, 2, (struct progress){ 7, UINT64_MAX });
    journal_add_finish(journal, 1, 3 << 8);
    journal_commit(journal);
    add_piece(journal, 2, 2);
    journal_close(journal, true);
    return folder;
}

static void test_what_was_committed_is_there_for_the_next_attempt(void)
{
    char *folder = folder_of_a_dead_job();
    struct journal *journal = open_in(folder, &job);
    struct dossier dossier = { 0 };
    struct piece piece;
    struct feed feed;

    CU_ASSERT(journal_status(journal, 1) == 3 << 8 && journal_status(journal, 2) == -1);
    CU_ASSERT_FALSE(journal_begin_feed(journal, 1, &feed));
    CU_ASSERT(journal_begin_feed(journal, 2, &feed));
    add_piece(journal, 2, 2);
    CU_ASSERT(journal_feed(journal, &feed, &piece) && piece.number == 0 && piece.size == 4);
    CU_ASSERT(journal_feed(journal, &feed, &piece) && piece.number == 1);
    CU_ASSERT_FALSE(journal_feed(journal, &feed, &piece));
    journal_read_dossier(journal, 2, &dossier);
    CU_ASSERT(dossier.progress.pieces == 7 && dossier.progress.digest == UINT64_MAX);
    CU_ASSERT(fields_size(&dossier.fates) == 1 && fields_size(&dossier.memory) == 3);
    journal_add_finish(journal, 2, 0);
    CU_ASSERT_EQUAL(journal_bytes(journal), 0);
    CU_ASSERT_PTR_NULL(journal_failure(journal));
    journal_close(journal, false);
    scratch_remove(folder);
}

/* 1 if it resumes, 0 if it starts afresh, -1 if it is refused. */
static int fate_of(const char *folder, struct journal_job wanted)
{
    struct journal *journal = open_in(folder, &wanted);
    int fate = journal_failure(journal) ? -1 : journal_is_of_use(journal);

    journal_close(journal, true);
    return fate;
}

static void test_a_file_serves_only_its_own_job_or_one_that_names_it(void)
{
    char *folder = folder_of_a_dead_job();

    CU_ASSERT_EQUAL(fate_of(folder, (struct journal_job){ 5, job.command, NULL }), -1);
    CU_ASSERT_EQUAL(fate_of(folder, (struct journal_job){ 4, "solver -n 2", NULL }), -1);
    CU_ASSERT_EQUAL(fate_of(folder, (struct journal_job){ 4, job.command, "second" }), -1);
    CU_ASSERT_EQUAL(fate_of(folder, (struct journal_job){ 4, job.command, NULL }), 1);
    CU_ASSERT_EQUAL(fate_of(folder, (struct journal_job){ 4, "edited", job.owner }), 0);
    scratch_remove(folder);
}

static void test_a_void_file_is_not_resumed_from(void)
{
    char *folder = folder_of_a_dead_job();
    struct journal *journal = open_in(folder, &job);

    journal_void(journal);
    journal_close(journal, true);
    CU_ASSERT_EQUAL(fate_of(folder, job), 0);
    scratch_remove(folder);
}

static void test_any_other_file_is_refused_and_left_as_it_is(void)
{
    char *folder = scratch_new();
    g_autofree char *text = NULL;

    scratch_write(folder, "rescue", "a year's results\n");
    CU_ASSERT_EQUAL(fate_of(folder, job), -1);
    UNIT_ASSERT_TEXT(text = scratch_read(folder, "rescue"), "a year's results\n");
    CU_ASSERT_EQUAL(fate_of("/nonexistent", job), -1);
    scratch_remove(folder);
}

UNIT_SUITE(journal)
{
    CU_ADD_TEST(suite, test_what_was_committed_is_there_for_the_next_attempt);
    CU_ADD_TEST(suite, test_a_file_serves_only_its_own_job_or_one_that_names_it);
    CU_ADD_TEST(suite, test_a_void_file_is_not_resumed_from);
    CU_ADD_TEST(suite, test_any_other_file_is_refused_and_left_as_it_is);
}
