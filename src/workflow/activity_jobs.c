#include "workflow/activity_jobs.h"

#include "job/rivalry.h"
#include "submit/job_builder.h"

/* Keeps the one job of each entry. */
struct gathering {
    const struct node_sink *sink;
    GPtrArray *jobs;
};

char *activity_folder(const struct charter *charter, const struct call_entry *entry)
{
    g_autofree char *path = path_from(charter->text[CHARTER_DIRECTORY], entry->file);

    return g_path_get_dirname(path);
}

/* One entry */

static void add_clause(GString *text, const char *before, const char *clause, const char *after)
{
    if (*clause)
        g_string_append_printf(text, "%s%s%s%s", text->len ? " && " : "", before, clause, after);
}

/* A machine does not meet a condition that is undefined for it, and so goes on to the next. */
static char *requirements_of(const struct call_recipe *call, int entry)
{
    GString *text = g_string_new(NULL);

    add_clause(text, "(", call->requirements, ")");
    add_clause(text, "(", call->entries[entry].condition, ")");
    for (int i = 0; i < entry; i++)
        add_clause(text, "((", call->entries[i].condition, ") && true) =!= true");
    if (call->replicas > 1)
        add_clause(text, "", RIVAL_HOST_IS_FREE, "");
    return g_string_free(text, FALSE);
}

static bool has_rivals(const struct call_recipe *call)
{
    return call->replicas > 1 || call->entry_count > 1;
}

int activity_jobs_read(const struct node_occasion *occasion, int entry,
                       const struct node_sink *sink, struct xp_error *err)
{
    const struct call_recipe *call = occasion->node->recipe->call;
    const struct call_entry *own = &call->entries[entry];
    g_autofree char *folder = activity_folder(occasion->charter, own);
    g_autofree char *requirements = requirements_of(call, entry);
    struct node_occasion plain = *occasion;
    struct node node = *occasion->node;

    node.recipe = &(struct recipe){ .form = own->form,
                                    .source = own->source,
                                    .file = own->file,
                                    .line = own->form == RECIPE_TEXT ? own->line : 0 };
    plain.node = &node;
    plain.activity = &(struct submit_activity){
        .folder = folder,
        .arguments = call->arguments ? (char **)call->arguments->pdata : NULL,
        .requirements = requirements,
        .has_rivals = has_rivals(call),
        .is_replica = call->replicas > 1,
        .is_trial = occasion->is_preview,
    };
    return node_jobs_make(&plain, sink, err);
}

/* Rivals */

static int keep_cluster(void *context, const struct classad *shared, struct xp_error *err XP_UNUSED)
{
    g_ptr_array_add(((struct gathering *)context)->jobs, classad_copy(shared));
    return 0;
}

static int keep_job(void *context, const struct classad *job, struct xp_error *err XP_UNUSED)
{
    const GPtrArray *jobs = ((struct gathering *)context)->jobs;

    classad_update(jobs->pdata[jobs->len - 1], job);
    return 0;
}

static void warn(void *context, const char *text)
{
    const struct node_sink *sink = ((struct gathering *)context)->sink;

    sink->warn(sink->context, text);
}

/* Only what all have, since a job cannot lack what its cluster has: it can just be undefined. */
static struct classad *common_part(const GPtrArray *jobs)
{
    const struct classad *first = jobs->pdata[0];
    struct classad *common = classad_new();

    for (size_t i = 0; i < classad_count(first); i++) {
        const char *name = classad_name_at(first, i);
        bool is_common = true;

        for (guint each = 1; each < jobs->len && is_common; each++) {
            const struct classad_expr *expr = classad_lookup(jobs->pdata[each], name);

            is_common = expr && classad_expr_equal(expr, classad_expr_at(first, i));
        }
        if (is_common)
            classad_set(common, name, classad_expr_at(first, i));
    }
    return common;
}

static int hand_on_job(const struct classad *common, const struct classad *job,
                       const struct node_sink *sink, struct xp_error *err)
{
    struct classad *own = job_builder_difference(common, job);
    int rc = sink->add_job(sink->context, own, err);

    classad_unref(own);
    return rc;
}

static int hand_on(const struct call_recipe *call, const GPtrArray *jobs,
                   const struct node_sink *sink, struct xp_error *err)
{
    struct classad *common;
    int rc;

    for (int i = 0; i < call->entry_count; i++) {
        classad_set_int(jobs->pdata[i], RIVAL_REPLICAS, call->replicas);
        classad_set_int(jobs->pdata[i], RIVAL_ENTRIES, call->entry_count);
        if (*call->catalogue)
            classad_set_int(jobs->pdata[i], RIVAL_ENTRY, i + 1);
        if (call->replicas > 1)
            classad_set_string(jobs->pdata[i], RIVAL_HOSTS, "");
    }
    rc = sink->set_cluster(sink->context, common = common_part(jobs), err);
    for (int proc = 0; proc < call->replicas * call->entry_count && rc == 0; proc++)
        rc = hand_on_job(common, jobs->pdata[proc % call->entry_count], sink, err);
    classad_unref(common);
    return rc;
}

static int make_rivals(const struct node_occasion *occasion, const struct node_sink *sink,
                       struct xp_error *err)
{
    const struct call_recipe *call = occasion->node->recipe->call;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    const struct node_sink keeper = { keep_cluster, keep_job, warn,
                                      &(struct gathering){ sink, jobs } };

    for (int i = 0; i < call->entry_count; i++) {
        if (activity_jobs_read(occasion, i, &keeper, err) < 0)
            return -1;
    }
    return hand_on(call, jobs, sink, err);
}

int activity_jobs_make(const struct node_occasion *occasion, const struct node_sink *sink,
                       struct xp_error *err)
{
    return has_rivals(occasion->node->recipe->call) ? make_rivals(occasion, sink, err)
                                                    : activity_jobs_read(occasion, 0, sink, err);
}
