/* staging_outputs.c - sends what a job's outcome calls for: first to URLs, then to the submit host.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "job/rivalry.h"
#include "transfer/baseline.h"
#include "transfer/bequest.h"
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
    bool is_weighed;  /* this pass sends nothing, and only adds up the files and bytes */
    bool is_held;
    int missing;
    GHashTable *ledger; /* these two are NULL if the run has none */
    struct bequest *bequest;
    int64_t files;
    int64_t bytes;
};

static int send_to_owner(struct shipment *shipment, const struct output *output, int fd,
                         const struct stat *status)
{
    struct staging *staging = shipment->staging;
    struct frame_buffer *out = convoy_ask(staging, TALK_OUTPUT);

    frame_put_int(out, output->item);
    frame_put_string(out, output->inside);
    frame_put_int(out, status->st_mode);
    if (fd >= 0) {
        frame_put_int(out, bequest_add(shipment->bequest, fd, status, output->path));
        if (tunnel_send_range(staging->tunnel, fd, 0, status->st_size, output->path,
                              &staging->mishap) < 0)
            return -1;
        tunnel_end_content(staging->tunnel, true);
        shipment->files++;
        staging->haul.bytes += status->st_size;
        staging->haul.crossed_bytes += status->st_size;
    }
    return tunnel_keep_up(staging->tunnel, &staging->mishap);
}

/* With no URL, it goes to the submit host. */
static int send_one(struct shipment *shipment, const struct output *output, const char *url)
{
    struct staging *staging = shipment->staging;
    struct stat status = *output->status;
    int fd = -1;
    int rc = 0;

    if (shipment->is_weighed) {
        shipment->files++;
        shipment->bytes += MIN(status.st_size, CONVOY_MOST_BYTES + 1);
        return 0;
    }
    if (!S_ISDIR(status.st_mode) && (fd = files_open(output->path, &status)) < 0)
        return mishap_errno(&staging->mishap, "cannot read the output %s on the execute host",
                            output->path);
    if (!url)
        rc = send_to_owner(shipment, output, fd, &status);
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
    return shipment->is_for_urls == (url != NULL) ? send_one(shipment, output, url) : 0;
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
    return send_one(context, &(struct output){ PLAN_ITEM_KEPT, name, output->path, output->status },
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

static int check_outputs(const struct shipment *shipment)
{
    struct staging *staging = shipment->staging;

    if (!lacks_output(shipment))
        return 0;
    return mishap_set(&staging->mishap, MISHAP_FAILED, ENOENT, MANIFEST_LACK_FORMAT,
                      staging->plan->outputs[shipment->missing]);
}

static int weigh(struct shipment *shipment)
{
    int rc;

    shipment->is_weighed = true;
    rc = ship_all(shipment);
    shipment->is_weighed = false;
    return rc;
}

static bool starts_again(const struct shipment *shipment)
{
    return shipment->staging->order.outcome.kind == OUTCOME_INTERRUPTED || shipment->is_held ||
           lacks_output(shipment);
}

static bool has_failed_on_full_disk(const struct shipment *shipment)
{
    return (shipment->cargo == PLAN_CARGO_WHAT_EXISTS || shipment->cargo == PLAN_CARGO_STREAMS) &&
           files_free_bytes(shipment->staging->order.scratch) < FULL_DISK_BYTES;
}

/* Alone */

/* The link has done its part once the submit side begins to commit. */
static void note_pace(const struct shipment *shipment, int64_t began_us, struct frame *done)
{
    struct staging *staging = shipment->staging;
    int64_t commit_us = done->at < done->end ? frame_get_range(done, 0, INT64_MAX) : 0;
    int64_t ended_us = xp_boot_us() - commit_us;

    if (staging->haul.bytes >= shipment->files * PACE_LEAST_FILE_BYTES && ended_us > began_us)
        pace_add(&staging->pace, pace_of(staging->haul.bytes, began_us, ended_us));
}

static int ship_and_commit(struct shipment *shipment, struct frame *done)
{
    struct staging *staging = shipment->staging;
    int64_t began_us = xp_boot_us();

    shipment->files = staging->haul.bytes = 0;
    if (ship_all(shipment) < 0)
        return -1;
    frame_put_int(tunnel_begin(staging->tunnel, TALK_COMMIT), starts_again(shipment));
    if (tunnel_expect(staging->tunnel, TALK_DONE, done, &staging->mishap) < 0)
        return -1;
    note_pace(shipment, began_us, done);
    return 0;
}

static int deliver(struct staging *staging, void *context)
{
    struct shipment *shipment = context;
    struct frame done;
    int rc;

    if (staging->plan->number[PLAN_CACHES_OUTPUTS] && *staging->order.cache &&
        shipment->cargo >= PLAN_CARGO_WHAT_EXISTS)
        shipment->bequest = bequest_new(staging);
    rc = ship_and_commit(shipment, &done);
    if (rc == 0 && shipment->bequest && !lacks_output(shipment))
        bequest_settle(shipment->bequest, &done);
    bequest_free(g_steal_pointer(&shipment->bequest));
    return rc;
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

    if (has_failed_on_full_disk(shipment))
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

struct bidding {
    enum bid bid;
    enum bid_answer answer;
};

static int place_bid(struct staging *staging, void *context)
{
    struct bidding *bidding = context;
    struct frame done;

    frame_put_int(tunnel_begin(staging->tunnel, TALK_BID), bidding->bid);
    if (tunnel_expect(staging->tunnel, TALK_DONE, &done, &staging->mishap) < 0)
        return -1;
    bidding->answer = frame_get_range(&done, BID_GRANTED, BID_DECLINED);
    if (done.bad)
        return mishap_garbled(&staging->mishap);
    if (bidding->answer == BID_MUST_WAIT)
        return mishap_set(&staging->mishap, MISHAP_LOST, EBUSY, "another replica is delivering");
    return 0;
}

static enum bid bid_of(struct shipment *shipment)
{
    if (shipment->cargo != PLAN_CARGO_ALL || weigh(shipment) < 0 || check_outputs(shipment) < 0)
        return BID_FAILED;
    return plan_may_upload(shipment->staging->plan) ? BID_FINAL : BID_SUCCEEDED;
}

/* Returns 1 if the replica is to send its outputs, and else the step's result. One that has failed,
 * or lacks an output, sends at most its streams. */
static int compete(struct shipment *shipment)
{
    struct staging *staging = shipment->staging;
    struct bidding bidding = { .bid = bid_of(shipment) };
    struct mishap flaw = staging->mishap;

    if (staging_talk(staging, place_bid, &bidding) < 0)
        return -1;
    if (bidding.bid != BID_FAILED)
        return 1;
    if (bidding.answer == BID_GRANTED) {
        upload(&(struct shipment){ staging, PLAN_CARGO_STREAMS, .missing = -1 });
        rescue_streams(staging);
    }
    staging->mishap = flaw;
    return shipment->cargo == PLAN_CARGO_ALL ? -1 : 0;
}

int staging_send_outputs(struct staging *staging)
{
    struct shipment shipment = { staging, .missing = -1 };
    g_autoptr(GHashTable) ledger = NULL;
    int settled;
    int rc;

    if (staging_learn_plan(staging) < 0)
        return -1;
    shipment.cargo = plan_cargo(staging->plan, &staging->order.outcome);
    if (shipment.cargo == PLAN_CARGO_NONE)
        return 0;
    if (staging->plan->number[PLAN_CACHES_OUTPUTS] && (settled = bequest_was_settled(staging)))
        return MIN(settled, 0);
    if (staging->plan->number[PLAN_IS_REPLICA] && (rc = compete(&shipment)) <= 0)
        return rc;
    if (staging->plan->number[PLAN_HAS_LEDGER] &&
        !(shipment.ledger = ledger = ledger_read(staging->order.scratch, &staging->mishap)))
        return -1;
    if (ship_cargo(&shipment) < 0) {
        if (staging->mishap.kind == MISHAP_FAILED && shipment.cargo != PLAN_CARGO_STREAMED)
            rescue_streams(staging);
        return -1;
    }
    if (shipment.cargo == PLAN_CARGO_ALL && staging->plan->number[PLAN_SHARES_OUTPUTS])
        write_manifest(staging, ledger);
    return check_outputs(&shipment);
}

/* In a convoy */

static bool is_plain(struct shipment *shipment)
{
    const struct plan *plan = shipment->staging->plan;

    if (!plan || plan_may_upload(plan) || plan->number[PLAN_SHARES_OUTPUTS] ||
        plan->number[PLAN_HAS_LEDGER] || plan->number[PLAN_CACHES_OUTPUTS] ||
        plan->number[PLAN_IS_REPLICA])
        return false;
    shipment->cargo = plan_cargo(plan, &shipment->staging->order.outcome);
    if (shipment->cargo == PLAN_CARGO_NONE || has_failed_on_full_disk(shipment))
        return false;
    return weigh(shipment) == 0 && !lacks_output(shipment) &&
           shipment->files <= TALK_MOST_CONVOY_OUTPUTS && shipment->bytes <= CONVOY_MOST_BYTES;
}

static int deliver_all(struct convoy *convoy, struct shipment *shipments)
{
    struct frame_buffer *out;
    struct frame answer;

    if (convoy_open(convoy) < 0 || convoy_take_plans(convoy) < 0)
        return -1;
    for (int i = 0; i < convoy->count; i++) {
        if (ship_all(&shipments[i]) < 0)
            return -1;
    }
    out = tunnel_begin(convoy->tunnel, TALK_COMMIT);
    for (int i = 0; i < convoy->count; i++)
        frame_put_int(out, starts_again(&shipments[i]));
    if (tunnel_expect(convoy->tunnel, TALK_DONE, &answer, &convoy->members[0]->mishap) < 0)
        return -1;
    for (int i = 0; i < convoy->count; i++)
        convoy->members[i]->is_through = !lacks_output(&shipments[i]);
    return 0;
}

/* A run that has nothing to send, and no kept files to discard, is through without a word. */
void staging_send_together(struct convoy *convoy)
{
    struct shipment shipments[TALK_LARGEST_CONVOY];
    struct convoy laden = { 0 };

    for (int i = 0; i < convoy->count; i++) {
        struct staging *staging = convoy->members[i];
        struct shipment shipment = { staging, .missing = -1 };

        if (!is_plain(&shipment))
            continue;
        staging->is_through = shipment.files == 0 && !staging->plan->number[PLAN_KEEPS_EVICTED];
        if (!staging->is_through) {
            shipments[laden.count] = shipment;
            laden.members[laden.count++] = staging;
        }
    }
    if (laden.count > 0)
        convoy_close(&laden, deliver_all(&laden, shipments));
}
