#include "schedd/budgets.h"

#include <inttypes.h>

#include "classad/footprint.h"
#include "job/job_attributes.h"
#include "schedd/dispatch.h"
#include "schedd/lifecycle.h"

enum { SLICE_JOBS = 1000, SLICE_STEPS = 2000000 };
enum { STEPS_PER_MS_OF_REST = CLASSAD_STEPS_PER_MS / 3, LONGEST_REST_MS = 2000 };

struct offender {
    job_id id;
    enum excess excess;
};

struct budgets {
    GHashTable *by_owner;
    GQueue offenders;
};

struct budgets *budgets_new(void)
{
    struct budgets *budgets = g_new0(struct budgets, 1);

    budgets->by_owner = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return budgets;
}

void budgets_free(struct budgets *budgets)
{
    g_hash_table_unref(budgets->by_owner);
    g_queue_clear_full(&budgets->offenders, g_free);
    g_free(budgets);
}

struct budget *budget_of(const struct schedd *schedd, const char *owner)
{
    struct budget *budget = g_hash_table_lookup(schedd->budgets->by_owner, owner);

    if (!budget) {
        budget = g_new(struct budget, 1);
        *budget = (struct budget){ .name_bytes_left = NAMES_MOST_BYTES };
        g_hash_table_insert(schedd->budgets->by_owner, (char *)owner, budget);
    }
    return budget;
}

/* Time */

struct spending budget_spend(const struct schedd *schedd, const char *owner)
{
    return purse_open(&budget_of(schedd, owner)->jobs, schedd_now_ms(schedd));
}

bool pace_is_resting(const struct pace *pace, const struct schedd *schedd)
{
    return pace->rested_ms > 0 && !schedd_is_due(schedd, pace->rested_ms);
}

void pace_note_overrun(struct pace *pace, const struct schedd *schedd, int64_t work)
{
    if (work >= STEPS_PER_MS_OF_REST)
        pace->rested_ms = schedd_now_ms(schedd) + MIN(work / STEPS_PER_MS_OF_REST, LONGEST_REST_MS);
}

/* Memory */

enum excess budget_take_view(const struct schedd *schedd, struct budget *budget,
                             const struct classad *view, size_t text_bytes, int64_t *counted)
{
    int64_t most = schedd->settings.view_bytes;
    int64_t bytes;

    *counted = 0;
    if (text_bytes > VIEW_MOST_BYTES)
        return EXCESS_VIEW;
    bytes = (int64_t)(text_bytes + classad_footprint(view)) - VIEW_FREE_BYTES;
    if (bytes <= 0)
        return EXCESS_NONE;
    if (most > 0 && budget->view_bytes + bytes > most)
        return EXCESS_VIEWS;
    budget->view_bytes += *counted = bytes;
    return EXCESS_NONE;
}

int budget_take_memory(const struct schedd *schedd, struct budget *budget, int64_t bytes,
                       struct xp_error *err)
{
    int64_t most = schedd->settings.request_bytes;

    if (most > 0 && budget->request_bytes + bytes > most)
        return xp_fail(err,
                       "one user's submits and other requests under way may take at most %" PRId64
                       " MiB of the schedd's memory (MAX_REQUEST_MEMORY_PER_USER); send less at a "
                       "time",
                       most >> 20);
    budget->request_bytes += bytes;
    return 0;
}

/* Holding */

const char *excess_text(enum excess excess)
{
    switch (excess) {
    case EXCESS_VIEW:
        return "What matching or policy reads of the job is over the limit of 1 MiB; shorten its "
               "expressions with xqedit, and release it";
    case EXCESS_VIEWS:
        return "The large expressions in which its owner's jobs differ take more memory than "
               "MAX_MATCH_MEMORY_PER_USER allows; release it when others have ended";
    case EXCESS_SET:
        return "The jobs that run as one with it are too costly to tell apart; the limit is 1,000 "
               "kinds of job, of ordinary size";
    case EXCESS_RIVALS:
        return "The replicas or catalogue entries of its owner differ in attributes that are too "
               "large for the schedd to keep them all in step; pass large values in files";
    default:
        return "The job's " PURSE_EXCESS;
    }
}

static enum job_trigger penalty_for(enum excess excess)
{
    return excess == EXCESS_RIVALS ? ON_REMOVE : ON_HOLD;
}

static bool may_pay(const struct job *job, enum excess excess)
{
    if (job_state_is_workflow(job->state) || job_state_is_final(job->state) ||
        !job_state_move(job->state, penalty_for(excess)))
        return false;
    return penalty_for(excess) != ON_HOLD || job_state_status(job->state) != JOB_STATUS_HELD;
}

void budgets_note_excess(const struct schedd *schedd, const struct job *job, enum excess excess)
{
    struct offender offender = { job->id, excess };

    if (!excess || !may_pay(job, excess) ||
        (penalty_for(excess) == ON_HOLD && budgets_last_noted(schedd, job)))
        return;
    g_queue_push_tail(&schedd->budgets->offenders, g_memdup2(&offender, sizeof offender));
    schedd->world->wake(0, schedd->context);
}

bool budgets_last_noted(const struct schedd *schedd, const struct job *job)
{
    const struct offender *last = g_queue_peek_tail(&schedd->budgets->offenders);

    return last && last->id == job->id;
}

void budgets_hold_excessive(struct schedd *schedd)
{
    GQueue *offenders = &schedd->budgets->offenders;
    int64_t stop_at = classad_work() + SLICE_STEPS;

    for (int i = 0; offenders->length > 0 && i < SLICE_JOBS && classad_work() < stop_at; i++) {
        g_autofree struct offender *offender = g_queue_pop_head(offenders);
        struct job *job = queue_job(schedd->queue, offender->id);
        struct job_news news = { penalty_for(offender->excess), excess_text(offender->excess),
                                 .hold_code = JOB_HELD_BY_SYSTEM_POLICY };

        if (job && may_pay(job, offender->excess))
            dispatch_move(schedd->dispatch, job, &news, false);
    }
    if (offenders->length > 0)
        schedd->world->wake(0, schedd->context);
}
