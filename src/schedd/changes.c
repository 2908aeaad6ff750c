#include "schedd/changes.h"

#include <string.h>

#include "base/text.h"
#include "job/job_attributes.h"
#include "job/run_id.h"
#include "schedd/budgets.h"
#include "schedd/dispatch.h"
#include "schedd/lifecycle.h"
#include "schedd/room.h"
#include "schedd/scope.h"
#include "schedd/workflows.h"

enum { RECALL_PATIENCE_MS = 2000, PAGE_LOOKS = 2000, PAGE_MS = 20 };

struct change {
    struct session *session;
    enum job_change kind;
    struct job_news news;
    struct classad *edits;
    int64_t cursor;
    int64_t changed;
    int64_t unchanged;
    GArray *recalled; /* struct run_id */
    GArray *thinned;  /* int: the clusters of which it removed a job */
    int64_t deadline_ms;
};

static void change_free(void *state)
{
    struct change *change = state;

    g_free((char *)change->news.reason);
    classad_unref(change->edits);
    g_array_unref(change->recalled);
    g_array_unref(change->thinned);
    g_free(change);
}

static void note_recall(struct change *change, const struct job *job)
{
    g_array_append_vals(change->recalled, &(struct run_id){ job->id, job->attempt, 0 }, 1);
}

static bool move_job(struct change *change, struct job *job)
{
    struct schedd *schedd = change->session->schedd;
    const struct job_move *move;

    if (job_state_is_workflow(job->state))
        return workflows_change(schedd->workflows, job, &change->news);
    move =
        dispatch_move(schedd->dispatch, job, &change->news, change->kind == JOB_CHANGE_VACATE_FAST);
    if (move && move->to == JOB_RECALLING)
        note_recall(change, job);
    return move;
}

static bool remove_job(struct change *change, struct job *job)
{
    GArray *thinned = change->thinned;

    if (thinned->len == 0 || g_array_index(thinned, int, thinned->len - 1) != job->cluster->id)
        g_array_append_val(thinned, job->cluster->id);
    return move_job(change, job);
}

static void remove_partners(struct change *change)
{
    for (guint i = 0; i < change->thinned->len; i++)
        change->changed +=
            dispatch_remove_partners(change->session->schedd->dispatch,
                                     g_array_index(change->thinned, int, i), change->news.reason);
}

/* The processes of a job that is still being removed get their grace all the same. */
static bool forget_job(struct change *change, struct job *job)
{
    struct schedd *schedd = change->session->schedd;
    job_id id = job->id;

    if (job->state != JOB_REMOVING)
        return move_job(change, job);
    dispatch_abandon(schedd->dispatch, job);
    job = queue_job(schedd->queue, id);
    return !job || move_job(change, job);
}

/* A job that was sent ahead comes back, to be matched and sent with its new ad. */
static bool edit_job(struct change *change, struct job *job)
{
    struct schedd *schedd = change->session->schedd;
    g_autofree char *name = classad_eval_string(change->edits, "JobBatchName", NULL);

    if (name && job_id_proc(job->id) == job->cluster->first_proc)
        queue_name_batch(schedd->queue, job->cluster->id, name);
    if (job->state == JOB_SENT) {
        dispatch_recall(schedd->dispatch, job);
        note_recall(change, job);
    }
    dispatch_note_edit(schedd->dispatch, job);
    return lifecycle_edit(schedd, job, change->edits);
}

static const struct {
    bool (*apply)(struct change *change, struct job *job);
    enum job_trigger trigger;
    const char *usual_reason;
} kinds[] = {
    [JOB_CHANGE_REMOVE] = { remove_job, ON_REMOVE, "via xrm" },
    [JOB_CHANGE_HOLD] = { move_job, ON_HOLD, "via xhold" },
    [JOB_CHANGE_RELEASE] = { move_job, ON_RELEASE, "via xrelease" },
    [JOB_CHANGE_VACATE] = { move_job, ON_VACATE, "via xvacate" },
    [JOB_CHANGE_VACATE_FAST] = { move_job, ON_VACATE, "via xvacate" },
    [JOB_CHANGE_FORGET] = { forget_job, ON_FORGET, "via xrm" },
    [JOB_CHANGE_EDIT] = { .apply = edit_job },
};

static bool change_job(struct job *job, const struct classad *ad XP_UNUSED, void *context)
{
    struct change *change = context;

    if (session_speaks_for(change->session, job->cluster->owner))
        ++*(kinds[change->kind].apply(change, job) ? &change->changed : &change->unchanged);
    return true;
}

/* The change reaches a job that was sent ahead only when its startd has answered. That is worth a
 * moment, since the user's next command may count on it. */
static bool answer_once_recalled(void *state)
{
    struct change *change = state;
    struct schedd *schedd = change->session->schedd;
    struct frame_buffer *out;

    for (guint i = 0; i < change->recalled->len; i++) {
        struct run_id run = g_array_index(change->recalled, struct run_id, i);
        const struct job *job = queue_job(schedd->queue, run.job);

        if (job && job->attempt == run.attempt &&
            (job->state == JOB_RECALLING || job->state == JOB_SENT) &&
            !schedd_is_due(schedd, change->deadline_ms))
            return false;
    }
    out = session_begin(change->session, MSG_DONE);
    frame_put_int(out, change->cursor);
    frame_put_int(out, change->changed);
    frame_put_int(out, change->unchanged);
    return true;
}

static int take_edits(struct change *change, const char *text, struct xp_error *err)
{
    if (strlen(text) > JOB_AD_MAX_SIZE)
        return xp_fail(err, "the values are over the limit of %d MiB", JOB_AD_MAX_SIZE >> 20);
    classad_lend_names(&change->session->budget->name_bytes_left);
    change->edits = classad_parse(text, CLASSAD_NEW, err);
    classad_lend_names(NULL);
    if (!change->edits)
        return -1;
    for (size_t i = 0; i < classad_count(change->edits); i++) {
        const char *name = classad_name_at(change->edits, i);

        if (g_ascii_strcasecmp(name, "JobStatus") == 0)
            return xp_fail(err, "%s cannot be edited; use xhold, xrelease or xrm", name);
        if (job_attribute_is_protected(name) || g_ascii_strcasecmp(name, "JobUniverse") == 0)
            return xp_fail(err, "%s cannot be edited", name);
    }
    return 0;
}

static int take_reason(struct change *change, const char *reason, struct xp_error *err)
{
    if (strlen(reason) > JOB_LONGEST_REASON)
        return xp_fail(err, "the reason is over the limit of %d bytes", JOB_LONGEST_REASON);
    change->news = (struct job_news){
        .trigger = kinds[change->kind].trigger,
        .reason = xp_one_line(g_strdup_printf("%s (by user %s)",
                                              *reason ? reason : kinds[change->kind].usual_reason,
                                              change->session->owner)),
        .hold_code = JOB_HELD_BY_USER,
    };
    return 0;
}

static int refuse_jobs_of(const char *owner, struct xp_error *err)
{
    return xp_fail(err, "only %.100s or an administrator may change the jobs of %.100s", owner,
                   owner);
}

/* Another's job is refused if it is named. A constraint, or -all, just passes over it. */
static int check_rights(const struct scope *scope, struct xp_error *err)
{
    const struct job_selection *named = &scope->selection;

    for (guint i = 0; i < named->owners->len; i++) {
        if (!session_speaks_for(scope->session, named->owners->pdata[i]))
            return refuse_jobs_of(named->owners->pdata[i], err);
    }
    for (guint i = 0; i < named->ranges->len; i++) {
        struct job_range range = g_array_index(named->ranges, struct job_range, i);
        const struct job *job = queue_job_from(scope->schedd->queue, range.first);

        if (job && job->id <= range.last &&
            !session_speaks_for(scope->session, job->cluster->owner))
            return refuse_jobs_of(job->cluster->owner, err);
    }
    return 0;
}

int changes_serve(struct session *session, struct frame *in)
{
    struct change *change = g_new(struct change, 1);
    struct scope scope;
    struct xp_error err;
    const char *text;
    int rc;

    *change = (struct change){
        .session = session,
        .kind = frame_get_range(in, 0, G_N_ELEMENTS(kinds) - 1),
        .recalled = g_array_new(FALSE, FALSE, sizeof(struct run_id)),
        .thinned = g_array_new(FALSE, FALSE, sizeof(int)),
        .deadline_ms = schedd_now_ms(session->schedd) + RECALL_PATIENCE_MS,
    };
    rc = scope_get(&scope, session, in, &err);
    change->cursor = frame_get_range(in, 0, INT64_MAX);
    text = frame_get_string(in);
    if (rc == 0 && change->cursor)
        rc = room_check_more_changes(session->schedd, &err);
    if (rc == 0)
        rc = check_rights(&scope, &err);
    if (rc == 0)
        rc = (change->kind == JOB_CHANGE_EDIT ? take_edits : take_reason)(change, text, &err);
    if (rc < 0)
        session_refuse(session, &err);
    if (rc < 0 || in->bad) {
        change_free(change);
    } else {
        struct allowance allowance = { PAGE_LOOKS, schedd_now_ms(session->schedd) + PAGE_MS };

        scope.allowance = &allowance;
        change->cursor = scope_walk_queue(&scope, change->cursor, change_job, change);
        remove_partners(change);
        session_answer_later(session, (struct later){ answer_once_recalled, change_free, change });
    }
    scope_clear(&scope);
    return in->bad ? -1 : 0;
}
