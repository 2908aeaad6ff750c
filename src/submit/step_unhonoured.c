/* step_unhonoured.c - warns of what is put in the ad but that no daemon acts on yet, where the user
 * would get something else than they asked for. A row goes when its feature comes. */
#include "config/statements.h"
#include "submit/steps.h"

#define NO_CONTAINERS "no machine offers containers, so the job will stay idle"
#define NO_CRON "the job will stay idle; use deferral_time"

static const struct unhonoured {
    const char *command;
    const char *attribute;
    const char *harmless; /* holds if it asks for what happens anyway; or NULL */
    const char *effect;
} unhonoured[] = {
    { "universe", "JobUniverse", "member(JobUniverse, { 5, 7, 11, 12 })",
      "the job is treated as a vanilla one, on one machine" },
    { "container_image", "ContainerImage", NULL, NO_CONTAINERS },
    { "docker_image", "DockerImage", NULL, NO_CONTAINERS },
    { "cron_minute", "CronMinute", NULL, NO_CRON },
    { "cron_hour", "CronHour", NULL, NO_CRON },
    { "cron_day_of_month", "CronDayOfMonth", NULL, NO_CRON },
    { "cron_month", "CronMonth", NULL, NO_CRON },
    { "cron_day_of_week", "CronDayOfWeek", NULL, NO_CRON },
    { "noop_job", "IsNoopJob", "!IsNoopJob", "the job will run" },
    { "skip_if_dataflow", "SkipIfDataflow", "!SkipIfDataflow", "the job will run" },
    { "checkpoint_exit_code", "SuccessCheckpointExitCode", NULL, "that exit ends the job" },
    { "next_job_start_delay", "NextJobStartDelay", "NextJobStartDelay == 0",
      "jobs start without a pause" },
    { "remote_initialdir", "RemoteIwd", NULL, "the job runs in its initialdir" },
    { "core_size", "CoreSize", NULL, "the job gets the pool's limit" },
    { "stack_size", "StackSize", NULL, "the job gets the pool's limit" },
    { "max_idle", "JobMaterializeMaxIdle", NULL, "all of the jobs are queued at once" },
    { "want_graceful_removal", "WantGracefulRemoval", "WantGracefulRemoval",
      "a job that is removed gets its kill_sig, and time to end" },
    { "keep_claim_idle", "KeepClaimIdle", "KeepClaimIdle == 0",
      "the slot is given back as soon as none of your jobs wants it" },
    { "jobset", "JobSetName", NULL, "there are no job sets; batch_name groups jobs in xqueue" },
    { "want_io_proxy", "WantIOProxy", "!WantIOProxy",
      "condor_chirp sets and gets attributes, but moves no files" },
    { "run_as_owner", "RunAsOwner", "RunAsOwner", "the job runs as its owner" },
    { "submit_event_notes", "SubmitEventNotes", NULL, "the log will not have them" },
    { "job_ad_information_attrs", "JobAdInformationAttrs", NULL, "the log will not have them" },
    { "job_machine_attrs", "JobMachineAttrs", NULL, "the job's ad will not have them" },
    { "checkpoint_destination", "CheckpointDestination", NULL, "no checkpoint is taken" },
    { "transfer_checkpoint_files", "TransferCheckpoint", NULL, "no checkpoint is taken" },
    { "log_xml", "UserLogUseXML", "!UserLogUseXML", "the log is in the usual form" },
};

/* The line that asked for it, under any of its spellings. NULL if another command set it. */
static const struct macro *line_of(struct draft *draft, const struct unhonoured *row)
{
    const struct macro *macro = macros_find(draft->macros, row->command);

    if (!macro)
        macro = macros_find(draft->macros, row->attribute);
    if (!macro)
        macro = macros_find(draft->macros,
                            draft_format(draft, ATTRIBUTE_MACRO_PREFIX "%s", row->attribute));
    return macro;
}

void step_unhonoured(struct draft *draft)
{
    if (draft->is_only_shown)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(unhonoured); i++) {
        const struct unhonoured *row = &unhonoured[i];
        const struct classad_expr *value = draft_lookup(draft, row->attribute);
        const struct macro *line;

        if (!value || (row->harmless &&
                       classad_expr_holds(draft_parse(draft, row->harmless), draft->ad, NULL)))
            continue;
        if (!(line = line_of(draft, row)))
            continue;
        draft->place = line->place;
        draft->command = line->name;
        draft_warn(draft, "%s = %.80s is not honoured yet: %s", line->name, line->value,
                   row->effect);
    }
}
