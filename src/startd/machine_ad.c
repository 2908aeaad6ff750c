#include "startd/machine_ad.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/launch.h"
#include "startd/assets.h"
#include "startd/detect.h"
#include "startd/glue.h"
#include "startd/policy.h"
#include "startd/speed.h"
#include "transfer/sandbox.h"

struct classad *machine_facts(const char *spool_dir, const char *pool_host)
{
    struct classad *ad = classad_new();

    classad_set_string(ad, "MyType", "Machine");
    classad_set_string(ad, "PoolHost", pool_host);
    classad_set_int(ad, "SlotID", 1);
    classad_set_string(ad, "SlotType", "Partitionable");
    classad_set_bool(ad, "PartitionableSlot", true);
    classad_set_string(ad, "Activity", "Idle");
    classad_set_int(ad, "EnteredCurrentActivity", xp_wall_ms() / 1000);
    classad_set_int(ad, "EnteredCurrentState", xp_wall_ms() / 1000);
    classad_set_bool(ad, "HasFileTransfer", true);
    classad_set_string(ad, "HasFileTransferPluginMethods", SANDBOX_URL_SCHEMES);
    classad_set_bool(ad, "HasJobDeferral", true);
    classad_set_text(ad, "Requirements", "Start", CLASSAD_NEW, NULL);
    detect_platform(ad);
    speed_publish(ad, spool_dir);
    return ad;
}

static void add_expression(struct classad *ad, const char *name, const struct config *config)
{
    struct classad_expr *expr = config_expr(config, name);

    classad_set(ad, name, expr);
    classad_expr_unref(expr);
}

static void add_settings(struct classad *ad, const struct config *config)
{
    char *name = g_strconcat("slot1@", config_string(config, "MACHINE_NAME"), NULL);
    char **extras = config_list(config, "STARTD_ATTRS");

    classad_set_string(ad, "Name", name);
    classad_set_string(ad, "Machine", config_string(config, "MACHINE_NAME"));
    classad_set_string(ad, "Site", config_string(config, "SITE"));
    classad_set_string(ad, "FileSystemDomain", config_string(config, "FILESYSTEM_DOMAIN"));
    classad_set_string(ad, "UidDomain", config_string(config, "UID_DOMAIN"));
    policy_publish_start(ad, config);
    add_expression(ad, "Rank", config);
    for (char **extra = extras; *extra; extra++)
        add_expression(ad, *extra, config);
    g_strfreev(extras);
    g_free(name);
}

static void add_slots(struct machine_offer *offer, const struct config *config)
{
    g_autofree char *name = g_strconcat("slots@", config_string(config, "MACHINE_NAME"), NULL);

    share_make_static(&offer->total, config_int(config, "NUM_SLOTS"), offer->ad);
    share_publish(&offer->total, offer->ad);
    share_publish_totals(&offer->total, offer->ad);
    if (share_static_slots(offer->ad) == 0)
        return;
    classad_set_string(offer->ad, "Name", name);
    classad_set_string(offer->ad, "SlotType", "Static");
    classad_remove(offer->ad, "PartitionableSlot");
}

bool machine_would_start(const struct classad *machine)
{
    bool would_start = true;

    classad_eval_bool(machine, "Start", NULL, &would_start);
    return would_start;
}

static void add_owners_use(struct classad *ad, struct machine_sources *sources,
                           const struct config *config)
{
    g_auto(GStrv) keyboards = config_list(config, "KEYBOARD_DEVICES");
    struct pids pool = { 0 };

    pids_add(&pool, sources->supervisor);
    pids_add_descendants(&pool);
    detect_load(ad, &sources->load, &pool);
    detect_keyboard(ad, keyboards, &pool);
    free(pool.at);
}

/* That folder may be a disk of its own. */
static int64_t free_scratch_kib(const char *pool_dir)
{
    g_autofree char *folder = g_build_filename(pool_dir, SCRATCH_FOLDER, NULL);

    return detect_free_disk_kib(folder);
}

struct machine_offer machine_sample(struct machine_sources *sources, const struct classad *scripted,
                                    const struct config *config, GPtrArray *mistakes)
{
    struct machine_offer offer = {
        .ad = classad_copy(scripted),
        .total.of = {
            [RESOURCE_CPUS] = config_int(config, "NUM_CPUS"),
            [RESOURCE_MEMORY] = config_int(config, "MEMORY"),
            [RESOURCE_DISK] = free_scratch_kib(sources->pool_dir) + sources->jobs_disk_kib,
        },
        .grace_ms = config_int(config, "KILLING_TIMEOUT") * 1000,
        .longest_grace_ms = config_int(config, "MACHINE_MAX_VACATE_TIME") * 1000,
        .pool_dir = sources->pool_dir,
        .commands_dir = sources->commands_dir,
        .policy = policy_new(config),
        .update_ms = config_int(config, "UPDATE_INTERVAL") * 1000,
        .suspect_ms = config_int(config, "SUSPECT_TIME") * 1000,
        .most_ad_bytes = config_int(config, "MAX_AD_MEMORY_PER_USER") << 20,
        .uses_cgroups = config_bool(config, "USE_CGROUPS"),
        .limits_memory = config_bool(config, "STARTD_ENFORCE_MEMORY_LIMITS"),
        .limits_disk = config_bool(config, "STARTD_ENFORCE_DISK_LIMITS"),
    };

    classad_update(offer.ad, sources->facts);
    classad_set_string(offer.ad, "State", "Unclaimed");
    add_owners_use(offer.ad, sources, config);
    detect_clock(offer.ad);
    add_settings(offer.ad, config);
    assets_publish(offer.ad, &offer.total, config, sources->gpus, mistakes);
    add_slots(&offer, config);
    glue_publish(offer.ad, config);
    if (!machine_would_start(offer.ad))
        classad_set_string(offer.ad, "State", "Owner");
    return offer;
}
