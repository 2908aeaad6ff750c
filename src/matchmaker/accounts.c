#include "matchmaker/accounts.h"
#include "base/order.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NAME = 255 };

/* A user who has used nothing counts as having used this, so that factors apply from the start. */
static const double least_usage = 0.5;

/* Names */

static bool is_nice(const char *name)
{
    return g_str_has_prefix(name, NICE_GROUP ".");
}

static struct group *leaf_of(const struct accounts *accounts, const char *name)
{
    g_autofree char *group = g_strndup(name, strcspn(name, "@"));
    char *dot = strrchr(group, '.');

    *(dot ? dot : group) = '\0';
    return is_nice(name) ? accounts->groups->nice : groups_find(accounts->groups, group)->leaf;
}

static bool is_fit_to_show(const char *name)
{
    for (const char *at = name; *at; at++) {
        if (*at == ' ' || g_ascii_iscntrl(*at))
            return false;
    }
    return *name && strlen(name) <= LONGEST_NAME && g_utf8_validate(name, -1, NULL);
}

static bool admits(const struct accounts *accounts, const struct group *group, const char *owner)
{
    while (group->rule && !group->rule->members)
        group = group->parent;
    return !group->rule || sharing_rules_lists(accounts->rules, group->rule->members, owner);
}

/* Every further name would be a further share, so most users have only their own, once for each
 * group that admits them. The domain is always the owner's. */
char *accounts_name_for(const struct accounts *accounts, const char *owner, const char *asked)
{
    const struct group *group = groups_find(accounts->groups, asked);
    const char *prefix = group->rule ? group->rule->name : NULL;

    if (!is_fit_to_show(asked) || strchr(asked, '@') || !admits(accounts, group, owner))
        return g_strdup(owner);
    if (sharing_rules_lists(accounts->rules, accounts->rules->delegates, owner) &&
        !(prefix && strlen(prefix) == strlen(asked)))
        return g_strconcat(prefix ? prefix : "", asked + (prefix ? strlen(prefix) : 0),
                           strrchr(owner, '@'), NULL);
    if (is_nice(asked))
        prefix = NICE_GROUP;
    return prefix ? g_strconcat(prefix, ".", owner, NULL) : g_strdup(owner);
}

struct account *accounts_get(struct accounts *accounts, const char *name)
{
    struct account *account = g_hash_table_lookup(accounts->by_name, name);

    if (!account) {
        account = g_new(struct account, 1);
        *account = (struct account){
            .name = g_strdup(name),
            .leaf = leaf_of(accounts, name),
            .updated_ms = accounts->now_ms,
            .wishes = g_sequence_new(NULL),
            .backlog = g_sequence_new(NULL),
            .link.data = account,
        };
        g_hash_table_insert(accounts->by_name, account->name, account);
    }
    return account;
}

struct account *accounts_find(struct accounts *accounts, const char *name, bool may_make,
                              struct xp_error *err)
{
    g_autofree char *whole =
        g_strconcat(name, strchr(name, '@') ? NULL : "@", accounts->rules->domain, NULL);

    if (g_hash_table_contains(accounts->by_name, whole) || (may_make && is_fit_to_show(name)))
        return accounts_get(accounts, whole);
    xp_fail(err, "there is no user '%.300s'; 'xstatus -users' lists them", whole);
    return NULL;
}

/* Usage */

double account_usage(const struct accounts *accounts, struct account *account)
{
    double elapsed_ms = (double)(accounts->now_ms - account->updated_ms);
    double held = (double)account->held / UNIT;

    if (elapsed_ms > 0) {
        account->usage +=
            (account->usage - held) * expm1(-G_LN2 * elapsed_ms / accounts->rules->half_life_ms);
        account->unsaved_s += held * elapsed_ms / 1000;
        account->changed |= account->held > 0;
        account->updated_ms = accounts->now_ms;
    }
    return account->usage;
}

void account_suppose(struct account *account, int64_t weight)
{
    account->counted += weight;
    group_count(account->leaf, weight);
}

void account_hold(const struct accounts *accounts, struct account *account, int64_t weight)
{
    account_usage(accounts, account);
    account->held += weight;
    account_suppose(account, weight);
}

double account_factor(const struct accounts *accounts, const struct account *account)
{
    return account->factor > 0 ? account->factor : accounts->rules->default_factor;
}

/* Usage follows the share, and so would undo half of a factor that were applied only once. */
double account_priority(const struct accounts *accounts, struct account *account)
{
    double factor = account_factor(accounts, account);

    return factor * (least_usage +
                     account_usage(accounts, account) * factor / accounts->rules->default_factor);
}

double account_load(const struct accounts *accounts, struct account *account)
{
    return ((double)account->counted + UNIT / 2.0) * account_priority(accounts, account);
}

int account_compare(const struct accounts *accounts, struct account *a, struct account *b)
{
    int order = group_compare(a->leaf, b->leaf);
    double difference = order ? order : account_load(accounts, a) - account_load(accounts, b);

    return difference != 0 ? XP_ORDER(difference, 0) : strcmp(a->name, b->name);
}

void account_set_factor(struct account *account, double factor)
{
    account->factor = factor;
    account->changed = true;
}

void account_forgive(const struct accounts *accounts, struct account *account)
{
    account_usage(accounts, account);
    account->usage = 0;
    account->changed = true;
}

/* Storing */

static void clear_record(void *record)
{
    g_free(((struct account_record *)record)->name);
}

GArray *accounts_take_changes(struct accounts *accounts)
{
    GArray *records = g_array_new(FALSE, FALSE, sizeof(struct account_record));
    GHashTableIter each;
    void *item;

    g_array_set_clear_func(records, clear_record);
    g_hash_table_iter_init(&each, accounts->by_name);
    while (g_hash_table_iter_next(&each, NULL, &item)) {
        struct account *account = item;
        struct account_record record = { .usage = account_usage(accounts, account) };

        if (!account->changed)
            continue;
        record.name = g_strdup(account->name);
        record.factor = account->factor;
        record.charged_s = account->unsaved_s;
        g_array_append_val(records, record);
        account->unsaved_s = 0;
        account->changed = false;
    }
    return records;
}

void accounts_restore(struct accounts *accounts, const struct account_record *record,
                      int64_t age_ms)
{
    struct account *account = accounts_get(accounts, record->name);

    account->usage = record->usage;
    account->factor = record->factor;
    account->updated_ms = accounts->now_ms - MAX(age_ms, 0);
}

/* The accounts as a whole */

static void account_free(void *data)
{
    struct account *account = data;

    g_sequence_free(account->wishes);
    g_sequence_free(account->backlog);
    g_free(account->name);
    g_free(account);
}

void accounts_init(struct accounts *accounts)
{
    *accounts = (struct accounts){
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, account_free),
    };
}

void accounts_clear(struct accounts *accounts)
{
    g_hash_table_unref(accounts->by_name);
    groups_free(accounts->groups);
}

static void regroup(void *name, void *account, void *accounts)
{
    ((struct account *)account)->leaf = leaf_of(accounts, name);
}

void accounts_set_rules(struct accounts *accounts, const struct sharing_rules *rules)
{
    groups_free(accounts->groups);
    accounts->rules = rules;
    accounts->groups = groups_new(rules);
    g_hash_table_foreach(accounts->by_name, regroup, accounts);
}
