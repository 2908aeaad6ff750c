#include "classad/overlay.h"

#include "classad/ad.h"

struct classad *classad_overlay(const struct classad *ad, const struct classad *base)
{
    struct classad *overlay;
    size_t in_both = 0;

    if (!base)
        return NULL;
    overlay = classad_new();
    for (size_t i = 0; i < ad->count; i++) {
        const struct classad_expr *own = classad_expr_at(ad, i);
        const struct classad_expr *shared = ca_ad_find(base, ad->names[i]->key);

        in_both += shared != NULL;
        if (own != shared && (!shared || !classad_expr_equal(own, shared)))
            ca_ad_put(overlay, ad->names[i], classad_expr_ref(own));
    }
    if (in_both < base->count || 3 * overlay->count > ad->count) {
        classad_unref(overlay);
        return NULL;
    }
    classad_chain(overlay, base);
    return overlay;
}
