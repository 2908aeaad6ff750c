#include "transfer/kept.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "transfer/files.h"
#include "transfer/names.h"

static char *folder_of(const struct plan *plan, struct run_id run)
{
    g_autofree char *digest = name_digest("evicted", plan->text[PLAN_JOB_NAME]);

    return g_strdup_printf("%s/" NAME_OWN_PREFIX "evicted-" JOB_ID_FORMAT "-%.8s",
                           plan->text[PLAN_DIRECTORY], JOB_ID_PARTS(run.job), digest);
}

char *kept_incoming(const struct plan *plan, struct run_id run)
{
    g_autofree char *folder = folder_of(plan, run);

    return g_strdup_printf("%s/%d.part", folder, run.attempt);
}

int kept_settle(const struct plan *plan, struct run_id run, struct mishap *mishap)
{
    g_autofree char *folder = folder_of(plan, run);
    g_autofree char *incoming = kept_incoming(plan, run);
    g_autofree char *settled = g_strdup_printf("%s/%d", folder, run.attempt);
    g_autoptr(GDir) entries = NULL;

    /* It is there already if only the answer was lost. */
    if ((rename(incoming, settled) < 0 && errno != ENOTEMPTY && errno != EEXIST) ||
        files_sync(folder) < 0 || !(entries = g_dir_open(folder, 0, NULL)))
        return mishap_errno(mishap, "cannot keep the evicted job's files in %s", folder);
    for (const char *entry; (entry = g_dir_read_name(entries));) {
        g_autofree char *path = g_strconcat(folder, "/", entry, NULL);

        if (strcmp(path, settled) != 0)
            files_remove(path);
    }
    return 0;
}

char *kept_latest(const struct plan *plan, struct run_id run)
{
    g_autofree char *folder = folder_of(plan, run);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    gint64 latest = -1;
    gint64 attempt;

    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        if (g_ascii_string_to_signed(entry, 10, 0, INT32_MAX, &attempt, NULL))
            latest = MAX(latest, attempt);
    }
    return latest < 0 ? NULL : g_strdup_printf("%s/%d", folder, (int)latest);
}

void kept_discard(const struct plan *plan, struct run_id run)
{
    g_autofree char *folder = folder_of(plan, run);

    files_remove(folder);
}
