/* Each group has a *line*: a binary heap of the groups or accounts right below it. */
#include "matchmaker/lineup.h"

/* A group goes by the first account below it. */
struct spot {
    struct account *account;
    void *item;
    GArray *line; /* NULL for an account */
    double load;  /* of an account; 0 for a group */
};

struct lineup {
    const struct accounts *accounts;
    GHashTable *lines; /* by group */
    GArray *root;
    bool is_ordered;
};

static struct spot *spot_at(const GArray *line, guint index)
{
    return &g_array_index(line, struct spot, index);
}

static GArray *line_of(struct lineup *lineup, const struct group *group)
{
    GArray *line = g_hash_table_lookup(lineup->lines, group);

    if (line)
        return line;
    line = g_array_new(FALSE, FALSE, sizeof(struct spot));
    g_hash_table_insert(lineup->lines, (void *)group, line);
    if (group->parent)
        g_array_append_vals(line_of(lineup, group->parent), &(struct spot){ .line = line }, 1);
    return line;
}

struct lineup *lineup_new(const struct accounts *accounts)
{
    struct lineup *lineup = g_new(struct lineup, 1);

    *lineup = (struct lineup){
        .accounts = accounts,
        .lines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    lineup->root = line_of(lineup, accounts->groups->root);
    return lineup;
}

void lineup_free(struct lineup *lineup)
{
    g_hash_table_unref(lineup->lines);
    g_free(lineup);
}

void lineup_add(struct lineup *lineup, struct account *account, void *item)
{
    struct spot spot = { account, item, .load = account_load(lineup->accounts, account) };

    g_array_append_val(line_of(lineup, account->leaf), spot);
}

static bool precedes(const struct lineup *lineup, const struct spot *a, const struct spot *b)
{
    if (a->load != b->load)
        return a->load < b->load;
    return account_compare(lineup->accounts, a->account, b->account) < 0;
}

static void sift_down(const struct lineup *lineup, GArray *line, guint index)
{
    struct spot moving = *spot_at(line, index);

    for (guint child; (child = 2 * index + 1) < line->len; index = child) {
        if (child + 1 < line->len &&
            precedes(lineup, spot_at(line, child + 1), spot_at(line, child)))
            child++;
        if (!precedes(lineup, spot_at(line, child), &moving))
            break;
        *spot_at(line, index) = *spot_at(line, child);
    }
    *spot_at(line, index) = moving;
}

static void take_first_of_line(struct spot *group)
{
    group->account = spot_at(group->line, 0)->account;
    group->item = spot_at(group->line, 0)->item;
}

static void order(const struct lineup *lineup, GArray *line)
{
    for (guint i = line->len; i-- > 0;) {
        struct spot *spot = spot_at(line, i);

        if (spot->line) {
            order(lineup, spot->line);
            take_first_of_line(spot);
        }
        sift_down(lineup, line, i);
    }
}

void *lineup_first(struct lineup *lineup)
{
    if (!lineup->is_ordered)
        order(lineup, lineup->root);
    lineup->is_ordered = true;
    return lineup->root->len > 0 ? spot_at(lineup->root, 0)->item : NULL;
}

/* Returns whether any is left in the line. */
static bool advance(const struct lineup *lineup, GArray *line, bool stays)
{
    struct spot *first = spot_at(line, 0);

    if (!first->line)
        first->load = account_load(lineup->accounts, first->account);
    else if ((stays = advance(lineup, first->line, stays)))
        take_first_of_line(first);
    if (!stays)
        g_array_remove_index_fast(line, 0);
    if (line->len > 0)
        sift_down(lineup, line, 0);
    return line->len > 0;
}

void lineup_advance(struct lineup *lineup, bool stays)
{
    advance(lineup, lineup->root, stays);
}
