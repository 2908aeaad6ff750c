#include "unit/ads.h"

struct classad *unit_ad(const char *text)
{
    static GPtrArray *kept;
    struct xp_error err;
    struct classad *ad = classad_parse(text, CLASSAD_NEW, &err);

    if (!ad)
        g_error("%s: %s", text, err.text);
    if (!kept)
        kept = g_ptr_array_new();
    g_ptr_array_add(kept, ad);
    return ad;
}
