#include "transfer/staging.h"

#include <string.h>
#include <sys/eventfd.h>

#include "base/launch.h"
#include "base/log.h"
#include "transfer/files.h"
#include "transfer/names.h"
#include "transfer/sandbox.h"

enum { FIRST_PAUSE_MS = 10, LONGEST_PAUSE_MS = 2000 };

struct staging *staging_new(const struct stage_order *order, struct tunnel_pool *tunnels,
                            const char *pool_dir)
{
    struct staging *staging = g_new(struct staging, 1);
    GStringChunk *strings = g_string_chunk_new(512);

    *staging = (struct staging){ *order, tunnels, pool_dir, .stop_fd = -1, .strings = strings };
    staging->order.schedd = g_string_chunk_insert(strings, order->schedd);
    staging->order.owner = g_string_chunk_insert(strings, order->owner);
    staging->order.scratch = g_string_chunk_insert(strings, order->scratch);
    staging->order.cache = g_string_chunk_insert(strings, order->cache);
    staging->order.outcome.reason = NULL;
    return staging;
}

void staging_free(struct staging *staging)
{
    plan_free(staging->plan);
    g_string_chunk_free(staging->strings);
    g_free(staging->slot_ad);
    g_free(staging);
}

void staging_prepare(struct staging *staging, enum stage_step step, const struct outcome *outcome)
{
    staging->is_called_off = staging->is_through = false;
    staging->order.step = step;
    staging->order.outcome = (struct outcome){ .kind = outcome->kind, .code = outcome->code };
    staging->cached_bytes = 0;
    staging->haul = (struct haul){ 0 };
    staging->pace = (struct pace){ 0 };
    staging->manifest = NULL;
}

void staging_call_off(struct staging *staging)
{
    staging->is_called_off = true;
    if (staging->stop_fd >= 0)
        eventfd_write(staging->stop_fd, 1);
}

struct stage_result staging_result(const struct staging *staging, int rc)
{
    struct stage_result result = {
        staging->order.token,        staging->order.step,
        .reason = staging->manifest, .cached_bytes = staging->cached_bytes,
        .haul = staging->haul,       .pace = staging->pace
    };

    if (rc < 0) {
        result.verdict = staging->mishap.kind == MISHAP_DISOWNED ? STAGE_DISOWNED : STAGE_FAILED;
        result.code = staging->mishap.code;
        result.reason = staging->mishap.error.text;
    }
    return result;
}

/* It is kept, since the job may delete its copy. */
const char *staging_slot_ad(struct staging *staging)
{
    if (!staging->slot_ad) {
        g_autofree char *path = name_join(staging->order.scratch, SCRATCH_MACHINE_AD);

        staging->slot_ad = files_try_to_read(path, TALK_LARGEST_SLOT_AD, &staging->mishap);
    }
    return staging->slot_ad;
}

int staging_take_plan(struct staging *staging)
{
    struct frame in;

    if (tunnel_expect(staging->tunnel, TALK_PLAN, &in, &staging->mishap) < 0)
        return -1;
    plan_free(staging->plan);
    staging->plan = plan_get(&in);
    return in.bad ? mishap_garbled(&staging->mishap) : 0;
}

static int open_run(struct staging *staging)
{
    struct frame_buffer *out = tunnel_begin(staging->tunnel, TALK_OPEN);

    run_id_put(out, staging->order.run);
    frame_put_string(out, staging_slot_ad(staging));
    return staging_take_plan(staging);
}

static int talk_once(struct staging *staging, staging_talk_fn *talk, void *context)
{
    if (!staging_slot_ad(staging))
        return -1;
    staging->tunnel =
        tunnel_pool_take(staging->tunnels, &staging->order, staging->stop_fd, &staging->mishap);
    if (!staging->tunnel || open_run(staging) < 0 || (talk && talk(staging, context) < 0)) {
        g_clear_pointer(&staging->tunnel, tunnel_free);
        return -1;
    }
    tunnel_pool_return(staging->tunnels, &staging->order, g_steal_pointer(&staging->tunnel));
    return 0;
}

int staging_talk(struct staging *staging, staging_talk_fn *talk, void *context)
{
    const struct mishap *mishap = &staging->mishap;

    for (int pause_ms = FIRST_PAUSE_MS; talk_once(staging, talk, context) < 0;
         pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        if (mishap->kind == MISHAP_SILENT || mishap->kind == MISHAP_GARBLED)
            xp_log("agent: dropped a tunnel to %s: %s", staging->order.schedd, mishap->error.text);
        if (!mishap_may_pass(mishap) || !files_pause(staging->stop_fd, pause_ms))
            return -1;
    }
    return 0;
}

int staging_learn_plan(struct staging *staging)
{
    return staging->plan ? 0 : staging_talk(staging, NULL, NULL);
}

char *staging_stream_path(const struct staging *staging, int stream)
{
    return name_join(staging->order.scratch, stream ? SANDBOX_STDERR : SANDBOX_STDOUT);
}
