#include "job/reserved.h"

#include <string.h>

#include "job/job_attributes.h"
#include "job/rivalry.h"

/* clang-format off */

/* An attribute cannot be read by such a name, or would hide what expressions mean by it. */
static const char *const language_words[] = {
    "true", "false", "undefined", "error", "is", "isnt", "my", "self", "target", "other", NULL,
};

/* Any Request... asks for a resource that some machine may have. */
static const char *const prefixes[] = { "Request", "DAG_", "DAGMan", "Mpi", NULL };

/* Besides those of job_attributes.h. */
static const char *const names[] = {
    /* What runs, and where */
    "MyType", "TargetType", "JobUniverse", "Cmd", "Args", "Arguments", "Env", "Environment", "Iwd",
    "RemoteIwd", "SubmitDirectory", "JobSubmitFile", "RunAsOwner", "CoreSize", "StackSize",
    "Requirements", "Rank", "OwnRequirements", "OwnRank", "UnpinnedRequirements", "PinnedHost",
    "AvoidedHosts", "AvoidedUntil", "FileSystemDomain", "MinHosts", "MaxHosts",
    "ParallelShutdownPolicy", "InteractiveJob", "IsNoopJob", "NoopJobExitCode", "NoopJobExitSignal",
    "GridResource", "JarFiles", "JavaVMArgs", "WantIOProxy",
    "ContainerImage", "ContainerImageFullPath", "ContainerTargetDir", "WantContainer", "WantDocker",
    "WantDockerImage", "WantSIF", "WantSandboxImage", "DockerImage", "DockerNetworkType",
    "DockerPullPolicy",
    /* Resources */
    "RequireGPUs", "GPUsMinCapability", "GPUsMaxCapability", "GPUsMinMemory", "GPUsMinRuntime",
    "FirstRequestMemory", "GuessedRequestMemory", "MaxRequestMemory", "NextRequestMemory",
    "RetryRequestMemory", "ImageSize", "ExecutableSize", "DiskUsage",
    /* Sharing */
    "AccountingGroup", "AcctGroup", "AcctGroupUser", "NiceUser", "ProjectName", "JobPrio",
    "ConcurrencyLimits", "MaxJobRetirementTime", "KeepClaimIdle", "JobBatchName", "JobBatchId",
    "JobSetName", "JobDescription", "JobMaterializeLimit", "JobMaterializeMaxIdle",
    /* Files, logs and mail */
    "In", "Out", "Err", "StreamIn", "StreamOut", "StreamErr", "TransferIn", "TransferOut",
    "TransferErr", "TransferExecutable", "TransferInput", "TransferOutput", "TransferOutputRemaps",
    "TransferCheckpoint", "TransferContainer", "ShouldTransferFiles", "WhenToTransferOutput",
    "PreserveRelativePaths", "OutputDestination", "OutputDirectory", "CheckpointDestination",
    "KeepOutputs", "MaxTransferInputMB", "MaxTransferOutputMB", "WantTransferPluginMethods",
    "SkipIfDataflow", "UserLog", "UserLogUseXML", "SubmitEventNotes", "JobAdInformationAttrs",
    "JobMachineAttrs", "JobMachineAttrsHistoryLength", "JobNotification", "NotifyUser",
    "EmailAttributes",
    /* Policy */
    "JobMaxRetries", "JobSuccessExitCode", "SuccessCheckpointExitCode", "KillSig", "HoldKillSig",
    "RemoveKillSig", "KillSigTimeout", "WantGracefulRemoval", "NextJobStartDelay", "ScheddInterval",
    "CronMinute", "CronHour", "CronDayOfMonth", "CronMonth", "CronDayOfWeek",
    /* Workflows */
    "DAGNodeName", "DAGParentNodeNames", JOB_PLANNED_MACHINE, JOB_PLANNED_SECONDS,
    "EstimatedSeconds", "EstimatedOutputBytes",
    RIVAL_REPLICAS, RIVAL_ENTRIES, RIVAL_ENTRY, RIVAL_HOSTS, RIVAL_SENDING, RIVAL_SHOWING,
    RIVAL_CONCEDED,
    /* The schedd's records */
    "JobStatus", "ExitBySignal", "ExitStatus", "NumRestarts", "NumSystemHolds", "LastPoolHost",
    "UnrunnableHost", "SentToHost", "HostAwaitedUntil", "QueuePausedReason",
    "RunUserCpuMicroseconds", "RunSysCpuMicroseconds", "CumulativeSuspensionTime",
    "LastSuspensionTime", "TotalSuspensions",
    NULL,
};

/* clang-format on */

static bool is_among(const char *const *list, const char *name)
{
    while (*list && g_ascii_strcasecmp(*list, name) != 0)
        list++;
    return *list;
}

int job_check_own_name(const char *name, struct xp_error *err)
{
    if (!*name || g_ascii_isdigit(*name) ||
        name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")])
        return xp_fail(err, "'%.200s' is not a name; use letters, digits and _, but no digit first",
                       name);
    if (strlen(name) > JOB_LONGEST_OWN_NAME)
        return xp_fail(err, "the name %.40s... is over the limit of %d characters", name,
                       JOB_LONGEST_OWN_NAME);
    if (is_among(language_words, name))
        return xp_fail(err, "%s is a word of the ClassAd language; choose another name", name);
    for (const char *const *prefix = prefixes; *prefix; prefix++) {
        if (g_ascii_strncasecmp(name, *prefix, strlen(*prefix)) == 0)
            return xp_fail(err,
                           "a job cannot set %s, since names that start with %s have a meaning to "
                           "xpool; choose another name",
                           name, *prefix);
    }
    if (is_among(names, name) || is_among(job_later_attributes(), name) ||
        is_among(job_policy_attributes(), name) || job_attribute_is_protected(name))
        return xp_fail(
            err, "a job cannot set %s, which has a meaning to xpool; choose another name", name);
    return 0;
}
