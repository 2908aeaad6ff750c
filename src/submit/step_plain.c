/* step_plain.c - the commands that set one attribute each, and what every job starts with. */
#include "config/value_text.h"

#include "job/match_macros.h"
#include "submit/steps.h"
#include <string.h>

const struct plain_command plain_commands[] = {
    { "rank", "Rank", PLAIN_EXPR, "0.0", "preferences" },
    { "priority", "JobPrio", PLAIN_INT, "0", "prio" },
    { "description", "JobDescription", .kind = PLAIN_STRING },
    { "batch_id", "JobBatchId", .kind = PLAIN_STRING },
    { "jobset", "JobSetName", .kind = PLAIN_STRING },
    { "project_name", "ProjectName", .kind = PLAIN_STRING },
    { "notify_user", "NotifyUser", .kind = PLAIN_STRING },
    { "email_attributes", "EmailAttributes", .kind = PLAIN_LIST },

    { "leave_in_queue", "LeaveJobInQueue", PLAIN_EXPR, .fallback = "false" },
    { "periodic_hold", "PeriodicHold", .kind = PLAIN_EXPR },
    { "periodic_hold_reason", "PeriodicHoldReason", .kind = PLAIN_STRING_EXPR },
    { "periodic_hold_subcode", "PeriodicHoldSubCode", .kind = PLAIN_EXPR },
    { "periodic_release", "PeriodicRelease", .kind = PLAIN_EXPR },
    { "periodic_remove", "PeriodicRemove", .kind = PLAIN_EXPR },
    { "periodic_vacate", "PeriodicVacate", .kind = PLAIN_EXPR },
    { "on_exit_hold_reason", "OnExitHoldReason", .kind = PLAIN_STRING_EXPR },
    { "on_exit_hold_subcode", "OnExitHoldSubCode", .kind = PLAIN_EXPR },
    { "allowed_execute_duration", "AllowedExecuteDuration", .kind = PLAIN_EXPR },
    { "allowed_job_duration", "AllowedJobDuration", .kind = PLAIN_EXPR },
    { "job_max_vacate_time", "JobMaxVacateTime", .kind = PLAIN_EXPR },
    { "kill_sig_timeout", "KillSigTimeout", .kind = PLAIN_INT },
    { "max_job_retirement_time", "MaxJobRetirementTime", .kind = PLAIN_EXPR },
    { "want_graceful_removal", "WantGracefulRemoval", .kind = PLAIN_EXPR },
    { "keep_claim_idle", "KeepClaimIdle", .kind = PLAIN_EXPR },
    { "next_job_start_delay", "NextJobStartDelay", .kind = PLAIN_EXPR },
    { "max_materialize", "JobMaterializeLimit", .kind = PLAIN_INT },
    { "max_idle", "JobMaterializeMaxIdle", PLAIN_INT, .old_name = "materialize_max_idle" },
    { "noop_job", "IsNoopJob", .kind = PLAIN_EXPR },
    { "noop_job_exit_code", "NoopJobExitCode", .kind = PLAIN_EXPR },
    { "noop_job_exit_signal", "NoopJobExitSignal", .kind = PLAIN_EXPR },
    { "skip_if_dataflow", "SkipIfDataflow", .kind = PLAIN_BOOL },

    { "checkpoint_exit_code", "SuccessCheckpointExitCode", .kind = PLAIN_INT },
    { "checkpoint_destination", "CheckpointDestination", .kind = PLAIN_STRING },
    { "transfer_checkpoint_files", "TransferCheckpoint", .kind = PLAIN_STRING },
    { "preserve_relative_paths", "PreserveRelativePaths", .kind = PLAIN_BOOL },
    { "keep_outputs", "KeepOutputs", .kind = PLAIN_BOOL },
    { "max_transfer_input_mb", "MaxTransferInputMB", .kind = PLAIN_EXPR },
    { "max_transfer_output_mb", "MaxTransferOutputMB", .kind = PLAIN_EXPR },
    { "output_directory", "OutputDirectory", .kind = PLAIN_STRING },
    { "remote_initialdir", "RemoteIwd", .kind = PLAIN_STRING },
    { "want_io_proxy", "WantIOProxy", .kind = PLAIN_BOOL },
    { "run_as_owner", "RunAsOwner", .kind = PLAIN_BOOL },
    { "core_size", "CoreSize", .kind = PLAIN_INT },
    { "stack_size", "StackSize", .kind = PLAIN_EXPR },

    { "container_target_dir", "ContainerTargetDir", .kind = PLAIN_STRING },
    { "docker_network_type", "DockerNetworkType", .kind = PLAIN_STRING },
    { "docker_pull_policy", "DockerPullPolicy", .kind = PLAIN_STRING },
    { "jar_files", "JarFiles", .kind = PLAIN_LIST },
    { "java_vm_args", "JavaVMArgs", .kind = PLAIN_STRING },

    { "log_xml", "UserLogUseXML", .kind = PLAIN_BOOL },
    { "submit_event_notes", "SubmitEventNotes", .kind = PLAIN_STRING },
    { "job_ad_information_attrs", "JobAdInformationAttrs", .kind = PLAIN_STRING },
    { "job_machine_attrs", "JobMachineAttrs", .kind = PLAIN_STRING },
    { "job_machine_attrs_history_length", "JobMachineAttrsHistoryLength", .kind = PLAIN_INT },
    { 0 },
};

/* Users' policy expressions read these before the job has run. */
static const char *const constants[][2] = {
    { "MyType", "\"Job\"" },          { "TargetType", "\"Machine\"" },
    { "NumJobStarts", "0" },          { "NumJobCompletions", "0" },
    { "NumRestarts", "0" },           { "NumSystemHolds", "0" },
    { "ExitBySignal", "false" },      { "ExitStatus", "0" },
    { "RemoteWallClockTime", "0.0" }, { "RemoteUserCpu", "0.0" },
    { "RemoteSysCpu", "0.0" },        { "CumulativeSuspensionTime", "0" },
};

static const char *joined_list(struct draft *draft, const char *text)
{
    g_auto(GStrv) items = text ? value_text_list(text, COMMAS_AND_BLANKS) : NULL;

    return items ? draft_keep(draft, g_strjoinv(",", items)) : NULL;
}

void step_plain(struct draft *draft, const void *row)
{
    const struct plain_command *plain = row;
    command_names names = { plain->command, plain->attribute, plain->old_name, NULL };
    const char *attribute = plain->attribute;
    int64_t number;
    bool truth;

    draft_set_expr(draft, attribute, plain->fallback);
    if (plain->kind == PLAIN_EXPR)
        draft_set_expr(draft, attribute, draft_expr_text(draft, names));
    else if (plain->kind == PLAIN_STRING_EXPR)
        draft_set_expr(draft, attribute, draft_text(draft, names));
    else if (plain->kind == PLAIN_STRING)
        draft_set_string(draft, attribute, draft_text(draft, names));
    else if (plain->kind == PLAIN_LIST)
        draft_set_string(draft, attribute, joined_list(draft, draft_text(draft, names)));
    else if (plain->kind == PLAIN_INT && draft_int(draft, names, &number))
        draft_set_int(draft, attribute, number);
    else if (plain->kind == PLAIN_BOOL && draft_bool(draft, names, &truth))
        draft_set_bool(draft, attribute, truth);
}

void step_constants(struct draft *draft)
{
    const char *directory = draft->options->around.directory;

    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        draft_set_expr(draft, constants[i][0], constants[i][1]);
    draft_set_string(draft, "JobSubmitFile", draft->path);
    if (strstr(directory, MATCH_MACRO_START))
        draft_set_string(draft, MATCH_MACRO_EXEMPT, directory);
    draft_set_string(draft, "FileSystemDomain",
                     config_string(draft->options->config, "FILESYSTEM_DOMAIN"));
}

void step_lease(struct draft *draft)
{
    const char *text = draft_expr_text(draft, NAMES("job_lease_duration", "JobLeaseDuration"));
    double seconds;

    if (text && value_text_real(text, &seconds) && seconds < 0)
        draft_fail(draft, "%s cannot be negative", draft->command);
    draft_set_expr(draft, "JobLeaseDuration",
                   text ? text
                        : config_string(draft->options->config, "JOB_DEFAULT_LEASE_DURATION"));
}

void step_batch_name(struct draft *draft)
{
    const char *name = draft_unquoted(draft, NAMES("batch_name", "JobBatchName"));
    const char *chosen = draft->options->batch_name;

    draft_set_string(draft, "JobBatchName", chosen ? chosen : draft_never_filled(draft, name));
}
