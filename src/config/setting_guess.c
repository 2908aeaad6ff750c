#include "config/setting_guess.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "config/settings.h"

enum { SHORTEST_ABBREVIATION = 3 };

/* Each word ends at an underscore, and either may be short for the other. */
static bool same_word(const char *a, const char *b)
{
    size_t shared = MIN(strcspn(a, "_"), strcspn(b, "_"));

    return shared >= SHORTEST_ABBREVIATION && g_ascii_strncasecmp(a, b, shared) == 0;
}

const char *setting_guess(const char *name)
{
    const char *guess = setting_nearest(name);
    const char *last = strrchr(name, '_');
    const struct setting *setting;

    for (size_t i = 0; last && !guess && (setting = setting_at(i)); i++) {
        const char *its_last = strrchr(setting->name, '_');

        if (its_last && same_word(name, setting->name) && same_word(last + 1, its_last + 1))
            guess = setting->name;
    }
    return guess;
}
