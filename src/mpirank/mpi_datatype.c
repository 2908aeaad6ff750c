/* mpi_datatype.c - making and measuring datatypes, and packing by hand. */
#include <limits.h>

#include "base/memory.h"
#include "mpirank/call.h"

static struct call begin(const char *name, MPI_Datatype type)
{
    struct call call = call_begin(name, MPI_COMM_WORLD);

    call_check_type(&call, type);
    return call;
}

enum unit { IN_BYTES, IN_EXTENTS };

static int make_strided(const char *name, int count, int length, MPI_Aint stride, enum unit unit,
                        MPI_Datatype type, MPI_Datatype *made)
{
    struct call call = begin(name, type);

    if (call_check_count(&call, count) && call_check_count(&call, length))
        *made = datatype_new_strided((struct datatype_part){ 0, length, type }, count,
                                     unit == IN_EXTENTS ? stride * type->extent : stride);
    return call_end(&call);
}

int MPI_Type_contiguous(int count, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return make_strided(__func__, 1, count, 0, IN_BYTES, oldtype, newtype);
}

int MPI_Type_vector(int count, int blocklength, int stride, MPI_Datatype oldtype,
                    MPI_Datatype *newtype)
{
    return make_strided(__func__, count, blocklength, stride, IN_EXTENTS, oldtype, newtype);
}

int MPI_Type_create_hvector(int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
                            MPI_Datatype *newtype)
{
    return make_strided(__func__, count, blocklength, stride, IN_BYTES, oldtype, newtype);
}

int MPI_Type_dup(MPI_Datatype type, MPI_Datatype *newtype)
{
    int error = make_strided(__func__, 1, 1, 0, IN_BYTES, type, newtype);

    if (error == MPI_SUCCESS)
        (*newtype)->is_committed = type->is_committed;
    return error;
}

/* Of each pair of fields, a constructor gives one. */
struct blocks {
    const int *lengths;
    int length;
    const MPI_Aint *bytes_before;
    const int *extents_before;
    const MPI_Datatype *types;
    MPI_Datatype type;
};

static int make_blocks(const char *name, int count, struct blocks blocks, MPI_Datatype *made)
{
    struct call call = call_begin(name, MPI_COMM_WORLD);
    struct datatype_part *parts;

    call_check_count(&call, count);
    for (int i = 0; i < count; i++) {
        call_check_count(&call, blocks.lengths ? blocks.lengths[i] : blocks.length);
        call_check_type(&call, blocks.types ? blocks.types[i] : blocks.type);
    }
    if (!call_ok(&call))
        return call_end(&call);
    parts = xp_alloc(count * sizeof *parts);
    for (int i = 0; i < count; i++) {
        parts[i].count = blocks.lengths ? blocks.lengths[i] : blocks.length;
        parts[i].type = blocks.types ? blocks.types[i] : blocks.type;
        if (blocks.bytes_before)
            parts[i].offset = blocks.bytes_before[i];
        else if (blocks.extents_before && blocks.type)
            parts[i].offset = blocks.extents_before[i] * blocks.type->extent;
    }
    *made = datatype_new(parts, count, 1, 0);
    return call_end(&call);
}

int MPI_Type_indexed(int count, const int blocklengths[], const int displacements[],
                     MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct blocks blocks = { .lengths = blocklengths,
                             .extents_before = displacements,
                             .type = oldtype };

    return make_blocks(__func__, count, blocks, newtype);
}

int MPI_Type_create_hindexed(int count, const int blocklengths[], const MPI_Aint displacements[],
                             MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct blocks blocks = { .lengths = blocklengths,
                             .bytes_before = displacements,
                             .type = oldtype };

    return make_blocks(__func__, count, blocks, newtype);
}

int MPI_Type_create_indexed_block(int count, int blocklength, const int displacements[],
                                  MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct blocks blocks = { .length = blocklength,
                             .extents_before = displacements,
                             .type = oldtype };

    return make_blocks(__func__, count, blocks, newtype);
}

int MPI_Type_create_hindexed_block(int count, int blocklength, const MPI_Aint displacements[],
                                   MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct blocks blocks = { .length = blocklength,
                             .bytes_before = displacements,
                             .type = oldtype };

    return make_blocks(__func__, count, blocks, newtype);
}

int MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint displacements[],
                           const MPI_Datatype types[], MPI_Datatype *newtype)
{
    struct blocks blocks = { .lengths = lengths, .bytes_before = displacements, .types = types };

    return make_blocks(__func__, count, blocks, newtype);
}

int MPI_Type_create_resized(MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent,
                            MPI_Datatype *newtype)
{
    struct call call = begin(__func__, oldtype);

    if (call_ok(&call))
        *newtype = datatype_new_resized(oldtype, lb, extent);
    return call_end(&call);
}

int MPI_Type_create_subarray(int ndims, const int size_array[], const int subsize_array[],
                             const int start_array[], int order, MPI_Datatype oldtype,
                             MPI_Datatype *newtype)
{
    struct call call = begin(__func__, oldtype);
    bool fits = ndims > 0;

    for (int i = 0; i < ndims && fits; i++)
        fits = subsize_array[i] >= 0 && start_array[i] >= 0 &&
               (int64_t)start_array[i] + subsize_array[i] <= size_array[i];
    call_check(&call, order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN, MPI_ERR_ARG,
               "an unknown order");
    if (call_check(&call, fits, MPI_ERR_ARG, "a subarray that is not within its array"))
        *newtype =
            datatype_new_subarray(oldtype, ndims, size_array, subsize_array, start_array, order);
    return call_end(&call);
}

int MPI_Type_commit(MPI_Datatype *type)
{
    struct call call = begin(__func__, *type);

    if (call_ok(&call))
        (*type)->is_committed = true;
    return call_end(&call);
}

int MPI_Type_free(MPI_Datatype *type)
{
    struct call call = begin(__func__, *type);

    if (call_ok(&call) &&
        call_check(&call, (*type)->references > 0, MPI_ERR_TYPE, "a predefined datatype")) {
        datatype_release(*type);
        *type = MPI_DATATYPE_NULL;
    }
    return call_end(&call);
}

int MPI_Type_size(MPI_Datatype type, int *size)
{
    struct call call = begin(__func__, type);

    if (call_ok(&call))
        *size = type->size > INT_MAX ? MPI_UNDEFINED : (int)type->size;
    return call_end(&call);
}

int MPI_Type_size_x(MPI_Datatype type, MPI_Count *size)
{
    struct call call = begin(__func__, type);

    if (call_ok(&call))
        *size = (MPI_Count)type->size;
    return call_end(&call);
}

int MPI_Type_get_extent(MPI_Datatype type, MPI_Aint *lb, MPI_Aint *extent)
{
    struct call call = begin(__func__, type);

    if (call_ok(&call)) {
        *lb = type->lower;
        *extent = type->extent;
    }
    return call_end(&call);
}

int MPI_Type_get_true_extent(MPI_Datatype type, MPI_Aint *true_lb, MPI_Aint *true_extent)
{
    struct call call = begin(__func__, type);

    if (call_ok(&call)) {
        *true_lb = type->true_lower;
        *true_extent = type->true_extent;
    }
    return call_end(&call);
}

int MPI_Type_get_extent_x(MPI_Datatype type, MPI_Count *lb, MPI_Count *extent)
{
    struct call call = begin(__func__, type);

    if (call_ok(&call)) {
        *lb = type->lower;
        *extent = type->extent;
    }
    return call_end(&call);
}

int MPI_Type_get_true_extent_x(MPI_Datatype type, MPI_Count *true_lb, MPI_Count *true_extent)
{
    struct call call = begin(__func__, type);

    if (call_ok(&call)) {
        *true_lb = type->true_lower;
        *true_extent = type->true_extent;
    }
    return call_end(&call);
}

int MPI_Get_address(const void *location, MPI_Aint *address)
{
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

/* Checks that the buffer's packed bytes lie between `position` and `size`. */
static bool check_packed(struct call *call, struct buffer buffer, int position, int size)
{
    return call_check(call, position >= 0 && position <= size, MPI_ERR_ARG,
                      "a position outside its buffer") &&
           call_check_room(call, buffer_size(buffer), size - position);
}

int MPI_Pack(const void *inbuf, int incount, MPI_Datatype type, void *outbuf, int outsize,
             int *position, MPI_Comm comm)
{
    struct call call = call_begin(__func__, comm);
    struct buffer buffer = call_buffer(&call, inbuf, incount, type);

    if (check_packed(&call, buffer, *position, outsize)) {
        buffer_pack(buffer, (char *)outbuf + *position);
        *position += (int)buffer_size(buffer);
    }
    return call_end(&call);
}

int MPI_Unpack(const void *inbuf, int insize, int *position, void *outbuf, int outcount,
               MPI_Datatype type, MPI_Comm comm)
{
    struct call call = call_begin(__func__, comm);
    struct buffer buffer = call_buffer(&call, outbuf, outcount, type);

    if (check_packed(&call, buffer, *position, insize)) {
        buffer_unpack(buffer, (const char *)inbuf + *position, buffer_size(buffer));
        *position += (int)buffer_size(buffer);
    }
    return call_end(&call);
}

int MPI_Pack_size(int incount, MPI_Datatype type, MPI_Comm comm, int *size)
{
    struct call call = call_begin(__func__, comm);

    if (call_check_count(&call, incount) && call_check_type(&call, type) &&
        call_check(&call, incount * type->size <= INT_MAX, MPI_ERR_COUNT,
                   "more bytes than an int counts"))
        *size = incount * (int)type->size;
    return call_end(&call);
}
