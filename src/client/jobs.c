#include "client/jobs.h"

#include <stdlib.h>

#include "base/clock.h"
#include "client/line.h"
#include "match/market.h"

enum { REDIAL_MS = 200, CROWDED_MS = 1000 };

/* A request that the schedd answers a page at a time. */
struct paging {
    int type;
    int subject; /* a job_source or a job_change */
    const struct job_selection *selection;
    int64_t limit;
    const char *reason;
    /* Takes each frame; of the MSG_DONE, what follows the cursor. Returns -1 if it is bad. */
    int (*take)(struct paging *paging, struct frame *in);

    client_job_fn *each_job;
    client_batch_fn *each_batch;
    void *context;
    struct classad *cluster;
};

static void write_request(struct frame_buffer *out, const struct paging *paging, int64_t cursor)
{
    frame_begin(out, paging->type);
    frame_put_int(out, paging->subject);
    job_selection_put(out, paging->selection);
    frame_put_int(out, cursor);
    if (paging->type == MSG_CHANGE)
        frame_put_string(out, paging->reason);
    else
        frame_put_int(out, paging->limit);
}

static int take_page(struct paging *paging, struct answer *answer, int64_t *cursor,
                     struct xp_error *err)
{
    struct frame in;

    do {
        in = answer_next(answer);
        if (in.type == MSG_DONE)
            *cursor = frame_get_int(&in);
        if (paging->take(paging, &in) < 0 || in.bad)
            return line_fail_garbled(ROLE_SCHEDD, err);
    } while (in.type != MSG_DONE);
    return 0;
}

static int turn_pages(struct client *client, struct paging *paging, struct xp_error *err)
{
    struct answer answer = { 0 };
    int64_t cursor = 0;
    int rc;

    do {
        struct frame_buffer request = { 0 };

        write_request(&request, paging, cursor);
        rc = line_ask(client, ROLE_SCHEDD, &request, &answer, err);
        if (rc == LINE_DOWN)
            rc = line_empty_or_fail(client, err);
        else if (rc == LINE_OK)
            rc = take_page(paging, &answer, &cursor, err);
    } while (rc == 0 && cursor != 0 && paging->limit != 0);
    free(answer.bytes);
    classad_unref(paging->cluster);
    return rc;
}

static int take_job(struct paging *paging, struct frame *in)
{
    struct classad *ad;

    if (in->type == MSG_DONE)
        return 0;
    if (in->type == MSG_CLUSTER_AD)
        frame_get_int(in);
    if (!(ad = frame_get_ad(in)))
        return -1;
    if (in->type == MSG_CLUSTER_AD) {
        classad_unref(paging->cluster);
        paging->cluster = ad;
        return 0;
    }
    classad_chain(ad, paging->cluster);
    paging->each_job(ad, paging->context);
    paging->limit--;
    classad_unref(ad);
    return 0;
}

int client_list_jobs(struct client *client, enum job_source source,
                     const struct job_selection *selection, int64_t limit, client_job_fn *each,
                     void *context, struct xp_error *err)
{
    struct paging paging = {
        .type = MSG_LIST_JOBS,
        .subject = source,
        .selection = selection,
        .limit = limit < 0 ? INT64_MAX : limit,
        .take = take_job,
        .each_job = each,
        .context = context,
    };

    return turn_pages(client, &paging, err);
}

static int take_batch(struct paging *paging, struct frame *in)
{
    struct job_batch batch;

    if (in->type == MSG_DONE)
        return 0;
    job_batch_get(in, &batch);
    if (in->bad)
        return -1;
    paging->each_batch(&batch, paging->context);
    paging->limit--;
    return 0;
}

int client_list_batches(struct client *client, enum job_source source,
                        const struct job_selection *selection, int64_t limit, client_batch_fn *each,
                        void *context, struct xp_error *err)
{
    struct paging paging = {
        .type = MSG_LIST_BATCHES,
        .subject = source,
        .selection = selection,
        .limit = limit < 0 ? INT64_MAX : limit,
        .take = take_batch,
        .each_batch = each,
        .context = context,
    };

    return turn_pages(client, &paging, err);
}

static int take_change(struct paging *paging, struct frame *in)
{
    struct job_change_result *result = paging->context;

    result->changed += frame_get_range(in, 0, INT32_MAX);
    result->unchanged += frame_get_range(in, 0, INT32_MAX);
    return in->type == MSG_DONE ? 0 : -1;
}

int client_change_jobs(struct client *client, enum job_change change,
                       const struct job_selection *selection, const char *reason,
                       struct job_change_result *result, struct xp_error *err)
{
    struct paging paging = {
        .type = MSG_CHANGE,
        .subject = change,
        .selection = selection,
        .limit = INT64_MAX,
        .reason = reason,
        .take = take_change,
        .context = result,
    };

    *result = (struct job_change_result){ 0 };
    return turn_pages(client, &paging, err);
}

/* Waiting */

struct wait {
    struct frame_buffer request;
    int64_t deadline_ms;
    client_progress_fn *progress;
    void *context;
    struct job_counts *counts;
    bool was_answered;
    int drops; /* since the last answer */
};

/* The schedd has too many callers, so this one hangs up, and calls again in a while. */
static enum line_result make_room(struct client *client, const struct wait *wait)
{
    int64_t left_ms = wait->deadline_ms < 0 ? INT64_MAX : wait->deadline_ms - xp_boot_ms();

    channel_close(&client->lines[ROLE_SCHEDD]);
    g_usleep(CLAMP(left_ms, 0, CROWDED_MS) * 1000UL);
    return left_ms <= CROWDED_MS ? LINE_TIMEOUT : LINE_DOWN;
}

/* The deadline does not cut off the first answer, so that a wait of no time still looks once. */
static enum line_result follow(struct client *client, struct wait *wait, struct xp_error *err)
{
    struct frame in = { 0 };

    line_send(client, ROLE_SCHEDD, wait->request.data, wait->request.size);
    while (in.type != MSG_DONE) {
        enum line_result result =
            line_read(client, ROLE_SCHEDD, wait->was_answered ? wait->deadline_ms : -1, &in, err);

        if (result != LINE_OK)
            return result;
        job_counts_get(&in, wait->counts);
        if (in.bad)
            return line_fail_garbled(ROLE_SCHEDD, err);
        wait->was_answered = true;
        wait->drops = 0;
        if (wait->progress)
            wait->progress(wait->counts, wait->context);
        if (in.type == MSG_PROGRESS && in.at < in.end && frame_get_int(&in))
            return make_room(client, wait);
    }
    return LINE_OK;
}

/* The jobs are safe while the pool is stopped, so the wait goes on. */
static enum line_result await_pool(struct client *client, int64_t deadline_ms, struct xp_error *err)
{
    enum line_result result = line_dial(client, ROLE_SCHEDD, err);

    if (result == LINE_DOWN)
        xp_note("the pool has stopped; still waiting, and 'xpool start' starts it");
    while (result == LINE_DOWN) {
        if (deadline_ms >= 0 && xp_boot_ms() >= deadline_ms)
            return LINE_TIMEOUT;
        g_usleep(REDIAL_MS * 1000UL);
        result = line_dial(client, ROLE_SCHEDD, err);
    }
    return result;
}

static enum line_result wait_out(struct client *client, struct wait *wait, struct xp_error *err)
{
    while (wait->drops++ < LINE_TRIES) {
        enum line_result result = wait->was_answered ? await_pool(client, wait->deadline_ms, err)
                                                     : line_open(client, ROLE_SCHEDD, err);

        if (result != LINE_OK || (result = follow(client, wait, err)) != LINE_DOWN)
            return result;
    }
    return line_fail_dropped(client, ROLE_SCHEDD, err);
}

int client_wait_jobs(struct client *client, const struct job_range *ranges, size_t range_count,
                     int64_t timeout_ms, client_progress_fn *progress, void *context,
                     struct job_counts *counts, struct xp_error *err)
{
    struct wait wait = {
        .deadline_ms = timeout_ms < 0 ? -1 : xp_boot_ms() + timeout_ms,
        .progress = progress,
        .context = context,
        .counts = counts,
    };
    struct job_selection selection;
    enum line_result result;

    job_selection_init(&selection);
    g_array_append_vals(selection.ranges, ranges, range_count);
    frame_begin(&wait.request, MSG_WAIT);
    job_selection_put(&wait.request, &selection);
    job_selection_clear(&selection);
    result = wait_out(client, &wait, err);
    frame_buffer_clear(&wait.request);
    if (result == LINE_DOWN && line_empty_or_fail(client, err) == 0)
        xp_fail(err, "there is no cluster %d: nothing was ever submitted to the pool in %s",
                job_id_cluster(ranges->first), client->pool_dir);
    if (result == LINE_DOWN)
        return -1;
    return result == LINE_FAILED ? -1 : result == LINE_TIMEOUT;
}
