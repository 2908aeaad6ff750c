/* runs.c - the half of slots.h that takes each run from the schedd to the launcher and back. */
#include <errno.h>

#include "startd/command.h"
#include "startd/slots_internal.h"

/* With this many runs in hand, a claim's news can wait to be sent and committed in a group. */
enum { AMPLE_WAITING = 12 };
/* The frame type of a note, which is the version of its layout. */
enum { NOTE_TYPE = 1 };

void run_free(void *data)
{
    struct run *run = data;

    classad_unref(run->job);
    g_free(run->slot_name);
    g_free((char *)run->outcome.reason);
    g_free(run);
}

static struct run *run_add(struct claim *claim, struct run_id id, int64_t lease_ms)
{
    struct run *run = g_new0(struct run, 1);

    run->id = id;
    run->holder = claim->holder;
    run->claim = claim;
    run->slot_name = g_strdup(claim->slot_name);
    run->lease_ms = lease_ms;
    run->retires_ms = INT64_MAX;
    g_hash_table_insert(claim->holder->runs, &run->id, run);
    return run;
}

static struct frame_buffer *tell_launcher(const struct run *run, int type)
{
    const struct slots *slots = run->holder->slots;
    struct frame_buffer *out = slots->actions->to_launcher(type, slots->context);

    frame_put_int(out, run->token);
    return out;
}

/* Reports to the schedd */

static bool is_urgent(const struct claim *claim)
{
    return !claim || claim->waiting.length < AMPLE_WAITING;
}

static void report_start(const struct run *run)
{
    struct frame_buffer *out;

    if (!run->holder->connected || !run->started_wall_ms)
        return;
    out = holder_begin(run->holder, MSG_STARTED, is_urgent(run->claim));
    run_id_put(out, run->id);
    frame_put_int(out, run->started_wall_ms);
    frame_put_string(out, run->slot_name);
}

static void report_end(const struct holder *holder, struct run_id id, const struct outcome *outcome,
                       bool urgent)
{
    struct frame_buffer *out;

    if (!holder->connected)
        return;
    out = holder_begin(holder, MSG_ENDED, urgent);
    run_id_put(out, id);
    outcome_put(out, outcome);
}

static void refuse(const struct holder *holder, struct run_id id)
{
    report_end(holder, id, &(struct outcome){ .kind = OUTCOME_INTERRUPTED }, true);
}

static void give_back(struct run *run)
{
    refuse(run->holder, run->id);
    g_hash_table_remove(run->holder->runs, &run->id);
}

void claim_return_waiting(struct claim *claim)
{
    while (claim->waiting.length > 0)
        give_back(g_queue_pop_head(&claim->waiting));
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

        report_start(run);
        if (!run->claim)
            report_end(holder, run->id, &run->outcome, true);
    }
    g_list_free(runs);
}

static void finish(struct run *run, const struct outcome *outcome)
{
    report_end(run->holder, run->id, outcome, is_urgent(run->claim));
    run->outcome = *outcome;
    run->outcome.reason = g_strdup(outcome->reason);
    run->claim->current = NULL;
    run->claim = NULL;
}

/* Starting */

static void write_note(struct frame_buffer *note, const struct run *run)
{
    frame_begin(note, NOTE_TYPE);
    frame_put_string(note, run->holder->name);
    run_id_put(note, run->id);
    frame_put_int(note, run->lease_ms);
    claim_report_put(note, &run->claim->report);
}

static void hand_to_launcher(struct run *run, struct launch_request *request)
{
    struct slots *slots = run->holder->slots;
    struct frame_buffer note = { 0 };

    write_note(&note, run);
    request->token = run->token = ++slots->last_token;
    request->note = note.data;
    request->note_size = note.size;
    request->holder = run->holder->name;
    request->renewed_ms = run->holder->renewed_ms;
    request->lease_ms = run->lease_ms;
    request->grace_ms = slots->machine.grace_ms;
    launch_request_put(slots->actions->to_launcher(LAUNCH_SPAWN, slots->context), request);
    g_hash_table_insert(slots->launched, &run->token, run);
    frame_buffer_clear(&note);
}

static void launch(struct run *run)
{
    struct command_slot slot = { run->holder->slots->machine.pool_dir, run->claim->slot_ad,
                                 run->claim->slot_ad_text };
    struct launch_request request;
    struct xp_error err;

    if (command_of_job(run->job, &slot, &request, &err) == 0)
        hand_to_launcher(run, &request);
    else
        finish(run, &(struct outcome){ .kind = OUTCOME_UNRUNNABLE,
                                       .code = EINVAL,
                                       .obstacle = OBSTACLE_PROGRAM,
                                       .reason = err.text });
    command_clear(&request);
    classad_unref(run->job);
    run->job = NULL;
}

static bool is_ready(struct run *run, int64_t now_ms)
{
    const struct slots *slots = run->holder->slots;

    if (now_ms < run->due_ms) {
        slots->actions->wake(run->due_ms, slots->context);
        return false;
    }
    if (now_ms < run->holder->renewed_ms + run->lease_ms / 2)
        return true;
    holder_ask_renewal(run->holder, now_ms);
    return false;
}

/* A job is judged when its turn comes. It may then hold the claim for a while before it starts. */
void claim_advance(struct claim *claim, int64_t now_ms)
{
    while (claim->current ? claim->current->job && is_ready(claim->current, now_ms)
                          : claim->waiting.length > 0) {
        if (claim->current) {
            launch(claim->current);
        } else if (!claim->view ||
                   classad_match(((struct run *)claim->waiting.head->data)->job, claim->view)) {
            claim->current = g_queue_pop_head(&claim->waiting);
        } else {
            claim_close(claim);
            return;
        }
    }
    if (claim->current && now_ms >= claim->current->retires_ms) {
        claim->current->retires_ms = INT64_MAX;
        claim->holder->slots->actions->wake(now_ms, claim->holder->slots->context);
        slots_kill(claim->holder->slots, claim->holder->name, claim->current->id, 0, -1);
    } else if (claim->current)
        claim_watch(claim, now_ms);
    else if (claim->closed)
        claim_close(claim);
}

/* From the schedd */

void slots_run(struct slots *slots, const char *schedd, const struct run_order *order,
               int64_t now_ms)
{
    struct holder *holder = holder_of(slots, schedd);
    struct claim *claim = claim_find(holder, order->claim);
    struct run *run;

    if (g_hash_table_contains(holder->runs, &order->id))
        return;
    if (!claim && order->claim < 0 && !slots->stopping)
        claim = claim_add_local(holder, order->claim);
    if (!claim || claim->closed) {
        refuse(holder, order->id);
        return;
    }
    if (order->cluster) {
        classad_unref(claim->cluster);
        claim->cluster = classad_ref(order->cluster);
    }
    classad_chain(order->job, claim->cluster);
    run = run_add(claim, order->id, order->lease_ms);
    run->job = classad_ref(order->job);
    run->arrived_ms = now_ms;
    run->due_ms = now_ms + command_delay_ms(order->job, order->wall_ms);
    g_queue_push_tail(&claim->waiting, run);
    claim_advance(claim, now_ms);
}

void slots_recall(struct slots *slots, const char *schedd, struct run_id id)
{
    struct run *run = g_hash_table_lookup(holder_of(slots, schedd)->runs, &id);
    struct claim *claim = run && !run->token ? run->claim : NULL;

    if (!claim)
        return;
    if (claim->current != run) {
        g_queue_remove(&claim->waiting, run);
        give_back(run);
        return;
    }
    claim->current = NULL;
    give_back(run);
    claim_close(claim);
}

void slots_kill(struct slots *slots, const char *schedd, struct run_id id, int signal,
                int64_t grace_ms)
{
    struct run *run = g_hash_table_lookup(holder_of(slots, schedd)->runs, &id);
    struct frame_buffer *out;

    if (!run || !run->claim || !run->token) {
        slots_recall(slots, schedd, id);
        return;
    }
    out = tell_launcher(run, LAUNCH_END);
    frame_put_int(out, signal);
    frame_put_int(out, MIN(grace_ms, slots->machine.longest_grace_ms));
}

void slots_recorded(struct slots *slots, const char *schedd, struct run_id id)
{
    struct holder *holder = holder_of(slots, schedd);
    struct run *run = g_hash_table_lookup(holder->runs, &id);

    if (!run || run->claim)
        return;
    if (g_hash_table_remove(slots->launched, &run->token))
        tell_launcher(run, LAUNCH_FORGET);
    g_hash_table_remove(holder->runs, &id);
}

/* From the launcher */

int slots_adopt(struct slots *slots, int64_t token, const void *note, size_t note_size)
{
    struct frame in;
    struct claim_report report;
    struct holder *holder;
    struct claim *claim;
    struct run_id id;
    int64_t lease_ms;

    if (note_size < FRAME_HEADER_SIZE)
        return -1;
    in = frame_open(note, note_size);
    holder = holder_of(slots, frame_get_string(&in));
    id = run_id_get(&in);
    lease_ms = frame_get_int(&in);
    report = claim_report_get(&in);
    if (in.bad || in.type != NOTE_TYPE || g_hash_table_contains(slots->claims, &report.id) ||
        g_hash_table_contains(holder->runs, &id))
        return -1;

    claim = claim_add(holder, &report);
    claim->closed = true;
    claim->current = run_add(claim, id, lease_ms);
    claim->current->token = token;
    g_hash_table_insert(slots->launched, &claim->current->token, claim->current);
    slots->last_token = MAX(slots->last_token, token);
    return 0;
}

void slots_listed(struct slots *slots)
{
    GHashTableIter holders;
    void *name;

    g_hash_table_iter_init(&holders, slots->holders);
    while (g_hash_table_iter_next(&holders, &name, NULL))
        slots->actions->reach(name, slots->context);
}

void slots_started(struct slots *slots, int64_t token, int64_t wall_ms)
{
    struct run *run = g_hash_table_lookup(slots->launched, &token);

    if (run) {
        run->started_wall_ms = wall_ms;
        report_start(run);
    }
}

void slots_ended(struct slots *slots, int64_t token, const struct outcome *outcome, int64_t now_ms)
{
    struct run *run = g_hash_table_lookup(slots->launched, &token);
    struct claim *claim = run ? run->claim : NULL;

    if (claim) {
        finish(run, outcome);
        claim_advance(claim, now_ms);
    }
}
