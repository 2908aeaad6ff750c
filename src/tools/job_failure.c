#include "tools/job_failure.h"

#include <string.h>

#include "config/lines.h"

job_id job_id_of(const struct classad *job)
{
    return job_id_make((int)classad_int_or(job, "ClusterId", 0),
                       (int)classad_int_or(job, "ProcId", 0));
}

char *job_failure_cause(const struct classad *job)
{
    int number = (int)classad_int_or(job, "ExitSignal", 0);
    const char *name = sigabbrev_np(number);

    if (!classad_int_or(job, "ExitBySignal", false))
        return g_strdup_printf("exited with %d", (int)classad_int_or(job, "ExitCode", 0));
    if (!name)
        return g_strdup_printf("died of signal %d", number);
    return g_strdup_printf("died of signal %d (SIG%s)", number, name);
}

char *job_failure_stderr(const struct classad *job)
{
    g_autofree char *name = classad_eval_string(job, "Err", NULL);
    g_autofree char *directory = classad_eval_string(job, "Iwd", NULL);
    g_autofree char *current = g_get_current_dir();
    g_autofree char *prefix = path_from(current, "");
    g_autofree char *path = NULL;

    if (!name || !directory || strcmp(name, "/dev/null") == 0)
        return NULL;
    path = path_from(directory, name);
    return g_strdup(path + (g_str_has_prefix(path, prefix) ? strlen(prefix) : 0));
}
