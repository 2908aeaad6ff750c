/* claims.c - the part of slots.h that carves claims from the machine and keeps their leases. */
#include "base/launch.h"
#include "startd/assets.h"
#include "startd/slots_internal.h"

/* Runs that were sent ahead go back if the one before them turns out not to be short. */
enum { LONGEST_WAIT_MS = 250 };

/* Holders */

static void holder_free(void *data)
{
    struct holder *holder = data;

    g_hash_table_unref(holder->values);
    g_hash_table_unref(holder->runs);
    g_free(holder->name);
    g_free(holder);
}

struct holder *holder_of(struct slots *slots, const char *name)
{
    struct holder *holder = g_hash_table_lookup(slots->holders, name);

    if (!holder) {
        holder = g_new0(struct holder, 1);
        holder->slots = slots;
        holder->name = g_strdup(name);
        holder->runs = g_hash_table_new_full(run_id_hash, run_id_equal, NULL, run_free);
        holder->values = g_hash_table_new_full(run_id_hash, run_id_equal, NULL, run_values_free);
        g_hash_table_insert(slots->holders, holder->name, holder);
    }
    return holder;
}

struct frame_buffer *holder_begin(const struct holder *holder, int type, bool urgent)
{
    return holder->slots->actions->to_schedd(holder->name, type, urgent, holder->slots->context);
}

void holder_put_time(const struct holder *holder, struct frame_buffer *out)
{
    frame_put_int(out, holder->slots->actions->wall_ms());
}

void holder_ask_renewal(struct holder *holder, int64_t now_ms)
{
    if (holder->connected && !holder->renewing) {
        holder->renewing = true;
        frame_put_int(holder_begin(holder, MSG_RENEW, true), now_ms);
    }
}

/* Claims */

void claim_forget_cluster(struct claim *claim)
{
    classad_unref(g_steal_pointer(&claim->cluster));
    burden_unref(g_steal_pointer(&claim->burden));
}

static void claim_free(void *data)
{
    struct claim *claim = data;

    g_queue_clear(&claim->waiting);
    classad_unref(claim->view);
    classad_unref(claim->slot_ad);
    g_free(claim->slot_ad_text);
    classad_unref(claim->assets);
    claim_forget_cluster(claim);
    claim_report_clear(&claim->report);
    g_free(claim->slot_name);
    g_free(claim->member);
    g_free(claim);
}

struct claim *claim_add(struct holder *holder, const struct claim_report *report)
{
    struct slots *slots = holder->slots;
    struct claim *claim = g_new0(struct claim, 1);

    claim->holder = holder;
    claim->report = claim_report_copy(report);
    claim->slot_name = dynamic_slot_name(slots->machine.ad, report->slot);
    g_hash_table_insert(slots->claims, &claim->report.id, claim);
    g_hash_table_add(slots->slot_numbers, GINT_TO_POINTER(report->slot));
    share_add(&slots->claimed, &report->share);
    slots->report_is_due = true;
    return claim;
}

void claim_note_details(struct claim *claim)
{
    struct classad *details = claim->assets ? classad_copy(claim->assets) : classad_new();
    const struct run *run = claim->current;

    if (run && run->phase == RUN_LAUNCHED)
        classad_set_real(details, "CurrentRank",
                         classad_rank(claim->holder->slots->machine.ad, run->job));
    if (run && run->activity_wall_ms)
        classad_set_int(details, "EnteredCurrentActivity", run->activity_wall_ms / 1000);
    if (run && run->activity != ACTIVITY_BUSY)
        classad_set_string(details, "Activity", activity_name(run->activity));
    if (run && run->activity >= ACTIVITY_VACATING)
        classad_set_string(details, "State", "Preempting");
    g_free((char *)claim->report.details);
    claim->report.details = classad_count(details) > 0 ? classad_to_text(details) : NULL;
    claim->holder->slots->report_is_due = true;
    classad_unref(details);
}

static void describe_slot(struct claim *claim)
{
    GString *text = g_string_new(NULL);

    claim->slot_ad = dynamic_slot_ad(claim->holder->slots->machine.ad, &claim->report);
    classad_print(text, claim->slot_ad, CLASSAD_OLD);
    claim->slot_ad_text = g_string_free(text, FALSE);
}

struct claim *claim_add_local(struct holder *holder, int64_t id)
{
    struct claim *claim = claim_add(holder, &(struct claim_report){ .id = id, .owner = "" });

    describe_slot(claim);
    return claim;
}

struct claim *claim_find(const struct holder *holder, int64_t id)
{
    struct claim *claim = g_hash_table_lookup(holder->slots->claims, &id);

    return claim && claim->holder == holder ? claim : NULL;
}

void claim_close(struct claim *claim)
{
    struct slots *slots = claim->holder->slots;
    bool changes_ad =
        claim->report.share.of[RESOURCE_GPUS] > 0 || slots->drain_mode != DRAIN_CANCEL;

    if (!claim->closed && claim->holder->connected)
        frame_put_int(holder_begin(claim->holder, MSG_CLAIM_CLOSED, true), claim->report.id);
    claim->closed = true;
    claim_return_waiting(claim);
    if (claim->current)
        return;
    share_subtract(&slots->claimed, &claim->report.share);
    slots->report_is_due = true;
    g_hash_table_remove(slots->slot_numbers, GINT_TO_POINTER(claim->report.slot));
    g_hash_table_remove(slots->claims, &claim->report.id);
    if (changes_ad)
        slots_renew_ad(slots, true);
}

void each_claim(struct slots *slots, const struct holder *holder,
                void (*act)(struct claim *claim, int64_t now_ms), int64_t now_ms)
{
    GList *claims = g_hash_table_get_values(slots->claims);

    for (GList *each = claims; each; each = each->next) {
        if (!holder || ((struct claim *)each->data)->holder == holder)
            act(each->data, now_ms);
    }
    g_list_free(claims);
}

static void close_now(struct claim *claim, int64_t now_ms XP_UNUSED)
{
    claim_close(claim);
}

static void offer(struct claim *claim, int64_t now_ms)
{
    struct classad *machine;
    struct frame_buffer *out;

    if (claim->closed || !claim->holder->connected)
        return;
    holder_ask_renewal(claim->holder, now_ms);
    machine = classad_flatten(claim->view);
    out = holder_begin(claim->holder, MSG_OFFER, true);
    frame_put_int(out, claim->report.id);
    frame_put_int(out, claim->class_id);
    share_put(out, &claim->report.share);
    frame_put_ad(out, machine);
    if (claim->member)
        frame_put_string(out, claim->member);
    classad_unref(machine);
}

/* The matchmaker's picture may be out of date, so its grant is judged again. */
static struct classad *view_if_granted(const struct slots *slots, const struct grant *grant)
{
    struct share available = slots->machine.total;
    const struct classad_expr *gpus = classad_lookup(slots->machine.ad, "AvailableGPUs");
    struct classad *view = classad_new();

    share_subtract(&available, &slots->claimed);
    classad_chain(view, slots->machine.ad);
    share_publish(&available, view);
    if (gpus)
        classad_set(view, "AvailableGPUs", gpus);
    if (!slots->stopping && !g_hash_table_contains(slots->claims, &grant->claim) &&
        share_covers(&available, &grant->share) && classad_match(grant->class_ad, view) &&
        users_have_room(slots->users, grant->owner))
        return view;
    classad_unref(view);
    return NULL;
}

static bool find_assets(const struct slots *slots, const struct grant *grant,
                        struct classad **assets)
{
    g_autoptr(GPtrArray) taken = NULL;

    if (!assets_exist(slots->machine.ad))
        return true;
    taken = slots_taken_assets(slots);
    *assets = assets_assign(slots->machine.ad, taken, grant->class_ad, &grant->share);
    return *assets;
}

void slots_grant(struct slots *slots, const struct grant *grant, int64_t now_ms, int64_t wall_ms)
{
    struct claim_report report = {
        .id = grant->claim,
        .slot = 1,
        .owner = grant->owner,
        .share = grant->share,
        .since = wall_ms / 1000,
        .terms = grant->terms,
    };
    struct spending spending = slots_spend(slots, grant->owner);
    struct classad *view = view_if_granted(slots, grant);
    struct classad *assets = NULL;
    bool suits = view && find_assets(slots, grant, &assets);
    struct claim *claim;

    slots->grants_answered++;
    slots->report_is_due = true;
    if (!purse_close(spending) || !suits) {
        classad_unref(assets);
        slots->ad_is_due |= slots->ad_is_untold;
        classad_unref(view);
        return;
    }
    slots->actions->reach(grant->schedd, slots->context);
    while (g_hash_table_contains(slots->slot_numbers, GINT_TO_POINTER(report.slot)))
        report.slot++;
    claim = claim_add(holder_of(slots, grant->schedd), &report);
    claim->class_id = grant->class_id;
    claim->member = grant->member && *grant->member ? g_strdup(grant->member) : NULL;
    claim->view = view;
    claim->assets = assets;
    claim_note_details(claim);
    describe_slot(claim);
    if (grant->share.of[RESOURCE_GPUS] > 0)
        slots_renew_ad(slots, true);
    offer(claim, now_ms);
}

void slots_release(struct slots *slots, const char *schedd, int64_t claim_id)
{
    struct claim *claim = claim_find(holder_of(slots, schedd), claim_id);

    if (claim) {
        claim->closed = true; /* the schedd needs no telling */
        claim_close(claim);
    }
}

void slots_retire(struct slots *slots, int64_t claim_id, int64_t run_time_ms, int64_t now_ms)
{
    struct claim *claim = g_hash_table_lookup(slots->claims, &claim_id);

    if (!claim)
        return;
    slots->report_is_due |= !claim->report.retiring;
    claim->report.retiring = true;
    run_report_recall(claim->current);
    if (claim->current && run_time_ms >= 0 && now_ms >= claim->current->arrived_ms + run_time_ms)
        run_evict(claim->current, OBSTACLE_OTHER_JOB, false);
    else
        claim_close(claim);
}

/* Connections and time */

void slots_schedd_connected(struct slots *slots, const char *schedd, int64_t now_ms)
{
    struct holder *holder = holder_of(slots, schedd);

    holder->connected = true;
    holder_report_values(holder);
    holder_list_runs(holder);
    holder_ask_renewal(holder, now_ms);
    each_claim(slots, holder, offer, now_ms);
}

bool slots_schedd_lost(struct slots *slots, const char *schedd)
{
    struct holder *holder = holder_of(slots, schedd);

    holder->connected = holder->renewing = false;
    each_claim(slots, holder, close_now, 0);
    if (g_hash_table_size(holder->values) > 0)
        slots->actions->wake(0, slots->context);
    return g_hash_table_size(holder->runs) > 0 || g_hash_table_size(holder->values) > 0;
}

void run_keep_lease(const struct run *run, int64_t now_ms)
{
    const struct slots *slots = run->holder->slots;
    int64_t renew_at_ms = run->holder->renewed_ms + run->lease_ms / 3;

    if (now_ms >= renew_at_ms)
        holder_ask_renewal(run->holder, now_ms);
    else
        slots->actions->wake(renew_at_ms, slots->context);
}

void claim_bound_waits(struct claim *claim, int64_t now_ms)
{
    const struct slots *slots = claim->holder->slots;
    const struct run *next = g_queue_peek_head(&claim->waiting);

    if (next && now_ms >= next->arrived_ms + LONGEST_WAIT_MS)
        claim_return_waiting(claim);
    else if (next)
        slots->actions->wake(next->arrived_ms + LONGEST_WAIT_MS, slots->context);
}

void slots_tick(struct slots *slots, int64_t now_ms)
{
    each_claim(slots, NULL, claim_advance, now_ms);
    slots_watch_deliveries(slots, now_ms);
    slots_watch_suspicion(slots, now_ms);
    slots_watch_values(slots, now_ms);
}

void slots_renewed(struct slots *slots, const char *schedd, int64_t asked_ms, int64_t now_ms)
{
    struct holder *holder = holder_of(slots, schedd);
    struct frame_buffer *out = slots->actions->to_launcher(LAUNCH_RENEW, slots->context);

    holder->renewing = false;
    holder->renewed_ms = MIN(asked_ms, now_ms);
    frame_put_string(out, holder->name);
    frame_put_int(out, holder->renewed_ms);
    each_claim(slots, holder, claim_advance, now_ms);
    slots_watch_deliveries(slots, now_ms);
}

/* The machine as a whole */

void slots_matchmaker_connected(struct slots *slots)
{
    slots->grants_answered = 0;
    slots->report_is_due = slots->ad_is_due = true;
}

static int compare_slot_numbers(const void *a, const void *b)
{
    return (int)(((const struct claim_report *)a)->slot - ((const struct claim_report *)b)->slot);
}

static void renew_details(struct claim *claim, int64_t now_ms XP_UNUSED)
{
    claim_note_details(claim);
}

bool slots_take_report(struct slots *slots, struct machine_report *report)
{
    GHashTableIter claims;
    void *claim;

    if (!slots->report_is_due)
        return false;
    if (slots->ad_is_due)
        each_claim(slots, NULL, renew_details, 0);
    *report = (struct machine_report){
        .grants_answered = slots->grants_answered,
        .total = slots->stopping ? slots->claimed : slots->machine.total,
        .claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report)),
        .ad = slots->ad_is_due ? slots->machine.ad : NULL,
    };
    g_hash_table_iter_init(&claims, slots->claims);
    while (g_hash_table_iter_next(&claims, NULL, &claim)) {
        if (((struct claim *)claim)->report.id >= 0)
            g_array_append_val(report->claims, ((struct claim *)claim)->report);
    }
    g_array_sort(report->claims, compare_slot_numbers);
    slots->ad_is_untold &= !slots->ad_is_due;
    slots->report_is_due = slots->ad_is_due = false;
    return true;
}

void slots_close_claims(struct slots *slots)
{
    each_claim(slots, NULL, close_now, 0);
}

static void vacate_now(struct claim *claim, int64_t now_ms XP_UNUSED)
{
    slots_kill(claim->holder->slots, claim->holder->name, claim->current->id, 0, -1);
}

void slots_stop(struct slots *slots, bool vacate)
{
    slots->stopping = slots->report_is_due = true;
    slots_close_claims(slots);
    if (vacate)
        each_claim(slots, NULL, vacate_now, 0);
}

bool slots_busy(const struct slots *slots)
{
    GHashTableIter holders;
    void *holder;

    g_hash_table_iter_init(&holders, slots->holders);
    while (g_hash_table_iter_next(&holders, NULL, &holder)) {
        if (g_hash_table_size(((struct holder *)holder)->runs) > 0)
            return true;
    }
    return false;
}

static gboolean is_launched(void *token XP_UNUSED, void *run, void *context XP_UNUSED)
{
    return ((const struct run *)run)->phase == RUN_LAUNCHED;
}

bool slots_have_processes(const struct slots *slots)
{
    return g_hash_table_find(slots->launched, is_launched, NULL);
}

struct slots *slots_new(const struct slots_actions *actions, void *context, struct users *users,
                        const char *host)
{
    struct slots *slots = g_new(struct slots, 1);

    *slots = (struct slots){
        .actions = actions,
        .context = context,
        .users = users,
        .host = g_strdup(host),
        .claims = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, claim_free),
        .slot_numbers = g_hash_table_new(NULL, NULL),
        .purses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .ad_bytes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .name_bytes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .holders = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, holder_free),
        .suspecting = g_ptr_array_new_null_terminated(0, g_free, TRUE),
        .launched = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    return slots;
}

void slots_free(struct slots *slots)
{
    g_hash_table_unref(slots->launched);
    g_hash_table_unref(slots->claims);
    g_hash_table_unref(slots->slot_numbers);
    g_hash_table_unref(slots->holders);
    g_hash_table_unref(slots->purses);
    g_hash_table_unref(slots->ad_bytes);
    g_hash_table_unref(slots->name_bytes);
    classad_unref(slots->machine.ad);
    classad_unref(slots->machine.policy);
    classad_unref(slots->sampled);
    g_ptr_array_unref(slots->suspecting);
    g_free(slots->host);
    g_free(slots);
}
