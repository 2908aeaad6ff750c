/* ad.h - the inside of an ad: a hash table keyed by the address of an interned name, with linear
 * probing, laid open so that the evaluator's lookups are inlined. */
#ifndef XP_CLASSAD_AD_H
#define XP_CLASSAD_AD_H

#include "classad/expr.h"

struct ca_slot {
    const struct ca_name *key; /* NULL if free */
    struct classad_expr *expr;
};

struct classad {
    struct ca_slot *slots; /* mask + 1 of them, at most half in use */
    uint32_t mask;
    uint32_t count;
    struct classad *parent;
    const struct ca_name **names; /* as spelt and ordered when first set; allocated with slots */
    uint32_t references;
};

/* Where the search for key begins. */
static inline struct ca_slot *ca_ad_first_slot(const struct classad *ad, const struct ca_name *key)
{
    return &ad->slots[ca_hash_address(key) & ad->mask];
}

/* The slot that holds key, or else the free one where it belongs. */
static inline struct ca_slot *ca_ad_slot(const struct classad *ad, const struct ca_name *key)
{
    for (size_t index = ca_ad_first_slot(ad, key) - ad->slots;; index++) {
        struct ca_slot *slot = &ad->slots[index & ad->mask];

        if (slot->key == key || !slot->key)
            return slot;
    }
}

/* Searches the chain. Accepts NULL for ad. */
static inline const struct classad_expr *ca_ad_find(const struct classad *ad,
                                                    const struct ca_name *key)
{
    for (; ad; ad = ad->parent) {
        const struct classad_expr *expr = ca_ad_slot(ad, key)->expr;

        if (expr)
            return expr;
    }
    return NULL;
}

/* Takes over the reference to expr. */
void ca_ad_put(struct classad *ad, const struct ca_name *name, struct classad_expr *expr);

#endif
