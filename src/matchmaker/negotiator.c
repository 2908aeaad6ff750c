#include "matchmaker/negotiator.h"

#include <string.h>

struct negotiator {
    const struct negotiator_actions *actions;
    void *context;
    int64_t next_claim;
    struct machine_reads reads;

    GTree *machines;   /* host -> struct machine */
    GHashTable *open;  /* the machines with a free CPU */
    GHashTable *fresh; /* those of them that have changed since the last run */
    int changing_machines;

    GHashTable *wishes;    /* by schedd and class */
    GSequence *in_order;   /* the same, in the order in which they are served */
    GHashTable *unsettled; /* those that an unchanged machine might serve */
    int changing_wishes;

    GHashTable *promises;    /* by claim */
    GHashTable *promises_on; /* struct machine -> GQueue of them */
};

/* A demand, as it is kept. */
struct wish {
    char *schedd;
    struct demand demand;
    bool changing;
    bool settled;
    GQueue promises;
    GSequenceIter *place;
};

/* A grant that the schedd has not seen yet. */
struct promise {
    int64_t claim;
    int64_t number;
    struct wish *wish;
    struct machine *machine;
    GList of_wish;
    GList on_machine;
};

struct candidate {
    struct machine *machine;
    struct share request;
    double job_rank;
    double machine_rank;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Wishes and promises */

static guint hash_wish(const void *wish)
{
    return g_int64_hash(&((const struct wish *)wish)->demand.class_id);
}

static gboolean same_wish(const void *a, const void *b)
{
    const struct wish *left = a;
    const struct wish *right = b;

    return left->demand.class_id == right->demand.class_id &&
           strcmp(left->schedd, right->schedd) == 0;
}

static int compare_wishes(const void *a, const void *b, void *context XP_UNUSED)
{
    const struct demand *left = &((const struct wish *)a)->demand;
    const struct demand *right = &((const struct wish *)b)->demand;
    int order = ORDER(right->priority, left->priority);

    return order ? order : ORDER(left->first, right->first);
}

static int64_t still_wanted(const struct wish *wish)
{
    return wish->demand.count - wish->promises.length;
}

static void wake(struct negotiator *negotiator, struct wish *wish)
{
    if (!wish->settled && still_wanted(wish) > 0)
        g_hash_table_add(negotiator->unsettled, wish);
}

static void end_promise(struct negotiator *negotiator, struct promise *promise)
{
    g_queue_unlink(&promise->wish->promises, &promise->of_wish);
    g_queue_unlink(g_hash_table_lookup(negotiator->promises_on, promise->machine),
                   &promise->on_machine);
    wake(negotiator, promise->wish);
    g_hash_table_remove(negotiator->promises, &promise->claim);
}

static void drop_wish(struct negotiator *negotiator, struct wish *wish)
{
    while (wish->promises.length > 0)
        end_promise(negotiator, g_queue_peek_head(&wish->promises));
    g_hash_table_remove(negotiator->unsettled, wish);
    g_hash_table_remove(negotiator->wishes, wish);
    g_sequence_remove(wish->place);
    negotiator->changing_wishes -= wish->changing;
    classad_unref(wish->demand.ad);
    g_free((char *)wish->demand.owner);
    g_free(wish->schedd);
    g_free(wish);
}

static struct wish *add_wish(struct negotiator *negotiator, const char *schedd,
                             const struct demand *demand)
{
    struct wish *wish = g_new0(struct wish, 1);
    struct classad_reads reads;

    wish->schedd = g_strdup(schedd);
    wish->demand.class_id = demand->class_id;
    wish->demand.owner = g_strdup(demand->owner);
    wish->demand.ad = classad_ref(demand->ad);
    classad_reads_init(&reads);
    class_ad_add_reads(&reads, demand->ad);
    wish->changing = reads.changing || reads.unknown;
    classad_reads_clear(&reads);
    negotiator->changing_wishes += wish->changing;
    wish->place = g_sequence_append(negotiator->in_order, wish);
    g_hash_table_add(negotiator->wishes, wish);
    return wish;
}

int negotiator_set_demand(struct negotiator *negotiator, const char *schedd,
                          const struct demand *demand)
{
    struct wish key = { .schedd = (char *)schedd, .demand = *demand };
    struct wish *wish = g_hash_table_lookup(negotiator->wishes, &key);

    if (demand->count == 0) {
        if (wish)
            drop_wish(negotiator, wish);
        return 0;
    }
    if (!wish && !demand->ad)
        return -1;
    if (!wish)
        wish = add_wish(negotiator, schedd, demand);
    wish->demand.count = demand->count;
    wish->demand.priority = demand->priority;
    wish->demand.first = demand->first;
    g_sequence_sort_changed(wish->place, compare_wishes, NULL);
    wake(negotiator, wish);
    return 0;
}

void negotiator_drop_schedd(struct negotiator *negotiator, const char *schedd)
{
    GSequenceIter *next = g_sequence_get_begin_iter(negotiator->in_order);

    while (!g_sequence_iter_is_end(next)) {
        struct wish *wish = g_sequence_get(next);

        next = g_sequence_iter_next(next);
        if (!schedd || strcmp(wish->schedd, schedd) == 0)
            drop_wish(negotiator, wish);
    }
}

void negotiator_claim_offered(struct negotiator *negotiator, const char *schedd, int64_t claim)
{
    struct promise *promise = g_hash_table_lookup(negotiator->promises, &claim);

    if (promise && strcmp(promise->wish->schedd, schedd) == 0)
        end_promise(negotiator, promise);
}

/* Machines */

static void close_machine(struct negotiator *negotiator, struct machine *machine)
{
    g_hash_table_remove(negotiator->open, machine);
    g_hash_table_remove(negotiator->fresh, machine);
}

static void end_broken_promises(struct negotiator *negotiator, struct machine *machine, bool all)
{
    GQueue *promises = g_hash_table_lookup(negotiator->promises_on, machine);

    for (GList *next = promises->head; next;) {
        struct promise *promise = next->data;

        next = next->next;
        if (all || !machine_may_hold(machine, promise->number, promise->claim))
            end_promise(negotiator, promise);
    }
}

static void learn_reads(struct negotiator *negotiator, struct machine *machine)
{
    bool was_changing = machine->changing;

    if (machine_reads_add_ad(&negotiator->reads, machine->ad, &machine->changing)) {
        negotiator_drop_schedd(negotiator, NULL);
        negotiator->actions->reads_grew(negotiator->context);
    }
    negotiator->changing_machines += machine->changing - was_changing;
}

int negotiator_set_machine(struct negotiator *negotiator, const char *host,
                           const struct machine_report *report)
{
    struct machine *machine = g_tree_lookup(negotiator->machines, host);

    if (!machine && !report->ad)
        return -1;
    if (!machine) {
        machine = machine_new(host);
        g_tree_insert(negotiator->machines, machine->host, machine);
        g_hash_table_insert(negotiator->promises_on, machine, g_queue_new());
    }
    machine_update(machine, report);
    end_broken_promises(negotiator, machine, false);
    if (report->ad)
        learn_reads(negotiator, machine);
    if (machine->free.of[RESOURCE_CPUS] > 0) {
        g_hash_table_add(negotiator->open, machine);
        g_hash_table_add(negotiator->fresh, machine);
    } else {
        close_machine(negotiator, machine);
    }
    return 0;
}

void negotiator_drop_machine(struct negotiator *negotiator, const char *host)
{
    struct machine *machine = g_tree_lookup(negotiator->machines, host);

    if (!machine)
        return;
    end_broken_promises(negotiator, machine, true);
    close_machine(negotiator, machine);
    negotiator->changing_machines -= machine->changing;
    g_hash_table_remove(negotiator->promises_on, machine);
    g_tree_remove(negotiator->machines, host);
}

/* Granting */

/* Among equals the fuller machine goes first, which keeps others whole for wide jobs. */
static int compare_candidates(const void *a, const void *b, void *context XP_UNUSED)
{
    const struct candidate *left = a;
    const struct candidate *right = b;
    int order = ORDER(right->job_rank, left->job_rank);

    if (!order)
        order = ORDER(right->machine_rank, left->machine_rank);
    if (!order)
        order =
            ORDER(left->machine->free.of[RESOURCE_CPUS], right->machine->free.of[RESOURCE_CPUS]);
    return order ? order : strcmp(left->machine->host, right->machine->host);
}

static void consider(GSequence *candidates, const struct wish *wish, struct machine *machine)
{
    struct candidate candidate = { .machine = machine };

    if (!share_match(wish->demand.ad, machine->ad, &machine->free, &candidate.request))
        return;
    candidate.job_rank = classad_rank(wish->demand.ad, machine->ad);
    candidate.machine_rank = classad_rank(machine->ad, wish->demand.ad);
    g_sequence_insert_sorted(candidates, g_memdup2(&candidate, sizeof candidate),
                             compare_candidates, NULL);
}

static void grant(struct negotiator *negotiator, struct wish *wish, const struct candidate *best)
{
    struct promise *promise = g_new(struct promise, 1);
    struct grant grant = {
        .claim = negotiator->next_claim++,
        .schedd = wish->schedd,
        .class_id = wish->demand.class_id,
        .owner = wish->demand.owner,
        .share = best->request,
        .class_ad = wish->demand.ad,
    };

    *promise = (struct promise){
        .claim = grant.claim,
        .number = machine_carve(best->machine, &grant.share),
        .wish = wish,
        .machine = best->machine,
        .of_wish = { .data = promise },
        .on_machine = { .data = promise },
    };
    g_hash_table_insert(negotiator->promises, &promise->claim, promise);
    g_queue_push_tail_link(&wish->promises, &promise->of_wish);
    g_queue_push_tail_link(g_hash_table_lookup(negotiator->promises_on, best->machine),
                           &promise->on_machine);
    if (best->machine->free.of[RESOURCE_CPUS] <= 0)
        close_machine(negotiator, best->machine);
    negotiator->actions->grant(best->machine->host, &grant, negotiator->context);
}

/* A machine is judged again after each grant, since both sides may read what is left of it. */
static void serve(struct negotiator *negotiator, struct wish *wish)
{
    GSequence *candidates = g_sequence_new(g_free);
    GHashTableIter machines;
    void *machine;

    g_hash_table_iter_init(&machines, wish->settled ? negotiator->fresh : negotiator->open);
    while (g_hash_table_iter_next(&machines, &machine, NULL))
        consider(candidates, wish, machine);
    while (still_wanted(wish) > 0 && !g_sequence_is_empty(candidates)) {
        GSequenceIter *first = g_sequence_get_begin_iter(candidates);
        struct candidate best = *(struct candidate *)g_sequence_get(first);

        g_sequence_remove(first);
        grant(negotiator, wish, &best);
        consider(candidates, wish, best.machine);
    }
    wish->settled = g_sequence_is_empty(candidates);
    g_sequence_free(candidates);
}

static void serve_all(struct negotiator *negotiator)
{
    for (GSequenceIter *each = g_sequence_get_begin_iter(negotiator->in_order);
         !g_sequence_iter_is_end(each) && g_hash_table_size(negotiator->open) > 0;
         each = g_sequence_iter_next(each)) {
        struct wish *wish = g_sequence_get(each);

        if (still_wanted(wish) > 0)
            serve(negotiator, wish);
        else /* it has not seen the fresh machines */
            wish->settled = false;
    }
}

static void serve_unsettled(struct negotiator *negotiator)
{
    GList *wishes = g_hash_table_get_keys(negotiator->unsettled);

    wishes = g_list_sort_with_data(wishes, compare_wishes, NULL);
    for (GList *each = wishes; each; each = each->next)
        serve(negotiator, each->data);
    g_list_free(wishes);
}

/* Wishes that are passed over because no machine is open are reached when one opens. */
void negotiator_run(struct negotiator *negotiator)
{
    if (g_hash_table_size(negotiator->fresh) > 0)
        serve_all(negotiator);
    else if (g_hash_table_size(negotiator->open) > 0)
        serve_unsettled(negotiator);
    g_hash_table_remove_all(negotiator->fresh);
    g_hash_table_remove_all(negotiator->unsettled);
}

bool negotiator_watches_clock(const struct negotiator *negotiator)
{
    return g_hash_table_size(negotiator->open) > 0 &&
           (negotiator->changing_wishes > 0 ||
            (negotiator->changing_machines > 0 && g_hash_table_size(negotiator->wishes) > 0));
}

void negotiator_time_passed(struct negotiator *negotiator)
{
    GHashTableIter each;
    void *item;

    g_hash_table_iter_init(&each, negotiator->open);
    while (g_hash_table_iter_next(&each, &item, NULL)) {
        if (((struct machine *)item)->changing)
            g_hash_table_add(negotiator->fresh, item);
    }
    g_hash_table_iter_init(&each, negotiator->wishes);
    while (g_hash_table_iter_next(&each, &item, NULL)) {
        struct wish *wish = item;

        wish->settled &= !wish->changing;
        wake(negotiator, wish);
    }
}

const struct machine_reads *negotiator_reads(const struct negotiator *negotiator)
{
    return &negotiator->reads;
}

const struct machine *negotiator_machine_after(const struct negotiator *negotiator,
                                               const char *host)
{
    GTreeNode *node = g_tree_upper_bound(negotiator->machines, host);

    return node ? g_tree_node_value(node) : NULL;
}

static int compare_hosts(const void *a, const void *b, void *context XP_UNUSED)
{
    return strcmp(a, b);
}

struct negotiator *negotiator_new(const struct negotiator_actions *actions, void *context,
                                  int64_t first_claim)
{
    struct negotiator *negotiator = g_new(struct negotiator, 1);

    *negotiator = (struct negotiator){
        .actions = actions,
        .context = context,
        .next_claim = first_claim,
        .machines = g_tree_new_full(compare_hosts, NULL, NULL, (GDestroyNotify)machine_free),
        .open = g_hash_table_new(NULL, NULL),
        .fresh = g_hash_table_new(NULL, NULL),
        .wishes = g_hash_table_new(hash_wish, same_wish),
        .in_order = g_sequence_new(NULL),
        .unsettled = g_hash_table_new(NULL, NULL),
        .promises = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .promises_on = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free),
    };
    machine_reads_init(&negotiator->reads);
    return negotiator;
}

void negotiator_free(struct negotiator *negotiator)
{
    negotiator_drop_schedd(negotiator, NULL);
    machine_reads_clear(&negotiator->reads);
    g_tree_unref(negotiator->machines);
    g_hash_table_unref(negotiator->open);
    g_hash_table_unref(negotiator->fresh);
    g_hash_table_unref(negotiator->wishes);
    g_sequence_free(negotiator->in_order);
    g_hash_table_unref(negotiator->unsettled);
    g_hash_table_unref(negotiator->promises);
    g_hash_table_unref(negotiator->promises_on);
    g_free(negotiator);
}
