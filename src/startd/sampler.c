#include "startd/sampler.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "job/search_path.h"
#include "startd/cron.h"
#include "startd/detect.h"
#include "startd/machine_ad.h"
#include "startd/nvidia.h"
#include "startd/policy.h"
#include "startd/script.h"

enum { GPU_PATIENCE_MS = 20 * 1000, MOST_GPUS = 1024 };

struct sampler {
    struct startd *startd;
    struct machine_sources sources;
    struct cron *cron;
    struct task *update;
    struct task *poll;
    bool is_polling;
    bool has_policy;
    bool start_is_watchful;
    bool would_start;

    struct script *gpu_query;
    struct task *end_gpu_query;
    bool is_ready;
};

static int64_t setting_ms(const struct sampler *sampler, const char *name)
{
    return config_int(sampler->startd->daemon.config, name) * 1000;
}

static void keep_polling(struct sampler *sampler)
{
    if (!sampler->is_polling)
        task_after(sampler->poll, setting_ms(sampler, "POLLING_INTERVAL"));
    sampler->is_polling = true;
}

static void sample(struct sampler *sampler, bool is_news, bool tells_mistakes)
{
    const struct daemon *daemon = &sampler->startd->daemon;
    g_autoptr(GPtrArray) mistakes = g_ptr_array_new_with_free_func(g_free);
    struct classad *scripted = classad_new();
    struct machine_offer offer;
    bool would_start;

    gauge_publish(&sampler->startd->gauge, scripted); /* a script may know better */
    cron_publish(sampler->cron, scripted);
    sampler->sources.jobs_disk_kib = slots_used_disk_kib(sampler->startd->slots);
    offer = machine_sample(&sampler->sources, scripted, daemon->config, mistakes);
    for (guint i = 0; tells_mistakes && i < mistakes->len; i++)
        xp_log("%s", (char *)mistakes->pdata[i]);
    would_start = machine_would_start(offer.ad);
    offer.is_quiet = !is_news && would_start == sampler->would_start;
    sampler->would_start = would_start;
    sampler->has_policy = offer.policy;
    sampler->start_is_watchful = policy_start_is_watchful(offer.ad);
    slots_set_machine(sampler->startd->slots, &offer);
    classad_unref(offer.ad);
    classad_unref(offer.policy);
    classad_unref(scripted);
    if (!offer.is_quiet)
        task_after(sampler->update, setting_ms(sampler, "UPDATE_INTERVAL"));
    if (sampler->start_is_watchful)
        keep_polling(sampler);
}

static void update(void *context)
{
    sample(context, true, false);
}

static void poll_once(void *context)
{
    struct sampler *sampler = context;
    struct slots *slots = sampler->startd->slots;

    sampler->is_polling = false;
    if (sampler->has_policy || sampler->start_is_watchful)
        sample(sampler, false, false);
    if (!sampler->startd->listed || !slots_have_jobs(slots))
        return;
    slots_poll(slots, &(struct poll){ xp_boot_ms(), xp_wall_ms(), detect_memory_is_short() });
    keep_polling(sampler);
}

void sampler_watch_jobs(struct sampler *sampler)
{
    keep_polling(sampler);
}

void sampler_hurry(struct sampler *sampler)
{
    task_after(sampler->update, 0);
}

/* GPUs */

static bool on_gpu_line(char *line, void *context)
{
    GPtrArray *gpus = ((struct sampler *)context)->sources.gpus;

    nvidia_read_line(gpus, line, g_getenv("CUDA_VISIBLE_DEVICES"));
    return gpus->len < MOST_GPUS;
}

static void on_gpu_query_ended(int status XP_UNUSED, void *context)
{
    struct sampler *sampler = context;

    sampler->gpu_query = NULL;
    task_after(sampler->end_gpu_query, 0);
}

static void end_gpu_query(void *context)
{
    struct sampler *sampler = context;

    xp_log(NVIDIA_PROGRAM " %s %u GPUs", sampler->gpu_query ? "hangs after showing" : "shows",
           sampler->sources.gpus->len);
    script_abandon(g_steal_pointer(&sampler->gpu_query));
    sampler->is_ready = true;
    update(sampler);
}

static void query_gpus(struct sampler *sampler)
{
    static const struct script_handler handler = { on_gpu_line, on_gpu_query_ended };
    struct script_command command = { (char *[]){ "/bin/sh", "-c", (char *)nvidia_query, NULL },
                                      .directory = "/" };
    g_autofree char *program = g_find_program_in_path(NVIDIA_PROGRAM);
    struct xp_error err;

    if (program && !(sampler->gpu_query = script_start(sampler->startd->daemon.loop, &command,
                                                       &handler, sampler, &err)))
        xp_log("cannot look for GPUs: %s", err.text);
    if (sampler->gpu_query)
        task_after(sampler->end_gpu_query, GPU_PATIENCE_MS);
    sampler->is_ready = !sampler->gpu_query;
}

bool sampler_is_ready(const struct sampler *sampler)
{
    return sampler->is_ready;
}

/* Settings */

void sampler_reload(struct sampler *sampler)
{
    const struct config *config = sampler->startd->daemon.config;

    users_set_range(sampler->startd->users, config_int(config, "FIRST_SLOT_UID"),
                    (int)config_int(config, "NUM_SLOT_UIDS"));
    cron_configure(sampler->cron, config);
    if (sampler->is_polling)
        task_after(sampler->poll, setting_ms(sampler, "POLLING_INTERVAL"));
    sample(sampler, true, true);
}

struct sampler *sampler_new(struct startd *startd)
{
    const struct daemon *daemon = &startd->daemon;
    struct sampler *sampler = g_new(struct sampler, 1);

    *sampler = (struct sampler){
        .startd = startd,
        .sources = { .facts = machine_facts(daemon->spool_dir, daemon->trust.membership.name),
                     .gpus = g_ptr_array_new(),
                     .pool_dir = daemon->pool_dir,
                     .commands_dir = search_path_folder(),
                     .supervisor = getppid() },
        .update = task_new(daemon->loop, update, sampler),
        .poll = task_new(daemon->loop, poll_once, sampler),
        .end_gpu_query = task_new(daemon->loop, end_gpu_query, sampler),
    };
    sampler->cron = cron_new(daemon->loop, sampler->update);
    query_gpus(sampler);
    sampler_reload(sampler);
    return sampler;
}
