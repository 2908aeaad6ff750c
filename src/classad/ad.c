#include "classad/ad.h"

#include <string.h>

enum { FIRST_SLOT_COUNT = 16 };

static size_t table_size(size_t slot_count)
{
    return slot_count * sizeof(struct ca_slot) + slot_count / 2 * sizeof(struct ca_name *);
}

static void adopt_table(struct classad *ad, struct ca_slot *slots, size_t slot_count)
{
    ad->slots = slots;
    ad->mask = slot_count - 1;
    ad->names = (const struct ca_name **)(slots + slot_count);
}

static void resize(struct classad *ad, size_t slot_count)
{
    struct classad old = *ad;

    adopt_table(ad, g_malloc0(table_size(slot_count)), slot_count);
    for (size_t i = 0; i < old.count; i++) {
        const struct ca_name *key = old.names[i]->key;

        ad->names[i] = old.names[i];
        *ca_ad_slot(ad, key) = *ca_ad_slot(&old, key);
    }
    g_free(old.slots);
}

struct classad *classad_new(void)
{
    struct classad *ad = g_new(struct classad, 1);

    *ad = (struct classad){ .references = 1 };
    resize(ad, FIRST_SLOT_COUNT);
    return ad;
}

struct classad *classad_ref(const struct classad *ad)
{
    struct classad *shared = (struct classad *)ad;

    shared->references++;
    return shared;
}

void classad_unref(struct classad *ad)
{
    if (!ad || --ad->references > 0)
        return;
    for (size_t i = 0; i < ad->count; i++)
        classad_expr_unref(ca_ad_slot(ad, ad->names[i]->key)->expr);
    classad_unref(ad->parent);
    g_free(ad->slots);
    g_free(ad);
}

struct classad *classad_copy(const struct classad *ad)
{
    struct classad *copy = g_new(struct classad, 1);
    size_t slot_count = (size_t)ad->mask + 1;

    *copy = (struct classad){ .references = 1, .count = ad->count };
    adopt_table(copy, g_memdup2(ad->slots, table_size(slot_count)), slot_count);
    for (size_t i = 0; i < ad->count; i++)
        classad_expr_ref(classad_expr_at(ad, i));
    classad_chain(copy, ad->parent);
    return copy;
}

void classad_chain(struct classad *ad, const struct classad *parent)
{
    struct classad *old = ad->parent;

    ad->parent = parent ? classad_ref(parent) : NULL;
    classad_unref(old);
}

const struct classad *classad_parent(const struct classad *ad)
{
    return ad->parent;
}

struct classad *classad_flatten(const struct classad *ad)
{
    struct classad *flat;

    if (!ad->parent)
        return classad_copy(ad);
    flat = classad_flatten(ad->parent);
    classad_update(flat, ad);
    return flat;
}

const struct classad_expr *classad_lookup(const struct classad *ad, const char *name)
{
    const struct ca_name *key = ca_name_find_key(name);

    return key ? ca_ad_find(ad, key) : NULL;
}

void ca_ad_put(struct classad *ad, const struct ca_name *name, struct classad_expr *expr)
{
    struct ca_slot *slot = ca_ad_slot(ad, name->key);

    if (slot->key) {
        classad_expr_unref(slot->expr);
        slot->expr = expr;
        return;
    }
    if (ad->count > ad->mask / 2) {
        resize(ad, 2 * ((size_t)ad->mask + 1));
        slot = ca_ad_slot(ad, name->key);
    }
    *slot = (struct ca_slot){ name->key, expr };
    ad->names[ad->count++] = name;
}

void classad_set(struct classad *ad, const char *name, const struct classad_expr *expr)
{
    ca_ad_put(ad, ca_name_intern(name), classad_expr_ref(expr));
}

static void set_value(struct classad *ad, const char *name, struct ca_value value)
{
    ca_ad_put(ad, ca_name_intern(name), ca_expr_literal(value));
}

void classad_set_int(struct classad *ad, const char *name, int64_t value)
{
    set_value(ad, name, ca_int(value));
}

void classad_set_real(struct classad *ad, const char *name, double value)
{
    set_value(ad, name, ca_real(value));
}

void classad_set_bool(struct classad *ad, const char *name, bool value)
{
    set_value(ad, name, ca_bool(value));
}

void classad_set_string(struct classad *ad, const char *name, const char *value)
{
    set_value(ad, name, ca_string(value, strlen(value)));
}

int classad_set_text(struct classad *ad, const char *name, const char *text,
                     enum classad_syntax syntax, struct xp_error *err)
{
    struct classad_expr *expr = classad_expr_parse(text, syntax, err);

    if (!expr)
        return -1;
    ca_ad_put(ad, ca_name_intern(name), expr);
    return 0;
}

/* Those that follow a freed slot may have been pushed past it, so each is placed again. */
static void free_slot(struct classad *ad, struct ca_slot *slot)
{
    size_t index = slot - ad->slots;

    *slot = (struct ca_slot){ 0 };
    while ((slot = &ad->slots[++index & ad->mask])->key) {
        struct ca_slot moved = *slot;

        *slot = (struct ca_slot){ 0 };
        *ca_ad_slot(ad, moved.key) = moved;
    }
}

void classad_remove(struct classad *ad, const char *name)
{
    const struct ca_name *key = ca_name_find_key(name);
    struct ca_slot *slot = key ? ca_ad_slot(ad, key) : NULL;
    size_t index = 0;

    if (!slot || !slot->key)
        return;
    classad_expr_unref(slot->expr);
    free_slot(ad, slot);
    while (ad->names[index]->key != key)
        index++;
    ad->count--;
    memmove(&ad->names[index], &ad->names[index + 1], (ad->count - index) * sizeof ad->names[0]);
}

void classad_update(struct classad *ad, const struct classad *from)
{
    for (size_t i = 0; i < from->count; i++)
        ca_ad_put(ad, from->names[i], classad_expr_ref(classad_expr_at(from, i)));
}

size_t classad_count(const struct classad *ad)
{
    return ad->count;
}

const char *classad_name_at(const struct classad *ad, size_t index)
{
    return ad->names[index]->text;
}

const struct classad_expr *classad_expr_at(const struct classad *ad, size_t index)
{
    return ca_ad_slot(ad, ad->names[index]->key)->expr;
}
