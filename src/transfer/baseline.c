#include "transfer/baseline.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/launch.h"
#include "transfer/names.h"
#include "transfer/protocol.h"
#include "transfer/sandbox.h"

#define BASELINE_FILE NAME_OWN_PREFIX "inputs"

enum { LONGEST_LINE = 40, COARSEST_TICK_S = 2 };

bool baseline_is_reserved(const char *name)
{
    static const char *const names[] = { SCRATCH_JOB_AD, SCRATCH_MACHINE_AD, SANDBOX_STDOUT,
                                         SANDBOX_STDERR, NULL };

    return g_str_has_prefix(name, NAME_OWN_PREFIX) || g_strv_contains(names, name);
}

/* 1 if it is a regular file of the job's, 0 if not, or -1. */
static int is_plain_file(const char *path, const char *name, struct stat *status,
                         struct mishap *mishap)
{
    if (baseline_is_reserved(name))
        return 0;
    return files_look_at(path, status, mishap) < 0 ? -1 : S_ISREG(status->st_mode);
}

static char *mark_of(const char *name, const struct stat *status)
{
    g_autofree char *facts =
        g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)status->st_ino, (intmax_t)status->st_size,
                        (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);

    return name_digest(facts, name);
}

/* A write within the same tick of the clock would leave its time as it is. */
static void backdate(const char *path, struct stat *status)
{
    struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
                                { .tv_sec = time(NULL) - COARSEST_TICK_S } };

    if (status->st_mtime > times[1].tv_sec && utimensat(AT_FDCWD, path, times, 0) == 0)
        status->st_mtim = times[1];
}

static int store(const char *scratch, const GString *marks)
{
    int fd = files_create(scratch, BASELINE_FILE, DEFFILEMODE);
    int rc = fd < 0 ? -1 : files_write(fd, marks->str, marks->len);

    return fd >= 0 && close(fd) < 0 ? -1 : rc;
}

int baseline_note(const char *scratch, GHashTable *left_out, struct mishap *mishap)
{
    g_auto(GStrv) names = files_list(scratch, mishap);
    g_autoptr(GString) marks = g_string_new(NULL);
    struct stat status;

    if (!names)
        return -1;
    for (char **name = names; *name; name++) {
        g_autofree char *path = name_join(scratch, *name);
        g_autofree char *mark = NULL;
        int counts = g_hash_table_contains(left_out, *name)
                         ? 0
                         : is_plain_file(path, *name, &status, mishap);

        if (counts < 0)
            return -1;
        if (!counts)
            continue;
        backdate(path, &status);
        mark = mark_of(*name, &status);
        g_string_append_printf(marks, "%s\n", mark);
    }
    if (marks->len > 0 && store(scratch, marks) < 0)
        return mishap_errno(mishap, "cannot write in %s on the execute host", scratch);
    return 0;
}

int baseline_changes(const char *scratch, files_visit_fn *visit, void *context,
                     struct mishap *mishap)
{
    g_autofree char *file = name_join(scratch, BASELINE_FILE);
    g_autofree char *text = files_try_to_read(file, (size_t)TALK_MOST_FILES * LONGEST_LINE, mishap);
    g_autoptr(GHashTable) marks = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) names = text ? files_list(scratch, mishap) : NULL;
    struct stat status;

    if (!names)
        return -1;
    for (char *rest = text; rest;)
        g_hash_table_add(marks, strsep(&rest, "\n"));
    for (char **name = names; *name; name++) {
        g_autofree char *path = name_join(scratch, *name);
        int counts = is_plain_file(path, *name, &status, mishap);
        g_autofree char *mark = counts > 0 ? mark_of(*name, &status) : NULL;

        if (counts < 0 || (mark && !g_hash_table_contains(marks, mark) &&
                           visit(context, path, *name, &status, mishap) < 0))
            return -1;
    }
    return 0;
}
