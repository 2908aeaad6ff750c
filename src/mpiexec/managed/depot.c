#include "mpiexec/managed/depot.h"

#include "job/parallel.h"
#include "transfer/unpacker.h"
#include "wire/workers.h"

struct depot {
    struct depot_stage stage;
    struct workers *worker; /* NULL until a member has a sandbox */
    GHashTable *bays;       /* by member */
    GHashTable *made;       /* the items of the listed outputs that have come */
    int chores;
    bool is_closed;
    struct unpackers unpackers; /* the thread's */
};

/* For one member's crates. */
struct bay {
    struct depot *depot;
    int member;
    struct plan *plan;
    struct unpacker *unpacker; /* the thread's, as is the next */
    bool has_failed;
};

struct chore {
    struct bay *bay;
    GBytes *crate; /* NULL to close the bay */
    GArray *made;
    bool is_unpacked;
    struct mishap mishap;
};

static void fail(const struct depot *depot, const struct mishap *mishap)
{
    judge_unrunnable(depot->stage.judge, -1, OBSTACLE_SENDING_OUTPUT, mishap->code,
                     mishap->error.text);
}

static void answer(const struct depot *depot, int member, bool is_unpacked)
{
    struct frame_buffer draft = post_draft_of(member, 0, POST_UNPACKED, is_unpacked);

    hub_send(depot->stage.hub, &draft);
}

/* Each host is told, since any may be the only one that is left when the schedd asks. */
static void tell_made(const struct depot *depot, int to, const GList *items)
{
    struct frame_buffer draft;

    if (!items)
        return;
    draft = post_draft(to, 0, POST_MADE);
    for (; items; items = items->next)
        frame_put_int(&draft, GPOINTER_TO_INT(items->data));
    hub_send(depot->stage.hub, &draft);
}

/* Chores */

static void work(void *context)
{
    struct chore *chore = context;
    struct bay *bay = chore->bay;

    if (chore->crate && !bay->has_failed) {
        gsize size;
        const unsigned char *bytes = g_bytes_get_data(chore->crate, &size);
        struct frame crate = { .at = bytes, .end = bytes + size };

        if (!bay->unpacker)
            bay->unpacker = unpacker_new(&bay->depot->unpackers, bay->member, bay->plan);
        chore->is_unpacked = unpacker_take(bay->unpacker, &crate, chore->made, &chore->mishap) == 0;
    }
    if ((bay->has_failed = !chore->is_unpacked))
        g_clear_pointer(&bay->unpacker, unpacker_free);
}

static void note_made(struct depot *depot, const GArray *items)
{
    g_autoptr(GList) news = NULL;

    for (guint i = 0; i < items->len; i++) {
        void *item = GINT_TO_POINTER(g_array_index(items, int, i));

        if (g_hash_table_add(depot->made, item))
            news = g_list_prepend(news, item);
    }
    tell_made(depot, TO_MACHINES, news);
}

static void on_done(void *context)
{
    struct chore *chore = context;
    struct depot *depot = chore->bay->depot;

    depot->chores--;
    if (chore->mishap.kind)
        fail(depot, &chore->mishap);
    note_made(depot, chore->made);
    if (chore->crate) {
        answer(depot, chore->bay->member, chore->is_unpacked);
        g_bytes_unref(chore->crate);
    } else {
        plan_free(chore->bay->plan);
        g_free(chore->bay);
    }
    g_array_unref(chore->made);
    g_free(chore);
    loop_stir(depot->stage.loop);
}

static void begin(struct bay *bay, GBytes *crate)
{
    struct chore chore = { bay, crate, .made = g_array_new(FALSE, FALSE, sizeof(int)) };

    bay->depot->chores++;
    workers_run(bay->depot->worker, work, on_done, g_memdup2(&chore, sizeof chore));
}

static void close_bay(void *bay)
{
    begin(bay, NULL);
}

/* Members */

/* Its name keeps the hidden files apart from the agents'. */
static struct plan *plan_for(const struct depot *depot, const char *slot, struct mishap *mishap)
{
    struct classad *job = blueprint_node_ad(depot->stage.blueprint, 0);
    g_autofree char *text = NULL;

    parallel_drop_streams(job);
    classad_set_int(job, MANAGER_MEMBER, TO_GLOBAL);
    text = classad_to_text(job);
    classad_unref(job);
    return plan_of_job(text, slot, mishap);
}

static void open_bay(struct depot *depot, int member, struct plan *plan)
{
    struct frame_buffer draft = post_draft(member, 0, POST_PLAN);
    g_autoptr(GList) made = NULL;

    if (!depot->worker)
        depot->worker = workers_new(depot->stage.loop, 1);
    for (int item = 0; depot->stage.resumes && item < plan->output_count; item++) {
        if (unpacker_finds(plan, item))
            g_hash_table_add(depot->made, GINT_TO_POINTER(item));
    }
    depot->stage.resumes = false;
    g_hash_table_insert(
        depot->bays, GINT_TO_POINTER(member),
        g_memdup2(&(struct bay){ depot, member, .plan = plan }, sizeof(struct bay)));
    plan_put(&draft, plan);
    hub_send(depot->stage.hub, &draft);
    made = g_hash_table_get_keys(depot->made);
    tell_made(depot, member, made);
}

static int on_sandbox(struct depot *depot, struct post *post)
{
    const char *slot = frame_get_string(&post->fields);
    struct mishap mishap;
    struct plan *plan;

    if (post->fields.bad)
        return -1;
    if ((plan = plan_for(depot, slot, &mishap)))
        open_bay(depot, post->from, plan);
    else
        fail(depot, &mishap);
    return 0;
}

int depot_take_post(struct depot *depot, struct post *post)
{
    struct bay *bay = g_hash_table_lookup(depot->bays, GINT_TO_POINTER(post->from));

    if (post->kind == POST_SANDBOX)
        return bay ? -1 : on_sandbox(depot, post);
    if (bay && !depot->is_closed)
        begin(bay, g_bytes_new(post->fields.at, post->fields.end - post->fields.at));
    else
        answer(depot, post->from, false);
    return 0;
}

void depot_lose(struct depot *depot, int member)
{
    g_hash_table_remove(depot->bays, GINT_TO_POINTER(member));
}

void depot_close(struct depot *depot)
{
    depot->is_closed = true;
    g_hash_table_remove_all(depot->bays);
}

bool depot_is_busy(const struct depot *depot)
{
    return depot->chores > 0;
}

struct depot *depot_new(const struct depot_stage *stage)
{
    return g_memdup2(&(struct depot){ *stage,
                                      .bays = g_hash_table_new_full(NULL, NULL, NULL, close_bay),
                                      .made = g_hash_table_new(NULL, NULL) },
                     sizeof(struct depot));
}
