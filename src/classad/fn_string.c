/* Building, cutting and comparing strings. */
#include <string.h>

#include "classad/function.h"

enum { LOWER, UPPER };

static struct ca_value concatenate(const struct ca_call *call)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < call->count && ca_string_fits(call->evaluation, text); i++) {
        struct ca_value part = ca_to_string(call->evaluation, call->args[i]);

        if (part.type != CLASSAD_STRING) {
            g_string_free(text, TRUE);
            return part;
        }
        g_string_append_len(text, part.string, part.length);
    }
    return ca_take_string(call->evaluation, text);
}

/* A negative offset counts from the end; a negative length leaves that many off the end. */
static struct ca_value substring(const struct ca_call *call)
{
    int64_t size = call->args[0].length;
    int64_t offset = call->args[1].integer;
    int64_t start = CLAMP(offset < 0 ? size + offset : offset, 0, size);
    int64_t length = call->count > 2 ? call->args[2].integer : size;

    if (length < 0)
        length += size - start;
    return ca_copy_string(call->evaluation, call->args[0].string + start,
                          CLAMP(length, 0, size - start));
}

static struct ca_value change_case(const struct ca_call *call)
{
    struct ca_value text = ca_to_string(call->evaluation, call->args[0]);
    GString *changed;

    if (text.type != CLASSAD_STRING)
        return text;
    changed = g_string_new_len(text.string, text.length);
    return ca_take_string(call->evaluation, call->variant == UPPER ? g_string_ascii_up(changed)
                                                                   : g_string_ascii_down(changed));
}

const struct ca_function ca_string_functions[] = {
    { "strcat", "*", concatenate, CA_TYPED, 0, 0 },
    { "substr", "si|i", substring, CA_UNDEFINED_FIRST, 0, 0 },
    { "toLower", ".", change_case, CA_ERROR_FIRST, LOWER, 0 },
    { "toUpper", ".", change_case, CA_ERROR_FIRST, UPPER, 0 },
    { 0 },
};
