#include "mpirank/datatype.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Making types */

struct span {
    bool is_set;
    MPI_Aint lower, upper;
};

/* Widens `span` to hold `count` ranges of this extent, the first at `lower`, `step` apart. */
static void cover(struct span *span, MPI_Aint lower, MPI_Aint extent, size_t count, MPI_Aint step)
{
    MPI_Aint reach = (MPI_Aint)(count - 1) * step;
    MPI_Aint upper = lower + extent + (reach > 0 ? reach : 0);

    lower += reach < 0 ? reach : 0;
    if (!span->is_set || lower < span->lower)
        span->lower = lower;
    if (!span->is_set || upper > span->upper)
        span->upper = upper;
    span->is_set = true;
}

static struct span repeated(struct span once, MPI_Datatype type)
{
    struct span all = { 0 };

    if (once.is_set && type->repeats > 0)
        cover(&all, once.lower, once.upper - once.lower, type->repeats, type->stride);
    return all;
}

static void find_bounds(MPI_Datatype type)
{
    struct span given = { 0 }, natural = { 0 }, data = { 0 }, bounds;

    for (size_t i = 0; i < type->part_count; i++) {
        struct datatype_part part = type->parts[i];
        MPI_Datatype of = part.type;

        if (part.count > 0 && (of->size > 0 || of->is_resized))
            cover(of->is_resized ? &given : &natural, part.offset + of->lower, of->extent,
                  part.count, of->extent);
        if (part.count > 0 && of->size > 0)
            cover(&data, part.offset + of->true_lower, of->true_extent, part.count, of->extent);
    }
    type->is_resized = given.is_set;
    bounds = repeated(given.is_set ? given : natural, type);
    type->lower = bounds.lower;
    type->extent = bounds.upper - bounds.lower;
    if (!type->is_resized && type->extent % type->alignment != 0)
        type->extent += type->alignment - type->extent % type->alignment;
    data = repeated(data, type);
    type->true_lower = data.lower;
    type->true_extent = data.upper - data.lower;
}

static bool lies_packed(MPI_Datatype type)
{
    MPI_Aint next = type->true_lower;

    for (size_t i = 0; i < type->part_count; i++) {
        struct datatype_part part = type->parts[i];

        if (part.count == 0 || part.type->size == 0)
            continue;
        if (!part.type->is_dense || part.offset + part.type->true_lower != next)
            return false;
        next += (MPI_Aint)(part.count * part.type->size);
    }
    return (type->repeats < 2 || type->stride == next - type->true_lower) &&
           type->extent == (MPI_Aint)type->size;
}

MPI_Datatype datatype_new(struct datatype_part *parts, size_t part_count, size_t repeats,
                          MPI_Aint stride)
{
    MPI_Datatype type = xp_alloc(sizeof *type);

    *type = (struct ompi_datatype_t){ .is_valid = true,
                                      .references = 1,
                                      .alignment = 1,
                                      .repeats = repeats,
                                      .stride = stride,
                                      .part_count = part_count,
                                      .parts = parts };
    for (size_t i = 0; i < part_count; i++) {
        MPI_Datatype of = datatype_hold(parts[i].type);

        type->size += repeats * parts[i].count * of->size;
        type->elements += repeats * parts[i].count * of->elements;
        if (parts[i].count > 0 && of->alignment > type->alignment)
            type->alignment = of->alignment;
    }
    find_bounds(type);
    type->is_dense = lies_packed(type);
    return type;
}

MPI_Datatype datatype_new_strided(struct datatype_part part, size_t repeats, MPI_Aint stride)
{
    struct datatype_part *parts = xp_alloc(sizeof *parts);

    *parts = part;
    return datatype_new(parts, 1, repeats, stride);
}

static MPI_Datatype resize(MPI_Datatype type, MPI_Aint lower, MPI_Aint extent)
{
    type->is_resized = true;
    type->lower = lower;
    type->extent = extent;
    type->is_dense = lies_packed(type);
    return type;
}

MPI_Datatype datatype_new_resized(MPI_Datatype type, MPI_Aint lower, MPI_Aint extent)
{
    return resize(datatype_new_strided((struct datatype_part){ 0, 1, type }, 1, 0), lower, extent);
}

MPI_Datatype datatype_new_subarray(MPI_Datatype type, int dimensions, const int *sizes,
                                   const int *subsizes, const int *starts, int order)
{
    int outer = order == MPI_ORDER_C ? 0 : dimensions - 1;
    int inner = order == MPI_ORDER_C ? 1 : 0;
    MPI_Datatype slice, whole;

    if (dimensions == 0)
        return datatype_hold(type);
    slice = datatype_new_subarray(type, dimensions - 1, sizes + inner, subsizes + inner,
                                  starts + inner, order);
    whole = datatype_new_strided(
        (struct datatype_part){ starts[outer] * slice->extent, subsizes[outer], slice }, 1, 0);
    resize(whole, 0, sizes[outer] * slice->extent);
    datatype_release(slice);
    return whole;
}

MPI_Datatype datatype_hold(MPI_Datatype type)
{
    if (type->references > 0)
        type->references++;
    return type;
}

void datatype_release(MPI_Datatype type)
{
    if (type->references == 0 || --type->references > 0)
        return;
    for (size_t i = 0; i < type->part_count; i++)
        datatype_release(type->parts[i].type);
    free(type->parts);
    free(type);
}

MPI_Count datatype_count_elements(MPI_Datatype type, size_t size)
{
    MPI_Count count = 0;

    if (type->size == 0)
        return 0;
    count += size / type->size * type->elements;
    size %= type->size;
    if (size == 0)
        return count;
    if (type->part_count == 0)
        return type->elements == 2 && size == type->fields[0].size ? count + 1 : -1;
    count += size / (type->size / type->repeats) * (type->elements / type->repeats);
    size %= type->size / type->repeats;
    for (const struct datatype_part *part = type->parts; size > 0; part++) {
        size_t whole = part->count * part->type->size;
        size_t taken = size < whole ? size : whole;
        MPI_Count within = datatype_count_elements(part->type, taken);

        if (within < 0)
            return -1;
        count += within;
        size -= taken;
    }
    return count;
}

/* Packing */

struct cursor {
    char *packed;
    size_t left;
    bool is_packing;
};

static void move(struct cursor *cursor, char *place, size_t size, size_t used)
{
    size = size < cursor->left ? size : cursor->left;
    used = used < size ? used : size;
    if (cursor->is_packing) {
        memcpy(cursor->packed, place, used);
        memset(cursor->packed + used, 0, size - used);
    } else {
        memcpy(place, cursor->packed, size);
    }
    cursor->packed += size;
    cursor->left -= size;
}

static void walk(struct cursor *cursor, char *base, size_t count, MPI_Datatype type);

static void walk_one(struct cursor *cursor, char *base, MPI_Datatype type)
{
    for (size_t i = 0; i < 2 && type->fields[i].size > 0; i++)
        move(cursor, base + type->fields[i].offset, type->fields[i].size, type->fields[i].used);
    for (size_t round = 0; round < type->repeats && cursor->left > 0; round++) {
        for (size_t i = 0; i < type->part_count; i++)
            walk(cursor, base + (MPI_Aint)round * type->stride + type->parts[i].offset,
                 type->parts[i].count, type->parts[i].type);
    }
}

static void walk(struct cursor *cursor, char *base, size_t count, MPI_Datatype type)
{
    if (count == 0 || type->size == 0 || cursor->left == 0)
        return;
    if (type->is_dense) {
        move(cursor, base + type->true_lower, count * type->size, count * type->size);
        return;
    }
    for (size_t i = 0; i < count && cursor->left > 0; i++)
        walk_one(cursor, base + (MPI_Aint)i * type->extent, type);
}

struct buffer buffer_of(const void *base, size_t count, MPI_Datatype type)
{
    return (struct buffer){ (char *)base, count, type };
}

size_t buffer_size(struct buffer buffer)
{
    return buffer.count * buffer.type->size;
}

char *buffer_dense_bytes(struct buffer buffer)
{
    return buffer.base + buffer.type->true_lower;
}

void buffer_pack(struct buffer buffer, void *packed)
{
    walk(&(struct cursor){ packed, buffer_size(buffer), true }, buffer.base, buffer.count,
         buffer.type);
}

void buffer_unpack(struct buffer buffer, const void *packed, size_t size)
{
    walk(&(struct cursor){ (char *)packed, size, false }, buffer.base, buffer.count, buffer.type);
}

void buffer_copy(struct buffer to, struct buffer from)
{
    char *packed;

    if (to.base == from.base && to.type == from.type)
        return;
    if (from.type->is_dense) {
        buffer_unpack(to, buffer_dense_bytes(from), buffer_size(from));
        return;
    }
    packed = xp_alloc(buffer_size(from));
    buffer_pack(from, packed);
    buffer_unpack(to, packed, buffer_size(from));
    free(packed);
}

/* A user's operation may assign whole structs, so the room has the padding too. */
static struct span room_for(size_t count, MPI_Datatype type)
{
    struct span room = { 0 };

    if (count > 0) {
        cover(&room, type->true_lower, type->true_extent, count, type->extent);
        cover(&room, type->lower, type->extent, count, type->extent);
    }
    room.lower &= -(MPI_Aint) _Alignof(max_align_t);
    return room;
}

struct buffer buffer_new(size_t count, MPI_Datatype type)
{
    struct span room = room_for(count, type);

    return buffer_of((char *)xp_alloc(room.upper - room.lower) - room.lower, count, type);
}

void buffer_free(struct buffer buffer)
{
    free(buffer.base + room_for(buffer.count, buffer.type).lower);
}
