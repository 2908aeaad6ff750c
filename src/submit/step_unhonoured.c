/* step_unhonoured.c - warns of what is put in the ad but that no daemon acts on yet, where the user
 * would get something else than they asked for. A row goes when its feature comes. */
#include "config/statements.h"
#include "submit/steps.h"

#define NOT_RETRIED "each job runs once, whatever its exit code"
#define NO_CONTAINERS "no machine offers containers, so the job will stay idle"
#define NO_DEFERRAL "no machine starts jobs at a set time, so the job will stay idle"

static const struct unhonoured {
    const char *command;
    const char *attribute;
    const char *harmless; /* the value that asks for what happens anyway, or NULL */
    const char *effect;
} unhonoured[] = {
    { "universe", "JobUniverse", "5", "the job is treated as a vanilla one, on one machine" },
    { "container_image", "ContainerImage", NULL, NO_CONTAINERS },
    { "docker_image", "DockerImage", NULL, NO_CONTAINERS },
    { "request_gpus", "RequestGPUs", "0", "no machine offers GPUs, so the job will stay idle" },
    { "deferral_time", "DeferralTime", NULL, NO_DEFERRAL },
    { "cron_minute", "CronMinute", NULL, NO_DEFERRAL },
    { "cron_hour", "CronHour", NULL, NO_DEFERRAL },
    { "cron_day_of_month", "CronDayOfMonth", NULL, NO_DEFERRAL },
    { "cron_month", "CronMonth", NULL, NO_DEFERRAL },
    { "cron_day_of_week", "CronDayOfWeek", NULL, NO_DEFERRAL },
    { "max_retries", "JobMaxRetries", "0", NOT_RETRIED },
    { "retry_until", "JobMaxRetries", "0", NOT_RETRIED },
    { "success_exit_code", "JobMaxRetries", "0", NOT_RETRIED },
    { "on_exit_remove", "OnExitRemove", "true", NOT_RETRIED },
    { "on_exit_hold", "OnExitHold", "false", "a job that ends is never held" },
    { "periodic_hold", "PeriodicHold", "false", "it will hold no job" },
    { "periodic_release", "PeriodicRelease", "false", "held jobs wait for xrelease" },
    { "periodic_remove", "PeriodicRemove", "false", "it will remove no job" },
    { "periodic_vacate", "PeriodicVacate", "false", "it will stop no job" },
    { "allowed_execute_duration", "AllowedExecuteDuration", NULL, "the job has no time limit" },
    { "allowed_job_duration", "AllowedJobDuration", NULL, "the job has no time limit" },
    { "leave_in_queue", "LeaveJobInQueue", "false", "a job that ends goes to the history" },
    { "noop_job", "IsNoopJob", "false", "the job will run" },
    { "skip_if_dataflow", "SkipIfDataflow", "false", "the job will run" },
    { "checkpoint_exit_code", "SuccessCheckpointExitCode", NULL, "that exit ends the job" },
    { "remove_kill_sig", "RemoveKillSig", NULL, "the job gets its kill_sig" },
    { "hold_kill_sig", "HoldKillSig", NULL, "the job gets its kill_sig" },
    { "kill_sig_timeout", "KillSigTimeout", NULL, "the setting KILLING_TIMEOUT counts" },
    { "job_max_vacate_time", "JobMaxVacateTime", NULL, "the setting KILLING_TIMEOUT counts" },
    { "next_job_start_delay", "NextJobStartDelay", "0", "jobs start without a pause" },
    { "max_materialize", "JobMaterializeLimit", NULL, "any number of the jobs may run at once" },
    { "concurrency_limits", "ConcurrencyLimits", NULL, "any number of the jobs may run at once" },
    { "accounting_group", "AccountingGroup", NULL, "the job is charged to its owner" },
    { "nice_user", "AccountingGroup", NULL, "the job is charged to its owner" },
    { "notification", "JobNotification", "0", "no mail is sent" },
    { "output_destination", "OutputDestination", NULL, "outputs stay in the job's initialdir" },
    { "output_directory", "OutputDirectory", NULL, "outputs stay in the job's initialdir" },
    { "remote_initialdir", "RemoteIwd", NULL, "the job runs in its initialdir" },
    { "core_size", "CoreSize", NULL, "the job gets the pool's limit" },
    { "stack_size", "StackSize", NULL, "the job gets the pool's limit" },
    { "log_xml", "UserLogUseXML", "false", "the log is in the usual form" },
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
    for (size_t i = 0; i < G_N_ELEMENTS(unhonoured); i++) {
        const struct unhonoured *row = &unhonoured[i];
        const struct classad_expr *value = draft_lookup(draft, row->attribute);
        const struct macro *line;

        if (!value ||
            (row->harmless && classad_expr_equal(value, draft_parse(draft, row->harmless))))
            continue;
        if (!(line = line_of(draft, row)))
            continue;
        draft->place = line->place;
        draft->command = line->name;
        draft_warn(draft, "%s = %.80s is not honoured yet: %s", line->name, line->value,
                   row->effect);
    }
}
