#include "matchmaker/groups.h"

#include <math.h>
#include <string.h>

static struct group *node_new(struct group *parent)
{
    struct group *node = g_new0(struct group, 1);

    node->parent = parent;
    node->depth = parent ? parent->depth + 1 : 0;
    return node;
}

static struct group *group_new(struct group *parent, const struct group_rule *rule)
{
    struct group *group = node_new(parent);

    group->rule = rule;
    group->leaf = node_new(group);
    return group;
}

static void group_free(void *group)
{
    g_free(((struct group *)group)->leaf);
    g_free(group);
}

struct groups *groups_new(const struct sharing_rules *rules)
{
    struct groups *groups = g_new(struct groups, 1);

    groups->root = group_new(NULL, NULL);
    groups->nice = node_new(groups->root);
    groups->nice->quota = -1;
    groups->named = g_ptr_array_new_with_free_func(group_free);
    groups->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rules->groups->len; i++) {
        const struct group_rule *rule = &g_array_index(rules->groups, struct group_rule, i);
        struct group *group = group_new(groups_find(groups, rule->name), rule);

        g_ptr_array_add(groups->named, group);
        g_hash_table_insert(groups->by_name, rule->name, group);
    }
    return groups;
}

void groups_free(struct groups *groups)
{
    if (!groups)
        return;
    g_hash_table_unref(groups->by_name);
    g_ptr_array_unref(groups->named);
    g_free(groups->nice);
    group_free(groups->root);
    g_free(groups);
}

/* A fraction is rounded up to whole slots, or a small pool would have some that nobody may use. */
static int64_t quota_of(const struct group *group)
{
    int64_t exact = llround(group->rule->fraction * (double)group->parent->quota);

    return group->rule->quota >= 0 ? group->rule->quota : (exact + UNIT - 1) / UNIT * UNIT;
}

void groups_set_total(struct groups *groups, int64_t total)
{
    groups->root->quota = groups->root->leaf->quota = total;
    for (guint i = 0; i < groups->named->len; i++) {
        struct group *group = groups->named->pdata[i];
        struct group *rest = group->parent->leaf;

        group->quota = group->leaf->quota = quota_of(group);
        rest->quota = MAX(rest->quota - group->quota, 0);
    }
}

struct group *groups_find(const struct groups *groups, const char *name)
{
    g_autofree char *rest = g_ascii_strdown(name, -1);
    struct group *group;
    char *dot;

    while (!(group = g_hash_table_lookup(groups->by_name, rest)) && (dot = strrchr(rest, '.')))
        *dot = '\0';
    return group ? group : groups->root;
}

int64_t group_cap(const struct group *group)
{
    return !group->rule || group->rule->takes_surplus ? NO_CAP : group->quota;
}

void group_count(struct group *leaf, int64_t weight)
{
    for (struct group *group = leaf; group; group = group->parent)
        group->held += weight;
}

/* It is under 1 just while a whole slot of the quota is unused. So quotas are met first, and the
 * surplus is then divided in proportion to them. */
static double fullness(const struct group *group)
{
    if (group->quota < 0)
        return INFINITY;
    return ((double)group->held + UNIT / 2.0) / (double)MAX(group->quota, 1);
}

int group_compare(const struct group *a, const struct group *b)
{
    if (a == b)
        return 0;
    while (a->parent != b->parent) {
        if (a->depth > b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return (fullness(a) > fullness(b)) - (fullness(a) < fullness(b));
}
