#include "classad/footprint.h"

#include "classad/ad.h"

enum { BYTES_PER_ALLOCATION = 16 };

static size_t expr_footprint(const struct classad_expr *expr)
{
    size_t bytes = BYTES_PER_ALLOCATION + sizeof *expr + expr->count * sizeof expr->operands[0];

    for (size_t i = 0; i < expr->count; i++)
        bytes += expr_footprint(ca_operand(expr, i));
    if (expr->kind == CA_RECORD)
        bytes += classad_footprint(expr->ad);
    return bytes + (ca_expr_string(expr) ? expr->value.length : 0);
}

size_t classad_footprint(const struct classad *ad)
{
    size_t bytes = sizeof *ad + ((size_t)ad->mask + 1) * sizeof(struct ca_slot);

    for (size_t i = 0; i < ad->count; i++)
        bytes += expr_footprint(classad_expr_at(ad, i));
    return bytes;
}
