/* datatype.h - where the bytes of a buffer lie, and how they are packed for a message. No I/O.
 *
 * A packed message holds values only: no holes, and zeros for the unused bytes of a long double.
 * The same values therefore give the same bytes in each life of a rank. */
#ifndef XP_MPIRANK_DATATYPE_H
#define XP_MPIRANK_DATATYPE_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* What a predefined type is to a reduction. */
enum scalar {
    SCALAR_NONE,
    SCALAR_INT8,
    SCALAR_INT16,
    SCALAR_INT32,
    SCALAR_INT64,
    SCALAR_UINT8,
    SCALAR_UINT16,
    SCALAR_UINT32,
    SCALAR_UINT64,
    SCALAR_BOOL,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_LONG_DOUBLE,
    SCALAR_FLOAT_COMPLEX,
    SCALAR_DOUBLE_COMPLEX,
    SCALAR_LONG_DOUBLE_COMPLEX,
    SCALAR_SHORT_INT,
    SCALAR_INT_INT,
    SCALAR_LONG_INT,
    SCALAR_FLOAT_INT,
    SCALAR_DOUBLE_INT,
    SCALAR_LONG_DOUBLE_INT,
    SCALAR_FLOAT_FLOAT,
    SCALAR_DOUBLE_DOUBLE,
};

#define DATATYPE_PAIR(value_type, index_type)                                                      \
    struct {                                                                                       \
        value_type value;                                                                          \
        index_type index;                                                                          \
    }

struct datatype_field {
    unsigned char offset;
    unsigned char size;
    unsigned char used; /* the bytes after these are padding */
};

struct datatype_part {
    MPI_Aint offset;
    size_t count;
    MPI_Datatype type;
};

struct ompi_datatype_t {
    bool is_valid;
    bool is_committed;
    bool is_dense;   /* any number of them are packed as they lie, from true_lower on */
    bool is_resized; /* its bounds were given, and outrank those that were worked out */
    int references;  /* 0 for a predefined type */
    size_t size;
    size_t elements;
    MPI_Aint alignment;
    MPI_Aint lower, extent;
    MPI_Aint true_lower, true_extent;

    /* A predefined type has one or two fields. */
    enum scalar scalar;
    struct datatype_field fields[2];

    /* A derived type has its parts `repeats` times, `stride` bytes apart. */
    size_t repeats;
    MPI_Aint stride;
    size_t part_count;
    struct datatype_part *parts;
};

struct buffer {
    char *base;
    size_t count;
    MPI_Datatype type;
};

/* Takes `parts`, which is from xp_alloc(), and holds their types. */
MPI_Datatype datatype_new(struct datatype_part *parts, size_t part_count, size_t repeats,
                          MPI_Aint stride);
MPI_Datatype datatype_new_strided(struct datatype_part part, size_t repeats, MPI_Aint stride);
MPI_Datatype datatype_new_resized(MPI_Datatype type, MPI_Aint lower, MPI_Aint extent);
MPI_Datatype datatype_new_subarray(MPI_Datatype type, int dimensions, const int *sizes,
                                   const int *subsizes, const int *starts, int order);
MPI_Datatype datatype_hold(MPI_Datatype type);
void datatype_release(MPI_Datatype type);
/* How many predefined elements are in so many packed bytes, or -1 if the last one is cut. */
MPI_Count datatype_count_elements(MPI_Datatype type, size_t size);

/* MPI's own signatures drop const too. */
struct buffer buffer_of(const void *base, size_t count, MPI_Datatype type);
/* When packed. */
size_t buffer_size(struct buffer buffer);
/* Where the buffer already lies packed, if its type is dense. */
char *buffer_dense_bytes(struct buffer buffer);
void buffer_pack(struct buffer buffer, void *packed);
/* Fills as much of the buffer as `size` bytes do. */
void buffer_unpack(struct buffer buffer, const void *packed, size_t size);
/* As much as fits. */
void buffer_copy(struct buffer to, struct buffer from);
/* Zeroed room for a buffer of this shape. Ends with buffer_free(). */
struct buffer buffer_new(size_t count, MPI_Datatype type);
void buffer_free(struct buffer buffer);

#endif
