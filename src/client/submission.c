/* submission.c - all that was sent is kept, and sent again on a new connection if the schedd
 * dies. The key makes that safe: the schedd gives the same cluster ids, and queues them once. */
#include "client/submission.h"

#include "client/line.h"
#include "match/market.h"

enum { SEND_SIZE = 32 << 10 };

struct submission {
    struct client *client;
    struct frame_buffer transcript;
    int cluster; /* the latest; 0 until the schedd has told it */
    bool may_be_queued;
    bool was_sent_before; /* whole, on a connection that was lost */
    int reservations;
    /* On this connection */
    size_t sent;
    int answers;
};

struct submission *submission_new(struct client *client)
{
    struct submission *submission = g_new0(struct submission, 1);
    char *key = g_uuid_string_random();

    submission->client = client;
    frame_begin(&submission->transcript, MSG_SUBMIT);
    frame_put_string(&submission->transcript, key);
    g_free(key);
    return submission;
}

/* Hanging up makes the schedd drop whatever is unpublished. */
void submission_free(struct submission *submission)
{
    if (!submission)
        return;
    channel_close(&submission->client->lines[ROLE_SCHEDD]);
    frame_buffer_clear(&submission->transcript);
    g_free(submission);
}

static void send_rest(struct submission *submission)
{
    line_send(submission->client, ROLE_SCHEDD, submission->transcript.data + submission->sent,
              submission->transcript.size - submission->sent);
    submission->sent = submission->transcript.size;
}

/* Each reservation has one answer, and only the request to publish comes after the last. */
static enum line_result read_answer(struct submission *submission, struct frame *answer,
                                    struct xp_error *err)
{
    enum line_result result = line_read(submission->client, ROLE_SCHEDD, -1, answer, err);
    int cluster;

    if (++submission->answers > submission->reservations)
        return result;
    if (result == LINE_FAILED)
        submission->may_be_queued = submission->was_sent_before;
    if (result != LINE_OK)
        return result;
    cluster = (int)frame_get_range(answer, 0, INT32_MAX);
    if (answer->bad)
        return line_fail_garbled(ROLE_SCHEDD, err);
    if (cluster == 0) {
        submission->may_be_queued = false;
        return xp_fail(err, "%s", frame_get_string(answer));
    }
    if (submission->answers == submission->reservations && !submission->cluster)
        submission->cluster = cluster;
    return LINE_OK;
}

/* Gets the answer to the frame that was written last. */
static int converse(struct submission *submission, int questions, struct frame *answer,
                    struct xp_error *err)
{
    struct client *client = submission->client;

    for (int try = 0; try < LINE_TRIES; try++) {
        enum line_result result;

        if (client->lines[ROLE_SCHEDD].fd < 0) {
            submission->sent = 0;
            submission->answers = 0;
            submission->was_sent_before = submission->may_be_queued;
        }
        if ((result = line_open(client, ROLE_SCHEDD, err)) != LINE_OK)
            return result == LINE_DOWN ? line_fail_down(client, err) : -1;
        send_rest(submission);
        submission->may_be_queued = questions > submission->reservations;
        do
            result = read_answer(submission, answer, err);
        while (result == LINE_OK && submission->answers < questions);
        if (result != LINE_DOWN)
            return result == LINE_OK ? 0 : -1;
    }
    return line_fail_dropped(client, ROLE_SCHEDD, err);
}

static void begin_cluster(struct submission *submission)
{
    frame_begin(&submission->transcript, MSG_RESERVE);
    submission->reservations++;
    submission->cluster = 0;
}

int submission_reserve(struct submission *submission, struct xp_error *err)
{
    struct frame answer;

    begin_cluster(submission);
    return converse(submission, submission->reservations, &answer, err) < 0 ? -1
                                                                            : submission->cluster;
}

int submission_put_ad(struct frame_buffer *out, const struct classad *ad, struct xp_error *err)
{
    frame_put_ad(out, ad);
    if (out->size - out->last_frame <= JOB_AD_MAX_SIZE)
        return 0;
    out->size = out->last_frame;
    return xp_fail(err, "a job's attributes are over the limit of %d MiB", JOB_AD_MAX_SIZE >> 20);
}

static int add_ad(struct submission *submission, const struct classad *ad, struct xp_error *err)
{
    struct frame_buffer *transcript = &submission->transcript;

    if (submission_put_ad(transcript, ad, err) < 0)
        return -1;
    if (submission->cluster && transcript->size - submission->sent >= SEND_SIZE)
        send_rest(submission);
    return 0;
}

int submission_set_cluster(struct submission *submission, const struct classad *shared,
                           struct xp_error *err)
{
    frame_begin(&submission->transcript, MSG_CLUSTER_AD);
    frame_put_int(&submission->transcript, submission->cluster);
    return add_ad(submission, shared, err);
}

int submission_add_job(struct submission *submission, const struct classad *job,
                       struct xp_error *err)
{
    frame_begin(&submission->transcript, MSG_JOB_AD);
    return add_ad(submission, job, err);
}

struct frame_buffer *submission_frames(struct submission *submission)
{
    return &submission->transcript;
}

static int warn_of_doubt(const struct submission *submission, struct xp_error *err)
{
    if (!submission->may_be_queued)
        return -1;
    if (!submission->cluster)
        return xp_wrap(err, "cannot tell whether the job was queued, so ask xqueue first");
    return xp_wrap(err, "cannot tell whether cluster %d was queued, so ask xqueue first",
                   submission->cluster);
}

int submission_publish(struct submission *submission, struct xp_error *warning,
                       struct xp_error *err)
{
    struct frame answer;

    frame_begin(&submission->transcript, MSG_PUBLISH);
    if (converse(submission, submission->reservations + 1, &answer, err) < 0)
        return warn_of_doubt(submission, err);
    if (!frame_get_int(&answer))
        return xp_fail(err, "%s", frame_get_string(&answer));
    g_strlcpy(warning->text, frame_get_string(&answer), sizeof warning->text);
    return 0;
}

int submission_publish_one(struct submission *submission, const struct classad *shared,
                           const struct classad *job, struct xp_error *warning,
                           struct xp_error *err)
{
    begin_cluster(submission);
    if (submission_set_cluster(submission, shared, err) < 0 ||
        submission_add_job(submission, job, err) < 0 ||
        submission_publish(submission, warning, err) < 0)
        return -1;
    return submission->cluster;
}
