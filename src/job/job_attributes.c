#include "job/job_attributes.h"

#include <glib.h>

static const char *const protected_names[] = {
    "ClusterId",
    "ProcId",
    "GlobalJobId",
    "Owner",
    "User",
    "QDate",
    "EnteredCurrentStatus",
    "RemoteHost",
    "JobStartDate",
    "JobCurrentStartDate",
    "CompletionDate",
    "ExitCode",
    "ExitSignal",
    "NumJobStarts",
    "NumJobCompletions",
    "RemoteWallClockTime",
    "RemoteUserCpu",
    "RemoteSysCpu",
};

bool job_attribute_is_protected(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(protected_names); i++) {
        if (g_ascii_strcasecmp(name, protected_names[i]) == 0)
            return true;
    }
    return false;
}
