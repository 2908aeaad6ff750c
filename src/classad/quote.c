#include "classad/quote.h"

#include <string.h>

#include "base/text.h"

static const char escape_letters[] = "abfnrtv";
static const char escaped_bytes[] = "\a\b\f\n\r\t\v";

/* The length of the character at text if it needs no escape; else 0. */
static size_t plain_length(const char *text, char quote, enum ca_quoting quoting)
{
    gunichar character;

    if (*text == '\\' || *text == '\t')
        return quoting == CA_QUOTE_OLD;
    if ((unsigned char)*text < 0x80)
        return *text != quote && g_ascii_isprint(*text);
    if (quoting == CA_QUOTE_ASCII)
        return 0;
    character = g_utf8_get_char_validated(text, -1);
    if (!g_unichar_validate(character))
        return quoting == CA_QUOTE_OLD && (unsigned char)*text >= 0xa0; /* as in Latin-1 */
    return xp_is_control(character) ? 0 : g_utf8_next_char(text) - text;
}

/* 0 at the end, and 1 for a byte that is not UTF-8. */
static size_t character_length(const char *text)
{
    if (*text && g_unichar_validate(g_utf8_get_char_validated(text, -1)))
        return g_utf8_next_char(text) - text;
    return *text != '\0';
}

/* printf would take seconds over a few megabytes that are not text. */
static void append_octal(GString *out, unsigned char byte)
{
    for (int shift = 6; shift >= 0; shift -= 3)
        g_string_append_c(out, '0' + (byte >> shift & 7));
}

static void append_escape(GString *out, char byte)
{
    const char *named = strchr(escaped_bytes, byte);

    g_string_append_c(out, '\\');
    if (named)
        g_string_append_c(out, escape_letters[named - escaped_bytes]);
    else if (g_ascii_isprint(byte))
        g_string_append_c(out, byte);
    else
        append_octal(out, byte);
}

void ca_quote(GString *out, const char *text, char quote, enum ca_quoting quoting)
{
    g_string_append_c(out, quote);
    while (*text) {
        const char *start = text;
        size_t length;

        while ((length = plain_length(text, quote, quoting)) > 0)
            text += length;
        g_string_append_len(out, start, text - start);
        for (length = character_length(text); length > 0; length--)
            append_escape(out, *text++);
    }
    g_string_append_c(out, quote);
}

static bool is_octal(char digit)
{
    return digit >= '0' && digit <= '7';
}

/* Reads what follows a backslash. An octal escape takes as many digits as fit in a byte. */
static char read_escape(const char **cursor)
{
    char first = *(*cursor)++;
    const char *letter = strchr(escape_letters, first);
    int byte = first - '0';

    if (!is_octal(first))
        return letter ? escaped_bytes[letter - escape_letters] : first;
    for (int more = first <= '3' ? 2 : 1; more > 0 && is_octal(**cursor); more--)
        byte = byte * 8 + *(*cursor)++ - '0';
    return (char)byte;
}

gssize ca_unquote_new(char *token)
{
    const char quote = token[0];
    bool inside = false;
    char *to = token;

    for (const char *from = token; *from;) {
        char byte = *from++;

        if (byte == quote)
            inside = !inside;
        else if (byte == '\\' && !(byte = read_escape(&from)))
            return -1;
        else if (inside)
            *to++ = byte;
    }
    *to = '\0';
    return to - token;
}

size_t ca_unquote_old(char *token, size_t length)
{
    size_t last = length - 2;
    size_t kept = 0;

    for (size_t i = 1; i <= last; i++) {
        if (token[i] != '\\' || i == last || token[i + 1] != '"')
            token[kept++] = token[i];
    }
    return kept;
}
