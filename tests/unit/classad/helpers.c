#include "unit/classad/helpers.h"

static GString *fresh_text(void)
{
    static GString *text;

    return text ? g_string_truncate(text, 0) : (text = g_string_new(NULL));
}

struct classad *ad_from(const char *text)
{
    struct classad *ad = classad_parse(text, CLASSAD_NEW, NULL);

    UNIT_REQUIRE(ad);
    return ad;
}

struct classad_expr *expr_from(const char *text)
{
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, NULL);

    UNIT_REQUIRE(expr);
    return expr;
}

const char *ad_text(const struct classad *ad, enum classad_syntax syntax)
{
    GString *out = fresh_text();

    classad_print(out, ad, syntax);
    return out->str;
}

const char *value_in(const struct classad *ad, const char *text)
{
    struct classad_expr *expr = expr_from(text);
    struct classad_expr *value = classad_eval(expr, ad, NULL);
    GString *out = fresh_text();

    classad_literal_print(out, value);
    classad_expr_unref(value);
    classad_expr_unref(expr);
    return out->str;
}

const char *reprinted(const char *text, enum classad_syntax from, enum classad_syntax to)
{
    struct xp_error err;
    struct classad_expr *expr = classad_expr_parse(text, from, &err);
    GString *out = fresh_text();

    if (expr)
        classad_expr_print(out, expr, to);
    else
        g_string_append(out, err.text);
    classad_expr_unref(expr);
    return out->str;
}
