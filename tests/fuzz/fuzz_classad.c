/* Any text as an expression and as ads, in each syntax. What parses must survive being printed. */
#include "classad/inspect.h"
#include "classad/plain.h"
#include "classad/source.h"
#include "fuzz/fuzz.h"
#include "unit/round_trips.h"

static void inspect(const struct classad_expr *expr)
{
    g_autoptr(GPtrArray) clauses = classad_clauses(expr);
    struct classad_bound bound;
    struct xp_error err;

    classad_check_calls(expr, &err);
    g_array_unref(classad_uses(expr));
    for (guint i = 0; i < clauses->len; i++)
        classad_as_bound(clauses->pdata[i], &bound);
}

static void try_as_expr(const char *input, enum classad_syntax syntax)
{
    struct xp_error err = { "" };
    struct classad_expr *expr = classad_expr_parse(input, syntax, &err);
    const char *lost = expr ? round_trip_expr(expr) : NULL;

    FUZZ_REQUIRE(expr || *err.text, "in syntax %d", syntax);
    FUZZ_REQUIRE(!lost, "%s", lost);
    if (expr)
        inspect(expr);
    classad_expr_unref(expr);
}

/* The schedd stores a text that is like a model unparsed, so it must be just what would print. */
static void try_as_likeness(const char *input)
{
    static const char model[] = "[ Args = \"x\"; Item = 7; Rank = Item + 1 ]";
    struct classad *ad;
    g_autofree char *printed = NULL;

    if (!classad_text_is_like(input, model))
        return;
    FUZZ_REQUIRE(ad = classad_parse(input, CLASSAD_NEW, NULL), "%s", input);
    printed = classad_to_text(ad);
    FUZZ_REQUIRE(g_str_equal(printed, input), "%s", printed);
    classad_unref(ad);
}

/* A blank in front keeps the text from the short cut for plain ads. */
static void compare_with_grammar(const char *input)
{
    struct classad *quick = ca_parse_plain(input);
    g_autofree char *spaced = g_strconcat(" ", input, NULL);
    struct classad *slow = quick ? classad_parse(spaced, CLASSAD_NEW, NULL) : NULL;
    g_autofree char *quick_text = quick ? classad_to_text(quick) : NULL;
    g_autofree char *slow_text = slow ? classad_to_text(slow) : NULL;

    FUZZ_REQUIRE(g_strcmp0(quick_text, slow_text) == 0, "%s\n%s", quick_text, slow_text);
    classad_unref(quick);
    classad_unref(slow);
}

static void try_as_ad(const char *input, enum classad_syntax syntax)
{
    struct xp_error err = { "" };
    struct classad *ad = classad_parse(input, syntax, &err);
    const char *lost = ad ? round_trip_ad(ad) : NULL;

    FUZZ_REQUIRE(ad || *err.text, "in syntax %d", syntax);
    FUZZ_REQUIRE(!lost, "%s", lost);
    classad_unref(ad);
}

static void try_as_source(const char *input)
{
    struct classad_sources *sources = classad_sources_new();
    struct classad *ad = classad_sources_parse(sources, input, "input", NULL);

    for (size_t i = 0; ad && i < classad_count(ad); i++) {
        const struct classad_origin *origin = classad_sources_find(sources, classad_expr_at(ad, i));

        FUZZ_REQUIRE(origin && origin->line > 0, "%s", classad_name_at(ad, i));
        g_free(g_memdup2(origin->text, origin->length));
    }
    classad_sources_free(sources);
}

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    GPtrArray *ads = classad_parse_all(input, "input", &(struct xp_error){ "" });

    if (ads)
        g_ptr_array_unref(ads);
    for (enum classad_syntax syntax = CLASSAD_NEW; syntax <= CLASSAD_JSON; syntax++) {
        try_as_expr(input, syntax);
        try_as_ad(input, syntax);
    }
    try_as_likeness(input);
    compare_with_grammar(input);
    try_as_source(input);
}
