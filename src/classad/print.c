#include "classad/print.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "classad/ad.h"
#include "classad/json.h"
#include "classad/meter.h"
#include "classad/quote.h"
#include "classad/time_text.h"

struct printer {
    GString *out;
    enum ca_style style;
    int indent;
    const struct classad_expr *whole; /* the value that its line ends with */
};

static void print_expr(struct printer *printer, const struct classad_expr *expr);

static bool mimics_htcondor(enum ca_style style)
{
    return style == CA_STYLE_STRING || style == CA_STYLE_UNPARSE;
}

/* Scalars */

/* Ads are mostly integers, and printf would take most of the time of printing one. */
static void print_integer(GString *out, int64_t integer)
{
    char digits[24];
    char *first = digits + sizeof digits;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;

    do {
        *--first = (char)('0' + rest % 10);
    } while ((rest /= 10) > 0);
    if (integer < 0)
        *--first = '-';
    g_string_append_len(out, first, digits + sizeof digits - first);
}

static void print_shortest(GString *out, double real)
{
    static const char *const formats[] = { "%.15g", "%.16g", "%.17g" };
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], real), NULL) == real)
            break;
    }
    g_string_append(out, text);
    if (!strpbrk(text, ".e"))
        g_string_append(out, ".0");
}

const char *ca_special_real(double real)
{
    if (isnan(real))
        return "NaN";
    return real < 0 ? "-INF" : "INF";
}

static void print_real(GString *out, double real, enum ca_style style)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (!isfinite(real))
        g_string_append_printf(out, "real(\"%s\")", ca_special_real(real));
    else if (real != 0 && mimics_htcondor(style))
        g_string_append(out, g_ascii_formatd(text, sizeof text, "%.15E", real));
    else
        print_shortest(out, real);
}

/* The years and zones that a date cannot spell are given as numbers. */
static void print_abstime(GString *out, struct ca_value time)
{
    g_autoptr(GString) date = g_string_new(NULL);

    ca_abstime_print(date, time);
    if (ca_holds(ca_binary(CA_OP_IS, ca_abstime_parse(date->str), time)))
        g_string_append_printf(out, "absTime(\"%s\")", date->str);
    else
        g_string_append_printf(out, "absTime(%" PRId64 ",%d)", time.integer, time.zone_s);
}

static void print_reltime(GString *out, double seconds)
{
    g_string_append(out, "relTime(\"");
    if (!isfinite(seconds))
        g_string_append(out, ca_special_real(seconds));
    else if (seconds == floor(seconds) && seconds != 0 && fabs(seconds) < 0x1p53)
        ca_span_print(out, (int64_t)seconds, 2);
    else
        print_shortest(out, seconds);
    g_string_append(out, "\")");
}

static enum ca_quoting quoting_of(enum ca_style style)
{
    if (mimics_htcondor(style))
        return CA_QUOTE_ASCII;
    return style == CA_STYLE_OLD ? CA_QUOTE_OLD : CA_QUOTE_NEW;
}

void ca_print_scalar(GString *out, struct ca_value value, enum ca_style style)
{
    switch (value.type) {
    case CLASSAD_INT:
        print_integer(out, value.integer);
        break;
    case CLASSAD_REAL:
        print_real(out, value.real, style);
        break;
    case CLASSAD_STRING:
        ca_quote(out, value.string, '"', quoting_of(style));
        break;
    case CLASSAD_BOOL:
        g_string_append(out, value.integer ? "true" : "false");
        break;
    case CLASSAD_ABSTIME:
        print_abstime(out, value);
        break;
    case CLASSAD_RELTIME:
        print_reltime(out, value.real);
        break;
    default:
        g_string_append(out, ca_is_undefined(value) ? "undefined" : "error");
    }
}

/* Trees */

static void put(struct printer *printer, const char *text)
{
    g_string_append(printer->out, text);
}

static void print_name(struct printer *printer, const struct ca_name *name)
{
    if (name->needs_quotes)
        ca_quote(printer->out, name->text, '\'',
                 mimics_htcondor(printer->style) ? CA_QUOTE_ASCII : CA_QUOTE_NEW);
    else
        put(printer, name->text);
}

/* In the old syntax, \" ends a string only at the end of a line. Anywhere else the reader would go
 * on, and take the text of the next string for a part of the expression. */
static void print_literal(struct printer *printer, const struct classad_expr *literal)
{
    const char *string = ca_expr_string(literal);
    g_autofree char *padded = NULL;

    if (printer->style != CA_STYLE_OLD || !string || literal == printer->whole ||
        !g_str_has_suffix(string, "\\")) {
        ca_print_scalar(printer->out, literal->value, printer->style);
        return;
    }
    padded = g_strconcat(string, " ", NULL);
    put(printer, "substr(");
    ca_quote(printer->out, padded, '"', CA_QUOTE_OLD);
    put(printer, ",0,-1)");
}

static void print_between(struct printer *printer, const char *before,
                          const struct classad_expr *expr, const char *after)
{
    put(printer, before);
    print_expr(printer, expr);
    put(printer, after);
}

static void print_attribute(struct printer *printer, const struct classad *ad,
                            const struct ca_name *name)
{
    print_name(printer, name);
    put(printer, " = ");
    print_expr(printer, ca_ad_find(ad, name->key));
}

/* What stands between the members of a list or an ad, and inside its brackets. */
struct layout {
    const char *open;
    const char *separator;
    const char *close;
    int indent; /* in CA_STYLE_UNPARSE */
};

static const struct layout list_layout = { "{", ",", "}", 3 };
static const struct layout ad_layout = { "[", "; ", "]", 4 };

static void break_line(struct printer *printer, int indent_by, const char *otherwise)
{
    printer->indent += indent_by;
    /* Indentation could swell the text a thousandfold, and past this size it is refused anyway. */
    if (printer->style == CA_STYLE_UNPARSE && printer->out->len <= CLASSAD_MAX_EVAL_BYTES)
        g_string_append_printf(printer->out, "\n%*s", printer->indent, "");
    else
        put(printer, otherwise);
}

static void print_opening(struct printer *printer, const struct layout *layout)
{
    break_line(printer, layout->indent, "");
    put(printer, layout->open);
    printer->indent += layout->indent;
}

static void print_member_start(struct printer *printer, const struct layout *layout, size_t index)
{
    if (index > 0)
        put(printer, layout->separator);
    break_line(printer, 0, index > 0 ? "" : " ");
}

static void print_closing(struct printer *printer, const struct layout *layout, size_t count)
{
    break_line(printer, -layout->indent,
               count == 0 && mimics_htcondor(printer->style) ? "  " : " ");
    put(printer, layout->close);
    printer->indent -= layout->indent;
}

static void print_list(struct printer *printer, const struct classad_expr *list)
{
    print_opening(printer, &list_layout);
    for (size_t i = 0; i < list->count; i++) {
        print_member_start(printer, &list_layout, i);
        print_expr(printer, ca_operand(list, i));
    }
    print_closing(printer, &list_layout, list->count);
}

/* HTCondor keeps an ad's attributes by the length of their names, and then by alphabet. */
static int compare_as_htcondor(const void *a, const void *b)
{
    const char *first = (*(const struct ca_name *const *)a)->key->text;
    const char *second = (*(const struct ca_name *const *)b)->key->text;
    int longer = (int)strlen(first) - (int)strlen(second);

    return longer != 0 ? longer : strcmp(first, second);
}

static void print_record(struct printer *printer, const struct classad *ad)
{
    g_autofree const struct ca_name **sorted = NULL;

    if (mimics_htcondor(printer->style) && ad->count > 1) {
        sorted = g_memdup2(ad->names, ad->count * sizeof ad->names[0]);
        qsort(sorted, ad->count, sizeof sorted[0], compare_as_htcondor);
    }
    print_opening(printer, &ad_layout);
    for (size_t i = 0; i < ad->count; i++) {
        print_member_start(printer, &ad_layout, i);
        print_attribute(printer, ad, sorted ? sorted[i] : ad->names[i]);
    }
    print_closing(printer, &ad_layout, ad->count);
}

static void print_call(struct printer *printer, const struct classad_expr *call)
{
    print_name(printer, call->name);
    put(printer, "(");
    for (size_t i = 0; i < call->count; i++)
        print_between(printer, i > 0 ? "," : "", ca_operand(call, i), "");
    put(printer, ")");
}

static const char *operator_text(const struct printer *printer, enum ca_op op)
{
    if (mimics_htcondor(printer->style) && (op == CA_OP_IS || op == CA_OP_ISNT))
        return op == CA_OP_IS ? "is" : "isnt";
    return ca_operators[op].text;
}

static void print_chain(struct printer *printer, const struct classad_expr *chain)
{
    print_expr(printer, ca_operand(chain, 0));
    for (size_t i = 1; i < chain->count; i++) {
        put(printer, " ");
        put(printer, operator_text(printer, chain->operands[i].op));
        print_between(printer, " ", ca_operand(chain, i), "");
    }
}

static void print_unary(struct printer *printer, const struct ca_operand *operand)
{
    bool mimics = mimics_htcondor(printer->style);
    size_t start;

    put(printer, mimics ? " " : "");
    put(printer, ca_operators[operand->op].text);
    start = printer->out->len;
    print_expr(printer, operand->expr);
    /* Without a space, the minus would be read back as the number's sign. */
    if (!mimics && operand->op == CA_OP_MINUS && g_ascii_isdigit(printer->out->str[start]))
        g_string_insert_c(printer->out, start, ' ');
}

static void print_select(struct printer *printer, const struct classad_expr *select)
{
    const struct classad_expr *base = ca_operand(select, 0);
    bool would_be_decimal_point = base->kind == CA_LITERAL && base->value.type == CLASSAD_INT;

    print_expr(printer, base);
    put(printer, would_be_decimal_point ? " ." : ".");
    print_name(printer, select->name);
}

static void print_conditional(struct printer *printer, const struct classad_expr *expr)
{
    print_between(printer, "", ca_operand(expr, 0), " ?");
    if (expr->count == 3)
        print_between(printer, " ", ca_operand(expr, 1), " ");
    else if (!mimics_htcondor(printer->style))
        put(printer, " "); /* ?: binds more tightly */
    print_between(printer, ": ", ca_operand(expr, expr->count - 1), "");
}

static void print_expr(struct printer *printer, const struct classad_expr *expr)
{
    switch (expr->kind) {
    case CA_LITERAL:
        print_literal(printer, expr);
        break;
    case CA_REFERENCE:
    case CA_ABSOLUTE:
        put(printer, expr->kind == CA_ABSOLUTE ? "." : "");
        print_name(printer, expr->name);
        break;
    case CA_SELECT:
        print_select(printer, expr);
        break;
    case CA_SUBSCRIPT:
        print_expr(printer, ca_operand(expr, 0));
        print_between(printer, "[", ca_operand(expr, 1), "]");
        break;
    case CA_PARENTHESES:
        print_between(printer, "(", ca_operand(expr, 0), ")");
        break;
    case CA_UNARY:
        print_unary(printer, &expr->operands[0]);
        break;
    case CA_CHAIN:
        print_chain(printer, expr);
        break;
    case CA_CONDITIONAL:
        print_conditional(printer, expr);
        break;
    case CA_CALL:
        print_call(printer, expr);
        break;
    case CA_LIST:
        print_list(printer, expr);
        break;
    case CA_RECORD:
        print_record(printer, expr->ad);
        break;
    }
}

void ca_print_expr(GString *out, const struct classad_expr *expr, enum ca_style style)
{
    size_t before = out->len;

    print_expr(&(struct printer){ .out = out, .style = style, .whole = expr }, expr);
    classad_meter.work += (int64_t)(out->len - before);
}

void ca_print_ad(GString *out, const struct classad *ad, enum ca_style style)
{
    size_t before = out->len;

    print_record(&(struct printer){ .out = out, .style = style }, ad);
    classad_meter.work += (int64_t)(out->len - before);
}

static void print_old_ad(GString *out, const struct classad *ad)
{
    for (size_t i = 0; i < ad->count; i++) {
        print_name(&(struct printer){ .out = out, .style = CA_STYLE_OLD }, ad->names[i]);
        ca_print_expr(g_string_append(out, " = "), classad_expr_at(ad, i), CA_STYLE_OLD);
        g_string_append_c(out, '\n');
    }
}

void classad_string_print(GString *out, const char *text)
{
    ca_quote(out, text, '"', CA_QUOTE_NEW);
}

void classad_old_name_print(GString *out, const char *name)
{
    if ((g_ascii_isalnum(*name) || *name == '_') &&
        !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-")])
        g_string_append(out, name);
    else
        ca_quote(out, name, '\'', CA_QUOTE_NEW);
}

void classad_expr_print(GString *out, const struct classad_expr *expr, enum classad_syntax syntax)
{
    if (syntax == CLASSAD_JSON)
        ca_json_print_expr(out, expr);
    else
        ca_print_expr(out, expr, syntax == CLASSAD_OLD ? CA_STYLE_OLD : CA_STYLE_NEW);
}

void classad_print(GString *out, const struct classad *ad, enum classad_syntax syntax)
{
    if (syntax == CLASSAD_JSON)
        ca_json_print_ad(out, ad);
    else if (syntax == CLASSAD_OLD)
        print_old_ad(out, ad);
    else
        ca_print_ad(out, ad, CA_STYLE_NEW);
}

char *classad_to_text(const struct classad *ad)
{
    GString *out = g_string_sized_new(32 * (size_t)ad->count);

    classad_print(out, ad, CLASSAD_NEW);
    return g_string_free(out, FALSE);
}

void classad_literal_print(GString *out, const struct classad_expr *literal)
{
    const char *string = ca_expr_string(literal);

    if (string)
        g_string_append(out, string);
    else
        ca_print_expr(out, literal, CA_STYLE_NEW);
}
