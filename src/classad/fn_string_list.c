/* Lists written as one string, such as "a, b, c". Items are trimmed and empty ones dropped. */
#include <string.h>

#include "classad/function.h"
#include "classad/pattern.h"

enum statistic { SUM, AVERAGE, MINIMUM, MAXIMUM };
enum { HEED_CASE, IGNORE_CASE };

struct items {
    const char *rest;
    const char *delimiters;
    const char *item; /* not ended by a NUL */
    size_t length;
};

/* The items of one argument, cut at the delimiters in another, if the call has that many. */
static struct items items_of(const struct ca_call *call, size_t list, size_t delimiters)
{
    return (struct items){
        .rest = call->args[list].type == CLASSAD_STRING ? call->args[list].string : "",
        .delimiters = delimiters < call->count ? call->args[delimiters].string : ", ",
    };
}

static bool next_item(const struct ca_call *call, struct items *items)
{
    size_t delimiter_steps = strlen(items->delimiters) / CA_BYTES_PER_STEP;

    while (*items->rest && ca_spend(call->evaluation, 1 + delimiter_steps)) {
        const char *start = items->rest;
        const char *end = start + strcspn(start, items->delimiters);

        ca_spend(call->evaluation, (end - start) / CA_BYTES_PER_STEP);
        items->rest = *end ? end + 1 : end;
        while (start < end && g_ascii_isspace(*start))
            start++;
        while (start < end && g_ascii_isspace(end[-1]))
            end--;
        items->item = start;
        items->length = end - start;
        if (start < end)
            return true;
    }
    return false;
}

static bool contains(const struct ca_call *call, struct items items, const char *text,
                     size_t length)
{
    while (next_item(call, &items)) {
        if (items.length == length &&
            (call->variant == IGNORE_CASE ? g_ascii_strncasecmp(items.item, text, length)
                                          : memcmp(items.item, text, length)) == 0)
            return true;
    }
    return false;
}

static struct ca_value count_items(const struct ca_call *call)
{
    int64_t count = 0;

    for (struct items items = items_of(call, 0, 1); next_item(call, &items);)
        count++;
    return ca_int(count);
}

static double accumulate(enum statistic statistic, double so_far, double number)
{
    if (statistic == MINIMUM)
        return MIN(so_far, number);
    return statistic == MAXIMUM ? MAX(so_far, number) : so_far + number;
}

/* The result is an integer if every item is written as one, except for an average. */
static struct ca_value summarize(const struct ca_call *call)
{
    bool integers = true;
    size_t count = 0;
    double result = 0;

    for (struct items items = items_of(call, 0, 1); next_item(call, &items); count++) {
        struct ca_value item = ca_copy_string(call->evaluation, items.item, items.length);
        struct ca_value number = ca_to_real(item);

        if (ca_is_error(number))
            return number;
        integers &= strspn(item.string, "+-" G_CSET_DIGITS) == item.length;
        result = count > 0 ? accumulate(call->variant, result, number.real) : number.real;
    }
    if (count == 0)
        return call->variant == SUM || call->variant == AVERAGE ? ca_real(0) : ca_undefined();
    if (call->variant == AVERAGE)
        return ca_real(result / (double)count);
    return integers ? ca_int(ca_truncate(result)) : ca_real(result);
}

/* Here an undefined argument counts as empty, or as the usual delimiters. Returns what the call
 * gives if its arguments will not do, and otherwise true. */
static struct ca_value check_lenient(struct ca_call *call)
{
    for (size_t i = 0; i < call->count; i++) {
        if (call->args[i].type != CLASSAD_STRING && !ca_is_undefined(call->args[i]))
            return ca_error();
    }
    if (call->count > 2 && (ca_is_undefined(call->args[2]) || call->args[2].length == 0))
        call->count = 2;
    return ca_is_undefined(call->args[0]) && ca_is_undefined(call->args[1]) ? ca_undefined()
                                                                            : ca_bool(true);
}

static struct ca_value has_member(const struct ca_call *given)
{
    struct ca_call call = *given;
    struct ca_value fit = check_lenient(&call);
    struct ca_value sought = call.args[0];

    if (!ca_holds(fit))
        return fit;
    return ca_bool(sought.type == CLASSAD_STRING &&
                   contains(&call, items_of(&call, 1, 2), sought.string, sought.length));
}

static struct ca_value is_subset(const struct ca_call *given)
{
    struct ca_call call = *given;
    struct ca_value fit = check_lenient(&call);

    if (!ca_holds(fit))
        return fit;
    for (struct items items = items_of(&call, 0, 2); next_item(&call, &items);) {
        if (!contains(&call, items_of(&call, 1, 2), items.item, items.length))
            return ca_bool(false);
    }
    return ca_bool(true);
}

static struct ca_value intersect(const struct ca_call *call)
{
    for (struct items items = items_of(call, 0, 2); next_item(call, &items);) {
        if (contains(call, items_of(call, 1, 2), items.item, items.length))
            return ca_bool(true);
    }
    return ca_bool(false);
}

static struct ca_value any_item_matches(const struct ca_call *call)
{
    const struct ca_pattern *pattern = ca_call_pattern(call, ca_call_text(call, 3));
    struct ca_value found = ca_undefined();

    if (!pattern)
        return ca_error();
    for (struct items items = items_of(call, 1, 2); !ca_holds(found) && next_item(call, &items);)
        found = ca_bool(
            ca_pattern_find(call->evaluation, pattern, ca_string(items.item, items.length), NULL));
    return found;
}

const struct ca_function ca_string_list_functions[] = {
    { "stringListSize", "s|s", count_items, CA_TYPED, 0, 0 },
    { "stringListSum", "s|s", summarize, CA_TYPED, SUM, 0 },
    { "stringListAvg", "s|s", summarize, CA_TYPED, AVERAGE, 0 },
    { "stringListMin", "s|s", summarize, CA_TYPED, MINIMUM, 0 },
    { "stringListMax", "s|s", summarize, CA_TYPED, MAXIMUM, 0 },
    { "stringListMember", "..|.", has_member, CA_TYPED, HEED_CASE, 0 },
    { "stringListIMember", "..|.", has_member, CA_TYPED, IGNORE_CASE, 0 },
    { "stringListSubsetMatch", "..|.", is_subset, CA_TYPED, HEED_CASE, 0 },
    { "stringListISubsetMatch", "..|.", is_subset, CA_TYPED, IGNORE_CASE, 0 },
    { "stringListsIntersect", "ss|s", intersect, CA_ERROR_FIRST, HEED_CASE, 0 },
    { "stringList_regexpMember", "ss|ss", any_item_matches, CA_TYPED, 0, 0 },
    { 0 },
};
