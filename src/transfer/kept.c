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
    g_auto(GStrv) entries = NULL;

    /* It is there already if only the answer was lost. */
    if ((rename(incoming, settled) < 0 && errno != ENOTEMPTY && errno != EEXIST) ||
        files_sync(folder) < 0)
        return mishap_errno(mishap, "cannot keep the evicted job's files in %s", folder);
    if (!(entries = files_list(folder, mishap)))
        return -1;
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *path = g_strconcat(folder, "/", *entry, NULL);

        if (strcmp(path, settled) != 0)
            files_remove(path);
    }
    return 0;
}

int kept_latest(const struct plan *plan, struct run_id run, char **path, struct mishap *mishap)
{
    g_autofree char *folder = folder_of(plan, run);
    g_auto(GStrv) entries = files_list(folder, mishap);
    gint64 latest = -1;
    gint64 attempt;

    if (!entries)
        return -1;
    for (char **entry = entries; *entry; entry++) {
        if (g_ascii_string_to_signed(*entry, 10, 0, INT32_MAX, &attempt, NULL))
            latest = MAX(latest, attempt);
    }
    *path = latest < 0 ? NULL : g_strdup_printf("%s/%d", folder, (int)latest);
    return 0;
}

void kept_discard(const struct plan *plan, struct run_id run)
{
    g_autofree char *folder = folder_of(plan, run);

    files_remove(folder);
}
