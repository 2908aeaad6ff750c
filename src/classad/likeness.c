#include "classad/likeness.h"

#include <glib.h>
#include <string.h>

enum { MOST_DIGITS = 18 }; /* so many always fit in 64 bits */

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
