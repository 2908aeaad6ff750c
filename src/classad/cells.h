/* cells.h - the attributes of all compiled ads, as a table with a row for each ad.
 *
 * It is stored by column, so to read one attribute of a whole pool takes little from memory. */
#ifndef XP_CLASSAD_CELLS_H
#define XP_CLASSAD_CELLS_H

#include "classad/compiled.h"
#include "classad/program.h"

/* It goes on from enum classad_type. */
enum { CA_CELL_VARIES = CLASSAD_AD + 1 };

/* It is the constant undefined only if the ad lacks the attribute. */
union ca_cell {
    struct ca_value constant;
    struct {
        unsigned state;          /* CA_CELL_VARIES, or else the constant's type */
        struct ca_node *program; /* NULL if the attribute was too much for one */
    };
};

extern union ca_cell *ca_columns[CA_MOST_COLUMNS];

static inline bool ca_has_cell(const struct classad_compiled *compiled, uint32_t column)
{
    return compiled->filled[column / 64] >> column % 64 & 1;
}

const union ca_cell *ca_fill_cell(struct classad_compiled *compiled, const struct ca_name *key);
/* Fills every column for which the ad has a literal. In a large pool each lookup misses the cache,
 * and made together their misses overlap. */
void ca_fill_literals(struct classad_compiled *compiled);

/* Compiles the attribute if need be, which may move other cells. */
static inline const union ca_cell *ca_cell(struct classad_compiled *compiled,
                                           const struct ca_name *key)
{
    return ca_has_cell(compiled, key->column) ? &ca_columns[key->column][compiled->row]
                                              : ca_fill_cell(compiled, key);
}

#endif
