#include "schedd/classes.h"

#include <string.h>

#include "base/hash.h"
#include "base/order.h"
#include "job/job_attributes.h"
#include "job/parallel.h"
#include "match/class_ad.h"
#include "schedd/budgets.h"
#include "schedd/dispatch.h"
#include "schedd/piles.h"
#include "schedd/policy.h"
#include "schedd/variety.h"
#include "schedd/workflows.h"

enum { SLICE_JOBS = 2000, SLICE_MS = 10, JOBS_A_GLANCE = 16, SLICE_STEPS = 4000000 };
enum { SETS_AT_ONCE = 16 };

/* For reading the jobs of one set */
enum { SET_MOST_PARTS = 1000, SET_STEPS = 20000000, SET_STEPS_PER_JOB = 4000, STEPS_PER_PART = 10 };

/* The class that was last worked out, which any job of that cluster has too if it has no attribute
 * of its own that matching reads. */
struct plain_class {
    int cluster; /* or 0 */
    struct classad_reads reads;
    int64_t class_id;
};

struct classes {
    struct schedd *schedd;
    struct machine_reads reads;
    GHashTable *by_id;
    GHashTable *by_key;
    GHashTable *by_payer; /* a GSequence of classes for each */
    GQueue changed;
    struct plain_class plain;
    struct piles unfiled;
    GHashTable *reviewed_sets; /* by a job_id of each, or of its cluster */
};

/* A job that is as it was submitted, and is filed. The others of its cluster that are so may be
 * filed beside it unread. */
struct forerunner {
    const struct job *job;
    bool stands_for_others;
};

struct job *job_class_first_job(const struct job_class *class)
{
    return g_sequence_get(g_sequence_get_begin_iter(class->jobs));
}

static int seniority(const struct cluster *cluster)
{
    return cluster->tie.workflow ? cluster->tie.root : cluster->id;
}

static int compare_jobs(const void *a, const void *b, void *context XP_UNUSED)
{
    const struct job *left = a;
    const struct job *right = b;
    int order = XP_ORDER(right->priority, left->priority);

    if (order == 0)
        order = XP_ORDER(seniority(left->cluster), seniority(right->cluster));
    if (order == 0)
        order = XP_ORDER(right->cluster->tie.height, left->cluster->tie.height);
    return order ? order : XP_ORDER(left->id, right->id);
}

static int compare_classes(const void *a, const void *b, void *context)
{
    return compare_jobs(job_class_first_job(a), job_class_first_job(b), context);
}

static void class_free(void *data)
{
    struct job_class *class = data;

    classad_unref(class->ad);
    g_sequence_free(class->jobs);
    g_free(class->payer);
    g_free(class->terms);
    g_free(class->key);
    g_free(class);
}

static void note_change(struct classes *classes, struct job_class *class)
{
    if (!class->changed)
        g_queue_push_tail(&classes->changed, class);
    class->changed = true;
}

static char *payer_of(const struct classad *job, const char *owner)
{
    g_autofree char *account = class_ad_account(job, owner);

    return job_is_local(job) ? g_strdup("") : g_strconcat(owner, "/", account, NULL);
}

static char *terms_of(const struct classad *job)
{
    struct classad_reads reads;
    struct classad *terms;
    char *text;

    classad_reads_init(&reads);
    class_ad_add_terms(&reads, job);
    terms = class_ad_project(job, &reads);
    text = classad_to_text(terms);
    classad_unref(terms);
    classad_reads_clear(&reads);
    return text;
}

static struct classad *class_ad_of(const struct classes *classes, const struct classad *job,
                                   struct classad_reads *reads)
{
    classad_reads_add_attribute(reads, "JobUniverse", job);
    return class_ad_make(job, &classes->reads, reads);
}

/* Takes over the ad. NULL if there is no room for that class, and the job is to be held. */
static struct job_class *class_of(struct classes *classes, const struct job *job,
                                  struct classad *ad)
{
    const char *owner = job->cluster->owner;
    enum excess excess = EXCESS_NONE;
    GString *key = g_string_new(owner);
    struct job_class *class;
    int64_t counted;

    classad_print(key, ad, CLASSAD_NEW);
    if (!(class = g_hash_table_lookup(classes->by_key, key->str)) &&
        !(excess = budget_take_view(classes->schedd, budget_of(classes->schedd, owner), ad,
                                    key->len, &counted))) {
        class = g_new(struct job_class, 1);
        *class = (struct job_class){
            .id = classes->schedd->next_serial++,
            .owner = owner,
            .payer = payer_of(ad, owner),
            .terms = terms_of(ad),
            .is_local = job_is_local(ad),
            .ad = classad_ref(ad),
            .key = g_strdup(key->str),
            .counted_bytes = counted,
            .jobs = g_sequence_new(NULL),
        };
        g_hash_table_insert(classes->by_id, &class->id, class);
        g_hash_table_insert(classes->by_key, class->key, class);
    }
    if (job->state == JOB_IDLE)
        budgets_note_excess(classes->schedd, job, excess);
    g_string_free(key, TRUE);
    classad_unref(ad);
    return class;
}

static void return_view(const struct classes *classes, const struct job_class *class)
{
    budget_of(classes->schedd, class->owner)->view_bytes -= class->counted_bytes;
}

/* Call it when the class's first job has changed. */
static void take_place(struct classes *classes, struct job_class *class)
{
    GSequence *payers = g_hash_table_lookup(classes->by_payer, class->payer);

    if (!payers) {
        payers = g_sequence_new(NULL);
        g_hash_table_insert(classes->by_payer, g_strdup(class->payer), payers);
    }
    if (class->count == 0)
        g_sequence_remove(g_steal_pointer(&class->place));
    else if (class->place)
        g_sequence_sort_changed(class->place, compare_classes, NULL);
    else
        class->place = g_sequence_insert_sorted(payers, class, compare_classes, NULL);
    if (g_sequence_is_empty(payers))
        g_hash_table_remove(classes->by_payer, class->payer);
}

static int priority_of(const struct classad *ad)
{
    int64_t priority = classad_int_or(ad, "JobPrio", 0);

    return (int)CLAMP(priority, INT32_MIN, INT32_MAX);
}

/* Nearly every job comes last, and needs no search. */
static GSequenceIter *insert(GSequence *jobs, struct job *job)
{
    GSequenceIter *end = g_sequence_get_end_iter(jobs);
    GSequenceIter *last = g_sequence_iter_prev(end);

    if (last == end || compare_jobs(g_sequence_get(last), job, NULL) < 0)
        return g_sequence_insert_before(end, job);
    return g_sequence_insert_sorted(jobs, job, compare_jobs, NULL);
}

static void file(struct classes *classes, struct job_class *class, struct job *job, int priority)
{
    job->priority = priority;
    job->class = class;
    job->place = insert(class->jobs, job);
    class->count++;
    if (g_sequence_iter_is_begin(job->place))
        take_place(classes, class);
    note_change(classes, class);
}

static struct job_class *pinned_class_of(struct classes *classes, const struct job *job,
                                         const struct classad *ad, const char *host)
{
    struct classad_reads reads;
    struct classad *class_ad;

    classad_reads_init(&reads);
    class_ad = class_ad_of(classes, ad, &reads);
    classad_reads_clear(&reads);
    class_ad_pin(class_ad, host);
    return class_of(classes, job, class_ad);
}

static struct job_class *plain_class_of(struct classes *classes, const struct job *job,
                                        const struct classad *ad)
{
    struct plain_class *plain = &classes->plain;
    struct job_class *class = g_hash_table_lookup(classes->by_id, &plain->class_id);

    if (!class || plain->cluster != job->cluster->id || variety_is_read(ad, &plain->reads)) {
        classad_reads_clear(&plain->reads);
        classad_reads_init(&plain->reads);
        class = class_of(classes, job, class_ad_of(classes, ad, &plain->reads));
        plain->class_id = class ? class->id : 0;
        plain->cluster = !class || variety_is_read(ad, &plain->reads) ? 0 : job->cluster->id;
    }
    return class;
}

void classes_add(struct classes *classes, struct job *job, const struct classad *ad)
{
    const char *host = workflows_planned_host(classes->schedd->workflows, job->cluster);
    struct job_class *class = host && !job_is_local(ad) ? pinned_class_of(classes, job, ad, host)
                                                        : plain_class_of(classes, job, ad);

    if (class)
        file(classes, class, job, priority_of(ad));
}

void classes_remove(struct classes *classes, struct job *job)
{
    struct job_class *class = g_steal_pointer(&job->class);
    bool was_first;

    if (!class)
        return;
    was_first = g_sequence_iter_is_begin(job->place);
    g_sequence_remove(g_steal_pointer(&job->place));
    class->count--;
    if (was_first)
        take_place(classes, class);
    note_change(classes, class);
}

/* Sets */

static bool is_joined(const struct classes *classes, const struct cluster *cluster)
{
    return parallel_joins_cluster(queue_cluster_ad(classes->schedd->queue, cluster->id));
}

/* The cluster's first job from that proc on that has not ended, or NULL. */
static struct job *live_job_from(const struct cluster *cluster, int proc)
{
    for (proc = MAX(proc, cluster->first_proc); proc <= cluster->last_proc; proc++) {
        struct job *job = cluster->jobs->pdata[proc];

        if (job && !job_state_is_final(job->state))
            return job;
    }
    return NULL;
}

static struct job *next_in_set(const struct classes *classes, const struct job *job)
{
    return is_joined(classes, job->cluster) ? live_job_from(job->cluster, job_id_proc(job->id) + 1)
                                            : NULL;
}

void classes_review_set(struct classes *classes, const struct job *job)
{
    bool joins = is_joined(classes, job->cluster);
    struct job *first = joins ? live_job_from(job->cluster, 0) : NULL;
    job_id id = joins ? job_id_make(job->cluster->id, 0) : job->id;

    if (first)
        classes_remove(classes, first);
    g_hash_table_add(classes->reviewed_sets, g_memdup2(&id, sizeof id));
    classes->schedd->world->wake(schedd_now_ms(classes->schedd), classes->schedd->context);
}

static struct set_job add_to_set(const struct classes *classes, struct job *job, struct set *set)
{
    struct classad *ad = queue_job_ad(classes->schedd->queue, job);
    struct set_job added = { job, .nodes = parallel_nodes(ad) };
    struct classad_reads reads;
    struct classad *class_ad;

    classad_reads_init(&reads);
    class_ad = class_ad_of(classes, ad, &reads);
    added.part = set_add_job(set, ad, class_ad);
    classad_reads_clear(&reads);
    classad_unref(class_ad);
    classad_unref(ad);
    return added;
}

GArray *classes_read_set(struct classes *classes, struct job *first, struct set *set)
{
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(struct set_job));

    for (struct job *job = first; job; job = next_in_set(classes, job)) {
        struct set_job added = add_to_set(classes, job, set);

        g_array_append_val(jobs, added);
    }
    return jobs;
}

/* A set is read in one go. False if that takes too long. */
static bool read_set_in_time(const struct classes *classes, struct job *first, struct set *set)
{
    int64_t stop_at = classad_work() + SET_STEPS;

    for (struct job *job = first; job; job = next_in_set(classes, job)) {
        stop_at += SET_STEPS_PER_JOB - STEPS_PER_PART * add_to_set(classes, job, set).part;
        if (set->parts->len > SET_MOST_PARTS || classad_work() > stop_at)
            return false;
    }
    return true;
}

/* NULL unless all of the set's jobs are idle. */
static struct job *first_of_idle_set(const struct classes *classes, job_id id)
{
    const struct cluster *cluster = queue_cluster(classes->schedd->queue, job_id_cluster(id));
    struct job *first = cluster && is_joined(classes, cluster)
                            ? live_job_from(cluster, 0)
                            : queue_job(classes->schedd->queue, id);

    for (const struct job *job = first; job; job = next_in_set(classes, job)) {
        if (job->state != JOB_IDLE)
            return NULL;
    }
    return first;
}

/* Its parts may share one large expression, of which its class has a copy for each. */
static bool is_too_large(const struct set *set)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 1; i < set->parts->len && text->len <= VIEW_MOST_BYTES; i++)
        classad_print(text, set_part_at(set, i)->ad, CLASSAD_NEW);
    return text->len > VIEW_MOST_BYTES;
}

static void file_as(struct classes *classes, struct job *first, struct set *set, int lacking_slots)
{
    struct job_class *class;
    struct classad *ad;

    if (lacking_slots > 0)
        dispatch_shape_growth(classes->schedd->dispatch, first, set);
    if (!(class = class_of(classes, first, set_class_ad(set))))
        return;
    ad = queue_job_ad(classes->schedd->queue, first);
    file(classes, class, first, priority_of(ad));
    class->lacking_slots = lacking_slots;
    classad_unref(ad);
}

static void file_set(struct classes *classes, struct job *first, int lacking_slots)
{
    struct spending spending = budget_spend(classes->schedd, first->cluster->owner);
    struct set set = { 0 };

    if (!read_set_in_time(classes, first, &set))
        budgets_note_excess(classes->schedd, first, EXCESS_SET);
    else if (is_too_large(&set))
        budgets_note_excess(classes->schedd, first, EXCESS_VIEW);
    else
        file_as(classes, first, &set, lacking_slots);
    set_clear(&set);
    if (!purse_close(spending))
        budgets_note_excess(classes->schedd, first, EXCESS_STEPS);
}

static gboolean review_set(void *id, void *value XP_UNUSED, void *context)
{
    struct classes *classes = context;
    struct job *first = first_of_idle_set(classes, *(job_id *)id);
    struct job *job = queue_job(classes->schedd->queue, *(job_id *)id);

    if (first && !first->class) {
        file_set(classes, first, 0);
    } else if (job && job_state_has_attempt(job->state)) {
        int lacking_slots = dispatch_lacking_slots(classes->schedd->dispatch, job);

        classes_remove(classes, job);
        if (lacking_slots > 0)
            file_set(classes, job, lacking_slots);
    }
    return TRUE;
}

void classes_file_sets(struct classes *classes)
{
    g_hash_table_foreach_remove(classes->reviewed_sets, review_set, classes);
}

/* Filing in slices */

static void take_in(struct classes *classes, struct job *job)
{
    struct classad *ad = queue_job_ad(classes->schedd->queue, job);

    if (!job->class && parallel_needs_set(ad) &&
        (job->state == JOB_IDLE || dispatch_lacking_slots(classes->schedd->dispatch, job) > 0))
        classes_review_set(classes, job);
    else if (job->state == JOB_IDLE && !job->class)
        classes_add(classes, job, ad);
    policy_watch(classes->schedd->policy, job, ad);
    classad_unref(ad);
}

static bool tells_apart(const struct classes *classes, const struct classad *variety)
{
    struct classad_reads reads;
    bool tells;

    classad_reads_init(&reads);
    classad_unref(class_ad_of(classes, variety, &reads));
    classad_reads_add_attribute(&reads, "JobPrio", variety);
    classad_reads_add_attribute(&reads, "JobStatus", variety);
    tells = variety_is_read(variety, &reads) || parallel_needs_set(variety);
    classad_reads_clear(&reads);
    return tells;
}

static bool stands_for_others(const struct classes *classes, const struct job *job)
{
    struct classad *variety = variety_load(classes->schedd, job->cluster);
    bool stands = variety && !tells_apart(classes, variety) &&
                  !policy_tells_apart(classes->schedd->policy, variety, job->state);

    classad_unref(variety);
    return stands;
}

static void take_in_quickly(struct classes *classes, struct job *job, struct forerunner *forerunner)
{
    const struct job *earlier = forerunner->job;
    bool is_kin = !job->has_changed && earlier && earlier->cluster == job->cluster;
    struct spending spending;

    if (is_kin && forerunner->stands_for_others) {
        if (earlier->class && !job->class)
            file(classes, earlier->class, job, earlier->priority);
        policy_watch_like(job, earlier);
        return;
    }
    spending = budget_spend(classes->schedd, job->cluster->owner);
    take_in(classes, job);
    if (!job->has_changed && !is_kin)
        *forerunner = (struct forerunner){ job, stands_for_others(classes, job) };
    if (!purse_close(spending))
        budgets_note_excess(classes->schedd, job, EXCESS_STEPS);
    if (budgets_last_noted(classes->schedd, job)) /* each of its like must be held as well */
        forerunner->stands_for_others = false;
}

/* Of one turn's filing. */
struct slice {
    int jobs;
    int64_t until_ms;
    int64_t stop_at; /* of classad_work() */
};

static bool slice_is_over(const struct slice *slice, const struct schedd *schedd)
{
    return classad_work() >= slice->stop_at ||
           (slice->jobs >= SLICE_JOBS && slice->jobs % JOBS_A_GLANCE == 0 &&
            schedd_now_ms(schedd) >= slice->until_ms);
}

/* Returns whether it is done. */
static bool file_pile(struct classes *classes, struct pile *pile, struct slice *slice)
{
    struct forerunner forerunner = { 0 };

    for (; !slice_is_over(slice, classes->schedd); slice->jobs++) {
        struct job *job = pile_take(pile, classes->schedd->queue);

        if (!job)
            return true;
        if (!(job->class && job->group))
            take_in_quickly(classes, job, &forerunner);
        if (g_hash_table_size(classes->reviewed_sets) >= SETS_AT_ONCE)
            classes_file_sets(classes);
    }
    return false;
}

static void end_pile(struct classes *classes, struct pile *pile)
{
    while (pile->withheld.length > 0)
        g_queue_push_tail_link(&classes->changed, g_queue_pop_head_link(&pile->withheld));
    piles_remove(&classes->unfiled, pile);
}

static void file_jobs(struct classes *classes)
{
    struct schedd *schedd = classes->schedd;
    struct slice slice = { .until_ms = schedd_now_ms(schedd) + SLICE_MS,
                           .stop_at = classad_work() + SLICE_STEPS };

    for (GList *next = classes->unfiled.turns.head; next;) {
        struct pile *pile = next->data;
        struct pace *pace = &budget_of(schedd, pile->owner)->filing;

        next = next->next;
        if (pace_is_resting(pace, schedd))
            continue;
        if (file_pile(classes, pile, &slice)) {
            end_pile(classes, pile);
            continue;
        }
        pace_note_overrun(pace, schedd, classad_work() - slice.stop_at);
        piles_put_last(&classes->unfiled, pile);
        schedd->world->wake(0, schedd->context);
        break;
    }
}

void classes_file_slice(struct classes *classes)
{
    if (classes->unfiled.turns.length > 0)
        file_jobs(classes);
    classes_file_sets(classes);
}

void classes_add_cluster(struct classes *classes, const struct cluster *cluster)
{
    piles_add(&classes->unfiled, cluster);
}

void classes_add_all(struct classes *classes)
{
    piles_add_all(&classes->unfiled, classes->schedd->queue);
}

static void unfile_job(void *data, void *context XP_UNUSED)
{
    struct job *job = data;

    job->class = NULL;
    job->place = NULL;
}

static void unfile_class(void *id XP_UNUSED, void *class, void *classes)
{
    return_view(classes, class);
    g_sequence_foreach(((struct job_class *)class)->jobs, unfile_job, NULL);
}

void classes_set_reads(struct classes *classes, const char *const *names, bool anything)
{
    bool grew = anything && !classes->reads.anything;

    classes->reads.anything |= anything;
    for (; *names; names++)
        grew |= machine_reads_add(&classes->reads, *names);
    if (!grew)
        return;
    g_hash_table_foreach(classes->by_id, unfile_class, classes);
    for (GList *each = classes->unfiled.turns.head; each; each = each->next)
        g_queue_clear(&((struct pile *)each->data)->withheld);
    g_queue_clear(&classes->changed);
    g_hash_table_remove_all(classes->by_payer);
    g_hash_table_remove_all(classes->by_key);
    g_hash_table_remove_all(classes->by_id);
    classes_add_all(classes);
}

/* Finding */

struct job_class *classes_find(const struct classes *classes, int64_t id)
{
    struct job_class *class = g_hash_table_lookup(classes->by_id, &id);

    return class && class->count > 0 ? class : NULL;
}

static struct job_class *class_at(GSequenceIter *place)
{
    return g_sequence_iter_is_end(place) ? NULL : g_sequence_get(place);
}

struct job_class *classes_first(const struct classes *classes, const char *payer)
{
    GSequence *payers = g_hash_table_lookup(classes->by_payer, payer ? payer : "");

    return payers ? class_at(g_sequence_get_begin_iter(payers)) : NULL;
}

struct job_class *job_class_next(const struct job_class *class)
{
    return class_at(g_sequence_iter_next(class->place));
}

static void mark_untold(void *id XP_UNUSED, void *class, void *classes)
{
    ((struct job_class *)class)->told.count = 0;
    note_change(classes, class);
}

void classes_change_all(struct classes *classes)
{
    g_hash_table_foreach(classes->by_id, mark_untold, classes);
}

struct job_class *classes_next_change(struct classes *classes)
{
    struct job_class *class;
    struct pile *pile;

    while ((class = g_queue_peek_head(&classes->changed)) && class->told.count == 0 &&
           (pile = piles_find(&classes->unfiled, class->owner)))
        g_queue_push_tail_link(&pile->withheld, g_queue_pop_head_link(&classes->changed));
    return class;
}

void classes_end_change(struct classes *classes)
{
    struct job_class *class = g_queue_pop_head(&classes->changed);

    class->changed = false;
    if (class->count == 0) {
        return_view(classes, class);
        g_hash_table_remove(classes->by_key, class->key);
        g_hash_table_remove(classes->by_id, &class->id);
    }
}

struct classes *classes_new(struct schedd *schedd)
{
    struct classes *classes = g_new(struct classes, 1);

    *classes = (struct classes){
        .schedd = schedd,
        .by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, class_free),
        .reviewed_sets = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .by_key = g_hash_table_new(xp_hash_text, g_str_equal),
        .by_payer = g_hash_table_new_full(xp_hash_text, g_str_equal, g_free,
                                          (GDestroyNotify)g_sequence_free),
    };
    machine_reads_init(&classes->reads);
    classad_reads_init(&classes->plain.reads);
    piles_init(&classes->unfiled);
    classes_add_all(classes);
    return classes;
}

void classes_free(struct classes *classes)
{
    classad_reads_clear(&classes->plain.reads);
    machine_reads_clear(&classes->reads);
    piles_clear(&classes->unfiled);
    g_queue_clear(&classes->changed);
    g_hash_table_unref(classes->by_payer);
    g_hash_table_unref(classes->reviewed_sets);
    g_hash_table_unref(classes->by_key);
    g_hash_table_unref(classes->by_id);
    g_free(classes);
}
