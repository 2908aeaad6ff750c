#include "classad/cells.h"

enum { FIRST_HEIGHT = 16 };

_Static_assert(sizeof(struct classad_compiled){ 0 }.filled *CHAR_BIT == CA_MOST_COLUMNS, "bits");

union ca_cell *ca_columns[CA_MOST_COLUMNS];

static uint32_t heights[CA_MOST_COLUMNS];
static uint32_t last_row; /* row 0 stands for none */
static GArray *free_rows;

static uint32_t take_row(void)
{
    uint32_t row;

    if (!free_rows)
        free_rows = g_array_new(FALSE, FALSE, sizeof row);
    if (free_rows->len == 0)
        return ++last_row;
    row = g_array_index(free_rows, uint32_t, free_rows->len - 1);
    g_array_set_size(free_rows, free_rows->len - 1);
    return row;
}

/* Ads share their strings here, so that a comparison seldom waits for memory. */
static union ca_cell constant_cell(struct ca_value value)
{
    if (value.type == CLASSAD_STRING)
        value.string = g_ref_string_new_intern(value.string);
    return (union ca_cell){ .constant = value };
}

static union ca_cell compile_cell(const struct classad_expr *expr, const struct classad *ad,
                                  bool *reads_own)
{
    struct ca_node nodes[CA_PROGRAM_STEPS];
    size_t count = ca_compile(expr, ad, nodes, reads_own);

    if (count > 0 && nodes[0].kind == CA_NODE_CONSTANT && !ca_is_undefined(nodes[0].value))
        return constant_cell(nodes[0].value);
    return (union ca_cell){ .state = CA_CELL_VARIES,
                            .program = g_memdup2(nodes, count * sizeof nodes[0]) };
}

/* Accepts NULL for the expression. */
static const union ca_cell *fill(struct classad_compiled *compiled, uint32_t column,
                                 const struct classad_expr *expr)
{
    bool reads_own = ca_ad_slot(compiled->ad, ca_column_key(column))->expr;
    uint64_t bit = UINT64_C(1) << column % 64;
    union ca_cell *cell;

    if (compiled->row == 0) {
        compiled->row = take_row();
        compiled->own_count = compiled->ad->count;
    }
    if (compiled->row >= heights[column]) {
        heights[column] = MAX(2 * compiled->row, FIRST_HEIGHT);
        ca_columns[column] = g_renew(union ca_cell, ca_columns[column], heights[column]);
    }
    cell = &ca_columns[column][compiled->row];
    *cell = expr ? compile_cell(expr, compiled->ad, &reads_own) : constant_cell(ca_undefined());
    compiled->filled[column / 64] |= bit;
    compiled->own[column / 64] |= reads_own ? bit : 0;
    return cell;
}

const union ca_cell *ca_fill_cell(struct classad_compiled *compiled, const struct ca_name *key)
{
    static const union ca_cell no_column = { .state = CA_CELL_VARIES };
    uint32_t column = ca_column_of(key);

    return column > 0 ? fill(compiled, column, ca_ad_find(compiled->ad, key)) : &no_column;
}

void ca_fill_literals(struct classad_compiled *compiled)
{
    const struct classad_expr *exprs[CA_MOST_COLUMNS];
    uint32_t count = ca_column_count();

    for (const struct classad *ad = compiled->ad; ad; ad = ad->parent) {
        for (uint32_t column = 1; column < count; column++)
            __builtin_prefetch(ca_ad_first_slot(ad, ca_column_key(column)));
    }
    for (uint32_t column = 1; column < count; column++) {
        exprs[column] = ca_ad_find(compiled->ad, ca_column_key(column));
        if (exprs[column]) {
            __builtin_prefetch(exprs[column]);
            __builtin_prefetch(exprs[column]->operands);
        }
    }
    for (uint32_t column = 1; column < count; column++) {
        if (exprs[column] && exprs[column]->kind == CA_LITERAL && !ca_has_cell(compiled, column))
            fill(compiled, column, exprs[column]);
    }
    compiled->has_literals = true;
}

static void clear_cell(const union ca_cell *cell)
{
    if (cell->state == CA_CELL_VARIES)
        g_free(cell->program);
    else if (cell->state == CLASSAD_STRING)
        g_ref_string_release((char *)cell->constant.string);
}

static void clear_columns(struct classad_compiled *compiled, const uint64_t columns[])
{
    for (size_t word = 0; word < G_N_ELEMENTS(compiled->filled); word++) {
        for (uint64_t left = columns[word]; left; left &= left - 1)
            clear_cell(&ca_columns[word * 64 + __builtin_ctzll(left)][compiled->row]);
        compiled->filled[word] &= ~columns[word];
        compiled->own[word] = 0;
    }
}

void classad_compiled_clear(struct classad_compiled *compiled)
{
    if (compiled->row > 0) {
        clear_columns(compiled, compiled->filled);
        g_array_append_val(free_rows, compiled->row);
    }
    *compiled = (struct classad_compiled){ .ad = compiled->ad };
}

/* A new name could hide a parent's attribute, or the other ad's. */
void classad_compiled_renew(struct classad_compiled *compiled)
{
    if (compiled->own_count == compiled->ad->count)
        clear_columns(compiled, compiled->own);
    else
        classad_compiled_clear(compiled);
}
