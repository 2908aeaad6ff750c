/* local.c - the part of dispatch.h that runs jobs of the local and scheduler universes.
 *
 * They need no match. Each goes to this host's startd on a claim that takes nothing from the
 * machine, while its universe's START expression allows. */
#include "match/submit_host.h"
#include "schedd/budgets.h"
#include "schedd/dispatch_internal.h"

/* For expressions that read the clock, and after the startd has turned a job away. */
enum { LOOK_AGAIN_MS = 1000 };
enum { OWNERS_STEPS = 1000000, CLASS_STEPS = 30 }; /* in one look at all classes */

void local_count(struct dispatch *dispatch, struct job *job, int change)
{
    struct classad *ad = queue_job_ad(dispatch->schedd->queue, job);

    dispatch->local_running[classad_int_or(ad, "JobUniverse", 0) == JOB_UNIVERSE_SCHEDULER] +=
        change;
    classad_unref(ad);
}

void local_pause(struct dispatch *dispatch)
{
    dispatch->local_resumes_ms = schedd_now_ms(dispatch->schedd) + LOOK_AGAIN_MS;
}

static bool may_start(const struct dispatch *dispatch, const struct job_class *class,
                      struct classad *host_ad)
{
    bool is_scheduler = classad_int_or(class->ad, "JobUniverse", 0) == JOB_UNIVERSE_SCHEDULER;
    const struct schedd_settings *settings = &dispatch->schedd->settings;

    classad_set_int(host_ad, "TotalLocalJobsRunning", dispatch->local_running[false]);
    classad_set_int(host_ad, "TotalSchedulerJobsRunning", dispatch->local_running[true]);
    classad_set(host_ad, "Requirements",
                is_scheduler ? settings->start_scheduler : settings->start_local);
    return classad_match(class->ad, host_ad);
}

/* An owner whose classes take too long is passed over for the rest of the look, and a while. */
static bool may_start_in_time(const struct dispatch *dispatch, const struct job_class *class,
                              struct classad *host_ad)
{
    struct schedd *schedd = dispatch->schedd;
    struct budget *budget = budget_of(schedd, class->owner);
    int64_t before = classad_work();
    struct spending spending;
    bool may;

    if (pace_is_resting(&budget->starting, schedd))
        return false;
    if (budget->local_look != dispatch->local_looks)
        budget->local_work = 0;
    budget->local_look = dispatch->local_looks;
    spending = budget_spend(schedd, class->owner);
    may = may_start(dispatch, class, host_ad);
    if (!purse_close(spending))
        budgets_note_excess(schedd, job_class_first_job(class), EXCESS_STEPS);
    budget->local_work += CLASS_STEPS + classad_work() - before;
    if (budget->local_work > OWNERS_STEPS)
        pace_note_overrun(&budget->starting, schedd, budget->local_work);
    return may;
}

static struct job_class *next_class(const struct dispatch *dispatch, struct classad *host_ad)
{
    struct job_class *class = classes_first(dispatch->schedd->classes, NULL);

    while (class && !may_start_in_time(dispatch, class, host_ad))
        class = job_class_next(class);
    return class;
}

void dispatch_start_local_jobs(struct dispatch *dispatch)
{
    struct schedd *schedd = dispatch->schedd;
    struct classad *host_ad;
    struct job_class *class;
    struct host *host;

    if (dispatch->draining || schedd->refusal || !classes_first(schedd->classes, NULL) ||
        !schedd_is_due(schedd, dispatch->local_resumes_ms))
        return;
    host = host_summon(dispatch, schedd->settings.pool_host);
    if (!host->listed)
        return;
    dispatch->local_looks++;
    host_ad = submit_host_ad(schedd->host_name);
    while (schedd->world->has_room(host->conn) && (class = next_class(dispatch, host_ad)))
        claims_run_alone(host, -schedd->next_serial++, class);
    classad_unref(host_ad);
    schedd->world->wake(schedd_now_ms(schedd) + LOOK_AGAIN_MS, schedd->context);
}
