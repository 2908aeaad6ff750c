#include "classad/plain.h"

#include <glib.h>
#include <string.h>

#include "classad/ad.h"
#include "classad/familiar.h"

enum { MOST_DIGITS = 18 }; /* so many always fit in 64 bits */
enum { LONGEST_NAME = 63, LONGEST_TEXT = 1 << 16 };

static const char *skip_plain_string(const char *at)
{
    for (at++; *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\';)
        at++;
    return *at == '"' ? at + 1 : NULL;
}

static const char *skip_plain_number(const char *at)
{
    size_t digits = strspn(at, G_CSET_DIGITS);

    return digits == 1 || (digits > 1 && digits <= MOST_DIGITS && *at != '0') ? at + digits : NULL;
}

/* NULL unless all of an attribute's value is a plain literal. */
static const char *skip_plain_value(const char *at)
{
    const char *end = *at == '"' ? skip_plain_string(at) : skip_plain_number(at);

    return end && (*end == ';' || (end[0] == ' ' && end[1] == ']')) ? end : NULL;
}

/* Parsing */

static const char *read_name(const char *at, const struct ca_name **name)
{
    char text[LONGEST_NAME + 1];
    size_t length = 0;

    for (; length < LONGEST_NAME && (g_ascii_isalnum(at[length]) || at[length] == '_'); length++)
        text[length] = at[length];
    text[length] = '\0';
    if (strncmp(at + length, " = ", 3) != 0)
        return NULL;
    *name = ca_name_intern_parsed(text);
    return !*name || (*name)->needs_quotes ? NULL : at + length + 3;
}

static const char *read_number(const char *at, struct ca_value *value)
{
    const char *end = skip_plain_number(at);

    if (end && end[0] == '.' && g_ascii_isdigit(end[1])) {
        *value = ca_real(g_ascii_strtod(at, NULL));
        return end + 1 + strspn(end + 1, G_CSET_DIGITS);
    }
    for (*value = ca_int(0); end && at < end; at++)
        value->integer = value->integer * 10 + (*at - '0');
    return end;
}

static const char *read_value(const char *at, struct ca_value *value)
{
    const struct {
        const char *text;
        struct ca_value value;
    } words[] = { { "true", ca_bool(true) },
                  { "false", ca_bool(false) },
                  { "undefined", ca_undefined() } };
    const char *end = *at == '"' ? skip_plain_string(at) : NULL;

    if (end) {
        *value = ca_string(at + 1, end - at - 2);
        return end;
    }
    for (size_t i = 0; g_ascii_islower(*at) && i < G_N_ELEMENTS(words); i++) {
        if (strncmp(at, words[i].text, strlen(words[i].text)) == 0) {
            *value = words[i].value;
            return at + strlen(words[i].text);
        }
    }
    return read_number(at, value);
}

static struct classad_expr *read_expr(const char *at, const char **end)
{
    struct ca_value value;

    if ((*end = read_value(at, &value)) && (**end == ';' || strcmp(*end, " ]") == 0))
        return ca_expr_literal(value);
    return ca_familiar_value(at, end);
}

struct classad *ca_parse_plain(const char *text)
{
    struct classad *ad;

    if (text[0] != '[' || strnlen(text, LONGEST_TEXT) == LONGEST_TEXT)
        return NULL;
    ad = classad_new();
    for (const char *at = text + 1; strcmp(at, " ]") != 0; at += *at == ';') {
        const struct ca_name *name;
        struct classad_expr *expr = NULL;

        if (*at != ' ' || !(at = read_name(at + 1, &name)) || !(expr = read_expr(at, &at)) ||
            (*at != ';' && strcmp(at, " ]") != 0)) {
            classad_expr_unref(expr);
            classad_unref(ad);
            return NULL;
        }
        ca_ad_put(ad, name, expr);
    }
    return ad;
}

/* Comparing */

/* Of one character, or of all of a quoted string or name. */
static size_t token_length(const char *at)
{
    size_t length = 1;

    if (*at != '"' && *at != '\'')
        return length;
    while (at[length] != *at)
        length += at[length] == '\\' ? 2 : 1;
    return length + 1;
}

bool classad_text_is_like(const char *text, const char *model)
{
    for (const char *start = model; *model;) {
        bool is_value = model - start >= 3 && memcmp(model - 3, " = ", 3) == 0;
        const char *model_end = is_value ? skip_plain_value(model) : NULL;
        size_t length;

        if (model_end) {
            model = model_end;
            if (!(text = skip_plain_value(text)))
                return false;
        }
        length = token_length(model);
        if (length == 1 ? *text != *model : strncmp(text, model, length) != 0)
            return false;
        text += length;
        model += length;
    }
    return !*text;
}
