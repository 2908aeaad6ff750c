#include "classad/footprint.h"

#include "classad/ad.h"

enum { BYTES_PER_ALLOCATION = 16 };

size_t classad_members_footprint(const struct classad_expr *list)
{
    size_t bytes = list->count * sizeof list->operands[0];

    for (size_t i = 0; i < list->count; i++)
        bytes += classad_expr_footprint(ca_operand(list, i));
    return bytes;
}

size_t classad_expr_footprint(const struct classad_expr *expr)
{
    size_t bytes = BYTES_PER_ALLOCATION + sizeof *expr + classad_members_footprint(expr);

    if (expr->kind == CA_RECORD)
        bytes += classad_footprint(expr->ad);
    return bytes + (ca_expr_string(expr) ? expr->value.length : 0);
}

size_t classad_footprint(const struct classad *ad)
{
    size_t bytes = sizeof *ad + ((size_t)ad->mask + 1) * sizeof(struct ca_slot);

    for (size_t i = 0; i < ad->count; i++)
        bytes += classad_expr_footprint(classad_expr_at(ad, i));
    return bytes;
}
