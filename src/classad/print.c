#include "classad/print.h"

#include <math.h>
#include <string.h>

#include "classad/ad.h"
#include "classad/json.h"
#include "classad/quote.h"
#include "classad/time_text.h"

struct printer {
    GString *out;
    enum ca_style style;
    int indent;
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

void ca_print_real(GString *out, double real)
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

static void print_any_real(GString *out, double real, enum ca_style style)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (isnan(real))
        g_string_append(out, "real(\"NaN\")");
    else if (isinf(real))
        g_string_append(out, real < 0 ? "real(\"-INF\")" : "real(\"INF\")");
    else if (real != 0 && mimics_htcondor(style))
        g_string_append(out, g_ascii_formatd(text, sizeof text, "%.15E", real));
    else
        ca_print_real(out, real);
}

static void print_time(GString *out, struct ca_value time, enum ca_style style)
{
    g_string_append(out, time.type == CLASSAD_ABSTIME ? "absTime(\"" : "relTime(\"");
    if (time.type == CLASSAD_ABSTIME)
        ca_abstime_print(out, time);
    else if (mimics_htcondor(style))
        ca_reltime_print(out, time.real);
    else
        ca_reltime_print_exactly(out, time.real);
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
        print_any_real(out, value.real, style);
        break;
    case CLASSAD_STRING:
        ca_quote(out, value.string, '"', quoting_of(style));
        break;
    case CLASSAD_BOOL:
        g_string_append(out, value.integer ? "true" : "false");
        break;
    case CLASSAD_ABSTIME:
    case CLASSAD_RELTIME:
        print_time(out, value, style);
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
        ca_quote(printer->out, name->text, '\'', CA_QUOTE_NEW);
    else
        put(printer, name->text);
}

static void print_between(struct printer *printer, const char *before,
                          const struct classad_expr *expr, const char *after)
{
    put(printer, before);
    print_expr(printer, expr);
    put(printer, after);
}

static void print_attribute(struct printer *printer, const struct classad *ad, size_t index)
{
    print_name(printer, ad->names[index]);
    put(printer, " = ");
    print_expr(printer, classad_expr_at(ad, index));
}

/* The gap inside the brackets of a list or an ad: a space, or a new line after a change of
 * indentation. */
static void print_gap(struct printer *printer, int indent_by)
{
    printer->indent += indent_by;
    if (printer->style == CA_STYLE_UNPARSE)
        g_string_append_printf(printer->out, "\n%*s", printer->indent, "");
    else
        g_string_append_c(printer->out, ' ');
}

static void print_opening(struct printer *printer, const char *bracket, int indent_by)
{
    if (printer->style == CA_STYLE_UNPARSE)
        print_gap(printer, indent_by);
    put(printer, bracket);
    print_gap(printer, indent_by);
}

static void print_closing(struct printer *printer, const char *bracket, int indent_by, bool empty)
{
    if (!empty || mimics_htcondor(printer->style))
        print_gap(printer, -indent_by);
    put(printer, bracket);
    if (printer->style == CA_STYLE_UNPARSE)
        printer->indent -= indent_by;
}

static void print_list(struct printer *printer, const struct classad_expr *list)
{
    print_opening(printer, "{", 3);
    for (size_t i = 0; i < list->count; i++) {
        put(printer, i > 0 ? "," : "");
        if (i > 0 && printer->style == CA_STYLE_UNPARSE)
            print_gap(printer, 0);
        print_expr(printer, ca_operand(list, i));
    }
    print_closing(printer, "}", 3, list->count == 0);
}

static void print_record(struct printer *printer, const struct classad *ad)
{
    print_opening(printer, "[", 4);
    for (size_t i = 0; i < ad->count; i++) {
        if (i > 0) {
            g_string_append_c(printer->out, ';');
            print_gap(printer, 0);
        }
        print_attribute(printer, ad, i);
    }
    print_closing(printer, "]", 4, ad->count == 0);
}

static void print_call(struct printer *printer, const struct classad_expr *call)
{
    print_name(printer, call->name);
    put(printer, "(");
    for (size_t i = 0; i < call->count; i++)
        print_between(printer, i > 0 ? "," : "", ca_operand(call, i), "");
    put(printer, ")");
}

static void print_chain(struct printer *printer, const struct classad_expr *chain)
{
    print_expr(printer, ca_operand(chain, 0));
    for (size_t i = 1; i < chain->count; i++) {
        put(printer, " ");
        put(printer, ca_operators[chain->operands[i].op].text);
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
    print_between(printer, "", ca_operand(expr, 0), " ? ");
    if (expr->count == 3)
        print_between(printer, "", ca_operand(expr, 1), " ");
    print_between(printer, ": ", ca_operand(expr, expr->count - 1), "");
}

static void print_expr(struct printer *printer, const struct classad_expr *expr)
{
    switch (expr->kind) {
    case CA_LITERAL:
        ca_print_scalar(printer->out, expr->value, printer->style);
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
    print_expr(&(struct printer){ .out = out, .style = style }, expr);
}

void ca_print_ad(GString *out, const struct classad *ad, enum ca_style style)
{
    print_record(&(struct printer){ .out = out, .style = style }, ad);
}

static void print_old_ad(GString *out, const struct classad *ad)
{
    struct printer printer = { .out = out, .style = CA_STYLE_OLD };

    for (size_t i = 0; i < ad->count; i++) {
        print_attribute(&printer, ad, i);
        g_string_append_c(out, '\n');
    }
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
