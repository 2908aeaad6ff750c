#include "classad/values.h"

#include <string.h>

#include "classad/expr.h"

struct classad_expr *classad_value_undefined(void)
{
    return ca_expr_literal(ca_undefined());
}

struct classad_expr *classad_value_int(int64_t number)
{
    return ca_expr_literal(ca_int(number));
}

struct classad_expr *classad_value_string(const char *text)
{
    return ca_expr_literal(ca_string(text, strlen(text)));
}

struct classad_expr *classad_value_list(void)
{
    return ca_expr_new(CA_LIST);
}

struct classad_expr *classad_value_record(struct classad *ad)
{
    return ca_expr_record(ad);
}

static struct ca_value scalar_of(const struct classad_expr *value)
{
    return value->kind == CA_LITERAL ? value->value : ca_error();
}

bool classad_value_as_int(const struct classad_expr *value, int64_t *number)
{
    struct ca_value scalar = scalar_of(value);

    if (scalar.type != CLASSAD_INT &&
        (scalar.type != CLASSAD_REAL || (double)ca_as_int(scalar) != scalar.real))
        return false;
    *number = ca_as_int(scalar);
    return true;
}

const struct classad *classad_value_as_record(const struct classad_expr *value)
{
    return value->kind == CA_RECORD ? value->ad : NULL;
}

int classad_value_depth(const struct classad_expr *value)
{
    return (int)value->depth;
}

size_t classad_list_size(const struct classad_expr *list)
{
    return list->count;
}

const struct classad_expr *classad_list_at(const struct classad_expr *list, size_t index)
{
    return ca_operand(list, index);
}

struct classad_expr *classad_list_append(struct classad_expr *list, struct classad_expr *member)
{
    return ca_expr_append(list, CA_OP_NONE, member);
}

static struct classad_expr *append_all(struct classad_expr *list, const struct classad_expr *more)
{
    for (size_t i = 0; i < more->count; i++)
        list = classad_list_append(list, classad_expr_ref(ca_operand(more, i)));
    return list;
}

struct classad_expr *classad_list_extend(struct classad_expr *list, const struct classad_expr *more)
{
    struct classad_expr *copy;

    if (list->references == 1 && list != more)
        return append_all(list, more);
    copy = append_all(append_all(ca_expr_new(CA_LIST), list), more);
    classad_expr_unref(list);
    return copy;
}

void classad_list_print_from(GString *out, const struct classad_expr *list, size_t first)
{
    g_string_append_c(out, '{');
    for (size_t i = first; i < list->count; i++) {
        if (i > first)
            g_string_append_c(out, ',');
        classad_expr_print(out, ca_operand(list, i), CLASSAD_NEW);
    }
    g_string_append_c(out, '}');
}

static struct classad_expr *joined(struct ca_value left, struct ca_value right)
{
    g_autoptr(GString) text = g_string_new_len(left.string, left.length);

    g_string_append_len(text, right.string, right.length);
    return ca_expr_literal(ca_string(text->str, text->len));
}

struct classad_expr *classad_values_combine(const struct classad_expr *left, char symbol,
                                            const struct classad_expr *right)
{
    enum ca_op op = CA_OP_ADD;

    if (symbol == '+' && ca_expr_string(left) && ca_expr_string(right))
        return joined(left->value, right->value);
    while (op < CA_OP_DIVIDE && *ca_operators[op].text != symbol)
        op++;
    return ca_expr_literal(ca_binary(op, scalar_of(left), scalar_of(right)));
}

bool classad_values_equal(const struct classad_expr *left, const struct classad_expr *right)
{
    return ca_holds(ca_binary(CA_OP_EQUAL, scalar_of(left), scalar_of(right)));
}
