#include "simulation/plot.h"

#include "simulation/chance.h"

enum { DEEPEST = 5 };

static int part_count;

static bool is_loop(const struct part *part)
{
    return part->kind == PART_FOR || part->kind == PART_WHILE;
}

const struct part *part_child(const struct part *part, int index)
{
    return part->children[is_loop(part) ? 0 : index];
}

static struct part *part_new(int calls, int depth);

static void choose_manner(struct part *part)
{
    static const enum part_join joins[] = { JOINS_ALL, JOINS_ALL, JOINS_ANY, JOINS_WHEN };

    part->width = (int)chance_between(part->kind == PART_WHILE, part->count - 1);
    part->join = CHANCE_OF(joins);
    part->quota = part->join == JOINS_ALL   ? part->count
                  : part->join == JOINS_ANY ? 1
                                            : (int)chance_between(1, part->count);
}

static void fill_controller(struct part *part, int calls, int depth)
{
    part->is_parallel = chance_one_in(2);
    part->count = (int)chance_between(2, MIN(calls, MOST_CHILDREN));
    if (part->kind == PART_SWITCH && !part->is_parallel)
        part->count = 1;
    if (part->is_parallel)
        choose_manner(part);
    for (int i = 0; i < (is_loop(part) ? 1 : part->count); i++)
        part->children[i] = part_new(calls / part->count, depth + 1);
}

static void fill_try(struct part *part, int calls, int depth)
{
    part->children[TRY_BODY] = part_new(calls, depth + 1);
    if (!chance_one_in(4))
        part->children[TRY_CATCH] = part_new((int)chance_between(1, 2), depth + 2);
    if (!part->children[TRY_CATCH] || chance_one_in(2))
        part->children[TRY_FINALLY] = part_new((int)chance_between(1, 2), depth + 2);
    part->throws_on = chance_one_in(4);
}

static enum part_kind choose_kind(int calls, int depth)
{
    if (depth >= DEEPEST || (calls == 1 && !chance_one_in(4)))
        return PART_CALL;
    if (calls == 1 || chance_one_in(4))
        return chance_one_in(3) ? PART_PROCESS : PART_TRY;
    return chance_between(PART_BLOCK, PART_WHILE);
}

/* With about so many calls, apart from those of handlers. */
static struct part *part_new(int calls, int depth)
{
    struct part *part = g_new(struct part, 1);

    *part = (struct part){ choose_kind(calls, depth), .number = ++part_count };
    if (part->kind == PART_CALL)
        part->retries = chance_one_in(3) ? (int)chance_between(1, 2) : 0;
    else if (part->kind == PART_PROCESS)
        part->children[0] = part_new(calls, depth + 1);
    else if (part->kind == PART_TRY)
        fill_try(part, calls, depth);
    else
        fill_controller(part, calls, depth);
    return part;
}

struct part *plot_new(void)
{
    return part_new((int)chance_between(4, 14), 0);
}
