#include "schedd/scope.h"

#include <inttypes.h>
#include <string.h>

#include "base/order.h"
#include "job/public_ad.h"
#include "schedd/budgets.h"

static struct job_range *range_at(const struct scope *scope, guint index)
{
    return &g_array_index(scope->selection.ranges, struct job_range, index);
}

static int compare_ranges(const void *a, const void *b)
{
    const struct job_range *left = a;
    const struct job_range *right = b;

    return XP_ORDER(left->first, right->first);
}

static void merge_ranges(struct scope *scope)
{
    GArray *ranges = scope->selection.ranges;
    guint kept = 0;

    g_array_sort(ranges, compare_ranges);
    for (guint i = 0; i < ranges->len; i++) {
        struct job_range range = *range_at(scope, i);

        if (kept > 0 && range.first <= range_at(scope, kept - 1)->last)
            range_at(scope, kept - 1)->last = MAX(range_at(scope, kept - 1)->last, range.last);
        else
            *range_at(scope, kept++) = range;
    }
    g_array_set_size(ranges, kept);
}

int scope_get(struct scope *scope, const struct session *session, struct frame *in,
              struct xp_error *err)
{
    *scope = (struct scope){
        .schedd = session->schedd,
        .session = session,
    };
    job_selection_init(&scope->selection);
    job_selection_get(in, &scope->selection);
    merge_ranges(scope);
    if (!scope->selection.constraint)
        return 0;
    if (strlen(scope->selection.constraint) > CONSTRAINT_MAX_SIZE)
        return xp_fail(err, "the constraint is over the limit of %d MiB",
                       CONSTRAINT_MAX_SIZE >> 20);
    classad_lend_names(&session->budget->name_bytes_left);
    scope->constraint = classad_expr_parse(scope->selection.constraint, CLASSAD_NEW, err);
    classad_lend_names(NULL);
    return scope->constraint ? 0 : xp_wrap(err, "bad constraint");
}

void scope_clear(struct scope *scope)
{
    job_selection_clear(&scope->selection);
    classad_expr_unref(scope->constraint);
}

/* The first look is always allowed, so that every page makes progress. */
bool scope_may_look(struct scope *scope)
{
    bool may = !scope->has_looked || allowance_lasts(scope->allowance, scope->schedd);

    scope->has_looked = true;
    scope->allowance->looks_left--;
    return may;
}

static bool names_only_ids(const struct scope *scope)
{
    return scope->selection.ranges->len > 0 && scope->selection.owners->len == 0;
}

bool scope_is_by_id(const struct scope *scope)
{
    return names_only_ids(scope) || scope->selection.batch_name;
}

/* The nearest cluster of the batch in that direction, starting with this one; or 0. */
static int find_in_batch(struct scope *scope, int cluster, bool upwards)
{
    const char *query = upwards ? "SELECT min(id) FROM clusters"
                                  " WHERE batch_name = ? AND batch_name != '' AND id >= ?"
                                : "SELECT max(id) FROM clusters"
                                  " WHERE batch_name = ? AND batch_name != '' AND id <= ?";

    if (cluster != scope->batch_cluster || cluster == 0)
        scope->batch_cluster =
            (int)db_read_int(scope->schedd->db, query,
                             DB_VALUES(DB_TEXT(scope->selection.batch_name), DB_INT(cluster)), 0);
    return scope->batch_cluster;
}

/* The index of the first range that does not end before the id. */
static guint find_range(const struct scope *scope, job_id id)
{
    guint low = 0;

    for (guint high = scope->selection.ranges->len; low < high;) {
        guint middle = low + (high - low) / 2;

        if (range_at(scope, middle)->last < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_in_range(const struct scope *scope, guint index, job_id id)
{
    return index < scope->selection.ranges->len && range_at(scope, index)->first <= id;
}

job_id scope_skip_up(struct scope *scope, job_id id)
{
    guint index = find_range(scope, id);
    int cluster;

    if (names_only_ids(scope) && !is_in_range(scope, index, id))
        id = index < scope->selection.ranges->len ? range_at(scope, index)->first : INT64_MAX;
    if (!scope->selection.batch_name)
        return id;
    cluster = find_in_batch(scope, job_id_cluster(id), true);
    return cluster ? MAX(id, job_id_make(cluster, 0)) : INT64_MAX;
}

job_id scope_skip_down(struct scope *scope, job_id id)
{
    guint index = find_range(scope, id);
    int cluster;

    if (names_only_ids(scope) && !is_in_range(scope, index, id))
        id = index > 0 ? range_at(scope, index - 1)->last : 0;
    if (!scope->selection.batch_name)
        return id;
    cluster = find_in_batch(scope, job_id_cluster(id), false);
    return cluster ? MIN(id, job_range_of_cluster(cluster).last) : 0;
}

/* What others call their batches is no client's business. */
static bool is_in_batch(struct scope *scope, int cluster, const char *owner)
{
    return !scope->selection.batch_name || (session_speaks_for(scope->session, owner) &&
                                            find_in_batch(scope, cluster, true) == cluster);
}

bool scope_names(struct scope *scope, job_id id, const char *owner)
{
    GPtrArray *owners = scope->selection.owners;

    return ((scope->selection.ranges->len == 0 && owners->len == 0) ||
            is_in_range(scope, find_range(scope, id), id) ||
            g_ptr_array_find_with_equal_func(owners, owner, g_str_equal, NULL)) &&
           is_in_batch(scope, job_id_cluster(id), owner);
}

/* It has all the steps that any evaluation may take, so it selects the same jobs at any time. */
static bool meets_constraint(const struct scope *scope, const struct classad *ad)
{
    int64_t outer = classad_ration_begin(CLASSAD_MAX_EVAL_STEPS);
    bool meets = classad_expr_holds(scope->constraint, ad, NULL);

    classad_ration_end(outer);
    return meets;
}

/* The constraint sees no more than the client, or it could ask for a secret bit by bit. */
struct classad *scope_admit(const struct scope *scope, job_id id, const char *owner,
                            struct classad *ad)
{
    g_autofree char *global_id =
        g_strdup_printf("%s#" JOB_ID_FORMAT "#%" PRId64, scope->schedd->host_name, JOB_ID_PARTS(id),
                        classad_int_or(ad, "QDate", 0));
    struct classad *seen =
        session_speaks_for(scope->session, owner) ? classad_ref(ad) : public_ad_of(ad);

    classad_unref(ad);
    classad_set_string(seen, "GlobalJobId", global_id);
    if (!scope->constraint || meets_constraint(scope, seen))
        return seen;
    classad_unref(seen);
    return NULL;
}

/* The ad is a copy, so that looking changes nothing in that of a running job. */
static bool visit(struct scope *scope, struct job *job, scope_job_fn *each, void *context)
{
    struct classad *stored = queue_job_ad(scope->schedd->queue, job);
    struct classad *ad = scope_admit(scope, job->id, job->cluster->owner, classad_copy(stored));
    bool go_on = !ad || each(job, ad, context);

    classad_unref(ad);
    classad_unref(stored);
    return go_on;
}

job_id scope_walk_queue(struct scope *scope, job_id cursor, scope_job_fn *each, void *context)
{
    struct job *job;

    while ((job = queue_job_from(scope->schedd->queue, scope_skip_up(scope, cursor)))) {
        if (!scope_may_look(scope))
            return job->id;
        cursor = job->id + 1;
        if (!scope_names(scope, job->id, job->cluster->owner))
            continue;
        if (scope->constraint || scope->wants_ads ? !visit(scope, job, each, context)
                                                  : !each(job, NULL, context))
            return cursor;
    }
    return 0;
}
