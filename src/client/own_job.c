#include "client/own_job.h"

#include <stdlib.h>
#include <string.h>

#include "client/line.h"
#include "job/published.h"

/* The startd may have too many of this user's callers for a while, or die again as it starts. */
enum { TRIES = 120, FIRST_PAUSE_MS = 10, LONGEST_PAUSE_MS = 1000 };

/* XPOOL_DIR may be the job's own, and name another pool; the scratch folder never is. */
static struct client *client_of_job(struct xp_error *err)
{
    const char *scratch = g_getenv("_CONDOR_SCRATCH_DIR");
    struct client *client;

    if (!scratch || !*scratch) {
        xp_fail(err, "this works only inside a job, where _CONDOR_SCRATCH_DIR is set; xqedit and "
                     "xqueue do the same from outside");
        return NULL;
    }
    client = client_new(CLIENT_START_NEVER);
    g_free(client->pool_dir);
    client->pool_dir =
        g_canonicalize_filename("../..", g_path_is_absolute(scratch) ? scratch : "/");
    return client;
}

static int ask(struct client *client, int type, const char *text, struct frame *answer,
               struct xp_error *err)
{
    struct channel *line = &client->lines[ROLE_STARTD];
    int pause_ms = FIRST_PAUSE_MS;

    line_fail_dropped(client, ROLE_STARTD, err);
    for (int try = 0; try < TRIES; try++) {
        enum line_result dialled = line_dial(client, ROLE_STARTD, err);

        if (dialled != LINE_OK)
            return dialled == LINE_DOWN ? xp_wrap(err, "this is not a running job") : -1;
        frame_begin(&line->out, type);
        frame_put_string(&line->out, text);
        channel_flush(line);
        if (line_read(client, ROLE_STARTD, -1, answer, err) == LINE_OK)
            return 0;
        g_usleep((gulong)pause_ms * 1000);
        pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS);
    }
    return -1;
}

static int read_answer(struct frame *in, struct own_value *value, struct xp_error *err)
{
    const char *refusal = frame_get_string(in);
    const char *text = frame_get_string(in);

    value->may_be_old = frame_get_int(in);
    if (in->bad || (*text && !(value->expr = classad_expr_parse(text, CLASSAD_NEW, NULL))))
        return line_fail_garbled(ROLE_STARTD, err);
    return *refusal ? xp_fail(err, "%s", refusal) : 0;
}

static int request(int type, const char *text, struct own_value *value, struct xp_error *err)
{
    struct client *client = client_of_job(err);
    struct frame answer;
    int rc = !client || ask(client, type, text, &answer, err) < 0
                 ? -1
                 : read_answer(&answer, value, err);

    client_free(client);
    return rc;
}

int own_job_set(const struct classad *values, struct xp_error *err)
{
    g_autofree char *text = classad_to_text(values);

    if (strlen(text) > PUBLISHED_LONGEST_AD)
        return published_check_size(classad_count(values), strlen(text), err);
    return request(MSG_SET_VALUES, text, &(struct own_value){ 0 }, err);
}

int own_job_get(const char *name, struct own_value *value, struct xp_error *err)
{
    *value = (struct own_value){ 0 };
    return request(MSG_GET_VALUE, name, value, err);
}
