#include "fuzz/submitting.h"

#include "fuzz/fuzz.h"
#include "fuzz/jail.h"
#include "job/job_command.h"
#include "unit/round_trips.h"

enum { MOST_JOBS = 20 };

struct made {
    struct classad *cluster;
    int clusters;
    int jobs;
};

struct submit_options submitting_options(void)
{
    static char *environment[] = { "HOME=/home/ann", "USER=ann", "XP_WORDS=two words", NULL };
    static const char *const programs[] = { "/bin/date", "/bin/echo", "/bin/sh", "/bin/sleep",
                                            "/bin/true" };
    static struct config *config;

    for (size_t i = 0; !config && i < G_N_ELEMENTS(programs); i++)
        jail_write(programs[i], "#!/bin/sh\n");
    if (!config)
        config = config_load("/pool", NULL);
    return (struct submit_options){ { FUZZ_FOLDER, environment }, config, .user = "ann" };
}

/* The schedd gets it as text in the new syntax. */
static void check_ad(const struct classad *ad)
{
    const char *lost = round_trip_ad_in(ad, CLASSAD_NEW);

    FUZZ_REQUIRE(!lost, "%s", lost);
}

static int reserve(void *context, struct xp_error *err G_GNUC_UNUSED)
{
    return ++((struct made *)context)->clusters;
}

static int set_cluster(void *context, const struct classad *shared,
                       struct xp_error *err G_GNUC_UNUSED)
{
    struct made *made = context;

    check_ad(shared);
    classad_unref(made->cluster);
    made->cluster = classad_copy(shared);
    return 0;
}

static int add_job(void *context, const struct classad *own, struct xp_error *err)
{
    struct made *made = context;
    struct classad *job = classad_copy(own);

    FUZZ_REQUIRE(made->cluster, "after %d jobs", made->jobs);
    check_ad(own);
    classad_chain(job, made->cluster);
    g_strfreev(job_command_line(job, err));
    g_strfreev(job_environment(job, err));
    classad_unref(job);
    return ++made->jobs < MOST_JOBS ? 0 : xp_fail(err, "that is enough");
}

static void warn(void *context G_GNUC_UNUSED, const char *text)
{
    FUZZ_REQUIRE(*text, "a warning");
}

void submitting_try(const char *path, const struct submit_options *options)
{
    struct made made = { 0 };
    const struct submit_sink sink = { reserve, set_cluster, add_job, warn, .context = &made };
    struct xp_error err = { "" };

    FUZZ_REQUIRE(submit_file(path, options, &sink, &err) == 0 || *err.text, "a refusal");
    classad_unref(made.cluster);
}

void submitting_try_activity(const char *path, struct submit_options options, size_t choice)
{
    static char *const arguments[] = { "n=2", "item=", "output=a \"b\" $(n) $$(Arch)\n", NULL };

    options.is_preview = choice & 1;
    options.activity = &(struct submit_activity){
        FUZZ_FOLDER,
        arguments,
        "Memory > 1",
        .has_rivals = choice & 6,
        .is_replica = choice & 4,
        .is_trial = options.is_preview,
    };
    submitting_try(path, &options);
}
