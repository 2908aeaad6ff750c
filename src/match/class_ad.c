#include "match/class_ad.h"

#include <string.h>

#include "match/share.h"

void machine_reads_init(struct machine_reads *reads)
{
    *reads = (struct machine_reads){ .names = g_hash_table_new(NULL, NULL) };
}

void machine_reads_clear(struct machine_reads *reads)
{
    g_hash_table_unref(reads->names);
}

bool machine_reads_add(struct machine_reads *reads, const char *name)
{
    return g_hash_table_add(reads->names, (void *)classad_fold_name(name));
}

bool machine_reads_add_all(struct machine_reads *reads, const struct classad_reads *found)
{
    GHashTableIter names;
    void *name;
    bool grew = found->unknown && !reads->anything;

    reads->anything |= found->unknown;
    g_hash_table_iter_init(&names, found->target);
    while (g_hash_table_iter_next(&names, &name, NULL))
        grew |= g_hash_table_add(reads->names, name);
    return grew;
}

void machine_reads_follow(const struct machine_reads *machines, const struct classad *job,
                          struct classad_reads *reads)
{
    GHashTableIter names;
    void *name;

    g_hash_table_iter_init(&names, machines->names);
    while (g_hash_table_iter_next(&names, &name, NULL))
        classad_reads_add_attribute(reads, name, job);
    reads->unknown |= machines->anything;
}

static bool add_custom_requests(struct machine_reads *reads, const struct classad *machine)
{
    g_auto(GStrv) names = resource_names(machine);
    bool grew = false;

    for (char **name = names + RESOURCE_COUNT; *name; name++) {
        g_autofree char *request = g_strconcat("Request", *name, NULL);

        grew |= machine_reads_add(reads, request);
    }
    return grew;
}

/* Every attribute counts, not just Requirements and Rank: a job may refer to any of them. */
bool machine_reads_add_ad(struct machine_reads *reads, const struct classad *machine,
                          bool *changing)
{
    struct classad_reads found;
    bool grew;

    classad_reads_init(&found);
    classad_reads_add_all(&found, machine);
    grew = machine_reads_add_all(reads, &found);
    grew |= add_custom_requests(reads, machine);
    *changing = found.changing || found.unknown;
    classad_reads_clear(&found);
    return grew;
}

void class_ad_add_reads(struct classad_reads *reads, const struct classad *job)
{
    classad_reads_add_attribute(reads, "Requirements", job);
    classad_reads_add_attribute(reads, "Rank", job);
    for (int i = 0; i < RESOURCE_COUNT; i++)
        classad_reads_add_attribute(reads, resource_request_name(i), job);
}

void class_ad_add_terms(struct classad_reads *reads, const struct classad *job)
{
    static const char *const names[] = {
        "AccountingGroup",        "AcctGroup",        "AcctGroupUser",       "ConcurrencyLimits",
        "MaxJobRetirementTime",   "JobLeaseDuration", "JobMaterializeLimit", "AllowedJobDuration",
        "AllowedExecuteDuration",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        classad_reads_add_attribute(reads, names[i], job);
    if (classad_lookup(job, "JobMaterializeLimit"))
        classad_reads_add_attribute(reads, "ClusterId", job);
}

char *class_ad_account(const struct classad *job, const char *owner)
{
    g_autofree char *group = classad_eval_string(job, "AcctGroup", NULL);
    g_autofree char *user = classad_eval_string(job, "AcctGroupUser", NULL);
    char *whole = classad_eval_string(job, "AccountingGroup", NULL);

    if (whole)
        return whole;
    return g_strconcat(group ? group : "", group ? "." : "", user ? user : owner, NULL);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

struct classad *class_ad_make(const struct classad *job, const struct machine_reads *machines,
                              struct classad_reads *reads)
{
    class_ad_add_reads(reads, job);
    class_ad_add_terms(reads, job);
    machine_reads_follow(machines, job, reads);
    return class_ad_project(job, reads);
}

struct classad *class_ad_project(const struct classad *job, const struct classad_reads *reads)
{
    struct classad *ad;
    GList *names;

    if (reads->unknown)
        return classad_flatten(job);
    ad = classad_new();
    names = g_list_sort(g_hash_table_get_keys(reads->my), compare_names);
    for (GList *each = names; each; each = each->next) {
        const struct classad_expr *expr = classad_lookup(job, each->data);

        if (expr)
            classad_set(ad, each->data, expr);
    }
    g_list_free(names);
    return ad;
}

void class_ad_pin(struct classad *ad, const char *host)
{
    const struct classad_expr *own = classad_lookup(ad, "Requirements");

    if (!own)
        return;
    classad_set(ad, "UnpinnedRequirements", own);
    classad_set_string(ad, "PinnedHost", host);
    classad_set_text(ad, "Requirements",
                     "TARGET.PoolHost =?= MY.PinnedHost && MY.UnpinnedRequirements", CLASSAD_NEW,
                     NULL);
}
