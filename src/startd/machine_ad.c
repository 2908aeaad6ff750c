#include "startd/machine_ad.h"

#include "base/clock.h"
#include "startd/detect.h"
#include "startd/glue.h"
#include "startd/speed.h"
#include "transfer/sandbox.h"

struct classad *machine_facts(const char *spool_dir)
{
    struct classad *ad = classad_new();

    classad_set_string(ad, "MyType", "Machine");
    classad_set_int(ad, "SlotID", 1);
    classad_set_string(ad, "SlotType", "Partitionable");
    classad_set_bool(ad, "PartitionableSlot", true);
    classad_set_string(ad, "Activity", "Idle");
    classad_set_int(ad, "EnteredCurrentActivity", xp_wall_ms() / 1000);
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
    add_expression(ad, "Start", config);
    add_expression(ad, "Rank", config);
    for (char **extra = extras; *extra; extra++)
        add_expression(ad, *extra, config);
    g_strfreev(extras);
    g_free(name);
}

struct machine_offer machine_sample(const struct classad *facts, const struct config *config,
                                    const char *pool_dir)
{
    struct machine_offer offer = {
        .ad = classad_copy(facts),
        .total.of = {
            [RESOURCE_CPUS] = config_int(config, "NUM_CPUS"),
            [RESOURCE_MEMORY] = config_int(config, "MEMORY"),
            [RESOURCE_DISK] = detect_free_disk_kib(pool_dir),
        },
        .grace_ms = config_int(config, "KILLING_TIMEOUT") * 1000,
        .longest_grace_ms = config_int(config, "MACHINE_MAX_VACATE_TIME") * 1000,
        .pool_dir = pool_dir,
    };
    bool would_start = true;

    share_publish(&offer.total, offer.ad);
    share_publish_totals(&offer.total, offer.ad);
    detect_activity(offer.ad);
    add_settings(offer.ad, config);
    glue_publish(offer.ad, config);
    classad_eval_bool(offer.ad, "Start", NULL, &would_start);
    classad_set_string(offer.ad, "State", would_start ? "Unclaimed" : "Owner");
    return offer;
}
