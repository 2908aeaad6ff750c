/* Building, cutting and comparing strings. */
#include <string.h>

#include "classad/function.h"

enum { LOWER, UPPER };
enum { HEED_CASE, IGNORE_CASE, VERSIONS };
enum { USER, SLOT };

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

/* Undefined arguments are skipped, unless they are all there is. As in HTCondor, empty members at
 * the start get no separator. */
static struct ca_value join_members(struct ca_evaluation *evaluation, struct ca_value separator,
                                    const struct ca_list *list)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool defined = list->count == 0 && !ca_is_undefined(separator);

    separator = ca_is_undefined(separator) ? ca_string("", 0) : ca_to_string(evaluation, separator);
    if (ca_is_error(separator))
        return separator;
    for (size_t i = 0; i < list->count && ca_string_fits(evaluation, text); i++) {
        struct ca_value part = ca_to_string(evaluation, ca_list_member(evaluation, list, i));

        if (ca_is_error(part))
            return part;
        if (ca_is_undefined(part))
            continue;
        g_string_append_len(text, separator.string, text->len > 0 ? separator.length : 0);
        g_string_append_len(text, part.string, part.length);
        defined = true;
    }
    return defined ? ca_take_string(evaluation, g_steal_pointer(&text)) : ca_undefined();
}

/* join(list), join(separator, list) or join(separator, member, ...) */
static struct ca_value join(const struct ca_call *call)
{
    struct ca_value *args = call->args;

    if (call->count == 0)
        return ca_string("", 0);
    if (call->count == 1 && args[0].type == CLASSAD_LIST)
        return join_members(call->evaluation, ca_string("", 0), args[0].list);
    if (call->count == 2 && args[1].type == CLASSAD_LIST)
        return join_members(call->evaluation, args[0], args[1].list);
    return join_members(call->evaluation, args[0],
                        &(struct ca_list){ .count = call->count - 1, .values = args + 1 });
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

/* Comparing */

static struct ca_value order(const struct ca_call *call, size_t first, size_t second, int manner)
{
    static int (*const comparisons[])(const char *, const char *) = {
        [HEED_CASE] = strcmp,
        [IGNORE_CASE] = g_ascii_strcasecmp,
        [VERSIONS] = strverscmp,
    };
    struct ca_value a = ca_to_string(call->evaluation, call->args[first]);
    struct ca_value b = ca_to_string(call->evaluation, call->args[second]);
    int difference;

    if (a.type != CLASSAD_STRING || b.type != CLASSAD_STRING)
        return ca_error();
    difference = comparisons[manner](a.string, b.string);
    return ca_int(manner == VERSIONS ? difference : CLAMP(difference, -1, 1));
}

static struct ca_value compare(const struct ca_call *call)
{
    return order(call, 0, 1, call->variant);
}

/* The variant is the operator. */
static struct ca_value test_versions(const struct ca_call *call)
{
    return ca_binary(call->variant, order(call, 0, 1, VERSIONS), ca_int(0));
}

static struct ca_value version_in_range(const struct ca_call *call)
{
    struct ca_value from_least = order(call, 0, 1, VERSIONS);
    struct ca_value from_most = order(call, 0, 2, VERSIONS);

    if (ca_is_undefined(call->args[1]) || ca_is_undefined(call->args[2]))
        return ca_undefined();
    if (ca_is_error(from_least) || ca_is_error(from_most))
        return ca_error();
    return ca_bool(from_least.integer >= 0 && from_most.integer <= 0);
}

/* Splitting */

/* An empty item lies only between two of the same separator, and never between blanks. */
static struct ca_value split(const struct ca_call *call)
{
    const char *separators = call->count > 1 ? call->args[1].string : ", \t";
    const char *text = call->args[0].string;
    size_t item_steps = 1 + strlen(separators) / CA_BYTES_PER_STEP;
    GArray *items = ca_values_new();
    char previous = '\0';

    while (*text && ca_spend(call->evaluation, item_steps)) {
        size_t length = strcspn(text, separators);

        if (length > 0 || *text == previous)
            ca_values_add(items, ca_copy_string(call->evaluation, text, length));
        text += length;
        if (!g_ascii_isspace(*text))
            previous = *text;
        text += *text != '\0';
    }
    return ca_take_list(call->evaluation, items);
}

/* With no @, all of a user's name is the first part, and all of a slot's the second. */
static struct ca_value split_at_sign(const struct ca_call *call)
{
    const char *text = call->args[0].string;
    const char *sign = strchr(text, '@');
    const char *first_end = sign ? sign : text + (call->variant == USER ? strlen(text) : 0);
    const char *second = sign ? sign + 1 : first_end;
    struct ca_value parts = ca_list_new(call->evaluation, 2);

    parts.list->values[0] = ca_copy_string(call->evaluation, text, first_end - text);
    parts.list->values[1] = ca_string(second, strlen(second));
    return parts;
}

const struct ca_function ca_string_functions[] = {
    { "strcat", "*", concatenate, CA_TYPED, 0, 0 },
    { "join", "*", join, CA_TYPED, 0, 0 },
    { "substr", "si|i", substring, CA_UNDEFINED_FIRST, 0, 0 },
    { "toLower", ".", change_case, CA_ERROR_FIRST, LOWER, 0 },
    { "toUpper", ".", change_case, CA_ERROR_FIRST, UPPER, 0 },
    { "strcmp", "..", compare, CA_UNDEFINED_FIRST, HEED_CASE, 0 },
    { "stricmp", "..", compare, CA_UNDEFINED_FIRST, IGNORE_CASE, 0 },
    { "versioncmp", "..", compare, CA_UNDEFINED_FIRST, VERSIONS, 0 },
    { "versionLT", "..", test_versions, CA_UNDEFINED_FIRST, CA_OP_LESS, 0 },
    { "versionLE", "..", test_versions, CA_UNDEFINED_FIRST, CA_OP_LESS_EQUAL, 0 },
    { "versionEQ", "..", test_versions, CA_UNDEFINED_FIRST, CA_OP_EQUAL, 0 },
    { "versionGE", "..", test_versions, CA_UNDEFINED_FIRST, CA_OP_GREATER_EQUAL, 0 },
    { "versionGT", "..", test_versions, CA_UNDEFINED_FIRST, CA_OP_GREATER, 0 },
    { "version_in_range", "...", version_in_range, CA_TYPED, 0, 0 },
    { "split", "s|s", split, CA_TYPED, 0, 0 },
    { "splitUserName", "s", split_at_sign, CA_TYPED, USER, 0 },
    { "splitSlotName", "s", split_at_sign, CA_TYPED, SLOT, 0 },
    { 0 },
};
