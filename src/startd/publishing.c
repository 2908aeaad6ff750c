/* publishing.c - the part of slots.h that serves xjob, and speaks for each run to its schedd.
 *
 * A run has one message on its way at a time, with all that is not committed. xjob waits for the
 * answer, but not for a schedd that is away, or has told the run to rest: what is in the log gets
 * there before the run's end in any case. */
#include <string.h>

#include "job/published.h"
#include "startd/run_values.h"

/* For a silent schedd. A get would rather outwait a restart than give an old value. */
enum { SET_PATIENCE_MS = 1000, GET_PATIENCE_MS = 5000 };

struct question {
    void *asker;
    bool is_sent;
    char name[]; /* of the attribute that it wants; empty for a set */
};

static struct run *run_of(const struct run_values *values)
{
    return g_hash_table_lookup(values->holder->runs, &values->id);
}

static void tell(const struct slots *slots, void *asker, struct job_answer answer)
{
    slots->actions->answer(asker, &answer, slots->context);
}

static void close_question(struct run_values *values, GList *link, struct job_answer answer)
{
    g_autofree struct question *question = link->data;

    g_queue_delete_link(&values->questions, link);
    tell(values->holder->slots, question->asker, answer);
}

/* To the schedd */

/* It carries each set that waits, and the first get. */
static void send_message(struct run_values *values)
{
    struct frame_buffer *out = holder_begin(values->holder, MSG_VALUES, true);
    const char *wanted = "";

    for (GList *each = values->questions.head; each; each = each->next) {
        struct question *question = each->data;

        if (!*wanted)
            wanted = question->name;
        question->is_sent = !*question->name || strcmp(question->name, wanted) == 0;
    }
    run_id_put(out, values->id);
    frame_put_ad(out, classad_count(values->uncommitted) > 0 ? values->uncommitted : NULL);
    frame_put_string(out, wanted);
    classad_unref(values->unsent);
    values->unsent = classad_new();
    values->unanswered++;
}

static void send_if_due(struct run_values *values, int64_t now_ms)
{
    const struct slots *slots = values->holder->slots;

    if (classad_count(values->unsent) == 0 && g_queue_is_empty(&values->questions))
        return;
    if (now_ms < values->rested_ms) {
        slots->actions->wake(values->rested_ms, slots->context);
        return;
    }
    if (!values->owed_ms)
        values->owed_ms = now_ms;
    if (values->holder->connected && values->unanswered == 0)
        send_message(values);
}

void run_report_values(const struct run *run)
{
    struct run_values *values = g_hash_table_lookup(run->holder->values, &run->id);

    if (values && run->holder->connected && classad_count(values->uncommitted) > 0)
        send_message(values);
}

void holder_report_values(const struct holder *holder)
{
    for (GList *each = holder->slots->values.head; each; each = each->next) {
        struct run_values *values = each->data;

        if (values->holder != holder)
            continue;
        values->unanswered = 0;
        if (classad_count(values->uncommitted) > 0 || !g_queue_is_empty(&values->questions))
            send_message(values);
    }
}

/* Answering without the schedd */

/* A parallel job always waits: its ranks on other hosts may read the value next, and a managed one
 * goes on without a host that is lost, and so without its log. */
static int64_t patience_ends_ms(const struct run_values *values, const struct question *question,
                                int64_t now_ms)
{
    bool is_set = !*question->name;

    if (values->id.node > 0)
        return INT64_MAX;
    if (is_set && (!values->holder->connected || now_ms < values->rested_ms))
        return now_ms;
    if (!values->owed_ms)
        return INT64_MAX;
    return values->owed_ms + (is_set ? SET_PATIENCE_MS : GET_PATIENCE_MS);
}

static char *last_known(const struct run_values *values, const char *name)
{
    const struct run *run = run_of(values);
    struct spending spending = slots_spend(run->holder->slots, run->owner);
    struct classad *job = classad_copy(values->all);
    char *text;

    classad_chain(job, run->job);
    text = job_attribute_text(job, name);
    classad_unref(job);
    purse_close(spending);
    return text;
}

static void advance(struct run_values *values, int64_t now_ms)
{
    const struct slots *slots = values->holder->slots;

    send_if_due(values, now_ms);
    for (GList *next, *each = values->questions.head; each; each = next) {
        const struct question *question = each->data;
        int64_t ends_ms = patience_ends_ms(values, question, now_ms);
        g_autofree char *value = NULL;

        next = each->next;
        if (now_ms < ends_ms) {
            if (ends_ms != INT64_MAX)
                slots->actions->wake(ends_ms, slots->context);
            continue;
        }
        if (*question->name)
            value = last_known(values, question->name);
        close_question(values, each,
                       (struct job_answer){ .value = value, .may_be_old = *question->name });
    }
}

void slots_watch_values(struct slots *slots, int64_t now_ms)
{
    for (GList *each = slots->values.head; each; each = each->next)
        advance(each->data, now_ms);
}

void run_forget_values(const struct run *run)
{
    struct run_values *values = g_hash_table_lookup(run->holder->values, &run->id);

    if (!values)
        return;
    while (values->questions.head)
        close_question(values, values->questions.head,
                       (struct job_answer){ .refusal = "the job has ended" });
    run_values_drop(values);
}

/* From xjob */

static void ask(struct run_values *values, void *asker, const char *name, int64_t now_ms)
{
    struct question *question = g_malloc0(sizeof *question + strlen(name) + 1);

    question->asker = asker;
    memcpy(question->name, name, strlen(name) + 1);
    g_queue_push_tail(&values->questions, question);
    advance(values, now_ms);
}

/* If there is none, it has told the asker. */
static struct run_values *values_for(struct slots *slots, int64_t token, void *asker)
{
    const struct run *run = g_hash_table_lookup(slots->launched, &token);

    if (run && run->phase == RUN_LAUNCHED)
        return run_values_of(run->holder, run->id);
    tell(slots, asker,
         (struct job_answer){ .refusal =
                                  "this process is not part of a running job; xjob works "
                                  "only inside one, and xqedit changes a job from outside" });
    return NULL;
}

void slots_set_values(struct slots *slots, int64_t token, void *asker, const char *text,
                      int64_t now_ms)
{
    struct run_values *values = values_for(slots, token, asker);
    struct xp_error err;

    if (values && run_values_set(values, run_of(values), text, &err) < 0)
        tell(slots, asker, (struct job_answer){ .refusal = err.text });
    else if (values)
        ask(values, asker, "", now_ms);
}

void slots_get_value(struct slots *slots, int64_t token, void *asker, const char *name,
                     int64_t now_ms)
{
    struct run_values *values = values_for(slots, token, asker);
    g_autofree char *own = values ? job_attribute_text(values->uncommitted, name) : NULL;

    if (own || (values && !*name))
        tell(slots, asker, (struct job_answer){ .value = own });
    else if (values)
        ask(values, asker, name, now_ms);
}

static int compare_asker(const void *question, const void *asker)
{
    return ((const struct question *)question)->asker != asker;
}

void slots_forget_asker(struct slots *slots, int64_t token, void *asker)
{
    const struct run *run = g_hash_table_lookup(slots->launched, &token);
    struct run_values *values = run ? g_hash_table_lookup(run->holder->values, &run->id) : NULL;
    GList *link = values ? g_queue_find_custom(&values->questions, asker, compare_asker) : NULL;

    if (link) {
        g_free(link->data);
        g_queue_delete_link(&values->questions, link);
    }
}

/* From the schedd */

void slots_values_taken(struct slots *slots, const char *schedd, struct run_id id,
                        const struct job_answer *answer, int64_t rest_ms, int64_t now_ms)
{
    struct run_values *values = g_hash_table_lookup(holder_of(slots, schedd)->values, &id);

    if (!values || values->unanswered == 0 || --values->unanswered > 0)
        return;
    if (!run_of(values)) {
        run_values_drop(values);
        return;
    }
    if (!answer->refusal)
        run_values_settle(values);
    for (GList *next, *each = values->questions.head; each; each = next) {
        const struct question *question = each->data;

        next = each->next;
        if (question->is_sent)
            close_question(values, each,
                           answer->value && *question->name
                               ? (struct job_answer){ .value = answer->value }
                               : (struct job_answer){ .refusal = answer->refusal });
    }
    values->owed_ms = 0;
    values->rested_ms = now_ms + rest_ms;
    advance(values, now_ms);
}
