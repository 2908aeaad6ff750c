#include "classad/json.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "classad/parser.h"
#include "classad/print.h"

#define EXPR_OPEN "/Expr("
#define EXPR_CLOSE ")/"

static bool wraps_expr(const char *text)
{
    return g_str_has_prefix(text, EXPR_OPEN) && g_str_has_suffix(text, EXPR_CLOSE);
}

/* Reading. Jansson bounds the depth of what it parses, so this may recurse. */

static struct classad_expr *read_expr(json_t *json, struct xp_error *err);

static struct classad_expr *read_string(const char *text, struct xp_error *err)
{
    size_t length = strlen(text);
    g_autofree char *inside = NULL;

    if (!wraps_expr(text))
        return ca_expr_literal(ca_string(text, length));
    inside = g_strndup(text + strlen(EXPR_OPEN), length - strlen(EXPR_OPEN EXPR_CLOSE));
    return classad_expr_parse(inside, CLASSAD_NEW, err);
}

static struct classad_expr *read_list(json_t *array, struct xp_error *err)
{
    struct classad_expr *list = ca_expr_new(CA_LIST);

    for (size_t i = 0; i < json_array_size(array); i++) {
        struct classad_expr *member = read_expr(json_array_get(array, i), err);

        if (!member) {
            classad_expr_unref(list);
            return NULL;
        }
        list = ca_expr_append(list, CA_OP_NONE, member);
    }
    return list;
}

/* Sets *culprit to the name of an attribute that cannot be read. */
static struct classad *read_ad(json_t *object, const char **culprit, struct xp_error *err)
{
    struct classad *ad = classad_new();

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        struct classad_expr *expr = read_expr(json_object_iter_value(at), err);

        *culprit = json_object_iter_key(at);
        if (!expr) {
            classad_unref(ad);
            return NULL;
        }
        ca_ad_put(ad, ca_name_intern(*culprit), expr);
    }
    return ad;
}

static struct classad_expr *read_record(json_t *object, struct xp_error *err)
{
    const char *culprit;
    struct classad *ad = read_ad(object, &culprit, err);

    return ad ? ca_expr_record(ad) : NULL;
}

static struct ca_value read_scalar(const json_t *json)
{
    if (json_is_integer(json))
        return ca_int(json_integer_value(json));
    if (json_is_real(json))
        return ca_real(json_real_value(json));
    return json_is_null(json) ? ca_undefined() : ca_bool(json_is_true(json));
}

static struct classad_expr *read_expr(json_t *json, struct xp_error *err)
{
    struct classad_expr *expr;

    if (json_is_string(json))
        return read_string(json_string_value(json), err);
    if (!json_is_array(json) && !json_is_object(json))
        return ca_expr_literal(read_scalar(json));
    expr = json_is_array(json) ? read_list(json, err) : read_record(json, err);
    if (!expr || expr->depth <= CLASSAD_MAX_DEPTH)
        return expr;
    classad_expr_unref(expr);
    xp_fail(err, "%s", ca_too_deep);
    return NULL;
}

struct classad_expr *ca_json_parse_expr(const char *text, struct xp_error *err)
{
    json_error_t fault;
    json_t *json = json_loads(text, JSON_DECODE_ANY, &fault);
    struct classad_expr *expr = json ? read_expr(json, err) : NULL;

    if (!json)
        xp_fail(err, "bad JSON at column %d: %s", fault.column, xp_one_line(fault.text));
    json_decref(json);
    return expr;
}

/* A document's values, one after the other. */
struct document {
    const char *text;
    const char *value; /* where the one in hand starts */
    const char *rest;
};

static size_t line_at(const struct document *document, const char *place)
{
    size_t line = 1;

    for (const char *at = document->text; at < place; at++)
        line += *at == '\n';
    return line;
}

static json_t *load_next(struct document *document, size_t flags, struct xp_error *err)
{
    json_error_t fault;
    json_t *json = json_loads(document->rest, flags, &fault);

    document->value = document->rest;
    if (!json) {
        xp_fail(err, "%zu: bad JSON: %s", line_at(document, document->value) + fault.line - 1,
                xp_one_line(fault.text));
        return NULL;
    }
    document->rest += fault.position;
    document->rest += strspn(document->rest, " \t\r\n");
    return json;
}

/* Jansson keeps no places, so a bad value is sought in the text to tell its line. */
static void blame_attribute(const struct document *document, json_t *object, const char *name,
                            struct xp_error *err)
{
    const char *value = json_string_value(json_object_get(object, name));
    g_autofree char *shown = xp_one_line(g_strdup_printf("\"%s\"", name));
    const char *place = value ? strstr(document->value, value) : NULL;

    if (!place)
        place = strstr(document->value, shown);
    xp_wrap(err, "%zu: in %s", line_at(document, place ? place : document->value), shown);
}

static struct classad *read_top_ad(const struct document *document, json_t *json,
                                   struct xp_error *err)
{
    const char *culprit = "";
    struct classad *ad;

    if (!json_is_object(json)) {
        xp_fail(err, "%zu: an ad in JSON must be an object", line_at(document, document->value));
        return NULL;
    }
    ad = read_ad(json, &culprit, err);
    if (!ad)
        blame_attribute(document, json, culprit, err);
    return ad;
}

struct classad *ca_json_parse_ad(const char *text, struct xp_error *err)
{
    struct document document = { text, text, text };
    json_t *json = load_next(&document, 0, err);
    struct classad *ad = json ? read_top_ad(&document, json, err) : NULL;

    json_decref(json);
    return ad;
}

static int add_ads(const struct document *document, json_t *json, GPtrArray *ads,
                   struct xp_error *err)
{
    bool many = json_is_array(json);

    for (size_t i = 0; i < (many ? json_array_size(json) : 1); i++) {
        struct classad *ad = read_top_ad(document, many ? json_array_get(json, i) : json, err);

        if (!ad)
            return -1;
        g_ptr_array_add(ads, ad);
    }
    return 0;
}

int ca_json_parse_ads(const char *text, GPtrArray *ads, struct xp_error *err)
{
    struct document document = { text, text, text };
    int rc = 0;

    while (rc == 0 && *document.rest) {
        json_t *json = load_next(&document, JSON_DISABLE_EOF_CHECK, err);

        rc = json ? add_ads(&document, json, ads, err) : -1;
        json_decref(json);
    }
    return rc;
}

/* Writing. Jansson does only the strings, since it would write 0.1 with 17 digits. */

static int append_bytes(const char *bytes, size_t size, void *out)
{
    g_string_append_len(out, bytes, size);
    return 0;
}

/* Bytes that are not UTF-8 become U+FFFD. */
static void print_string(GString *out, const char *text)
{
    g_autofree char *utf8 = g_utf8_make_valid(text, -1);
    json_t *json = json_string_nocheck(utf8);

    json_dump_callback(json, append_bytes, out, JSON_ENCODE_ANY);
    json_decref(json);
}

static void print_wrapped(GString *out, const struct classad_expr *expr)
{
    g_autoptr(GString) text = g_string_new(EXPR_OPEN);

    classad_expr_print(text, expr, CLASSAD_NEW);
    print_string(out, g_string_append(text, EXPR_CLOSE)->str);
}

/* A string that JSON cannot hold, or that would be read back as an expression, goes as an
 * expression, and so keeps its bytes. */
static void print_literal(GString *out, const struct classad_expr *expr)
{
    struct ca_value value = expr->value;

    if (ca_is_undefined(value))
        g_string_append(out, "null");
    else if (ca_is_number(value) && isfinite(ca_as_real(value)))
        classad_expr_print(out, expr, CLASSAD_NEW);
    else if (value.type == CLASSAD_STRING && g_utf8_validate(value.string, -1, NULL) &&
             !wraps_expr(value.string))
        print_string(out, value.string);
    else
        print_wrapped(out, expr);
}

typedef void member_printer(GString *out, const struct classad_expr *expr);

static void print_array(GString *out, const struct classad_expr *list, member_printer *print)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < list->count; i++) {
        g_string_append(out, i > 0 ? "," : "");
        print(out, ca_operand(list, i));
    }
    g_string_append_c(out, ']');
}

static void print_object(GString *out, const struct classad *ad, member_printer *print,
                         bool on_lines)
{
    g_string_append_c(out, '{');
    for (size_t i = 0; i < classad_count(ad); i++) {
        g_string_append(out, i > 0 ? "," : "");
        g_string_append(out, on_lines ? "\n  " : "");
        print_string(out, classad_name_at(ad, i));
        g_string_append(out, on_lines ? ": " : ":");
        print(out, classad_expr_at(ad, i));
    }
    g_string_append(out, on_lines ? "\n}" : "}");
}

void ca_json_print_expr(GString *out, const struct classad_expr *expr)
{
    if (expr->kind == CA_LITERAL)
        print_literal(out, expr);
    else if (expr->kind == CA_LIST)
        print_array(out, expr, ca_json_print_expr);
    else if (expr->kind == CA_RECORD)
        print_object(out, expr->ad, ca_json_print_expr, false);
    else
        print_wrapped(out, expr);
}

void ca_json_print_ad(GString *out, const struct classad *ad)
{
    print_object(out, ad, ca_json_print_expr, true);
}

static void print_typed_scalar(GString *out, struct ca_value value)
{
    bool is_real = value.type == CLASSAD_REAL || value.type == CLASSAD_RELTIME;

    if (value.type == CLASSAD_STRING)
        print_string(out, value.string);
    else if (is_real && !isfinite(value.real))
        print_string(out, ca_special_real(value.real));
    else if (is_real)
        ca_print_scalar(out, ca_real(value.real), CA_STYLE_NEW);
    else if (value.type == CLASSAD_INT || value.type == CLASSAD_ABSTIME)
        ca_print_scalar(out, ca_int(value.integer), CA_STYLE_NEW);
    else
        ca_print_scalar(out, value.type == CLASSAD_BOOL ? value : ca_bool(true), CA_STYLE_NEW);
}

void classad_literal_print_typed(GString *out, const struct classad_expr *literal)
{
    static const char *const type_names[] = {
        [CLASSAD_UNDEFINED] = "undefined", [CLASSAD_ERROR] = "error",
        [CLASSAD_BOOL] = "bool",           [CLASSAD_INT] = "int",
        [CLASSAD_REAL] = "real",           [CLASSAD_STRING] = "string",
        [CLASSAD_ABSTIME] = "abstime",     [CLASSAD_RELTIME] = "reltime",
        [CLASSAD_LIST] = "list",           [CLASSAD_AD] = "ad",
    };

    g_string_append_printf(out, "{\"%s\":", type_names[classad_literal_type(literal)]);
    if (literal->kind == CA_LIST)
        print_array(out, literal, classad_literal_print_typed);
    else if (literal->kind == CA_RECORD)
        print_object(out, literal->ad, classad_literal_print_typed, false);
    else
        print_typed_scalar(out, literal->kind == CA_LITERAL ? literal->value : ca_error());
    g_string_append_c(out, '}');
}
