#include "simulation.h"

#include <string.h>

#include "config/config_text.h"
#include "job/parallel.h"
#include "match/set.h"
#include "unit/ads.h"
#include "unit/unit.h"

enum { MOST_ROUNDS = 1000 };

struct host {
    char *name;
    struct classad *ad;
    struct share total;
    GPtrArray *slots;
    int64_t grants_answered;
    bool is_cut_off;
    bool is_known;
    bool has_changed;
};

/* The claims of one set, as the schedd knows them. */
struct gang {
    int64_t set;
    GPtrArray *members;
    guint count;
    int slots;
    char *site;
    bool has_started;
    bool is_over;
};

struct slot {
    struct claim_report report;
    struct gang *gang;
    struct batch *batch;
    int64_t elastic_set; /* or 0 */
    int elastic_slots;
    bool is_running;
    int64_t began_ms;
    int64_t ends_ms;
    int64_t evicted_ms;
};

static int64_t now_ms = HOUR;

int64_t simulation_now_ms(void)
{
    return now_ms;
}

static struct classad *ad_of(const char *attributes)
{
    g_autofree char *text = g_strconcat("[ Requirements = true; ", attributes, " ]", NULL);

    return unit_ad(text);
}

struct sharing_rules *simulated_rules(const char *settings, bool is_personal)
{
    g_autoptr(GString) text = g_string_new(settings);
    struct config *config = config_load_text("/simulated/xpool.conf", text, NULL);
    struct sharing_rules *rules;

    UNIT_REQUIRE(config && config_warnings(config)->len == 0);
    rules = sharing_rules_new(config, "lab", is_personal);
    config_free(config);
    return rules;
}

/* What the negotiator does */

static struct host *host_called(const struct simulation *sim, const char *name)
{
    return sim->hosts->pdata[g_ascii_strtoll(name, NULL, 10)];
}

static void gang_free(void *data)
{
    struct gang *gang = data;

    g_ptr_array_unref(gang->members);
    g_free(gang->site);
    g_free(gang);
}

static void join_gang(struct simulation *sim, const struct host *host, struct slot *slot,
                      const char *text)
{
    g_autofree char *site = classad_eval_string(host->ad, "Site", NULL);
    struct set_member member;
    struct gang *gang;

    UNIT_REQUIRE(set_member_read(text, &member));
    if (!(gang = g_hash_table_lookup(sim->gangs, &member.set))) {
        gang = g_new(struct gang, 1);
        *gang =
            (struct gang){ member.set, g_ptr_array_new(), member.count, .site = g_strdup(site) };
        g_hash_table_insert(sim->gangs, &gang->set, gang);
    }
    CU_ASSERT(parallel_spans_sites(slot->batch->ad) || g_strcmp0(site, gang->site) == 0);
    gang->slots += set_member_slots(&member);
    g_ptr_array_add(gang->members, slot);
    slot->gang = gang;
    g_array_unref(member.slots);
}

static void note_elastic(struct slot *slot, const char *text)
{
    struct set_member member;

    UNIT_REQUIRE(set_member_read(text, &member));
    slot->elastic_set = member.set;
    slot->elastic_slots = set_member_slots(&member);
    CU_ASSERT_EQUAL(slot->elastic_slots, slot->report.share.of[RESOURCE_CPUS]);
    g_array_unref(member.slots);
}

static void on_grant(const char *name, const struct grant *grant, void *context)
{
    struct simulation *sim = context;
    struct host *host = host_called(sim, name);
    struct slot *slot;

    host->grants_answered++;
    host->has_changed = sim->is_busy = true;
    sim->grants++;
    if (sim->refusals > 0 && g_rand_int_range(sim->random, 0, 100) < sim->refusals)
        return;
    slot = g_new0(struct slot, 1);
    slot->report = claim_report_copy(&(struct claim_report){
        .id = grant->claim, .owner = grant->owner, .share = grant->share, .terms = grant->terms });
    slot->batch = sim->batches->pdata[grant->class_id];
    slot->evicted_ms = INT64_MAX;
    g_ptr_array_add(host->slots, slot);
    UNIT_REQUIRE(!grant->member == !slot->batch->slots);
    if (grant->member && class_ad_most_slots(slot->batch->ad) > 0)
        note_elastic(slot, grant->member);
    else if (grant->member)
        join_gang(sim, host, slot, grant->member);
}

static void on_retire(const char *name, int64_t claim, int64_t run_time_s, void *context)
{
    struct simulation *sim = context;
    struct host *host = host_called(sim, name);

    CU_ASSERT_FALSE(host->is_cut_off);
    for (guint i = 0; i < host->slots->len; i++) {
        struct slot *slot = host->slots->pdata[i];

        if (slot->report.id == claim && run_time_s >= 0 &&
            now_ms >= slot->began_ms + run_time_s * SECOND)
            slot->evicted_ms = now_ms;
        slot->report.retiring |= slot->report.id == claim;
    }
    host->has_changed = sim->is_busy = true;
}

static void on_reads_grew(void *context)
{
    struct simulation *sim = context;

    for (guint i = 0; i < sim->batches->len; i++)
        ((struct batch *)sim->batches->pdata[i])->told = 0;
    sim->is_busy = true;
}

static void on_keep(const char *host, const struct claim_report *claim, void *context)
{
    ledger_keep_claim(((struct simulation *)context)->db, host, claim);
}

static void on_forget(const char *host, int64_t claim, void *context)
{
    ledger_forget_claim(((struct simulation *)context)->db, host, claim);
}

/* The schedd */

static void tell_demand(struct simulation *sim, struct batch *batch)
{
    struct demand demand = {
        .class_id = batch->class_id,
        .count = MIN(batch->idle, LARGEST_DEMAND),
        .priority = classad_int_or(batch->ad, "JobPrio", 0),
        .first = job_id_make((int)(batch->grown ? batch->grown : batch)->class_id + 1, 0),
        .owner = batch->owner,
        .ad = batch->ad,
    };

    if (demand.count != batch->told)
        UNIT_REQUIRE(negotiator_set_demand(sim->negotiator, batch->schedd, "lab", &demand) == 0);
    batch->told = demand.count;
}

/* A set that waits does not stop a claim from being used again. */
static bool is_owners_best(const struct simulation *sim, const struct batch *batch)
{
    for (int64_t i = 0; i < batch->class_id; i++) {
        const struct batch *earlier = sim->batches->pdata[i];

        if (earlier->idle > 0 && !earlier->slots && strcmp(earlier->owner, batch->owner) == 0)
            return false;
    }
    return true;
}

static bool start_job(struct simulation *sim, struct slot *slot)
{
    struct batch *batch = slot->batch;

    if (batch->idle == 0 || slot->report.retiring)
        return false;
    if (batch->started++ == 0) {
        batch->first_start_ms = now_ms;
        batch->ends_before_start = sim->ends;
    }
    batch->last_start_ms = now_ms;
    batch->idle--;
    batch->running++;
    batch->most_running = MAX(batch->most_running, batch->running);
    slot->is_running = true;
    slot->began_ms = now_ms;
    slot->ends_ms =
        now_ms + (int64_t)((double)batch->mean_ms * g_rand_double_range(sim->random, 0.5, 1.5));
    tell_demand(sim, batch);
    return true;
}

static void end_job(struct simulation *sim, const struct slot *slot)
{
    slot->batch->running--;
    slot->batch->evicted += now_ms < slot->ends_ms;
    slot->batch->idle += now_ms < slot->ends_ms;
    sim->ends += now_ms >= slot->ends_ms;
}

static void start_gang(struct simulation *sim, struct gang *gang, struct slot *first)
{
    CU_ASSERT_EQUAL(gang->slots, first->batch->slots);
    gang->has_started = start_job(sim, first);
    gang->is_over = !gang->has_started;
    for (guint i = 0; i < gang->members->len; i++) {
        struct slot *member = gang->members->pdata[i];

        member->began_ms = first->began_ms;
        member->ends_ms = first->ends_ms;
        negotiator_claim_offered(sim->negotiator, first->batch->schedd, member->report.id);
    }
}

/* An incomplete set is not given up here, so the matchmaker must take it back. */
static bool advance_member(struct simulation *sim, struct slot *slot)
{
    struct gang *gang = slot->gang;

    if (!gang->is_over && !gang->has_started) {
        gang->is_over = slot->report.retiring;
        if (!gang->is_over && gang->members->len == gang->count)
            start_gang(sim, gang, slot);
    } else if (!gang->is_over && now_ms >= MIN(slot->ends_ms, slot->evicted_ms)) {
        end_job(sim, slot);
        gang->is_over = true;
    }
    sim->is_busy |= gang->is_over;
    return !gang->is_over;
}

static struct classad *class_ad_of(struct set *set)
{
    struct classad *ad = set_class_ad(set);
    g_autofree char *text = classad_to_text(ad);

    classad_unref(ad);
    set_clear(set);
    return unit_ad(text);
}

static struct batch *start_elastic(struct simulation *sim, const struct host *host,
                                   const struct slot *slot)
{
    g_autofree char *site = classad_eval_string(host->ad, "Site", NULL);
    struct batch *growth = g_memdup2(slot->batch, sizeof *growth);
    struct set set;

    set_read(slot->batch->ad, &set);
    set.grows = slot->elastic_set;
    if (!set.spans_sites) {
        classad_set_string(set_part_at(&set, 0)->ad, "Home", site);
        classad_set_text(set_part_at(&set, 0)->ad, "Requirements", "TARGET.Site is Home",
                         CLASSAD_NEW, NULL);
    }
    growth->class_id = sim->batches->len;
    growth->idle = set.most_slots;
    growth->told = 0;
    growth->ad = class_ad_of(&set);
    growth->grown = slot->batch;
    slot->batch->idle--;
    slot->batch->started++;
    g_ptr_array_add(sim->batches, growth);
    g_hash_table_insert(sim->growths, g_memdup2(&slot->elastic_set, sizeof(int64_t)), growth);
    return growth;
}

static bool advance_elastic(struct simulation *sim, const struct host *host, struct slot *slot)
{
    struct batch *growth = g_hash_table_lookup(sim->growths, &slot->elastic_set);

    if (!slot->is_running) {
        negotiator_claim_offered(sim->negotiator, slot->batch->schedd, slot->report.id);
        UNIT_REQUIRE(growth || slot->batch->idle > 0);
        growth = growth ? growth : start_elastic(sim, host, slot);
        growth->idle -= slot->elastic_slots;
        CU_ASSERT(growth->idle >= 0);
        growth->grown->running += slot->elastic_slots;
        slot->is_running = true;
        slot->ends_ms = INT64_MAX;
    }
    CU_ASSERT(sim->keeps_members || slot->evicted_ms == INT64_MAX);
    if (slot->report.retiring && !sim->keeps_members)
        slot->ends_ms = MIN(slot->ends_ms, now_ms + LEAVING_MS);
    if (now_ms < MIN(slot->ends_ms, slot->evicted_ms))
        return true;
    growth->idle += slot->elastic_slots;
    growth->grown->running -= slot->elastic_slots;
    growth->grown->evicted++;
    return false;
}

/* False if the claim goes back. */
static bool advance_slot(struct simulation *sim, const struct host *host, struct slot *slot)
{
    struct batch *batch = slot->batch;

    if (slot->elastic_set)
        return advance_elastic(sim, host, slot);
    if (slot->gang)
        return advance_member(sim, slot);
    if (!slot->is_running) {
        bool started = start_job(sim, slot);

        negotiator_claim_offered(sim->negotiator, batch->schedd, slot->report.id);
        return started;
    }
    if (now_ms < MIN(slot->ends_ms, slot->evicted_ms))
        return true;
    end_job(sim, slot);
    return is_owners_best(sim, batch) && start_job(sim, slot);
}

/* Machines */

static void report(struct simulation *sim, struct host *host)
{
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
    struct machine_report report = { host->grants_answered, host->total, claims,
                                     host->is_known ? NULL : host->ad };
    struct share used = { 0 };

    for (guint i = 0; i < host->slots->len; i++) {
        g_array_append_val(claims, ((struct slot *)host->slots->pdata[i])->report);
        share_add(&used, &((struct slot *)host->slots->pdata[i])->report.share);
    }
    UNIT_REQUIRE(share_covers(&host->total, &used));
    UNIT_REQUIRE(negotiator_set_machine(sim->negotiator, host->name, &report) == 0);
    host->is_known = true;
    host->has_changed = false;
}

static void advance_host(void *data, void *context)
{
    struct host *host = data;
    bool has_lost_member = false;

    for (guint i = host->slots->len; i-- > 0;) {
        if (!advance_slot(context, host, host->slots->pdata[i])) {
            has_lost_member |= ((struct slot *)host->slots->pdata[i])->gang != NULL;
            g_ptr_array_remove_index(host->slots, i);
            host->has_changed = true;
        }
    }
    if (host->has_changed && !host->is_cut_off)
        report(context, host);
    if (has_lost_member) /* the others are heard of later */
        negotiator_run(((struct simulation *)context)->negotiator);
}

/* Time */

static void settle(struct simulation *sim)
{
    int rounds = 0;

    do {
        UNIT_REQUIRE(++rounds < MOST_ROUNDS);
        sim->is_busy = false;
        g_ptr_array_foreach(sim->hosts, advance_host, sim);
        for (guint i = 0; i < sim->batches->len; i++)
            tell_demand(sim, sim->batches->pdata[i]);
        sim->wake_ms = negotiator_run(sim->negotiator);
    } while (sim->is_busy || sim->wake_ms <= now_ms);
}

static void pass_time(struct simulation *sim, int64_t until_ms)
{
    g_autoptr(GPtrArray) slots = g_ptr_array_new();

    for (guint i = 0; i < sim->hosts->len; i++)
        g_ptr_array_extend(slots, ((struct host *)sim->hosts->pdata[i])->slots, NULL, NULL);
    for (guint i = 0; i < slots->len; i++) {
        const struct slot *slot = slots->pdata[i];

        UNIT_REQUIRE(!slot->gang || slot->gang->has_started);
        until_ms = MIN(until_ms, MIN(slot->ends_ms, slot->evicted_ms));
    }
    for (guint i = 0; i < slots->len; i++) {
        const struct slot *slot = slots->pdata[i];

        slot->batch->cpu_ms += (until_ms - now_ms) * slot->report.share.of[RESOURCE_CPUS];
    }
    now_ms = until_ms;
}

void simulation_run(struct simulation *sim, int64_t duration_ms)
{
    int64_t end_ms = now_ms + duration_ms;

    for (settle(sim); now_ms < end_ms; settle(sim))
        pass_time(sim, MIN(end_ms, sim->wake_ms));
}

/* Setting the scene */

static void slot_free(void *slot)
{
    claim_report_clear(&((struct slot *)slot)->report);
    g_free(slot);
}

static void host_free(void *data)
{
    struct host *host = data;

    g_ptr_array_unref(host->slots);
    g_free(host->name);
    g_free(host);
}

void simulation_add_machines(struct simulation *sim, int count, int cpus, const char *attributes)
{
    for (int i = 0; i < count; i++) {
        struct host host = {
            .name = g_strdup_printf("%u", sim->hosts->len),
            .ad = ad_of(attributes),
            .total.of = { [RESOURCE_CPUS] = cpus, [RESOURCE_MEMORY] = cpus * INT64_C(1000) },
            .slots = g_ptr_array_new_with_free_func(slot_free),
            .has_changed = true,
        };

        share_publish_totals(&host.total, host.ad);
        g_ptr_array_add(sim->hosts, g_memdup2(&host, sizeof host));
    }
}

void simulation_cut_off(struct simulation *sim, guint index, bool is_cut_off)
{
    struct host *host = sim->hosts->pdata[index];

    negotiator_drop_machine(sim->negotiator, host->name);
    host->is_cut_off = is_cut_off;
    host->is_known = false;
    host->has_changed = true;
    host->grants_answered = 0;
}

static void ask_for_sets(struct batch *batch)
{
    struct set set = { 0 };

    set_add_job(&set, batch->ad, batch->ad);
    batch->slots = set.slots;
    batch->ad = class_ad_of(&set);
}

struct batch *simulation_submit(struct simulation *sim, const char *owner, int64_t count,
                                int64_t mean_ms, const char *attributes)
{
    struct batch *batch = g_new(struct batch, 1);

    *batch = (struct batch){ sim->batches->len,  owner,        ad_of(attributes), "head",
                             .mean_ms = mean_ms, .idle = count };
    classad_set_string(batch->ad, "Owner", owner);
    if (classad_lookup(batch->ad, "MinHosts") || job_is_parallel(batch->ad))
        ask_for_sets(batch);
    g_ptr_array_add(sim->batches, batch);
    return batch;
}

void simulation_reconfigure(struct simulation *sim, const char *settings)
{
    char *earlier = sim->settings;

    sim->settings = g_strdup(settings);
    negotiator_set_rules(sim->negotiator, simulated_rules(settings, false));
    g_free(earlier);
}

static void start_negotiator(struct simulation *sim, const char *settings)
{
    static const struct negotiator_actions actions = {
        simulation_now_ms, on_grant, on_retire, on_reads_grew, on_keep, on_forget,
    };

    sim->negotiator = negotiator_new(&actions, sim, sim->grants + 1);
    simulation_reconfigure(sim, settings);
    ledger_load(sim->db, sim->negotiator, now_ms / SECOND);
}

/* Freeing the negotiator forgets its claims, which a crash would not. */
void simulation_restart(struct simulation *sim)
{
    ledger_save(sim->db, negotiator_accounts(sim->negotiator), now_ms / SECOND);
    db_commit(sim->db);
    negotiator_free(sim->negotiator);
    if (db_has_changes(sim->db))
        db_script(sim->db, "ROLLBACK");
    start_negotiator(sim, sim->settings);
    on_reads_grew(sim);
    for (guint i = 0; i < sim->hosts->len; i++)
        simulation_cut_off(sim, i, true);
}

static void fail(const struct xp_error *err)
{
    g_error("%s", err->text);
}

struct simulation *simulation_new(guint32 seed, const char *settings)
{
    struct simulation *sim = g_new(struct simulation, 1);

    *sim = (struct simulation){
        .db = db_open(NULL, "accounts", fail),
        .random = g_rand_new_with_seed(seed),
        .hosts = g_ptr_array_new_with_free_func(host_free),
        .batches = g_ptr_array_new_with_free_func(g_free),
        .gangs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, gang_free),
        .growths = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    now_ms = HOUR;
    start_negotiator(sim, settings);
    return sim;
}

void simulation_free(struct simulation *sim)
{
    negotiator_free(sim->negotiator);
    db_close(sim->db);
    g_rand_free(sim->random);
    g_ptr_array_unref(sim->hosts);
    g_ptr_array_unref(sim->batches);
    g_hash_table_unref(sim->gangs);
    g_hash_table_unref(sim->growths);
    g_free(sim->settings);
    g_free(sim);
}
