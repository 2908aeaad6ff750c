#include "schedd/waiting.h"

#include <string.h>

#include "base/descriptors.h"
#include "schedd/outbox.h"
#include "schedd/scope.h"
#include "schedd/workflows.h"

enum { PROGRESS_MS = 100 };

struct wait {
    struct session *session;
    GArray *ranges;
    guint done; /* how many of the ranges are; a turn looks only at the next */
    struct job_counts done_counts;
    struct job_counts told;
    int64_t next_look_ms;
    /* Waits must leave descriptors for the daemons that they wait for. It is to be told that. */
    bool is_one_too_many;
};

static void wait_free(void *state)
{
    struct wait *wait = state;

    wait->session->schedd->wait_count--;
    g_array_unref(wait->ranges);
    g_free(wait);
}

static struct job_range range_at(const struct wait *wait, guint index)
{
    return g_array_index(wait->ranges, struct job_range, index);
}

static bool is_done(struct schedd *schedd, struct job_range range)
{
    const struct job *job = queue_job_from(schedd->queue, range.first);
    struct job_counts counts = { 0 };

    if (job && job->id <= range.last &&
        (!job_state_is_final(job->state) ||
         (queue_count(schedd->queue, range, &counts) && job_counts_queued(&counts) > 0)))
        return false;
    return outbox_delivery(schedd->outbox, range, LOG_MAIL - 1, NULL) != DELIVERY_UNDER_WAY;
}

/* Each is counted soon after its end, since the history may forget it before the others end. */
static void count_those_done_early(struct wait *wait)
{
    struct schedd *schedd = wait->session->schedd;

    for (guint i = wait->done + 1; i < wait->ranges->len; i++) {
        struct job_range range = range_at(wait, i);

        if (!is_done(schedd, range))
            continue;
        queue_count(schedd->queue, range, &wait->done_counts);
        g_array_index(wait->ranges, struct job_range, i) = range_at(wait, wait->done);
        g_array_index(wait->ranges, struct job_range, wait->done++) = range;
    }
}

static void tell_progress(struct wait *wait)
{
    struct schedd *schedd = wait->session->schedd;
    struct job_counts counts;

    count_those_done_early(wait);
    counts = wait->done_counts;
    for (guint i = wait->done; i < wait->ranges->len; i++) {
        struct job_counts nodes;

        if (workflows_count(schedd->workflows, job_id_cluster(range_at(wait, i).first), &nodes))
            job_counts_add(&counts, &nodes);
        else
            queue_count(schedd->queue, range_at(wait, i), &counts);
    }
    if (wait->is_one_too_many || memcmp(&counts, &wait->told, sizeof counts) != 0) {
        struct frame_buffer *out = session_begin(wait->session, MSG_PROGRESS);

        job_counts_put(out, &counts);
        frame_put_int(out, wait->is_one_too_many);
        wait->is_one_too_many = false;
        wait->told = counts;
    }
    wait->next_look_ms = schedd_now_ms(schedd) + PROGRESS_MS;
}

/* The cluster whose jobs alone can bring news, or 0. A workflow's come from its nodes as well. */
static int sole_cluster(const struct wait *wait)
{
    struct job_range range = range_at(wait, wait->done);
    const struct job *job = queue_job_from(wait->session->schedd->queue, range.first);

    if (wait->done + 1 < wait->ranges->len || !job || job->id > range.last ||
        job_id_cluster(range.last) != job->cluster->id || job_state_is_final(job->state) ||
        job_state_is_workflow(job->state))
        return 0;
    return job->cluster->id;
}

/* A turn that comes too soon after a look asks for another, so the last change is always told. */
static bool answer_once_done(void *state)
{
    struct wait *wait = state;
    struct schedd *schedd = wait->session->schedd;
    int cluster;

    for (; wait->done < wait->ranges->len && is_done(schedd, range_at(wait, wait->done));
         wait->done++)
        queue_count(schedd->queue, range_at(wait, wait->done), &wait->done_counts);
    if (wait->done == wait->ranges->len) {
        job_counts_put(session_begin(wait->session, MSG_DONE), &wait->done_counts);
        return true;
    }
    if (!schedd->world->has_room(wait->session->conn) || !schedd_is_due(schedd, wait->next_look_ms))
        return false;
    tell_progress(wait);
    if ((cluster = sole_cluster(wait)))
        session_sleep(wait->session, cluster);
    return false;
}

static int check_ranges(struct schedd *schedd, const GArray *ranges, struct xp_error *err)
{
    for (guint i = 0; i < ranges->len; i++) {
        struct job_range range = g_array_index(ranges, struct job_range, i);

        if (queue_count(schedd->queue, range, &(struct job_counts){ 0 }))
            continue;
        if (range.first == range.last)
            return xp_fail(err, "there is no job " JOB_ID_FORMAT, JOB_ID_PARTS(range.first));
        return xp_fail(err, "there is no cluster %d", job_id_cluster(range.first));
    }
    return 0;
}

int waiting_serve(struct session *session, struct frame *in)
{
    struct scope scope;
    struct xp_error err;

    if (scope_get(&scope, session, in, &err) < 0 ||
        check_ranges(session->schedd, scope.selection.ranges, &err) < 0) {
        session_refuse(session, &err);
    } else {
        struct wait wait = { .session = session, .ranges = g_array_ref(scope.selection.ranges) };

        wait.is_one_too_many = ++session->schedd->wait_count > descriptors_share(4, INT32_MAX);
        session_answer_later(
            session, (struct later){ answer_once_done, wait_free, g_memdup2(&wait, sizeof wait) });
    }
    scope_clear(&scope);
    return in->bad ? -1 : 0;
}
