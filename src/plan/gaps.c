/* gaps.c - a set is a treap, ordered by start. Each node knows the latest end and the most room at
 * or below it, so that a search enters no branch in vain, but for those on the way to `ready`. */
#include "plan/gaps.h"

#include <float.h>
#include <glib.h>
#include <string.h>

struct gap_node {
    struct gap gap;
    double room; /* no longer task fits */
    double most_room;
    double latest_end;
    int before;
    int after;
};

void gaps_clear(struct gaps *gaps)
{
    g_free(gaps->nodes);
}

static void reserve(struct gaps *gaps, int count)
{
    if (count > gaps->capacity) {
        gaps->capacity = 2 * count;
        gaps->nodes = g_renew(struct gap_node, gaps->nodes, gaps->capacity);
    }
}

void gaps_assign(struct gaps *gaps, const struct gaps *from)
{
    reserve(gaps, from->count);
    if (from->count > 0)
        memcpy(gaps->nodes, from->nodes, from->count * sizeof *gaps->nodes);
    gaps->margin = from->margin;
    gaps->count = from->count;
    gaps->spare = from->spare;
}

/* The treap */

/* In place of a random number. */
static guint32 weight_of(guint32 number)
{
    number *= 0x9e3779b1;
    return (number ^ number >> 15) * 0x85ebca6b;
}

static bool comes_before(const struct gap_node *nodes, int one, int other)
{
    double start = nodes[one].gap.start, other_start = nodes[other].gap.start;

    return start < other_start || (start == other_start && one < other);
}

static int sum_up(struct gap_node *nodes, int number)
{
    struct gap_node *node = &nodes[number];
    const struct gap_node *before = &nodes[node->before], *after = &nodes[node->after];

    node->most_room = MAX(node->room, MAX(before->most_room, after->most_room));
    node->latest_end = MAX(node->gap.end, MAX(before->latest_end, after->latest_end));
    return number;
}

/* Parts a set into the gaps before and after one that it lacks. */
static void split(struct gap_node *nodes, int set, int pivot, int *before, int *after)
{
    if (set == NO_GAP) {
        *before = *after = NO_GAP;
    } else if (comes_before(nodes, set, pivot)) {
        split(nodes, nodes[set].after, pivot, &nodes[set].after, after);
        *before = sum_up(nodes, set);
    } else {
        split(nodes, nodes[set].before, pivot, before, &nodes[set].before);
        *after = sum_up(nodes, set);
    }
}

static int join(struct gap_node *nodes, int before, int after)
{
    if (before == NO_GAP || after == NO_GAP)
        return before == NO_GAP ? after : before;
    if (weight_of(before) > weight_of(after)) {
        nodes[before].after = join(nodes, nodes[before].after, after);
        return sum_up(nodes, before);
    }
    nodes[after].before = join(nodes, before, nodes[after].before);
    return sum_up(nodes, after);
}

static int *branch_for(struct gap_node *nodes, int set, int number)
{
    return comes_before(nodes, number, set) ? &nodes[set].before : &nodes[set].after;
}

static void insert(struct gap_node *nodes, int *set, int number)
{
    if (*set == NO_GAP || weight_of(number) > weight_of(*set)) {
        split(nodes, *set, number, &nodes[number].before, &nodes[number].after);
        *set = number;
    } else {
        insert(nodes, branch_for(nodes, *set, number), number);
    }
    sum_up(nodes, *set);
}

static void cut_out(struct gap_node *nodes, int *set, int number)
{
    if (*set == number) {
        *set = join(nodes, nodes[number].before, nodes[number].after);
    } else {
        cut_out(nodes, branch_for(nodes, *set, number), number);
        sum_up(nodes, *set);
    }
}

/* Gaps */

static int new_number(struct gaps *gaps)
{
    int spare = gaps->spare;

    if (spare != NO_GAP) {
        gaps->spare = gaps->nodes[spare].after;
        return spare;
    }
    reserve(gaps, gaps->count + 2);
    if (gaps->count == 0)
        gaps->nodes[gaps->count++] = (struct gap_node){ .most_room = -1, .latest_end = -1 };
    return gaps->count++;
}

void gaps_add(struct gaps *gaps, int *set, struct gap gap)
{
    int number = new_number(gaps);
    double room = MIN(gap.end - gap.start, (gap.fence - gap.start) / (1 + gaps->margin));

    /* A sum may be rounded into a gap that the difference calls too short. */
    gaps->nodes[number] = (struct gap_node){ .gap = gap, .room = room + gap.end * 4 * DBL_EPSILON };
    insert(gaps->nodes, set, number);
}

struct gap gaps_take(struct gaps *gaps, int *set, int number)
{
    cut_out(gaps->nodes, set, number);
    gaps->nodes[number].after = gaps->spare;
    gaps->spare = number;
    return gaps->nodes[number].gap;
}

static bool fits(const struct gaps *gaps, const struct gap *gap, double ready, double length)
{
    double finish = MAX(ready, gap->start) + length;

    return finish <= gap->end && finish + length * gaps->margin <= gap->fence;
}

int gaps_find(const struct gaps *gaps, int set, double ready, double latest, double length)
{
    while (set != NO_GAP) {
        const struct gap_node *node = &gaps->nodes[set];
        int found;

        if (node->most_room < length || node->latest_end < ready + length)
            break;
        found = gaps_find(gaps, node->before, ready, latest, length);
        if (found != NO_GAP || node->gap.start > latest)
            return found;
        if (node->room >= length && fits(gaps, &node->gap, ready, length))
            return set;
        set = node->after;
    }
    return NO_GAP;
}

double gaps_start(const struct gaps *gaps, int number)
{
    return gaps->nodes[number].gap.start;
}
