#include "job/public_ad.h"

static const char *const public_names[] = {
    "ClusterId",
    "ProcId",
    "Owner",
    "User",
    "AccountingGroup",
    "AcctGroup",
    "AcctGroupUser",
    "NiceUser",
    "JobStatus",
    "JobUniverse",
    "JobPrio",
    "QDate",
    "EnteredCurrentStatus",
    "JobStartDate",
    "JobCurrentStartDate",
    "CompletionDate",
    "NumJobStarts",
    "RemoteHost",
    "LastRemoteHost",
    "RemoteWallClockTime",
    "RemoteUserCpu",
    "RemoteSysCpu",
    "MemoryUsage",
    "RequestCpus",
    "RequestMemory",
    "RequestDisk",
    "RequestGPUs",
    "MinHosts",
};

struct classad *public_ad_of(const struct classad *job)
{
    struct classad *ad = classad_new();
    struct classad *nothing = classad_new();

    for (size_t i = 0; i < G_N_ELEMENTS(public_names); i++) {
        const struct classad_expr *expr = classad_lookup(job, public_names[i]);
        struct classad_expr *value = expr ? classad_eval(expr, job, NULL) : NULL;

        if (value)
            classad_set(ad, public_names[i], value);
        classad_expr_unref(value);
    }
    classad_chain(ad, nothing);
    classad_unref(nothing);
    return ad;
}
