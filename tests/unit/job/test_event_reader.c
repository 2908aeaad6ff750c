#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "job/event_reader.h"
#include "unit/unit.h"

#define HELD "012 (012.003.000) 2026-12-25 16:40:00 Job was held.\n\tno disk\n\tCode 1\n...\n"
#define ABORTED "009 (1234.5678.000) 12/25 16:40:00 Job was aborted.\n...\n"

struct log {
    char *path;
    struct event_reader *reader;
    GString *seen;
};

static struct log log_open(void)
{
    struct log log = { .seen = g_string_new(NULL) };

    close(g_file_open_tmp(NULL, &log.path, NULL));
    log.reader = event_reader_open(log.path, NULL);
    UNIT_REQUIRE(log.reader);
    return log;
}

static void log_close(struct log *log)
{
    event_reader_free(log->reader);
    unlink(log->path);
    g_free(log->path);
    g_string_free(log->seen, TRUE);
}

/* Writes text to the file, opened in this mode, and returns the events that then appear. */
static const char *events_after(struct log *log, const char *mode, const char *text)
{
    FILE *file = fopen(log->path, mode);
    struct logged_event event;

    UNIT_REQUIRE(file);
    fputs(text, file);
    fclose(file);
    g_string_truncate(log->seen, 0);
    while (event_reader_next(log->reader, &event, NULL) > 0)
        g_string_append_printf(log->seen, "%d " JOB_ID_FORMAT " %s;", event.code,
                               JOB_ID_PARTS(event.job), event.detail);
    return log->seen->str;
}

static void test_an_event_counts_once_it_is_whole(void)
{
    struct log log = log_open();
    const char *last_dot = strrchr(HELD, '.');

    for (const char *at = HELD; *at; at++) {
        char byte[] = { *at, '\0' };

        UNIT_ASSERT_TEXT(events_after(&log, "a", byte),
                         strcmp(at, last_dot) == 0 ? "12 12.3 no disk;" : "");
    }
    UNIT_ASSERT_TEXT(events_after(&log, "a", ABORTED), "9 1234.5678 ;");
    log_close(&log);
}

static void test_a_log_that_an_editor_saved_reads_the_same(void)
{
    struct log log = log_open();

    UNIT_ASSERT_TEXT(events_after(&log, "a",
                                  "\xef\xbb\xbf"
                                  "012 (012.003.000) held\r\n  no disk\r\n... \r\n\r\n"
                                  "009 (001.000.000) aborted\r\n..."),
                     "12 12.3 no disk;9 1.0 ;");
    log_close(&log);
}

static void test_stray_lines_and_unfinished_events_are_skipped(void)
{
    struct log log = log_open();

    UNIT_ASSERT_TEXT(events_after(&log, "a",
                                  "hello\n...\n\t005 (001.000.000) indented\n...\n"
                                  "005 (99999999999.000.000) too big\n...\n"
                                  "005 (002.000.000) cut short\n" HELD),
                     "12 12.3 no disk;");
    log_close(&log);
}

static void test_an_emptied_or_replaced_log_is_read_from_its_start(void)
{
    struct log log = log_open();

    UNIT_ASSERT_TEXT(events_after(&log, "a", HELD), "12 12.3 no disk;");
    UNIT_ASSERT_TEXT(events_after(&log, "w", ABORTED), "9 1234.5678 ;");
    unlink(log.path);
    UNIT_ASSERT_TEXT(events_after(&log, "w", HELD), "12 12.3 no disk;");
    log_close(&log);
}

UNIT_SUITE(event_reader)
{
    CU_ADD_TEST(suite, test_an_event_counts_once_it_is_whole);
    CU_ADD_TEST(suite, test_a_log_that_an_editor_saved_reads_the_same);
    CU_ADD_TEST(suite, test_stray_lines_and_unfinished_events_are_skipped);
    CU_ADD_TEST(suite, test_an_emptied_or_replaced_log_is_read_from_its_start);
}
