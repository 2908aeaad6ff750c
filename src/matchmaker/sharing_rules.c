#include "matchmaker/sharing_rules.h"

#include <math.h>
#include <string.h>

#include "config/value_text.h"

int64_t units_of(double amount)
{
    return amount > 0 ? llround(fmin(amount * UNIT, NO_CAP)) : 0;
}

double sharing_rules_number(const struct classad_expr *expr, const struct classad *my,
                            const struct classad *target)
{
    double number = 0;

    classad_expr_real(expr, my, target, &number);
    return fmax(fmin(number, NO_CAP), -NO_CAP);
}

/* Groups */

static void clear_group_rule(void *data)
{
    struct group_rule *rule = data;

    g_free(rule->name);
    g_strfreev(rule->members);
}

static struct group_rule group_rule_of(const struct config *config, const char *name)
{
    g_autofree char *quota = g_strconcat("GROUP_QUOTA_", name, NULL);
    g_autofree char *dynamic = g_strconcat("GROUP_QUOTA_DYNAMIC_", name, NULL);
    g_autofree char *surplus = g_strconcat("GROUP_ACCEPT_SURPLUS_", name, NULL);
    g_autofree char *members = g_strconcat("GROUP_MEMBERS_", name, NULL);

    return (struct group_rule){
        .name = g_ascii_strdown(name, -1),
        .quota = config_string(config, quota) ? units_of(config_real(config, quota)) : -1,
        .fraction = config_string(config, dynamic) ? config_real(config, dynamic) : 0,
        .takes_surplus =
            config_bool(config, config_string(config, surplus) ? surplus : "GROUP_ACCEPT_SURPLUS"),
        .members = config_string(config, members) ? config_list(config, members) : NULL,
    };
}

static void add_names(GPtrArray *all, char **names)
{
    for (char **name = names; *name; name++)
        g_ptr_array_add(all, g_strdup(*name));
    g_strfreev(names);
}

static GArray *read_groups(const struct config *config)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct group_rule));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    g_array_set_clear_func(groups, clear_group_rule);
    add_names(names, config_list(config, "GROUP_NAMES"));
    add_names(names, config_members(config, "GROUP_QUOTA_*"));
    add_names(names, config_members(config, "GROUP_QUOTA_DYNAMIC_*"));
    if (names->len > 0)
        value_text_sort((char **)names->pdata, names->len, true);
    for (guint i = 0; i < names->len; i++) {
        if (i == 0 || g_ascii_strcasecmp(names->pdata[i], names->pdata[i - 1]) != 0) {
            struct group_rule rule = group_rule_of(config, names->pdata[i]);

            g_array_append_val(groups, rule);
        }
    }
    return groups;
}

/* Limits */

static void read_limits(GHashTable *limits, const struct config *config, const char *before,
                        const char *after, const char *key_ending)
{
    g_autofree char *family = g_strconcat(before, "*", after, NULL);
    g_auto(GStrv) members = config_members(config, family);

    for (char **member = members; *member; member++) {
        g_autofree char *setting = g_strconcat(before, *member, after, NULL);
        g_autofree char *key = g_strconcat(*member, key_ending, NULL);
        int64_t cap = units_of(config_real(config, setting));

        g_hash_table_insert(limits, g_ascii_strdown(key, -1), g_memdup2(&cap, sizeof cap));
    }
}

int64_t sharing_rules_limit(const struct sharing_rules *rules, const char *name)
{
    g_autofree char *set = g_strndup(name, strcspn(name, ".") + 1);
    const int64_t *cap = g_hash_table_lookup(rules->limits, name);

    if (!cap)
        cap = g_hash_table_lookup(rules->limits, set);
    return cap ? *cap : rules->default_limit;
}

bool sharing_rules_lists(const struct sharing_rules *rules, char *const *patterns,
                         const char *owner)
{
    for (; *patterns; patterns++) {
        bool is_whole = strchr(*patterns, '@') || strcmp(*patterns, "*") == 0;
        g_autofree char *pattern =
            g_strconcat(*patterns, is_whole ? NULL : "@", rules->domain, NULL);

        if (value_text_matches(pattern, owner))
            return true;
    }
    return false;
}

static struct classad_expr *read_preemption(const struct config *config)
{
    bool is_off =
        g_ascii_strcasecmp(config_string(config, "PREEMPTION_REQUIREMENTS"), "false") == 0;

    return is_off ? NULL : config_expr(config, "PREEMPTION_REQUIREMENTS");
}

struct sharing_rules *sharing_rules_new(const struct config *config, const char *domain,
                                        bool is_personal)
{
    struct sharing_rules *rules = g_new(struct sharing_rules, 1);
    int64_t running_cap = config_int(config, "MAX_RUNNING_JOBS_PER_OWNER");

    *rules = (struct sharing_rules){
        .domain = g_strdup(domain),
        .half_life_ms = (double)config_int(config, "PRIORITY_HALFLIFE") * 1000,
        .default_factor = config_real(config, "DEFAULT_PRIO_FACTOR"),
        .running_cap = running_cap > 0 ? running_cap * UNIT : NO_CAP,
        .reservation_delay_ms = config_int(config, "RESERVATION_DELAY") * 1000,
        .backfill_horizon_ms = config_int(config, "BACKFILL_HORIZON") * 1000,
        .default_lease_s = config_int(config, "JOB_DEFAULT_LEASE_DURATION"),
        .delegates =
            is_personal ? g_strsplit("*", ",", 1) : config_list(config, "ACCOUNTING_DELEGATES"),
        .groups = read_groups(config),
        .limits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .default_limit = units_of(config_real(config, "CONCURRENCY_LIMIT_DEFAULT")),
        .slot_weight = config_expr(config, "SLOT_WEIGHT"),
        .preemption = read_preemption(config),
        .retirement = config_expr(config, "MAXJOBRETIREMENTTIME"),
    };
    read_limits(rules->limits, config, "", "_LIMIT", "");
    read_limits(rules->limits, config, "CONCURRENCY_LIMIT_DEFAULT_", "", ".");
    return rules;
}

void sharing_rules_free(struct sharing_rules *rules)
{
    if (!rules)
        return;
    g_free(rules->domain);
    g_strfreev(rules->delegates);
    g_array_unref(rules->groups);
    g_hash_table_unref(rules->limits);
    classad_expr_unref(rules->slot_weight);
    classad_expr_unref(rules->preemption);
    classad_expr_unref(rules->retirement);
    g_free(rules);
}
