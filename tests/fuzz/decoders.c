#include "fuzz/decoders.h"

#include <signal.h>
#include <stdlib.h>

#include "base/launch.h"
#include "job/event_text.h"
#include "job/job_summary.h"
#include "match/layout.h"
#include "match/market.h"
#include "transfer/stage.h"
#include "wire/messages.h"

/* A letter for each field, or for each run of fields that one function reads. */
static const char *const shapes[UINT8_MAX + 1] = {
    [LAUNCH_SPAWN] = "L",        [LAUNCH_PREPARE] = "L",     [LAUNCH_END] = "ig",
    [LAUNCH_ENDED] = "iO",       [MSG_CLUSTER_AD] = "ia",    [MSG_JOB_AD] = "a",
    [MSG_JOB_BATCH] = "J",       [MSG_SLOT_AD] = "ai",       [MSG_USER_AD] = "a",
    [MSG_DEMAND] = "iD",         [MSG_MACHINE] = "M",        [MSG_GRANT] = "G",
    [MSG_RETIRE] = "it",         [MSG_OFFER] = "iiSa",       [MSG_STARTED] = "Risii",
    [MSG_ENDED] = "ROi",         [MSG_USAGE] = "RU",         [MSG_RUN] = "iRlaa",
    [MSG_KILL] = "Rg",           [MSG_LOG_APPEND] = "isiiE", [MSG_STAGE] = "T",
    [MSG_BLUEPRINT] = "B",       [MSG_VERDICT] = "O",        [MSG_VALUES] = "Ras",
    [MSG_VALUES_TAKEN] = "Rssi", [MSG_ANSWER] = "issis",
};

static void copy_launch(struct frame *in, struct frame_buffer *out)
{
    struct launch_request request;

    launch_request_get(in, &request);
    launch_request_put(out, &request);
    free(request.arguments);
    free(request.environment);
}

static void copy_ad(struct frame *in, struct frame_buffer *out)
{
    struct classad *ad = frame_get_ad(in);

    frame_put_ad(out, ad);
    classad_unref(ad);
}

static void copy_demand(struct frame *in, struct frame_buffer *out)
{
    struct demand demand = demand_get(in);

    demand_put(out, &demand);
    classad_unref(demand.ad);
}

static void copy_machine(struct frame *in, struct frame_buffer *out)
{
    struct machine_report report = machine_report_get(in);

    machine_report_put(out, &report);
    classad_unref(report.ad);
    g_array_unref(report.claims);
}

static void copy_grant(struct frame *in, struct frame_buffer *out)
{
    struct grant grant = grant_get(in);

    grant_put(out, &grant);
    classad_unref(grant.class_ad);
}

static void copy_share(struct frame *in, struct frame_buffer *out)
{
    struct share share = share_get(in);

    share_put(out, &share);
}

static void copy_outcome(struct frame *in, struct frame_buffer *out)
{
    struct outcome outcome;

    outcome_get(in, &outcome);
    outcome_put(out, &outcome);
}

static void copy_usage(struct frame *in, struct frame_buffer *out)
{
    struct usage usage = usage_get(in);

    usage_put(out, &usage);
}

static void copy_batch(struct frame *in, struct frame_buffer *out)
{
    struct job_batch batch;

    job_batch_get(in, &batch);
    job_batch_put(out, &batch);
}

static void copy_entries(struct frame *in, struct frame_buffer *out)
{
    size_t count = frame_get_count(in);

    frame_put_int(out, (int64_t)count);
    for (; count > 0 && !in->bad; count--) {
        struct log_entry entry = log_entry_get(in);

        log_entry_put(out, &entry);
    }
}

static void copy_order(struct frame *in, struct frame_buffer *out)
{
    struct stage_order order = stage_order_get(in);

    stage_order_put(out, &order);
}

static void copy_blueprint(struct frame *in, struct frame_buffer *out)
{
    struct blueprint blueprint;

    if (blueprint_get(in, &blueprint) < 0)
        return;
    blueprint_put(out, &blueprint);
    blueprint_clear(&blueprint);
}

static void copy_run(struct frame *in, struct frame_buffer *out)
{
    run_id_put(out, run_id_get(in));
}

static void copy_int(struct frame *in, struct frame_buffer *out)
{
    frame_put_int(out, frame_get_int(in));
}

static void copy_string(struct frame *in, struct frame_buffer *out)
{
    frame_put_string(out, frame_get_string(in));
}

static void copy_lease(struct frame *in, struct frame_buffer *out)
{
    frame_put_int(out, frame_get_range(in, 1, INT64_MAX / 4));
}

static void copy_run_time(struct frame *in, struct frame_buffer *out)
{
    frame_put_int(out, frame_get_range(in, -1, INT32_MAX));
}

static void copy_signal_and_grace(struct frame *in, struct frame_buffer *out)
{
    frame_put_int(out, frame_get_range(in, 0, NSIG - 1));
    frame_put_int(out, frame_get_range(in, -1, INT64_MAX / 4));
}

bool decoders_accept(struct frame in, struct frame_buffer *again)
{
    static void (*const copiers[])(struct frame * in, struct frame_buffer * out) = {
        ['B'] = copy_blueprint, ['D'] = copy_demand,
        ['E'] = copy_entries,   ['G'] = copy_grant,
        ['J'] = copy_batch,     ['L'] = copy_launch,
        ['M'] = copy_machine,   ['O'] = copy_outcome,
        ['R'] = copy_run,       ['S'] = copy_share,
        ['T'] = copy_order,     ['U'] = copy_usage,
        ['a'] = copy_ad,        ['g'] = copy_signal_and_grace,
        ['i'] = copy_int,       ['l'] = copy_lease,
        ['s'] = copy_string,    ['t'] = copy_run_time,
    };
    struct frame_buffer unwanted = { 0 };
    struct frame_buffer *out = again ? again : &unwanted;

    frame_begin(out, in.type);
    for (const char *letter = shapes[in.type]; letter && *letter && !in.bad; letter++)
        copiers[(int)*letter](&in, out);
    frame_buffer_clear(&unwanted);
    return !in.bad;
}
