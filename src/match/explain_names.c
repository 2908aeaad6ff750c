#include "match/explain_names.h"

#include <string.h>

#include "base/text.h"
#include "classad/inspect.h"
#include "job/job_attributes.h"

enum { MOST_HINTS = 10 };
enum { MOST_UNKNOWN = 100 }; /* names in one expression that are compared with all that are known */

/* What stands in for machines' ads while there are none. */
static const char *const usual_machine_names[] = {
    "Activity",     "Arch",   "Cpus",        "Disk",          "FileSystemDomain", "HasFileTransfer",
    "KeyboardIdle", "KFlops", "LoadAvg",     "Machine",       "Memory",           "Mips",
    "Name",         "OpSys",  "OpSysAndVer", "OpSysMajorVer", "OpSysName",        "Site",
    "SlotID",       "State",  "TotalCpus",   "TotalDisk",     "TotalMemory",      NULL,
};

void explain_add_once(GPtrArray *sentences, char *sentence)
{
    if (g_ptr_array_find_with_equal_func(sentences, sentence, g_str_equal, NULL))
        g_free(sentence);
    else
        g_ptr_array_add(sentences, sentence);
}

char *explain_expr_text(const struct classad_expr *expr)
{
    GString *text = g_string_new(NULL);

    classad_expr_print(text, expr, CLASSAD_OLD);
    return g_string_free(text, FALSE);
}

static bool knows_machines(const struct explain_pool *pool)
{
    return g_hash_table_size(pool->names) > 0;
}

/* No expression means its own attribute, and a machine's Rack would pass for a misspelt Rank. */
static void offer(struct xp_nearest *nearest, const char *name)
{
    if (g_ascii_strcasecmp(name, "Rank") != 0 || g_ascii_strcasecmp(name, nearest->word) == 0)
        xp_nearest_offer(nearest, name);
}

static void offer_all(struct xp_nearest *nearest, const char *const *names)
{
    for (; *names; names++)
        offer(nearest, *names);
}

static void offer_machines(struct xp_nearest *nearest, const struct explain_pool *pool)
{
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_values(pool->names), (GCompareFunc)strcmp);

    for (const GList *each = names; each; each = each->next)
        offer(nearest, each->data);
    if (!names)
        offer_all(nearest, usual_machine_names);
}

static void offer_job(struct xp_nearest *nearest, const struct classad *job)
{
    for (; job; job = classad_parent(job)) {
        for (size_t i = 0; i < classad_count(job); i++)
            offer(nearest, classad_name_at(job, i));
    }
    offer_all(nearest, job_later_attributes());
}

static bool is_defined(const struct explain_pool *pool, const struct classad *job,
                       const struct classad_use *use)
{
    return (use->side != CLASSAD_TARGET && classad_lookup(job, use->name)) ||
           (use->side != CLASSAD_MY &&
            g_hash_table_contains(pool->names, classad_fold_name(use->name)));
}

static struct xp_nearest nearest_name(const struct explain_pool *pool, const struct classad *job,
                                      const char *name, enum classad_side side)
{
    struct xp_nearest nearest = { .word = name };

    if (side != CLASSAD_MY)
        offer_machines(&nearest, pool);
    if (side != CLASSAD_TARGET)
        offer_job(&nearest, job);
    return nearest;
}

/* As in OpSys == linux: a bare word that is compared with an attribute. */
static bool lacks_quotes(const struct explain_pool *pool, const struct classad *job,
                         const struct classad_use *use)
{
    enum classad_side side = CLASSAD_BARE;
    const char *other = use->equated ? classad_as_reference(use->equated, &side) : NULL;
    struct xp_nearest known;

    if (!other || use->side != CLASSAD_BARE)
        return false;
    known = nearest_name(pool, job, other, side);
    return side == CLASSAD_TARGET || (known.best && known.distance == 0);
}

/* request_gpus adds a clause on GPUs, which is no misspelling of Cpus. */
static bool is_requested(const struct classad *job, const char *name)
{
    g_autofree char *request = g_strconcat("Request", name, NULL);

    return classad_lookup(job, request);
}

static bool is_guarded_anywhere(const GArray *uses, const char *name, bool by_alternative)
{
    for (guint i = 0; i < uses->len; i++) {
        const struct classad_use *use = &g_array_index(uses, struct classad_use, i);

        if ((use->guarded || (by_alternative && use->has_alternative)) &&
            g_ascii_strcasecmp(use->name, name) == 0)
            return true;
    }
    return false;
}

static char *hint_for(const struct explain_pool *pool, const struct classad *job,
                      const GArray *uses, const struct classad_use *use)
{
    struct xp_nearest nearest;

    if (is_defined(pool, job, use) || is_requested(job, use->name))
        return NULL;
    nearest = nearest_name(pool, job, use->name, use->side);
    if (nearest.best && nearest.distance == 0)
        return NULL;
    if (nearest.best)
        return g_strdup_printf("no ad defines %s (did you mean %s?)", use->name, nearest.best);
    if (lacks_quotes(pool, job, use)) {
        g_autofree char *word = explain_expr_text(use->operand);

        return g_strdup_printf("no ad defines %s; if it is meant as text, quote it: \"%s\"", word,
                               word);
    }
    if (!knows_machines(pool) || is_guarded_anywhere(uses, use->name, true))
        return NULL;
    if (use->side == CLASSAD_MY)
        return g_strdup_printf("the job does not define %s", use->name);
    if (pool->is_submit_host)
        return g_strdup_printf("the submit host does not define %s", use->name);
    return g_strdup_printf("no machine defines %s; 'xstatus -long' shows what they have",
                           use->name);
}

void explain_names(const struct explain_pool *pool, const struct classad *job,
                   const struct classad_expr *expr, GPtrArray *hints)
{
    g_autoptr(GArray) uses = classad_uses(expr);

    for (guint i = 0, unknown = 0;
         i < uses->len && hints->len < MOST_HINTS && unknown < MOST_UNKNOWN; i++) {
        const struct classad_use *use = &g_array_index(uses, struct classad_use, i);
        char *hint = hint_for(pool, job, uses, use);

        unknown += !is_defined(pool, job, use);
        if (hint)
            explain_add_once(hints, hint);
    }
}

/* A job's name does not come and go as a machine's does, so || is no excuse here. */
static char *policy_hint_for(const struct classad *job, const GArray *uses,
                             const struct classad_use *use)
{
    struct xp_nearest nearest = { .word = use->name };

    if (use->side == CLASSAD_TARGET)
        return g_strdup_printf("TARGET.%s is undefined: only the job's own ad is read", use->name);
    if (classad_lookup(job, use->name))
        return NULL;
    offer_job(&nearest, job);
    if (nearest.best && nearest.distance > 0)
        return g_strdup_printf("the job does not define %s (did you mean %s?)", use->name,
                               nearest.best);
    if (nearest.best || is_guarded_anywhere(uses, use->name, false))
        return NULL;
    return g_strdup_printf("the job does not define %s", use->name);
}

static void explain_policy_names(const struct classad *job, const struct classad_expr *expr,
                                 GPtrArray *hints)
{
    g_autoptr(GArray) uses = classad_uses(expr);

    for (guint i = 0, unknown = 0;
         i < uses->len && hints->len < MOST_HINTS && unknown < MOST_UNKNOWN; i++) {
        const struct classad_use *use = &g_array_index(uses, struct classad_use, i);
        char *hint = policy_hint_for(job, uses, use);

        unknown += !classad_lookup(job, use->name);
        if (hint)
            explain_add_once(hints, hint);
    }
}

/* pool is NULL for a policy expression. */
static void explain_attribute(const struct explain_pool *pool, const struct classad *job,
                              const char *attribute, GPtrArray *said, GPtrArray *hints)
{
    const struct classad_expr *expr = classad_lookup(job, attribute);
    g_autoptr(GPtrArray) found = expr ? g_ptr_array_new_with_free_func(g_free) : NULL;

    if (!expr)
        return;
    if (pool)
        explain_names(pool, job, expr, found);
    else
        explain_policy_names(job, expr, found);
    for (guint i = 0; i < found->len && hints->len < MOST_HINTS; i++) {
        if (!said || !g_ptr_array_find_with_equal_func(said, found->pdata[i], g_str_equal, NULL))
            explain_add_once(hints,
                             g_strdup_printf("in %s, %s", attribute, (char *)found->pdata[i]));
    }
}

void explain_names_of_job(const struct explain_pool *pool, const struct classad *job,
                          GPtrArray *said, GPtrArray *hints)
{
    explain_attribute(explain_pool_for(pool, job), job, "Requirements", said, hints);
    if (!job_is_local(job))
        explain_attribute(pool, job, "Rank", said, hints);
    for (const char *const *policy = job_policy_attributes(); *policy; policy++)
        explain_attribute(NULL, job, *policy, said, hints);
}
