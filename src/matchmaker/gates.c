#include "matchmaker/gates.h"

#include <string.h>

#include "base/hash.h"
#include "classad/meter.h"
#include "config/value_text.h"

enum { STEPS_PER_LIMIT = 30, TOLLS_PER_STEP = 8 };

static guint hash_gate(const void *gate)
{
    return xp_hash_text(((const struct gate *)gate)->name);
}

static gboolean same_gate(const void *a, const void *b)
{
    const struct gate *left = a;
    const struct gate *right = b;

    return left->kind == right->kind && strcmp(left->name, right->name) == 0;
}

static void gate_free(void *data)
{
    struct gate *gate = data;

    g_hash_table_unref(gate->holders);
    g_free(gate->name);
    g_free(gate);
}

GHashTable *gates_new(void)
{
    return g_hash_table_new_full(hash_gate, same_gate, gate_free, NULL);
}

struct gate *gates_find(GHashTable *gates, enum gate_kind kind, const char *name)
{
    return g_hash_table_lookup(gates, &(struct gate){ kind, .name = (char *)name });
}

static void clear_toll(void *toll)
{
    struct gate *gate = ((struct toll *)toll)->gate;

    if (--gate->tolls == 0)
        g_hash_table_remove(gate->gates, gate);
}

GArray *tolls_none(void)
{
    GArray *tolls = g_array_new(FALSE, FALSE, sizeof(struct toll));

    g_array_set_clear_func(tolls, clear_toll);
    return tolls;
}

static void add_amount(GArray *tolls, struct gate *gate, int64_t amount)
{
    classad_charge(tolls->len / TOLLS_PER_STEP);
    for (guint i = 0; i < tolls->len; i++) {
        if (toll_at(tolls, i)->gate == gate) {
            g_array_index(tolls, struct toll, i).amount += amount;
            return;
        }
    }
    gate->tolls++;
    g_array_append_vals(tolls, &(struct toll){ gate, amount }, 1);
}

void tolls_add(GArray *sum, const GArray *tolls)
{
    for (guint i = 0; i < tolls->len; i++)
        add_amount(sum, toll_at(tolls, i)->gate, toll_at(tolls, i)->amount);
}

/* The latest word on a gate's cap stands, since a cluster's can be edited. */
static void add_toll(GArray *tolls, GHashTable *gates, struct gate wanted, int64_t amount)
{
    struct gate *gate;

    if (wanted.cap >= NO_CAP)
        return;
    if (!(gate = g_hash_table_lookup(gates, &wanted))) {
        gate = g_new(struct gate, 1);
        *gate = (struct gate){ wanted.kind, g_strdup(wanted.name),
                               .holders = g_hash_table_new(NULL, NULL), .gates = gates };
        g_hash_table_add(gates, gate);
    }
    gate->cap = wanted.cap;
    add_amount(tolls, gate, amount);
}

static void add_limits(GArray *tolls, GHashTable *gates, const struct sharing_rules *rules,
                       const char *text)
{
    g_auto(GStrv) limits = value_text_list(text, COMMAS_AND_BLANKS);

    for (char **limit = limits; *limit; limit++) {
        int64_t amount = terms_cut_count(*limit);

        classad_charge(STEPS_PER_LIMIT);
        add_toll(tolls, gates,
                 (struct gate){ GATE_LIMIT, *limit, .cap = sharing_rules_limit(rules, *limit) },
                 amount);
    }
}

GArray *tolls_new(GHashTable *gates, const struct sharing_rules *rules, const struct terms *terms,
                  const char *owner, const struct group *leaf)
{
    GArray *tolls = tolls_none();

    if (!terms->is_follower)
        add_toll(tolls, gates,
                 (struct gate){ GATE_OWNER, (char *)owner, .cap = rules->running_cap }, UNIT);
    if (terms->cluster && !terms->is_follower)
        add_toll(tolls, gates,
                 (struct gate){ GATE_CLUSTER, terms->cluster, .cap = terms->cluster_cap * UNIT },
                 UNIT);
    if (terms->limits && terms_are_valid(terms))
        add_limits(tolls, gates, rules, terms->limits);
    for (const struct group *group = leaf; group; group = group->parent) {
        if (group->rule)
            add_toll(tolls, gates,
                     (struct gate){ GATE_GROUP, group->rule->name, .cap = group_cap(group) },
                     MAX(terms->weight, 1));
    }
    return tolls;
}

void tolls_pay(const GArray *tolls, void *holder)
{
    for (guint i = 0; i < tolls->len; i++) {
        toll_at(tolls, i)->gate->used += toll_at(tolls, i)->amount;
        g_hash_table_add(toll_at(tolls, i)->gate->holders, holder);
    }
}

void tolls_refund(const GArray *tolls, void *holder)
{
    for (guint i = 0; i < tolls->len; i++) {
        toll_at(tolls, i)->gate->used -= toll_at(tolls, i)->amount;
        g_hash_table_remove(toll_at(tolls, i)->gate->holders, holder);
    }
}

int64_t tolls_amount(const GArray *tolls, const struct gate *gate)
{
    for (guint i = 0; i < tolls->len; i++) {
        if (toll_at(tolls, i)->gate == gate)
            return toll_at(tolls, i)->amount;
    }
    return 0;
}
