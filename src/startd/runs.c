/* runs.c - the part of slots.h that takes runs from the schedds, and tells them how each went. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "job/job_attributes.h"
#include "job/manager.h"
#include "startd/assets.h"
#include "startd/command.h"
#include "startd/slots_internal.h"

/* With this many runs in hand, a claim's news can wait to be sent and committed in a group. */
enum { AMPLE_WAITING = 12 };

void run_free(void *data)
{
    struct run *run = data;

    classad_unref(run->job);
    burden_unref(run->burden);
    burden_unref(run->cluster_burden);
    command_free(run->request);
    g_free(run->owner);
    g_free(run->sandbox);
    g_free(run->slot_name);
    g_free((char *)run->outcome.reason);
    g_free(run);
}

struct run *run_add(struct claim *claim, struct run_id id, int64_t lease_ms)
{
    struct run *run = g_new0(struct run, 1);

    run->id = id;
    run->holder = claim->holder;
    run->claim = claim;
    run->slot_name = g_strdup(claim->slot_name);
    run->lease_ms = lease_ms;
    g_hash_table_insert(claim->holder->runs, &run->id, run);
    return run;
}

void run_leave_claim(struct run *run)
{
    struct claim *claim = g_steal_pointer(&run->claim);

    if (claim && claim->current == run)
        claim->current = NULL;
    else if (claim)
        g_queue_remove(&claim->waiting, run);
    if (claim && run->activity_wall_ms)
        claim_note_details(claim);
}

void run_set_activity(struct run *run, enum activity activity, int64_t wall_ms)
{
    run->activity = activity;
    run->activity_wall_ms = wall_ms;
    if (run->claim)
        claim_note_details(run->claim);
}

static void wind_up(struct run *run)
{
    struct slots *slots = run->holder->slots;

    if (run->sandbox)
        slots->actions->unstage(run->uid, run->token, slots->context);
    if (run->owner)
        users_vacate(slots->users, run->uid);
    run->phase = RUN_OVER;
    run_leave_claim(run);
}

static void forget(struct run *run)
{
    struct slots *slots = run->holder->slots;

    run_forget_values(run);
    if (g_hash_table_remove(slots->launched, &run->token))
        run_tell_launcher(run, LAUNCH_FORGET);
    if (run->owner)
        users_release(slots->users, run->uid);
    g_hash_table_remove(run->holder->runs, &run->id);
}

/* Reports to the schedd */

bool claim_has_plenty(const struct claim *claim)
{
    return claim->waiting.length >= AMPLE_WAITING;
}

static bool is_urgent(const struct claim *claim)
{
    return !claim || !claim_has_plenty(claim);
}

/* If its end is likely to follow at once, the schedd can commit both together. */
void run_report_start(const struct run *run)
{
    struct frame_buffer *out;

    if (!run->holder->connected || !run->started_wall_ms)
        return;
    out = holder_begin(run->holder, MSG_STARTED,
                       is_urgent(run->claim) && !(run->claim && run->claim->is_brisk));
    run_id_put(out, run->id);
    frame_put_int(out, run->started_wall_ms);
    frame_put_string(out, run->slot_name);
    holder_put_time(run->holder, out);
    frame_put_int(out, run->sandbox != NULL);
}

void run_report_recall(const struct run *run)
{
    if (run && run->id.node > 0 && run->claim && run->holder->connected &&
        (run->claim->report.retiring || run->holder->slots->drain_mode != DRAIN_CANCEL))
        run_id_put(holder_begin(run->holder, MSG_ASKED_BACK, true), run->id);
}

static void report_end(const struct holder *holder, struct run_id id, const struct outcome *outcome,
                       const struct traffic *traffic, bool urgent)
{
    struct frame_buffer *out;

    if (!holder->connected)
        return;
    out = holder_begin(holder, MSG_ENDED, urgent);
    run_id_put(out, id);
    outcome_put(out, outcome);
    holder_put_time(holder, out);
    if (traffic)
        traffic_put(out, traffic);
}

static void report_outcome(const struct run *run, bool urgent)
{
    report_end(run->holder, run->id, &run->outcome, run->sandbox ? &run->traffic : NULL, urgent);
}

static void refuse(const struct holder *holder, struct run_id id)
{
    report_end(holder, id, &(struct outcome){ .kind = OUTCOME_INTERRUPTED }, NULL, true);
}

static void give_back(struct run *run)
{
    refuse(run->holder, run->id);
    wind_up(run);
    forget(run);
}

/* A job that has ended by itself still delivers its outputs, but gives up its slot. */
static void end_run(struct run *run, int signal, int64_t grace_ms, enum obstacle cause)
{
    const struct slots *slots = run->holder->slots;
    enum activity activity = signal == SIGKILL ? ACTIVITY_KILLING : ACTIVITY_VACATING;
    struct frame_buffer *out;

    if (run->phase < RUN_LAUNCHED) {
        give_back(run);
    } else if (run->phase == RUN_DELIVERING) {
        run_leave_claim(run);
    } else if (run->phase == RUN_LAUNCHED) {
        out = run_tell_launcher(run, LAUNCH_END);
        frame_put_int(out, signal);
        frame_put_int(out, MIN(grace_ms, slots->machine.longest_grace_ms));
        frame_put_int(out, cause);
        if (run->activity < activity)
            run_set_activity(run, activity, MAX(slots->polled_wall_ms, run->started_wall_ms));
    }
}

void run_evict(struct run *run, enum obstacle cause, bool at_once)
{
    struct claim *claim = run->claim;
    int64_t grace_s = classad_int_or(run->job, "JobMaxVacateTime", -1);

    if (at_once)
        end_run(run, SIGKILL, 0, cause);
    else
        end_run(run, 0, grace_s < 0 ? -1 : MIN(grace_s, INT32_MAX) * 1000, cause);
    claim_close(claim);
}

void claim_return_waiting(struct claim *claim)
{
    while (claim->waiting.length > 0)
        give_back(g_queue_peek_head(&claim->waiting));
}

void holder_list_runs(const struct holder *holder)
{
    struct frame_buffer *out = holder_begin(holder, MSG_RUNS, true);
    GList *runs = g_hash_table_get_values(holder->runs);

    frame_put_int(out, g_hash_table_size(holder->runs));
    for (GList *each = runs; each; each = each->next)
        run_id_put(out, ((struct run *)each->data)->id);
    for (GList *each = runs; each; each = each->next) {
        const struct run *run = each->data;

        run_report_start(run);
        run_report_suspension(run);
        run_report_recall(run);
        if (run->phase == RUN_OVER)
            report_outcome(run, true);
    }
    g_list_free(runs);
}

void run_keep_outcome(struct run *run, const struct outcome *outcome)
{
    char *reason = g_strdup(outcome->reason);

    g_free((char *)run->outcome.reason);
    run->outcome = *outcome;
    run->outcome.reason = reason;
}

void run_finish(struct run *run, const struct outcome *outcome)
{
    run_keep_outcome(run, outcome);
    run_report_values(run);
    report_outcome(run, is_urgent(run->claim));
    wind_up(run);
}

/* Starting */

static bool is_ready(struct run *run, int64_t now_ms)
{
    const struct slots *slots = run->holder->slots;

    if (now_ms < run->due_ms) {
        slots->actions->wake(run->due_ms, slots->context);
        return false;
    }
    if (now_ms < run->holder->renewed_ms + run->lease_ms / 2)
        return !run->awaits_contact;
    holder_ask_renewal(run->holder, now_ms);
    return false;
}

static bool suits(const struct claim *claim, const struct run *run)
{
    if (claim->view && !classad_match(run->job, claim->view))
        return false;
    return !claim->assets || claim->member ||
           assets_suit(claim->slot_ad, &claim->report.share, claim->view, run->job);
}

/* One that is too costly is let in to be held, or it would be matched here again at once. */
bool claim_admits(const struct claim *claim, struct run *run)
{
    struct spending spending = slots_spend(claim->holder->slots, claim->report.owner);
    bool does_suit = suits(claim, run);

    run->is_too_costly = !purse_close(spending);
    return does_suit || run->is_too_costly;
}

/* A job is judged before it begins. It may then hold the claim for a while before it starts. */
static bool take_turn(struct claim *claim, int64_t now_ms)
{
    struct run *next = g_queue_peek_head(&claim->waiting);
    bool has_begun = next->phase != RUN_WAITING;

    if (!has_begun && !claim_admits(claim, next))
        return false;
    claim->current = g_queue_pop_head(&claim->waiting);
    next->moving_since_ms = now_ms;
    return has_begun || run_begin(next);
}

void claim_advance(struct claim *claim, int64_t now_ms)
{
    if (claim->current)
        run_watch_transfer(claim->current, now_ms);
    claim_bound_waits(claim, now_ms);
    while (!claim->current && claim->waiting.length > 0) {
        if (!take_turn(claim, now_ms)) {
            claim_close(claim);
            return;
        }
    }
    if (claim->current && claim->current->phase == RUN_READY && is_ready(claim->current, now_ms))
        run_launch(claim->current, now_ms);
    if (claim->current) {
        claim_stage_ahead(claim);
        run_keep_lease(claim->current, now_ms);
    } else if (claim->closed) {
        claim_close(claim);
    }
}

/* From the schedd */

/* Nothing of it is kept. The schedd would not send the cluster's ad again, so the claim ends. */
static void turn_away(struct run *run)
{
    static const struct outcome too_large = {
        OUTCOME_UNRUNNABLE, ENOMEM, OBSTACLE_PROGRAM,
        .reason = "the large ads of its owner's jobs on that host take more memory than "
                  "MAX_AD_MEMORY_PER_USER allows; release it when others have ended"
    };
    struct claim *claim = run->claim;

    report_end(run->holder, run->id, &too_large, NULL, true);
    forget(run);
    claim_forget_cluster(claim);
    claim_close(claim);
}

void slots_run(struct slots *slots, const char *schedd, const struct run_order *order,
               int64_t now_ms)
{
    struct holder *holder = holder_of(slots, schedd);
    struct claim *claim = claim_find(holder, order->claim);
    struct run *run;

    if (g_hash_table_contains(holder->runs, &order->id))
        return;
    if (!claim && order->claim < 0 && !slots->stopping && strcmp(schedd, slots->host) == 0)
        claim = claim_add_local(holder, order->claim);
    if (!claim || claim->closed) {
        refuse(holder, order->id);
        return;
    }
    if (order->cluster) {
        claim_forget_cluster(claim);
        claim->cluster = classad_ref(order->cluster);
    }
    classad_chain(order->job, claim->cluster);
    if (order->claim >= 0 && strcmp(schedd, slots->host) != 0)
        job_set_owner(order->job, claim->report.owner);
    run = run_add(claim, order->id, order->lease_ms);
    run->job = classad_ref(order->job);
    if (!run_count_ads(run, order->cluster != NULL)) {
        turn_away(run);
        return;
    }
    run->arrived_ms = now_ms;
    run->due_ms = now_ms + command_delay_ms(order->job, order->wall_ms);
    g_queue_push_tail(&claim->waiting, run);
    claim_advance(claim, now_ms);
}

static struct run *find_run(struct slots *slots, const char *schedd, struct run_id id)
{
    return g_hash_table_lookup(holder_of(slots, schedd)->runs, &id);
}

void slots_contact(struct slots *slots, const char *schedd, struct run_id id, const char *contact,
                   int64_t now_ms)
{
    struct run *run = find_run(slots, schedd, id);

    if (run && (!run->awaits_contact || !*contact)) /* the schedd asks whether this host lives */
        holder_ask_renewal(run->holder, now_ms);
    if (!run || !run->awaits_contact || !*contact || !run->claim)
        return;
    run->awaits_contact = false;
    run->request->environment =
        g_environ_setenv(run->request->environment, MANAGER_CONTACT, contact, TRUE);
    claim_advance(run->claim, now_ms);
}

void slots_kill(struct slots *slots, const char *schedd, struct run_id id, int signal,
                int64_t grace_ms)
{
    struct run *run = find_run(slots, schedd, id);
    struct claim *claim = run ? run->claim : NULL;
    bool was_current = claim && claim->current == run;

    if (run)
        end_run(run, signal, grace_ms, OBSTACLE_NONE);
    if (was_current && !claim->current)
        claim_close(claim);
}

void slots_recall(struct slots *slots, const char *schedd, struct run_id id)
{
    const struct run *run = find_run(slots, schedd, id);

    if (run && run->phase < RUN_LAUNCHED)
        slots_kill(slots, schedd, id, 0, -1);
}

void slots_discard(struct slots *slots, const char *schedd, struct run_id id, int64_t now_ms)
{
    struct run *run = find_run(slots, schedd, id);

    if (!run)
        return;
    run->is_unwanted = true;
    if (run->phase == RUN_DELIVERING)
        slots_staged(slots,
                     &(struct stage_result){ run->token, STAGE_OUT, .verdict = STAGE_DISOWNED },
                     now_ms);
}

void slots_recorded(struct slots *slots, const char *schedd, struct run_id id)
{
    struct run *run = find_run(slots, schedd, id);

    if (run && run->phase == RUN_OVER)
        forget(run);
}
