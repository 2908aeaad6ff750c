/* Lists written as one string, such as "a, b, c". Items are trimmed and empty ones dropped. */
#include <string.h>

#include "classad/function.h"
#include "classad/pattern.h"

enum statistic { SUM, AVERAGE, MINIMUM, MAXIMUM };
enum { HEED_CASE, IGNORE_CASE };

/* The usual delimiters, which differ from one of HTCondor's functions to another. */
static const char comma_or_space[] = ", ";
static const char comma_or_blank[] = ", \t\r\n";

struct items {
    const char *rest;
    const char *delimiters;
    bool trims;
    const char *item; /* not ended by a NUL */
    size_t length;
};

/* The items of one argument, cut at the delimiters in another, if that is given. */
static struct items items_of(const struct ca_call *call, size_t list, size_t delimiters,
                             const char *usual)
{
    bool given = delimiters < call->count && call->args[delimiters].type == CLASSAD_STRING;

    return (struct items){
        .rest = ca_call_text(call, list),
        .delimiters = given ? call->args[delimiters].string : usual,
        .trims = true,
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
        while (items->trims && start < end && g_ascii_isspace(*start))
            start++;
        while (items->trims && start < end && g_ascii_isspace(end[-1]))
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

    for (struct items items = items_of(call, 0, 1, comma_or_space); next_item(call, &items);)
        count++;
    return ca_int(count);
}

static double accumulate(enum statistic statistic, double so_far, double number)
{
    if (statistic == MINIMUM)
        return MIN(so_far, number);
    return statistic == MAXIMUM ? MAX(so_far, number) : so_far + number;
}

/* The result is an integer if every item is written as one; an average is always real. */
static struct ca_value summarize(const struct ca_call *call)
{
    bool integers = true;
    size_t count = 0;
    double result = 0;

    for (struct items items = items_of(call, 0, 1, comma_or_space); next_item(call, &items);
         count++) {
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

/* For the functions that take an undefined argument as an empty or a missing one. Returns true if
 * the arguments will do, and otherwise what the call gives. */
static struct ca_value check_leniently(const struct ca_call *call)
{
    for (size_t i = 0; i < call->count; i++) {
        if (call->args[i].type != CLASSAD_STRING && !ca_is_undefined(call->args[i]))
            return ca_error();
    }
    if (ca_is_undefined(call->args[0]) && ca_is_undefined(call->args[1]))
        return ca_undefined();
    return ca_bool(true);
}

static struct ca_value has_member(const struct ca_call *call)
{
    struct ca_value fit = check_leniently(call);
    const char *sought = ca_call_text(call, 0);

    if (!ca_holds(fit))
        return fit;
    return ca_bool(contains(call, items_of(call, 1, 2, comma_or_blank), sought, strlen(sought)));
}

/* An empty string is a subset of anything, but one of nothing but delimiters is of nothing. */
static struct ca_value is_subset(const struct ca_call *call)
{
    struct ca_value fit = check_leniently(call);
    struct items part = items_of(call, 0, 2, comma_or_blank);
    struct items whole = items_of(call, 1, 2, comma_or_blank);
    bool subset = !*part.rest;

    if (!ca_holds(fit))
        return fit;
    for (; next_item(call, &part); subset = true) {
        if (!contains(call, whole, part.item, part.length))
            return ca_bool(false);
    }
    return ca_bool(subset);
}

/* This one alone does not trim its items. */
static struct ca_value intersect(const struct ca_call *call)
{
    const char *delimiters = *ca_call_text(call, 2) ? call->args[2].string : comma_or_space;
    struct items first = { .rest = call->args[0].string, .delimiters = delimiters };
    struct items second = { .rest = call->args[1].string, .delimiters = delimiters };

    while (next_item(call, &first)) {
        if (contains(call, second, first.item, first.length))
            return ca_bool(true);
    }
    return ca_bool(false);
}

/* This one alone takes its options in either case. Undefined if there is no item. */
static struct ca_value any_item_matches(const struct ca_call *call)
{
    g_autofree char *options = call->count > 3 ? g_ascii_strdown(call->args[3].string, -1) : NULL;
    const struct ca_pattern *pattern = ca_call_pattern(call, options ? options : "");
    struct items items = items_of(call, 1, 2, comma_or_space);
    struct ca_value found = ca_undefined();

    if (!pattern)
        return ca_error();
    while (!ca_holds(found) && next_item(call, &items))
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
