/* quote.h - text in quotes, in both syntaxes and both directions. */
#ifndef XP_CLASSAD_QUOTE_H
#define XP_CLASSAD_QUOTE_H

#include <glib.h>
#include <stdbool.h>

enum ca_quoting {
    CA_QUOTE_NEW,   /* one line of UTF-8 that reads back as the same bytes */
    CA_QUOTE_OLD,   /* backslashes stay single; control characters are shown as escapes */
    CA_QUOTE_ASCII, /* as CA_QUOTE_NEW, with all that is not ASCII in octal */
};

void ca_quote(GString *out, const char *text, char quote, enum ca_quoting quoting);

/* These decode in place what stood between quotes, and return its new length. */
/* Returns -1 for an escape that stands for NUL. */
gssize ca_unescape_new(char *text, size_t length);
size_t ca_unescape_old(char *text, size_t length);

#endif
