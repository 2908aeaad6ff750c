/* What an expression may read, found without evaluating it. Where the tree cannot tell, the sets
 * hold too much rather than too little, because results are shared on the strength of them. */
#include "classad/function.h"

enum side { MINE = 1, THEIRS = 2 };
enum { NAME_STEPS = 8 };

/* Expressions of `my`, each walked once however many refer to it. */
struct worklist {
    GHashTable *seen;
    GPtrArray *pending;
};

struct walk {
    struct classad_reads *reads;
    const struct classad *my;
    /* In the first argument of countMatches() and its like, names are looked up from an ad that
     * may be nested in either side. */
    bool displaced;
    struct worklist lists[2]; /* by `displaced` */
};

static void walk_expr(struct walk *walk, const struct classad_expr *expr);

static void note_name(struct walk *walk, const struct ca_name *key, int sides)
{
    const struct classad_expr *expr = ca_ad_find(walk->my, key);
    struct worklist *list = &walk->lists[walk->displaced];

    classad_meter.work += NAME_STEPS;
    if (walk->displaced)
        sides = MINE | THEIRS;
    if (key->role == CA_ROLE_CURRENT_TIME)
        walk->reads->changing = true;
    else if (key->role != CA_ROLE_NONE)
        walk->reads->unknown = true; /* a whole ad, taken as a value */
    if (sides & THEIRS)
        g_hash_table_add(walk->reads->target, (char *)key->text);
    if (sides & MINE)
        g_hash_table_add(walk->reads->my, (char *)key->text);
    if (sides & MINE && expr && expr->kind != CA_LITERAL &&
        g_hash_table_add(list->seen, (void *)expr))
        g_ptr_array_add(list->pending, (void *)expr);
}

/* The side that MY, TARGET or the like stands for; 0 if base is anything else. */
static int side_named_by(const struct walk *walk, const struct classad_expr *base)
{
    if (base->kind != CA_REFERENCE || base->key->role == CA_ROLE_NONE ||
        base->key->role == CA_ROLE_CURRENT_TIME || ca_ad_find(walk->my, base->key))
        return 0;
    return base->key->role == CA_ROLE_TARGET ? THEIRS : MINE;
}

/* What a nested ad lacks is looked for in the ad around it, which may be either side. */
static void walk_select(struct walk *walk, const struct classad_expr *expr)
{
    int side = side_named_by(walk, ca_operand(expr, 0));

    if (!side)
        walk_expr(walk, ca_operand(expr, 0));
    note_name(walk, expr->key, side ? side : MINE | THEIRS);
}

static void walk_operands(struct walk *walk, const struct classad_expr *expr)
{
    for (size_t i = 0; i < expr->count; i++)
        walk_expr(walk, ca_operand(expr, i));
}

static void walk_subscript(struct walk *walk, const struct classad_expr *expr)
{
    int side = side_named_by(walk, ca_operand(expr, 0));
    const char *text = ca_expr_string(ca_operand(expr, 1));
    const struct ca_name *name = side && text ? ca_name_intern_computed(text) : NULL;

    if (name)
        note_name(walk, name->key, side);
    else
        walk_operands(walk, expr);
}

static void walk_call(struct walk *walk, const struct classad_expr *call)
{
    unsigned traits = call->binding ? call->binding->function->traits : 0;
    bool displaced = walk->displaced;

    if (traits & CA_CHANGING || (traits & CA_NOW_BY_DEFAULT && call->count == 0))
        walk->reads->changing = true;
    if (traits & CA_READS_ANYTHING)
        walk->reads->unknown = true;
    for (size_t i = 0; i < call->count; i++) {
        walk->displaced = displaced || (i == 0 && traits & CA_DISPLACES);
        walk_expr(walk, ca_operand(call, i));
    }
    walk->displaced = displaced;
}

static void walk_expr(struct walk *walk, const struct classad_expr *expr)
{
    classad_meter.work++;
    switch (expr->kind) {
    case CA_REFERENCE:
        note_name(walk, expr->key, ca_ad_find(walk->my, expr->key) ? MINE : MINE | THEIRS);
        break;
    case CA_ABSOLUTE:
        note_name(walk, expr->key, MINE);
        break;
    case CA_SELECT:
        walk_select(walk, expr);
        break;
    case CA_SUBSCRIPT:
        walk_subscript(walk, expr);
        break;
    case CA_CALL:
        walk_call(walk, expr);
        break;
    case CA_RECORD:
        for (size_t i = 0; i < classad_count(expr->ad); i++)
            walk_expr(walk, classad_expr_at(expr->ad, i));
        break;
    default:
        walk_operands(walk, expr);
    }
}

static struct walk begin(struct classad_reads *reads, const struct classad *my)
{
    struct walk walk = { .reads = reads, .my = my };

    for (size_t i = 0; i < G_N_ELEMENTS(walk.lists); i++)
        walk.lists[i] = (struct worklist){ g_hash_table_new(NULL, NULL), g_ptr_array_new() };
    return walk;
}

/* A displaced expression leads only to more of its kind, so that list goes last. */
static void finish(struct walk *walk)
{
    for (size_t i = 0; i < G_N_ELEMENTS(walk->lists); i++) {
        struct worklist *list = &walk->lists[i];

        walk->displaced = i;
        for (size_t next = 0; next < list->pending->len; next++)
            walk_expr(walk, list->pending->pdata[next]);
        g_hash_table_unref(list->seen);
        g_ptr_array_unref(list->pending);
    }
}

void classad_reads_init(struct classad_reads *reads)
{
    *reads = (struct classad_reads){
        .my = g_hash_table_new(g_str_hash, g_str_equal),
        .target = g_hash_table_new(g_str_hash, g_str_equal),
    };
}

void classad_reads_clear(struct classad_reads *reads)
{
    g_clear_pointer(&reads->my, g_hash_table_unref);
    g_clear_pointer(&reads->target, g_hash_table_unref);
}

void classad_reads_add(struct classad_reads *reads, const struct classad_expr *expr,
                       const struct classad *my)
{
    struct walk walk = begin(reads, my);

    walk_expr(&walk, expr);
    finish(&walk);
}

void classad_reads_add_attribute(struct classad_reads *reads, const char *name,
                                 const struct classad *my)
{
    struct walk walk = begin(reads, my);

    note_name(&walk, ca_name_intern(name)->key, MINE);
    finish(&walk);
}

void classad_reads_add_all(struct classad_reads *reads, const struct classad *my)
{
    struct walk walk = begin(reads, my);

    for (const struct classad *ad = my; ad; ad = ad->parent) {
        for (size_t i = 0; i < ad->count; i++)
            walk_expr(&walk, classad_expr_at(ad, i));
    }
    finish(&walk);
}
