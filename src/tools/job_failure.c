#include "tools/job_failure.h"

#include <glob.h>
#include <string.h>

#include "base/text.h"
#include "config/lines.h"
#include "job/job_summary.h"
#include "job/match_macros.h"
#include "job/parallel.h"

job_id job_id_of(const struct classad *job)
{
    return job_id_make((int)classad_int_or(job, "ClusterId", 0),
                       (int)classad_int_or(job, "ProcId", 0));
}

static char *exit_cause(const struct classad *job)
{
    int code = (int)classad_int_or(job, "ExitCode", 0);
    int success = (int)classad_int_or(job, "JobSuccessExitCode", 0);

    if (code == success || success == 0)
        return g_strdup_printf("exited with %d", code);
    return g_strdup_printf("exited with %d (success_exit_code is %d)", code, success);
}

char *job_failure_cause(const struct classad *job)
{
    g_autofree char *removal = classad_eval_string(job, "RemoveReason", NULL);
    int number = (int)classad_int_or(job, "ExitSignal", 0);
    const char *name = sigabbrev_np(number);

    if (classad_int_or(job, "JobStatus", 0) == JOB_STATUS_REMOVED)
        return g_strdup_printf("removed (%s)", removal ? removal : "for no given reason");
    if (!classad_int_or(job, "ExitBySignal", false))
        return exit_cause(job);
    if (!name)
        return g_strdup_printf("died of signal %d", number);
    return g_strdup_printf("died of signal %d (SIG%s)", number, name);
}

char *job_failure_reason(const struct classad *job)
{
    g_autofree char *reason = classad_eval_string(job, MPI_EXIT_REASON, NULL);

    if (!reason || !*reason || classad_int_or(job, "JobStatus", 0) == JOB_STATUS_REMOVED)
        return NULL;
    return xp_shown_line(reason);
}

/* The machine's values are not kept, so the files must tell. Takes path, and returns it or another.
 */
static char *filled_in(char *path)
{
    g_autofree char *pattern = match_macros_pattern(path);
    glob_t found = { 0 };

    if (strstr(path, MATCH_MACRO_START) && glob(pattern, 0, NULL, &found) == 0 &&
        found.gl_pathc == 1) {
        g_free(path);
        path = g_strdup(found.gl_pathv[0]);
    }
    globfree(&found);
    return path;
}

char *job_failure_stderr(const struct classad *job)
{
    g_autofree char *name = classad_eval_string(job, "Err", NULL);
    g_autofree char *directory = classad_eval_string(job, "Iwd", NULL);
    g_autofree char *current = g_get_current_dir();
    g_autofree char *prefix = path_from(current, "");
    g_autofree char *pattern = NULL;
    g_autofree char *path = NULL;

    if (!name || !directory || strcmp(name, "/dev/null") == 0)
        return NULL;
    pattern = path_from(directory, name);
    path = filled_in(parallel_for_node(pattern, 0));
    return g_strdup(path + (g_str_has_prefix(path, prefix) ? strlen(prefix) : 0));
}
