/* negotiator.c - the part of negotiator.h that knows the machines, the rules and the time. */
#include <string.h>

#include "matchmaker/negotiator_internal.h"

enum { CLOCK_WATCH_MS = 2000 };

void negotiator_tick(struct negotiator *negotiator)
{
    negotiator->accounts.now_ms = negotiator->actions->now_ms();
}

/* Weights */

int64_t negotiator_weigh(const struct negotiator *negotiator, const struct machine *machine,
                         const struct share *share)
{
    struct classad *slot = machine_view(machine, share);
    int64_t weight = units_of(sharing_rules_number(negotiator->rules->slot_weight, slot, NULL));

    classad_unref(slot);
    return weight > 0 ? weight : units_of((double)share->of[RESOURCE_CPUS]);
}

static void update_quotas(struct negotiator *negotiator)
{
    const GPtrArray *groups = negotiator->accounts.groups->named;

    groups_set_total(negotiator->accounts.groups, negotiator->total_weight);
    for (guint i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];
        struct gate *gate = gates_find(negotiator->gates, GATE_GROUP, group->rule->name);

        if (gate)
            gate->cap = group_cap(group);
    }
    negotiator->retry_ms = 0;
}

static void set_weight(struct negotiator *negotiator, struct machine *machine, int64_t weight)
{
    if (weight == machine->weight)
        return;
    negotiator->total_weight += weight - machine->weight;
    machine->weight = weight;
    update_quotas(negotiator);
}

static void weigh_machine(struct negotiator *negotiator, struct machine *machine)
{
    bool has_cpus = machine->total.of[RESOURCE_CPUS] > 0;

    set_weight(negotiator, machine,
               has_cpus ? negotiator_weigh(negotiator, machine, &machine->total) : 0);
}

/* Machines that are absent */

static struct machine *absent_machine(struct negotiator *negotiator, const char *host)
{
    struct machine *machine = g_hash_table_lookup(negotiator->absent, host);

    if (!machine) {
        machine = machine_new(host);
        g_hash_table_insert(negotiator->absent, machine->host, machine);
    }
    return machine;
}

static void await(struct negotiator *negotiator, struct machine *machine, int64_t lease_s)
{
    machine->forgotten_ms = MAX(machine->forgotten_ms, now_of(negotiator) + lease_s * 1000);
    negotiator->forgetting_ms = MIN(negotiator->forgetting_ms, machine->forgotten_ms);
}

void negotiator_restore_claim(struct negotiator *negotiator, const char *host,
                              const struct claim_report *claim)
{
    struct machine *machine = absent_machine(negotiator, host);

    negotiator_tick(negotiator);
    await(negotiator, machine, holding_adopt(negotiator, machine, claim)->terms.lease_s);
}

static gboolean forget_if_due(void *host XP_UNUSED, void *data, void *context)
{
    struct negotiator *negotiator = context;
    struct machine *machine = data;

    if (now_of(negotiator) < machine->forgotten_ms) {
        negotiator->forgetting_ms = MIN(negotiator->forgetting_ms, machine->forgotten_ms);
        return FALSE;
    }
    holdings_end_all(negotiator, machine);
    machine_free(machine);
    return TRUE;
}

static void forget_absent(struct negotiator *negotiator)
{
    negotiator->forgetting_ms = NEVER;
    g_hash_table_foreach_remove(negotiator->absent, forget_if_due, negotiator);
}

/* Machines that are present */

void negotiator_close_machine(struct negotiator *negotiator, struct machine *machine)
{
    board_remove(&negotiator->board, machine);
}

/* Returns whether the ad reads the clock. */
static bool learn_reads(struct negotiator *negotiator, const struct classad *ad)
{
    bool changing;

    if (machine_reads_add_ad(&negotiator->reads, ad, &changing)) {
        negotiator_drop_schedd(negotiator, NULL);
        tastes_forget(&negotiator->tastes);
        negotiator->actions->reads_grew(negotiator->context);
    }
    return changing;
}

static void set_changing(struct negotiator *negotiator, struct machine *machine, bool changing)
{
    negotiator->changing_machines += changing - machine->changing;
    machine->changing = changing;
}

int negotiator_set_machine(struct negotiator *negotiator, const char *host,
                           const struct machine_report *report)
{
    struct machine *machine = g_tree_lookup(negotiator->machines, host);

    if (!machine && !report->ad)
        return -1;
    negotiator_tick(negotiator);
    if (!machine) {
        machine = absent_machine(negotiator, host);
        g_hash_table_remove(negotiator->absent, host);
        g_tree_insert(negotiator->machines, machine->host, machine);
    }
    if (report->ad)
        board_remove(&negotiator->board, machine);
    machine_update(machine, report);
    holdings_update(negotiator, machine, report->grants_answered);
    if (report->ad) {
        set_changing(negotiator, machine, learn_reads(negotiator, machine->ad));
        tastes_learn(&negotiator->tastes, machine->ad);
        weigh_machine(negotiator, machine);
    }
    board_post(&negotiator->board, machine);
    return 0;
}

void negotiator_drop_machine(struct negotiator *negotiator, const char *host)
{
    struct machine *machine = g_tree_lookup(negotiator->machines, host);

    if (!machine)
        return;
    negotiator_tick(negotiator);
    negotiator_close_machine(negotiator, machine);
    reservation_end(negotiator, machine);
    set_changing(negotiator, machine, false);
    set_weight(negotiator, machine, 0);
    machine->grants_sent = machine->forgotten_ms = 0;
    g_tree_remove(negotiator->machines, host);
    g_hash_table_insert(negotiator->absent, machine->host, machine);
    await(negotiator, machine, holdings_strand(negotiator, machine));
}

const struct machine *negotiator_machine_after(const struct negotiator *negotiator,
                                               const char *host)
{
    GTreeNode *node = g_tree_upper_bound(negotiator->machines, host);

    return node ? g_tree_node_value(node) : NULL;
}

/* Time */

static bool watches_clock(const struct negotiator *negotiator)
{
    return negotiator->board.open > 0 &&
           (negotiator->changing_wishes > 0 ||
            (negotiator->changing_machines > 0 && g_hash_table_size(negotiator->wishes) > 0));
}

static void unsettle_clock_readers(struct negotiator *negotiator)
{
    GHashTableIter each;
    void *item;

    negotiator->clock_watch_ms = NEVER;
    for (guint i = negotiator->board.first_fresh; i-- > 0;) {
        struct machine *machine = listing_at(&negotiator->board, i)->machine;

        if (machine && machine->changing)
            board_post(&negotiator->board, machine);
    }
    g_hash_table_iter_init(&each, negotiator->wishes);
    while (g_hash_table_iter_next(&each, &item, NULL)) {
        struct wish *wish = item;

        wish->settled &= !wish->changing;
        wish_wake(negotiator, wish);
    }
}

int64_t negotiator_run(struct negotiator *negotiator)
{
    int64_t review_ms;
    int64_t next_ms;

    negotiator_tick(negotiator);
    if (now_of(negotiator) >= negotiator->forgetting_ms)
        forget_absent(negotiator);
    if (now_of(negotiator) >= negotiator->clock_watch_ms)
        unsettle_clock_readers(negotiator);
    holdings_expire_promises(negotiator);
    granting_run(negotiator);
    review_ms = recalls_run(negotiator);
    if (negotiator->clock_watch_ms == NEVER && watches_clock(negotiator))
        negotiator->clock_watch_ms = now_of(negotiator) + CLOCK_WATCH_MS;
    next_ms = holdings_expire_promises(negotiator);
    next_ms = MIN(next_ms, MIN(review_ms, negotiator->clock_watch_ms));
    if (g_hash_table_size(negotiator->held_back) > 0)
        next_ms = MIN(next_ms, negotiator->retry_ms);
    if (negotiator_is_behind(negotiator))
        next_ms = MIN(next_ms, MAX(backlogs_due_ms(negotiator), now_of(negotiator) + 1));
    return MIN(next_ms, negotiator->forgetting_ms);
}

/* Rules */

static gboolean collect(void *host XP_UNUSED, void *machine, void *list)
{
    *(GList **)list = g_list_prepend(*(GList **)list, machine);
    return FALSE;
}

/* They are evaluated against classes, as a machine's own expressions are. */
static void learn_reads_of_rules(struct negotiator *negotiator)
{
    struct classad *ad = classad_new();

    if (negotiator->rules->preemption)
        classad_set(ad, "PreemptionRequirements", negotiator->rules->preemption);
    classad_set(ad, "MaxJobRetirementTime", negotiator->rules->retirement);
    learn_reads(negotiator, ad);
    classad_unref(ad);
}

void negotiator_set_rules(struct negotiator *negotiator, struct sharing_rules *rules)
{
    g_autoptr(GList) wishes = g_hash_table_get_keys(negotiator->wishes);
    g_autoptr(GList) machines = g_hash_table_get_values(negotiator->absent);
    struct sharing_rules *earlier = negotiator->rules;

    negotiator_tick(negotiator);
    g_tree_foreach(negotiator->machines, collect, &machines);
    for (GList *each = wishes; each; each = each->next)
        wish_withdraw(negotiator, each->data);
    for (GList *each = machines; each; each = each->next)
        holdings_discharge(negotiator, each->data);

    negotiator->rules = rules;
    accounts_set_rules(&negotiator->accounts, rules);
    sharing_rules_free(earlier);
    update_quotas(negotiator);

    for (GList *each = machines; each; each = each->next)
        holdings_charge(negotiator, each->data);
    for (GList *each = wishes; each; each = each->next)
        wish_enrol(negotiator, each->data);
    learn_reads_of_rules(negotiator);
}

/* The negotiator as a whole */

const struct machine_reads *negotiator_reads(const struct negotiator *negotiator)
{
    return &negotiator->reads;
}

struct accounts *negotiator_accounts(struct negotiator *negotiator)
{
    negotiator_tick(negotiator);
    return &negotiator->accounts;
}

static int compare_hosts(const void *a, const void *b)
{
    return strcmp(a, b);
}

struct negotiator *negotiator_new(const struct negotiator_actions *actions, void *context,
                                  int64_t first_claim)
{
    struct negotiator *negotiator = g_new(struct negotiator, 1);

    *negotiator = (struct negotiator){
        .actions = actions,
        .context = context,
        .next_claim = first_claim,
        .gates = gates_new(),
        .machines = g_tree_new(compare_hosts),
        .absent = g_hash_table_new(g_str_hash, g_str_equal),
        .wishes = wishes_new(),
        .unsettled = g_hash_table_new(NULL, NULL),
        .held_back = g_hash_table_new(NULL, NULL),
        .behind = g_hash_table_new(NULL, NULL),
        .keepers = g_hash_table_new(NULL, NULL),
        .bundling = g_hash_table_new(NULL, NULL),
        .promises = g_hash_table_new(g_int64_hash, g_int64_equal),
        .crews = g_hash_table_new(g_int64_hash, g_int64_equal),
        .retry_ms = NEVER,
        .clock_watch_ms = NEVER,
        .forgetting_ms = NEVER,
    };
    machine_reads_init(&negotiator->reads);
    board_init(&negotiator->board);
    tastes_init(&negotiator->tastes, &negotiator->board, &negotiator->reads);
    accounts_init(&negotiator->accounts);
    return negotiator;
}

void negotiator_free(struct negotiator *negotiator)
{
    g_autoptr(GList) machines = g_hash_table_get_values(negotiator->absent);

    negotiator_drop_schedd(negotiator, NULL);
    g_tree_foreach(negotiator->machines, collect, &machines);
    for (GList *each = machines; each; each = each->next) {
        holdings_end_all(negotiator, each->data);
        machine_free(each->data);
    }
    tastes_clear(&negotiator->tastes);
    board_clear(&negotiator->board);
    machine_reads_clear(&negotiator->reads);
    accounts_clear(&negotiator->accounts);
    sharing_rules_free(negotiator->rules);
    g_tree_unref(negotiator->machines);
    g_hash_table_unref(negotiator->gates);
    g_hash_table_unref(negotiator->absent);
    g_hash_table_unref(negotiator->wishes);
    g_hash_table_unref(negotiator->unsettled);
    g_hash_table_unref(negotiator->held_back);
    g_hash_table_unref(negotiator->behind);
    g_hash_table_unref(negotiator->keepers);
    g_hash_table_unref(negotiator->bundling);
    g_hash_table_unref(negotiator->promises);
    g_hash_table_unref(negotiator->crews);
    g_free(negotiator);
}
