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

char *unit_costly_attributes(const char *seed, int doublings, const char *more)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "b0 = %s; ", seed);
    for (int i = 1; i <= doublings; i++)
        g_string_append_printf(text, "b%d = b%d + b%d; ", i, i - 1, i - 1);
    g_string_append_printf(text, "Burn = b%d; %s", doublings, more);
    return g_string_free(text, FALSE);
}
