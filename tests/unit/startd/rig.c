#include "unit/startd/rig.h"

#include <unistd.h>

#include "startd/machine_ad.h"
#include "unit/ads.h"
#include "unit/scratch.h"
#include "unit/unit.h"

static struct frame_buffer *to_schedd(const char *name XP_UNUSED, int type, bool urgent XP_UNUSED,
                                      void *context)
{
    frame_begin(&((struct startd *)context)->schedd, type);
    return &((struct startd *)context)->schedd;
}

static struct frame_buffer *to_launcher(int type, void *context)
{
    frame_begin(&((struct startd *)context)->launcher, type);
    return &((struct startd *)context)->launcher;
}

static void reach(const char *name XP_UNUSED, void *context XP_UNUSED)
{
}

static void stage(uid_t uid XP_UNUSED, const struct stage_order *order, void *context)
{
    ((struct startd *)context)->step = (int)order->step;
}

static void unstage(uid_t uid XP_UNUSED, int64_t token XP_UNUSED, void *context)
{
    ((struct startd *)context)->step = NO_STEP;
}

static void wake(int64_t at_ms XP_UNUSED, void *context XP_UNUSED)
{
}

static int64_t wall_ms(void)
{
    return NOW_MS;
}

static void answer(void *asker, const struct job_answer *told, void *context)
{
    const char *text = told->refusal ? told->refusal : told->value;

    g_string_append_printf(((struct startd *)context)->answers, "%s: %s%s\n", (char *)asker,
                           text ? text : "-", told->may_be_old ? " (old)" : "");
}

/* On a full disk an append is torn. */
static int log_values(const struct frame_buffer *records, bool replaces, void *context,
                      struct xp_error *err)
{
    struct startd *startd = context;

    if (startd->disk_is_full && records->size > 0) {
        g_byte_array_append(startd->value_log, records->data, replaces ? 0 : records->size / 2);
        return xp_fail(err, "no room");
    }
    if (replaces)
        g_byte_array_set_size(startd->value_log, 0);
    g_byte_array_append(startd->value_log, records->data, records->size);
    return 0;
}

void startd_begin(struct startd *startd)
{
    static const struct slots_actions actions = { to_schedd, to_launcher, reach,  wake,      stage,
                                                  unstage,   wall_ms,     answer, log_values };
    static const struct trust personal;

    *startd = (struct startd){ .users = users_new(&personal),
                               .step = NO_STEP,
                               .answers = g_string_new(NULL),
                               .value_log = g_byte_array_new() };
    startd->offer = (struct machine_offer){ unit_ad("[ Requirements = TARGET.Banned =!= true ]"),
                                            .total.of = { 2, 1000, 1000 },
                                            .pool_dir = "/pool",
                                            .update_ms = UPDATE_MS,
                                            .suspect_ms = SUSPECT_MS,
                                            .most_ad_bytes = 1 << 30,
                                            .uses_cgroups = true,
                                            .limits_memory = true,
                                            .limits_disk = true };
    startd->slots = slots_new(&actions, startd, startd->users, "here");
    slots_set_machine(startd->slots, &startd->offer);
}

void startd_end(struct startd *startd)
{
    slots_free(startd->slots);
    users_free(startd->users);
    frame_buffer_clear(&startd->schedd);
    frame_buffer_clear(&startd->launcher);
    g_string_free(startd->answers, TRUE);
    g_byte_array_unref(startd->value_log);
}

void grant(struct startd *startd, int claim, int cpus)
{
    struct grant grant = { claim,       SCHEDD, 1, "ann", .share.of = { cpus, SHARE_MIB, 10 },
                           unit_ad(JOB) };

    slots_grant(startd->slots, &grant, NOW_MS, 0);
}

struct run_id run_of(int proc)
{
    return (struct run_id){ job_id_make(1, proc), 1, 0 };
}

void send_job(struct startd *startd, int proc, const char *ad, int64_t now_ms)
{
    struct run_order order = { 1, run_of(proc), LEASE_MS, 0, unit_ad(JOB), unit_ad(ad) };

    slots_run(startd->slots, SCHEDD, &order, now_ms);
}

void startd_begin_with_jobs(struct startd *startd, int count)
{
    startd_begin(startd);
    slots_schedd_connected(startd->slots, SCHEDD, NOW_MS);
    slots_renewed(startd->slots, SCHEDD, NOW_MS, NOW_MS);
    grant(startd, 1, 1);
    for (int proc = 0; proc < count; proc++)
        send_job(startd, proc, "[]", NOW_MS);
}

void end_run(struct startd *startd, int token)
{
    slots_ended(startd->slots, token, &(struct outcome){ .kind = OUTCOME_EXITED }, NOW_MS);
}

struct classad *machine_with(const char *settings, const GPtrArray *gpus, GPtrArray *mistakes)
{
    char *directory = scratch_new();
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    struct machine_sources sources = { .facts = machine_facts(directory, "here"),
                                       .gpus = gpus ? (GPtrArray *)gpus : none,
                                       .pool_dir = directory,
                                       .supervisor = getpid() };
    struct machine_offer offer;
    struct config *config;

    scratch_write(directory, "xpool.conf", settings);
    UNIT_REQUIRE((config = config_load(directory, NULL)));
    offer = machine_sample(&sources, unit_ad("[]"), config, mistakes);
    if (offer.policy)
        classad_update(offer.ad, offer.policy);
    classad_unref(offer.policy);
    config_free(config);
    classad_unref(sources.facts);
    scratch_remove(directory);
    return offer.ad;
}
