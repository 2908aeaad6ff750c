/* Matching and replacing with regular expressions. */
#include <string.h>

#include "classad/function.h"
#include "classad/pattern.h"

enum {
    KEEP_REST = 1,   /* option f: keep what lies around the matches */
    EVERY_MATCH = 2, /* option g */
};

const struct ca_pattern *ca_call_pattern(const struct ca_call *call, const char *options)
{
    struct ca_binding *binding = call->expr->binding;
    struct ca_pattern *pattern = binding->pattern;

    if (pattern && ca_pattern_has_options(pattern, options))
        return pattern;
    pattern = ca_pattern_new(call->evaluation, call->args[0].string, options);
    if (!binding->pattern && ca_expr_string(ca_operand(call->expr, 0)))
        binding->pattern = pattern;
    else
        ca_defer(call->evaluation, ca_pattern_free, pattern);
    return pattern;
}

static struct ca_value matches(const struct ca_call *call)
{
    const struct ca_pattern *pattern = ca_call_pattern(call, ca_call_text(call, 2));

    if (!pattern)
        return ca_error();
    return ca_bool(ca_pattern_find(call->evaluation, pattern, call->args[1], NULL));
}

static struct ca_value any_member_matches(const struct ca_call *call)
{
    const struct ca_pattern *pattern = ca_call_pattern(call, ca_call_text(call, 2));
    const struct ca_list *list = call->args[1].list;
    struct ca_value result = ca_bool(false);

    for (size_t i = 0; i < list->count; i++) {
        struct ca_value member = ca_list_member(call->evaluation, list, i);

        if (ca_is_undefined(member))
            result = member;
        else if (member.type != CLASSAD_STRING || !pattern)
            return ca_error();
        else if (ca_pattern_find(call->evaluation, pattern, member, NULL))
            return ca_bool(true);
    }
    return result;
}

/* Appends the replacement, in which \0 to \9 stand for groups. False if one is not there. */
static bool expand(const struct ca_call *call, const struct ca_match *match, GString *out)
{
    ca_spend(call->evaluation, call->args[2].length);
    for (const char *at = call->args[2].string; *at; at++) {
        size_t group;

        if (*at != '\\' || !g_ascii_isdigit(at[1])) {
            g_string_append_c(out, *at);
            continue;
        }
        group = *++at - '0';
        if (group >= match->group_count || !ca_string_fits(call->evaluation, out))
            return false;
        g_string_append_len(out, call->args[1].string + match->groups[group].start,
                            match->groups[group].end - match->groups[group].start);
    }
    return ca_string_fits(call->evaluation, out);
}

static struct ca_value substitute(const struct ca_call *call)
{
    const char *options = ca_call_text(call, 3);
    const struct ca_pattern *pattern = ca_call_pattern(call, options);
    int manner = call->variant | (strchr(options, 'f') ? KEEP_REST : 0) |
                 (strchr(options, 'g') ? EVERY_MATCH : 0);
    struct ca_value subject = call->args[1];
    struct ca_match match = { 0 };
    g_autoptr(GString) out = g_string_new(NULL);

    if (!pattern)
        return ca_error();
    while (ca_pattern_find(call->evaluation, pattern, subject, &match)) {
        if (manner & KEEP_REST && match.groups[0].start > match.from)
            g_string_append_len(out, subject.string + match.from,
                                match.groups[0].start - match.from);
        if (!expand(call, &match, out))
            return ca_error();
        match.from = match.groups[0].end;
        match.not_empty = match.groups[0].start == match.from;
        if (!(manner & EVERY_MATCH))
            break;
    }
    if (manner & KEEP_REST)
        g_string_append(out, subject.string + match.from);
    return ca_take_string(call->evaluation, g_steal_pointer(&out));
}

const struct ca_function ca_regexp_functions[] = {
    { "regexp", "ss|s", matches, CA_ERROR_FIRST, 0, 0 },
    { "regexpMember", "sl|s", any_member_matches, CA_ERROR_FIRST, 0, 0 },
    { "regexps", "sss|s", substitute, CA_ERROR_FIRST, 0, 0 },
    { "replace", "sss|s", substitute, CA_ERROR_FIRST, KEEP_REST, 0 },
    { "replaceAll", "sss|s", substitute, CA_ERROR_FIRST, KEEP_REST | EVERY_MATCH, 0 },
    { 0 },
};
