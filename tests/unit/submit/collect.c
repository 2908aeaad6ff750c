#include "unit/submit/collect.h"

#include "unit/scratch.h"
#include "unit/unit.h"

static char *environment[] = {
    "HOME=/home/tester", "USER=tester", "XP_COLOR=blue", "XP_WORDS=two words", NULL,
};

struct collection *collection_new(void)
{
    struct collection *collection = g_new0(struct collection, 1);

    collection->directory = scratch_new();
    collection->config = config_load(collection->directory, NULL);
    collection->options = (struct submit_options){ .around = { collection->directory, environment },
                                                   .config = collection->config,
                                                   .user = "tester" };
    collection->jobs = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    collection->warnings = g_string_new(NULL);
    return collection;
}

void collection_free(struct collection *collection)
{
    scratch_remove(collection->directory);
    config_free(collection->config);
    g_ptr_array_unref(collection->jobs);
    classad_unref(collection->cluster);
    g_string_free(collection->warnings, TRUE);
    g_free(collection);
}

static int reserve(void *context, struct xp_error *err G_GNUC_UNUSED)
{
    struct collection *collection = context;

    g_clear_pointer(&collection->cluster, classad_unref);
    collection->process = 0;
    return ++collection->clusters;
}

static int set_cluster(void *context, const struct classad *shared, struct xp_error *err)
{
    struct collection *collection = context;

    if (collection->cluster)
        return xp_fail(err, "the cluster was set twice");
    collection->cluster = classad_copy(shared);
    return 0;
}

static int add_job(void *context, const struct classad *changes, struct xp_error *err)
{
    struct collection *collection = context;
    struct classad *job;

    if (!collection->cluster)
        return xp_fail(err, "a job came before its cluster");
    job = classad_copy(changes);
    classad_chain(job, collection->cluster);
    classad_set_int(job, "ClusterId", collection->clusters);
    classad_set_int(job, "ProcId", collection->process++);
    g_ptr_array_add(collection->jobs, job);
    return 0;
}

static void warn(void *context, const char *text)
{
    g_string_append_printf(((struct collection *)context)->warnings, "%s\n", text);
}

int collection_submit(struct collection *collection)
{
    const struct submit_sink sink = { reserve, set_cluster, add_job, warn, collection, NULL };

    return submit_file("job.sub", &collection->options, &sink, &collection->error);
}
