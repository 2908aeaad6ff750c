#include "random_ads.h"

#include "unit/seeds.h"
#include "unit/unit.h"

enum { CYCLE_ODDS = 40 };

const char *const random_ad_names[] = { "Requirements", "Rank", "A", "B", "C", "D", "E", NULL };

/* In these, # stands for an expression and @ for a name. */

static const char *const literals[] = {
    "true",
    "false",
    "true",
    "false",
    "undefined",
    "error",
    "0",
    "1",
    "2",
    "-3",
    "64",
    "0.0",
    "-0.0",
    "2.5",
    "1e308",
    "9223372036854775807",
    "(-9223372036854775807 - 1)",
    "9007199254740993",
    "9007199254740992.0",
    "real(\"NaN\")",
    "real(\"INF\")",
    "\"\"",
    "\"a\"",
    "\"A\"",
    "\"b\"",
    "\"a, b\"",
    "\"7\"",
    "\"Linux_x86_64\"",
    "\"LINUX_X86_64\"",
    "\"linux_x86_32\"",
    "absTime(\"2021-03-04T05:06:07Z\")",
    "relTime(\"1:00\")",
};

static const char *const references[] = {
    "@", "@", "@", "MY.@", "TARGET.@", "TARGET.@", "TARGET.@", "other.@", "self.@",
};

static const char *const oddities[] = {
    ".@",          "root.@",          "parent.@",           "MY",         "TARGET",
    "TARGET.MY.@", "TARGET.TARGET.@", "MY.TARGET.@",        "(TARGET).@", "TARGET[\"@\"]",
    "CurrentTime", "MY.CurrentTime",  "TARGET.CurrentTime", "time()",     "eval(\"@\")",
    "unparse(@)",  "unresolved(@)",   "noSuchFunction(@)",  "size()",
};

static const char *const operations[] = {
    "# && #",      "# && # && #", "# || #",
    "# || # || #", "# ?: #",      "# ?: # ?: #",
    "# ? # : #",   "# ? : #",     "ifThenElse(#, #, #)",
    "!#",          "-#",          "+#",
    "~#",          "# == #",      "# != #",
    "# < #",       "# <= #",      "# > #",
    "# >= #",      "# =?= #",     "# =!= #",
    "# == # != #", "# + #",       "# - # + #",
    "# * #",       "# / # * #",   "# % #",
    "# & #",       "# | #",       "# ^ #",
    "# << #",      "# >> #",      "# >>> #",
};

static const char *const calls[] = {
    "{ #, # }",
    "{ #, # }[#]",
    "[ A = #; F = # ]",
    "[ A = #; F = # ].@",
    "(#).@",
    "member(#, #)",
    "member(#, { #, # })",
    "size(#)",
    "strcat(#, #)",
    "toUpper(#)",
    "split(#)",
    "int(#)",
    "real(#)",
    "string(#)",
    "floor(#)",
    "pow(#, #)",
    "isUndefined(#)",
    "isError(#)",
    "isString(#)",
    "debug(#)",
    "regexp(\"^a\", #)",
    "stringListMember(#, #)",
    "countMatches(#, { [ A = # ], [ B = # ] })",
    "max({ #, # })",
    "relTime(#)",
};

static const char *any_form(GRand *random, int depth)
{
    int die = unit_below(random, 20);

    if (depth > 0 && die < 14)
        return die < 11 ? UNIT_ANY_OF(random, operations) : UNIT_ANY_OF(random, calls);
    die = unit_below(random, 20);
    if (die < 10)
        return UNIT_ANY_OF(random, literals);
    return die < 19 ? UNIT_ANY_OF(random, references) : UNIT_ANY_OF(random, oddities);
}

/* Mostly one that comes after the attribute at that index, or cycles would spoil most values. */
static void add_name(GString *text, GRand *random, int index)
{
    int first = unit_below(random, CYCLE_ODDS) == 0 ? 0 : index + 1;
    const char *name =
        random_ad_names[first + unit_below(random, G_N_ELEMENTS(random_ad_names) - first)];
    g_autofree char *lower = g_ascii_strdown(name ? name : "Missing", -1);

    g_string_append(text, name && unit_below(random, 2) ? name : lower);
}

static void add_expression(GString *text, GRand *random, int index, int depth)
{
    for (const char *at = any_form(random, depth); *at; at++) {
        if (*at == '@') {
            add_name(text, random, index);
        } else if (*at == '#') {
            bool is_bracketed = unit_below(random, 4) > 0;

            g_string_append_c(text, is_bracketed ? '(' : ' ');
            add_expression(text, random, index, depth - 1);
            g_string_append_c(text, is_bracketed ? ')' : ' ');
        } else {
            g_string_append_c(text, *at);
        }
    }
}

static void set_any(struct classad *ad, const char *name, int index, GRand *random)
{
    g_autoptr(GString) text = g_string_new(NULL);

    do
        add_expression(g_string_truncate(text, 0), random, index, unit_below(random, 4));
    while (classad_set_text(ad, name, text->str, CLASSAD_NEW, NULL) < 0);
}

struct classad *random_ad(GRand *random)
{
    static const char *const reserved[] = { "My", "Target", "Other", "CurrentTime" };
    struct classad *ad = classad_new();

    for (int i = 0; random_ad_names[i]; i++) {
        if (unit_below(random, 4) > 0)
            set_any(ad, random_ad_names[i], i, random);
    }
    if (unit_below(random, 10) == 0)
        set_any(ad, UNIT_ANY_OF(random, reserved), G_N_ELEMENTS(random_ad_names) - 2, random);
    if (unit_below(random, 3) == 0) {
        struct classad *parent = random_ad(random);

        classad_chain(ad, parent);
        classad_unref(parent);
    }
    return ad;
}
