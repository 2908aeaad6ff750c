#include "config/condition.h"

#include <string.h>

#include "base/order.h"
#include "config/value_text.h"

/* The release of HTCondor whose files these are, as `version` sees it. */
static const long language_version[] = { 25, 7, 2 };

static const struct comparison {
    const char *symbol;
    bool holds[3]; /* if our version is below, equal or above */
} comparisons[] = {
    { "==", { false, true, false } }, { "!=", { true, false, true } },
    { "<=", { true, true, false } },  { ">=", { false, true, true } },
    { "<", { true, false, false } },  { ">", { false, false, true } },
    { "=", { false, true, false } },
};

/* Only the parts that are given count, so that 25.7 equals 25.7.2. */
static int version_compares(const struct comparison *comparison, const char *text)
{
    int order = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(language_version); i++) {
        char *end;
        long part = strtol(text, &end, 10);

        if (end == text || (*end && *end != '.'))
            break;
        if (order == 0)
            order = XP_ORDER(language_version[i], part);
        if (!*end)
            return comparison->holds[order + 1];
        text = end + 1;
    }
    return -1;
}

static int version_holds(const char *text, struct xp_error *err)
{
    int holds = -1;

    for (size_t i = 0; i < G_N_ELEMENTS(comparisons) && holds < 0; i++) {
        if (g_str_has_prefix(text, comparisons[i].symbol))
            holds = version_compares(&comparisons[i], text + strlen(comparisons[i].symbol));
    }
    return holds < 0 ? xp_fail(err, "write a test of the version like `version >= 8.4`") : holds;
}

/* A number, a truth or what cannot be a name is the value of `defined $(NAME)`, and counts if it is
 * not empty. */
static bool is_defined(struct macros *macros, const char *name)
{
    struct macro *macro = macros_find_meant(macros, name);
    bool truth;

    if (!macro)
        return *name && (!macros_is_name(name) || value_text_bool(name, &truth));
    macro->used = true;
    macros->traits |= macro->traits & MACRO_PROVISIONAL;
    return macro->number || *macro->value;
}

static int simple_condition_holds(struct macros *macros, const char *text, struct xp_error *err)
{
    const char *rest;
    bool holds = false;

    if ((rest = value_text_after_word(text, "defined")))
        return is_defined(macros, rest);
    if ((rest = value_text_after_word(text, "version")))
        return version_holds(rest, err);
    if (*text && (!macros_is_name(text + (*text == '-')) || !value_text_bool(text, &holds)))
        return xp_fail(err,
                       "'%.200s' is not true, false, a number, `defined NAME` or `version`; put "
                       "a comparison in a macro and test $INT(macro)",
                       text);
    return holds;
}

int condition_holds(struct macros *macros, const char *text, struct place place,
                    struct xp_error *err)
{
    char *expanded = macros_expanded(macros, text, place, err);
    bool negated;
    int holds;

    if (!expanded)
        return -1;
    negated = expanded[0] == '!';
    holds = simple_condition_holds(macros, g_strchug(expanded + negated), err);
    g_free(expanded);
    return holds < 0 ? place_wrap(place, err) : holds != negated;
}
