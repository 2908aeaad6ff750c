#include "mpiexec/roster.h"

#include <inttypes.h>

void roster_init(struct roster *roster, const struct layout *layout)
{
    *roster = (struct roster){ .layout = layout };
    roster_grow(roster);
    for (int first = 0, end; first < roster->count; first = end) {
        end = layout_site_end(layout, first);
        for (int member = first; member < end; member++)
            roster->of[member].leader = first;
    }
}

void roster_grow(struct roster *roster)
{
    roster->of = g_renew(struct roster_entry, roster->of, layout_member_count(roster->layout));
    while (roster->count < layout_member_count(roster->layout))
        roster->of[roster->count++] = (struct roster_entry){ .leader = -1 };
}

void roster_clear(struct roster *roster)
{
    for (int i = 0; i < layout_member_count(roster->layout); i++) {
        g_free(roster->of[i].contact);
        g_free(roster->of[i].computer);
        g_free(roster->of[i].doing);
    }
    g_free(roster->of);
}

void roster_note_loss(struct roster *roster, int member, enum level level, bool is_silent)
{
    for (int i = 0; i < roster->count; i++) {
        if (i == member || (level == LEVEL_SITE && roster->of[i].leader == member)) {
            roster->of[i].is_lost = true;
            roster->of[i].is_silent |= is_silent;
        }
    }
}

bool roster_awaits(const struct roster *roster, int member)
{
    const struct roster_entry *entry = &roster->of[member];

    return entry->contact && !entry->pid && !entry->site_pid && !entry->is_lost;
}

bool roster_is_busy(const struct roster *roster)
{
    for (int i = 0; i < layout_member_count(roster->layout); i++) {
        if (roster->of[i].pid && !roster->of[i].is_done && !roster->of[i].is_lost)
            return true;
    }
    return false;
}

int *roster_crowds(const struct roster *roster)
{
    const struct layout *layout = roster->layout;
    g_autoptr(GHashTable) by_computer = g_hash_table_new(g_str_hash, g_str_equal);
    int *crowds = g_new(int, layout_member_count(layout));

    for (int rank = 0; rank < layout->ranks; rank++) {
        char *computer = roster->of[layout_member_of(layout, rank)].computer;

        g_hash_table_insert(
            by_computer, computer,
            GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(by_computer, computer)) + 1));
    }
    for (int i = 0; i < layout_member_count(layout); i++)
        crowds[i] = GPOINTER_TO_INT(g_hash_table_lookup(by_computer, roster->of[i].computer));
    return crowds;
}

static void add_machine(GString *tree, const struct roster *roster, int member)
{
    const struct roster_entry *entry = &roster->of[member];
    g_autofree char *ranks = entry->doing ? g_strdup(entry->doing)
                                          : layout_ranks_text(roster->layout, member, member + 1);

    if (entry->doing && (entry->is_lost || !entry->pid))
        return;
    g_string_append_printf(tree, "    machine manager on %s, pid %" PRId64 ": %s",
                           layout_member(roster->layout, member)->machine, entry->pid, ranks);
    if (entry->is_lost)
        g_string_append(tree, " (lost)");
    else if (entry->ended_ranks > 0)
        g_string_append_printf(tree, " (%d ended)", entry->ended_ranks);
    g_string_append_c(tree, '\n');
}

char *roster_tree(const struct roster *roster, const char *own_machine, int64_t own_pid)
{
    const struct layout *layout = roster->layout;
    GString *tree = g_string_new(NULL);

    g_string_printf(tree, "global manager on %s, pid %" PRId64 "\n", own_machine, own_pid);
    for (int leader = 0; leader < roster->count; leader++) {
        const struct roster_entry *entry = &roster->of[leader];

        if (entry->leader != leader || (entry->doing && (entry->is_lost || !entry->site_pid)))
            continue;
        g_string_append_printf(tree, "  site manager of %s on %s, pid %" PRId64 "\n",
                               layout_member(layout, leader)->site,
                               layout_member(layout, leader)->machine, entry->site_pid);
        for (int member = 0; member < roster->count; member++) {
            if (roster->of[member].leader == leader)
                add_machine(tree, roster, member);
        }
    }
    return g_string_free(tree, FALSE);
}
