#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/log_file.h"
#include "unit/faults.h"
#include "unit/scratch.h"
#include "unit/unit.h"

#define FIRST "000 (007.000.000) one\n...\n"
#define SECOND "000 (007.001.000) one\n...\n"
#define THIRD "005 (007.000.000) two\n...\n"
#define FOREIGN "001 (099.000.000) another writer's\n...\n"

/* Appends the three events to a file that holds `before`, and checks what it then holds. */
static void check(const char *before, int64_t offset, bool repeated, enum log_result result,
                  const char *after, size_t confirmed)
{
    const struct log_entry entries[] = {
        { LOG_SUBMITTED, job_id_make(7, 0), 2, "one\n" },
        { LOG_TERMINATED, job_id_make(7, 0), 1, "two\n" },
    };
    struct log_append request = { NULL, offset, repeated, entries, G_N_ELEMENTS(entries) };
    char *path;
    char *text = NULL;

    close(g_file_open_tmp(NULL, &path, NULL));
    g_file_set_contents_full(path, before, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    request.path = path;
    CU_ASSERT_EQUAL(log_file_append(&request, NULL), result);
    CU_ASSERT_EQUAL(request.offset, (int64_t)confirmed);
    g_file_get_contents(path, &text, NULL, NULL);
    UNIT_ASSERT_TEXT(text, after);
    g_unlink(path);
    g_free(path);
    g_free(text);
}

static void check_written(const char *before, int64_t offset, bool repeated, const char *after)
{
    check(before, offset, repeated, LOG_WRITTEN, after, strlen(after));
}

static void test_a_write_that_stopped_at_any_byte_is_completed(void)
{
    static const char whole[] = FOREIGN FIRST SECOND THIRD;

    for (size_t size = strlen(FOREIGN); size < sizeof whole; size++) {
        char *torn = g_strndup(whole, size);

        check_written(torn, strlen(FOREIGN), true, whole);
        g_free(torn);
    }
}

static void test_the_events_of_others_may_stand_between(void)
{
    check_written(FOREIGN FIRST FOREIGN, 0, true, FOREIGN FIRST FOREIGN SECOND THIRD);
    check(FIRST SECOND THIRD FOREIGN, 0, true, LOG_WRITTEN, FIRST SECOND THIRD FOREIGN,
          strlen(FIRST SECOND THIRD));
}

static void test_an_event_is_found_across_the_edge_of_a_read(void)
{
    char *filler = g_strnfill((256 << 10) - 10, '\n');
    char *before = g_strconcat(filler, FIRST, NULL);
    char *after = g_strconcat(before, SECOND THIRD, NULL);

    check_written(before, 0, true, after);
    g_free(filler);
    g_free(before);
    g_free(after);
}

static void test_an_earlier_event_with_the_same_text_is_not_taken_for_a_new_one(void)
{
    check_written(FIRST, strlen(FIRST), true, FIRST FIRST SECOND THIRD);
    check_written(FIRST, 0, false, FIRST FIRST SECOND THIRD);
}

static void test_a_file_that_shrank_gets_nothing_until_the_new_offset_is_confirmed(void)
{
    check(FOREIGN, 1000, false, LOG_REWOUND, FOREIGN, strlen(FOREIGN));
}

static void test_a_full_disk_is_a_failure_that_names_the_file(void)
{
    struct log_append request = { "/dev/full", 0, false, &(struct log_entry){ 0, 0, 1, "\n" }, 1 };
    struct xp_error err;

    CU_ASSERT_EQUAL(log_file_append(&request, &err), LOG_FAILED);
    UNIT_ASSERT_CONTAINS(err.text, "/dev/full: No space left");
}

static void test_a_new_log_is_not_written_until_its_name_is_on_the_disk(void)
{
    const struct log_entry entry = { LOG_SUBMITTED, job_id_make(7, 0), 1, "one\n" };
    char *folder = scratch_new();
    g_autofree char *path = g_build_filename(folder, "log", NULL);

    fault_begin("fsync", folder, EIO);
    CU_ASSERT_EQUAL(log_file_append(&(struct log_append){ path, 0, false, &entry, 1 }, NULL),
                    LOG_FAILED);
    fault_end();
    scratch_remove(folder);
}

UNIT_SUITE(log_file)
{
    CU_ADD_TEST(suite, test_a_new_log_is_not_written_until_its_name_is_on_the_disk);
    CU_ADD_TEST(suite, test_a_write_that_stopped_at_any_byte_is_completed);
    CU_ADD_TEST(suite, test_the_events_of_others_may_stand_between);
    CU_ADD_TEST(suite, test_an_event_is_found_across_the_edge_of_a_read);
    CU_ADD_TEST(suite, test_an_earlier_event_with_the_same_text_is_not_taken_for_a_new_one);
    CU_ADD_TEST(suite, test_a_file_that_shrank_gets_nothing_until_the_new_offset_is_confirmed);
    CU_ADD_TEST(suite, test_a_full_disk_is_a_failure_that_names_the_file);
}
