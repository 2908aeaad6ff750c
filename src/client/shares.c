#include "client/shares.h"

#include <math.h>
#include <stdlib.h>

#include "client/line.h"
#include "match/market.h"

static int take_ads(struct answer *answer, GPtrArray *ads, struct xp_error *err)
{
    struct frame in;

    while ((in = answer_next(answer)).type != MSG_DONE) {
        struct classad *ad = frame_get_ad(&in);

        if (!ad)
            return line_fail_garbled(ROLE_MATCHMAKER, err);
        g_ptr_array_add(ads, ad);
    }
    return 0;
}

GPtrArray *client_list_usage(struct client *client, const struct usage_query *query,
                             struct xp_error *err)
{
    g_autoptr(GPtrArray) ads = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    int rc;

    frame_begin(&request, MSG_LIST_USERS);
    frame_put_int(&request, query->topic);
    frame_put_int(&request, query->period);
    frame_put_int(&request, query->since);
    frame_put_int(&request, query->until);
    rc = line_ask(client, ROLE_MATCHMAKER, &request, &answer, err);
    if (rc == LINE_DOWN)
        rc = line_empty_or_fail(client, err);
    else if (rc == LINE_OK)
        rc = take_ads(&answer, ads, err);
    free(answer.bytes);
    return rc == 0 ? g_steal_pointer(&ads) : NULL;
}

char *client_set_user(struct client *client, const char *name, enum user_change change,
                      double factor, struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    char *whole_name = NULL;
    enum line_result result;

    frame_begin(&request, MSG_SET_USER);
    frame_put_string(&request, name);
    frame_put_int(&request, change);
    frame_put_int(&request, llround(factor * 1000));
    result = line_ask(client, ROLE_MATCHMAKER, &request, &answer, err);
    if (result == LINE_OK) {
        struct frame done = answer_next(&answer);

        whole_name = g_strdup(frame_get_string(&done));
    } else if (result == LINE_DOWN) {
        line_fail_down(client, err);
    }
    free(answer.bytes);
    return whole_name;
}

static char *take_explanation(struct frame done, GPtrArray *causes)
{
    const char *brief = frame_get_string(&done);
    const char **sentences = frame_get_strings(&done);

    for (const char **each = sentences; *each; each++)
        g_ptr_array_add(causes, g_strdup(*each));
    free(sentences);
    return *brief ? g_strdup(brief) : NULL;
}

char *client_explain_share(struct client *client, const struct classad *job, GPtrArray *causes)
{
    struct classad *whole = classad_flatten(job);
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    char *brief = NULL;

    frame_begin(&request, MSG_EXPLAIN);
    frame_put_ad(&request, whole);
    if (line_ask(client, ROLE_MATCHMAKER, &request, &answer, NULL) == LINE_OK)
        brief = take_explanation(answer_next(&answer), causes);
    free(answer.bytes);
    classad_unref(whole);
    return brief;
}
