#include "mpiexec/contact.h"

#include <glib.h>
#include <inttypes.h>

enum { LEVEL, LIMIT, SECRET, PORT, PLACES, WORD_COUNT };

char *contact_text(const struct contact *contact)
{
    g_autofree char *places = g_strjoinv(" ", contact->places);

    return g_strdup_printf("%d %" PRId64 " %s %d %s", contact->level, contact->limit_ms,
                           contact->secret, contact->port, places);
}

bool contact_read(const char *text, struct contact *contact)
{
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", WORD_COUNT);
    int64_t level;
    int64_t limit_ms;
    int64_t port;

    if (g_strv_length(words) != WORD_COUNT || !*words[PLACES] ||
        !g_ascii_string_to_signed(words[LEVEL], 10, LEVEL_SITE, LEVEL_MACHINE, &level, NULL) ||
        !g_ascii_string_to_signed(words[LIMIT], 10, 1, INT32_MAX, &limit_ms, NULL) ||
        !g_ascii_string_to_signed(words[PORT], 10, 0, UINT16_MAX, &port, NULL))
        return false;
    *contact = (struct contact){ level, limit_ms, g_strdup(words[SECRET]), (int)port,
                                 g_strsplit(words[PLACES], " ", -1) };
    return true;
}
