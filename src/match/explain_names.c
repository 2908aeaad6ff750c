#include "match/explain_names.h"

#include <string.h>

#include "base/text.h"
#include "classad/inspect.h"

/* What stands in for machines' ads while there are none. */
static const char *const usual_machine_names[] = {
    "Activity",     "Arch",   "Cpus",        "Disk",          "FileSystemDomain", "HasFileTransfer",
    "KeyboardIdle", "KFlops", "LoadAvg",     "Machine",       "Memory",           "Mips",
    "Name",         "OpSys",  "OpSysAndVer", "OpSysMajorVer", "OpSysName",        "Site",
    "SlotID",       "State",  "TotalCpus",   "TotalDisk",     "TotalMemory",      NULL,
};

/* A job gets these when it is queued or has run. */
static const char *const later_job_names[] = {
    "EnteredCurrentStatus", "ExitCode",       "ExitSignal",
    "GlobalJobId",          "HoldReasonCode", "HoldReasonSubCode",
    "JobCurrentStartDate",  "JobStartDate",   "LastJobStatus",
    "LastRemoteHost",       "MemoryUsage",    "QDate",
    "ResidentSetSize",      "User",           NULL,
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
    offer_all(nearest, later_job_names);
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

static bool is_guarded_anywhere(const GArray *uses, const char *name)
{
    for (guint i = 0; i < uses->len; i++) {
        const struct classad_use *use = &g_array_index(uses, struct classad_use, i);

        if (use->guarded && g_ascii_strcasecmp(use->name, name) == 0)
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
    if (!knows_machines(pool) || is_guarded_anywhere(uses, use->name))
        return NULL;
    if (use->side == CLASSAD_MY)
        return g_strdup_printf("the job does not define %s", use->name);
    return g_strdup_printf("no machine defines %s; 'xstatus -long' shows what they have",
                           use->name);
}

void explain_names(const struct explain_pool *pool, const struct classad *job,
                   const struct classad_expr *expr, GPtrArray *hints)
{
    enum { MOST_HINTS = 10 };
    g_autoptr(GArray) uses = classad_uses(expr);

    for (guint i = 0; i < uses->len && hints->len < MOST_HINTS; i++) {
        char *hint = hint_for(pool, job, uses, &g_array_index(uses, struct classad_use, i));

        if (hint)
            explain_add_once(hints, hint);
    }
}

void explain_names_of_job(const struct explain_pool *pool, const struct classad *job,
                          GPtrArray *hints)
{
    static const char *const attributes[] = { "Requirements", "Rank" };

    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        if (classad_lookup(job, attributes[i]))
            explain_names(pool, job, classad_lookup(job, attributes[i]), hints);
    }
}
