/* run_values.c - the part of slots.h that keeps what jobs set, in memory and in a log.
 *
 * The log lets the next startd send what the schedd has not committed, whatever else has died. */
#include "startd/run_values.h"

#include "job/published.h"

/* A record is a frame: the schedd, the run, and for the first kind an ad. */
enum record { RECORD_SET = 1, RECORD_SETTLED = 2, RECORD_DROPPED = 3 };

enum { LOG_SLACK_BYTES = 1 << 20 };
enum { NAME_BYTES_PER_OWNER = 16 << 20 }; /* for as long as the startd runs */

/* In memory */

struct run_values *run_values_of(struct holder *holder, struct run_id id)
{
    struct run_values *values = g_hash_table_lookup(holder->values, &id);

    if (!values) {
        values = g_new(struct run_values, 1);
        *values = (struct run_values){ holder, id, classad_new(), .uncommitted = classad_new(),
                                       .unsent = classad_new() };
        g_hash_table_insert(holder->values, &values->id, values);
        g_queue_push_tail(&holder->slots->values, values);
    }
    return values;
}

void run_values_free(void *data)
{
    struct run_values *values = data;

    g_queue_remove(&values->holder->slots->values, values);
    g_queue_clear_full(&values->questions, g_free);
    burden_unref(values->burden);
    classad_unref(values->all);
    classad_unref(values->uncommitted);
    classad_unref(values->unsent);
    g_free(values);
}

/* Only what changes is measured, since a job may set one small value often beside a large one. */
static size_t bytes_with(const struct run_values *values, const struct classad *news)
{
    struct classad *replaced = classad_new();
    size_t bytes;

    for (size_t i = 0; i < classad_count(news); i++) {
        const struct classad_expr *old = classad_lookup(values->all, classad_name_at(news, i));

        if (old)
            classad_set(replaced, classad_name_at(news, i), old);
    }
    bytes = values->bytes - published_bytes(replaced) + published_bytes(news);
    classad_unref(replaced);
    return bytes;
}

static void take(struct run_values *values, const struct classad *news, size_t bytes)
{
    classad_update(values->all, news);
    classad_update(values->uncommitted, news);
    classad_update(values->unsent, news);
    values->bytes = bytes;
}

static void keep_only_unsent(struct run_values *values)
{
    classad_unref(values->uncommitted);
    values->uncommitted = classad_copy(values->unsent);
}

/* The log */

static void put_record(struct frame_buffer *out, enum record kind, const struct run_values *values)
{
    frame_begin(out, kind);
    frame_put_string(out, values->holder->name);
    run_id_put(out, values->id);
}

static void put_state(void *data, void *out)
{
    const struct run_values *values = data;

    if (classad_count(values->all) == 0)
        return;
    put_record(out, RECORD_SET, values);
    frame_put_ad(out, values->all);
    put_record(out, RECORD_SETTLED, values);
    put_record(out, RECORD_SET, values);
    frame_put_ad(out, values->uncommitted);
}

/* The log starts over when it is mostly out of date, and after a failure, which may have torn it.
 */
static int add_record(struct run_values *values, enum record kind, const char *text,
                      struct xp_error *err)
{
    struct slots *slots = values->holder->slots;
    bool starts_over = slots->log_room <= 0;
    struct frame_buffer out = { 0 };
    int rc;

    if (starts_over)
        g_queue_foreach(&slots->values, put_state, &out);
    put_record(&out, kind, values);
    frame_put_string(&out, text);
    rc = slots->actions->log_values(&out, starts_over, slots->context, err);
    slots->log_room =
        starts_over ? (int64_t)out.size + LOG_SLACK_BYTES : slots->log_room - (int64_t)out.size;
    if (rc < 0)
        slots->log_room = 0;
    frame_buffer_clear(&out);
    return rc;
}

static void empty_log(struct slots *slots)
{
    slots->actions->log_values(&(struct frame_buffer){ 0 }, true, slots->context, NULL);
    slots->log_room = 0;
}

static void replay(struct slots *slots, struct frame *in)
{
    const char *schedd = frame_get_string(in);
    struct run_id id = run_id_get(in);
    struct classad *news = in->type == RECORD_SET ? frame_get_ad(in) : NULL;
    struct run_values *values = in->bad ? NULL : run_values_of(holder_of(slots, schedd), id);

    if (values && news) {
        take(values, news, bytes_with(values, news));
    } else if (values && in->type == RECORD_SETTLED) {
        classad_unref(values->unsent);
        values->unsent = classad_new();
        keep_only_unsent(values);
    } else if (values && in->type == RECORD_DROPPED) {
        g_hash_table_remove(values->holder->values, &id);
    }
    classad_unref(news);
}

void slots_recover_values(struct slots *slots, const unsigned char *log, size_t size)
{
    for (ssize_t next; size >= FRAME_HEADER_SIZE; log += next, size -= next) {
        struct frame in;

        if ((next = frame_measure(log, NULL)) < 0 || (size_t)next > size)
            break;
        in = frame_open(log, next);
        replay(slots, &in);
    }
    for (GList *next = slots->values.head; next;) {
        struct run_values *values = next->data;
        const struct run *run = g_hash_table_lookup(values->holder->runs, &values->id);

        next = next->next;
        if (run)
            run_count_values(run, values->all, &values->burden);
        else if (classad_count(values->uncommitted) == 0)
            g_hash_table_remove(values->holder->values, &values->id);
    }
    if (g_queue_is_empty(&slots->values))
        empty_log(slots);
}

/* Changes */

static int64_t *names_left(const struct run *run)
{
    GHashTable *allowances = run->holder->slots->name_bytes;
    int64_t *left = g_hash_table_lookup(allowances, run->owner);

    if (!left) {
        left = g_memdup2(&(int64_t){ NAME_BYTES_PER_OWNER }, sizeof *left);
        g_hash_table_insert(allowances, g_strdup(run->owner), left);
    }
    return left;
}

/* In `requirements = Memory > 100`, the job's own Memory would come before the machine's. */
static int check_hiding(const struct run *run, const char *name, struct xp_error *err)
{
    struct classad_reads reads;
    bool hides;

    if (!classad_lookup(run->holder->slots->machine.ad, name))
        return 0;
    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, "Requirements", run->job);
    classad_reads_add_attribute(&reads, "Rank", run->job);
    hides = g_hash_table_contains(reads.my, classad_fold_name(name)) &&
            g_hash_table_contains(reads.target, classad_fold_name(name));
    classad_reads_clear(&reads);
    return !hides ? 0
                  : xp_fail(err,
                            "the job's requirements or rank mean the machine's %s by that name; "
                            "choose another, or write TARGET.%s there",
                            name, name);
}

static int admit(struct run_values *values, const struct run *run, const struct classad *news,
                 size_t bytes, struct xp_error *err)
{
    struct classad *all = classad_copy(values->all);
    int rc;

    classad_update(all, news);
    rc = published_check_size(classad_count(all), bytes, err);
    for (size_t i = 0; rc == 0 && i < classad_count(news); i++)
        rc = check_hiding(run, classad_name_at(news, i), err);
    if (rc == 0 && !run_count_values(run, all, &values->burden))
        rc = xp_fail(err, "the ads of its owner's jobs on this host would take more memory than "
                          "MAX_AD_MEMORY_PER_USER allows");
    classad_unref(all);
    return rc;
}

int run_values_set(struct run_values *values, struct run *run, const char *text,
                   struct xp_error *err)
{
    struct classad *news = published_parse(text, names_left(run), err);
    size_t bytes;
    int rc;

    if (!news)
        return -1;
    bytes = bytes_with(values, news);
    if ((rc = admit(values, run, news, bytes, err)) == 0 &&
        (rc = add_record(values, RECORD_SET, text, err)) == 0)
        take(values, news, bytes);
    else
        run_count_values(run, values->all, &values->burden);
    classad_unref(news);
    return rc;
}

/* Without its record, the next startd only says the same again. */
void run_values_settle(struct run_values *values)
{
    bool had_some = classad_count(values->uncommitted) > 0;

    keep_only_unsent(values);
    if (had_some && classad_count(values->uncommitted) == 0)
        add_record(values, RECORD_SETTLED, NULL, NULL);
}

void run_values_drop(struct run_values *values)
{
    struct slots *slots = values->holder->slots;

    if (slots->values.length == 1)
        empty_log(slots);
    else if (classad_count(values->all) > 0)
        add_record(values, RECORD_DROPPED, NULL, NULL);
    g_hash_table_remove(values->holder->values, &values->id);
}
