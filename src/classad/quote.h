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

/* These decode a token of the scanner in place, and return its new length. */
/* Joins quoted parts that have only blanks between them. Returns -1 for an escaped NUL. */
gssize ca_unquote_new(char *token);
size_t ca_unquote_old(char *token, size_t length);

#endif
