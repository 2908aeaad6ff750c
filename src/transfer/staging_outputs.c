/* staging_outputs.c - sends what a job's outcome calls for: first to URLs, then to the submit host.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "transfer/baseline.h"
#include "transfer/files.h"
#include "transfer/ledger.h"
#include "transfer/manifest.h"
#include "transfer/names.h"
#include "transfer/outputs.h"
#include "transfer/staging_steps.h"
#include "transfer/url.h"

/* A disk with less room than this is taken to be why a job failed. */
enum { FULL_DISK_BYTES = 64 << 10 };

struct shipment {
    struct staging *staging;
    enum plan_cargo cargo;
    bool is_for_urls; /* one pass takes what goes to URLs, and another the rest */
    bool is_held;
    int missing;
    GHashTable *ledger; /* NULL if the run has none */
};

static int send_to_owner(struct staging *staging, int item, const char *inside, int fd,
                         const struct stat *status, const char *path)
{
    struct frame_buffer *out = tunnel_begin(staging->tunnel, TALK_OUTPUT);

    frame_put_int(out, item);
    frame_put_string(out, inside);
    frame_put_int(out, status->st_mode);
    if (fd < 0)
        return tunnel_flush(staging->tunnel, &staging->mishap);
    if (tunnel_send_range(staging->tunnel, fd, 0, status->st_size, path, &staging->mishap) < 0)
        return -1;
    tunnel_end_content(staging->tunnel, true);
    return 0;
}

/* With no URL, it goes to the submit host. */
static int send_one(struct staging *staging, const struct output *output, const char *url)
{
    struct stat status = *output->status;
    int fd = -1;
    int rc = 0;

    if (!S_ISDIR(status.st_mode) && (fd = files_open(output->path, &status)) < 0)
        return mishap_errno(&staging->mishap, "cannot read the output %s on the execute host",
                            output->path);
    if (!url)
        rc = send_to_owner(staging, output->item, output->inside, fd, &status, output->path);
    else if (fd >= 0)
        rc = url_move(URL_PUT, url, fd, staging->stop_fd, &staging->mishap);
    if (fd >= 0)
        close(fd);
    return rc;
}

static int ship(void *context, const struct output *output, struct mishap *mishap XP_UNUSED)
{
    struct shipment *shipment = context;
    struct plan_place place = { 0 };
    g_autofree char *url = NULL;

    /* A folder of which only the contents go has no place. */
    if (!plan_place(shipment->staging->plan, output->item, output->inside, &place))
        return 0;
    if (name_is_url(place.base))
        url = name_in_url(place.base, place.rest);
    plan_place_clear(&place);
    if (!url && shipment->ledger && ledger_has(shipment->ledger, output))
        return 0;
    return shipment->is_for_urls == (url != NULL) ? send_one(shipment->staging, output, url) : 0;
}

/* It goes under its path in the sandbox, which is where the next run is to find it. */
static int keep(void *context, const struct output *output, struct mishap *mishap XP_UNUSED)
{
    struct staging *staging = ((struct shipment *)context)->staging;
    g_autofree char *scratch = g_strconcat(staging->order.scratch, "/", NULL);
    g_autofree char *name =
        name_tidy(g_str_has_prefix(output->path, scratch) ? output->path + strlen(scratch) : "");

    if (!name_stays_inside(name) || baseline_is_reserved(name))
        return 0;
    return send_one(staging, &(struct output){ PLAN_ITEM_KEPT, name, output->path, output->status },
                    NULL);
}

static int ship_all(struct shipment *shipment)
{
    struct staging *staging = shipment->staging;
    bool is_kept = shipment->cargo == PLAN_CARGO_TO_KEEP;
    struct stat status;

    for (int stream = 0; stream < PLAN_STREAM_COUNT; stream++) {
        g_autofree char *path = staging_stream_path(staging, stream);
        struct output output = { PLAN_ITEM_STDOUT + stream, "", path, &status };

        if ((shipment->cargo > PLAN_CARGO_STREAMED || plan_is_streamed(staging->plan, stream)) &&
            stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            ship(shipment, &output, &staging->mishap) < 0)
            return -1;
    }
    if (shipment->cargo <= PLAN_CARGO_STREAMS || (is_kept && shipment->is_for_urls))
        return 0;
    return outputs_find(staging->plan, staging->order.scratch, is_kept ? keep : ship, shipment,
                        &shipment->missing, &staging->mishap);
}

static bool lacks_output(const struct shipment *shipment)
{
    return shipment->cargo == PLAN_CARGO_ALL && shipment->missing >= 0 &&
           !shipment->staging->plan->number[PLAN_SHARES_OUTPUTS];
}

static int deliver(struct staging *staging, void *context)
{
    struct shipment *shipment = context;
    struct frame answer;

    if (ship_all(shipment) < 0)
        return -1;
    frame_put_int(tunnel_begin(staging->tunnel, TALK_COMMIT),
                  staging->order.outcome.kind == OUTCOME_INTERRUPTED || shipment->is_held ||
                      lacks_output(shipment));
    return tunnel_expect(staging->tunnel, TALK_DONE, &answer, &staging->mishap);
}

/* Nothing can be taken back from a URL, so the schedd first vouches for the run once more. */
static int upload(struct shipment *shipment)
{
    int rc;

    if (!plan_may_upload(shipment->staging->plan))
        return 0;
    if (staging_talk(shipment->staging, NULL, NULL) < 0)
        return -1;
    shipment->is_for_urls = true;
    rc = ship_all(shipment);
    shipment->is_for_urls = false;
    return rc;
}

static int ship_cargo(struct shipment *shipment)
{
    struct staging *staging = shipment->staging;
    bool has_failed =
        shipment->cargo == PLAN_CARGO_WHAT_EXISTS || shipment->cargo == PLAN_CARGO_STREAMS;

    if (has_failed && files_free_bytes(staging->order.scratch) < FULL_DISK_BYTES)
        return mishap_set(&staging->mishap, MISHAP_FAILED, ENOSPC,
                          "the job failed, and the execute host's disk is full");
    if (upload(shipment) < 0)
        return -1;
    return staging_talk(staging, deliver, shipment);
}

/* They may explain the hold, so they are delivered if that can be done. */
static void rescue_streams(struct staging *staging)
{
    struct mishap cause = staging->mishap;

    staging_talk(staging, deliver,
                 &(struct shipment){ staging, PLAN_CARGO_STREAMS, .is_held = true, .missing = -1 });
    staging->mishap = cause;
}

static void write_manifest(struct staging *staging, GHashTable *ledger)
{
    g_autoptr(GString) manifest = g_string_new(MANIFEST_BLANK);

    for (int item = 0; item < staging->plan->output_count; item++) {
        const char *listed = staging->plan->outputs[item];

        manifest_add(manifest, listed,
                     (ledger && ledger_has_made(ledger, item)) ||
                         !outputs_lack(staging->order.scratch, listed));
    }
    staging->manifest = g_string_chunk_insert(staging->strings, manifest->str);
}

int staging_send_outputs(struct staging *staging)
{
    struct shipment shipment = { staging, .missing = -1 };
    g_autoptr(GHashTable) ledger = NULL;

    if (staging_learn_plan(staging) < 0)
        return -1;
    shipment.cargo = plan_cargo(staging->plan, &staging->order.outcome);
    if (shipment.cargo == PLAN_CARGO_NONE)
        return 0;
    if (staging->plan->number[PLAN_HAS_LEDGER])
        shipment.ledger = ledger = ledger_read(staging->order.scratch);
    if (ship_cargo(&shipment) < 0) {
        if (staging->mishap.kind == MISHAP_FAILED && shipment.cargo != PLAN_CARGO_STREAMED)
            rescue_streams(staging);
        return -1;
    }
    if (shipment.cargo == PLAN_CARGO_ALL && staging->plan->number[PLAN_SHARES_OUTPUTS])
        write_manifest(staging, ledger);
    if (!lacks_output(&shipment))
        return 0;
    return mishap_set(&staging->mishap, MISHAP_FAILED, ENOENT, MANIFEST_LACK_FORMAT,
                      staging->plan->outputs[shipment.missing]);
}
