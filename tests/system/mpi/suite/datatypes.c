#include <stdio.h>

#include "suite.h"

enum { ROOM = 160, MIDDLE = 40 };

static void measure(const char *title, MPI_Datatype type)
{
    MPI_Aint lower, extent, true_lower, true_extent;
    MPI_Count long_size;
    int bytes;

    MPI_Type_size(type, &bytes);
    MPI_Type_size_x(type, &long_size);
    MPI_Type_get_extent(type, &lower, &extent);
    MPI_Type_get_true_extent(type, &true_lower, &true_extent);
    say("%s: %d and %lld bytes, %td from %td, truly %td from %td", title, bytes, long_size, extent,
        lower, true_extent, true_lower);
}

/* For a type made of ints: shows which it picks, and where it puts one and a bit. Frees it. */
static void try_type(const char *title, MPI_Datatype *type)
{
    int out[ROOM], in[ROOM], count;
    MPI_Status status;

    MPI_Type_commit(type);
    measure(title, *type);
    fill(out, ROOM);
    MPI_Sendrecv(out + MIDDLE, 2, *type, right, 0, in, ROOM, MPI_INT, left, 0, WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    say_ints("picks", in, count);
    clear(in, ROOM);
    MPI_Sendrecv(out, count / 2 + (count > 2), MPI_INT, right, 0, in + MIDDLE, 2, *type, left, 0,
                 WORLD, &status);
    say_status("a part", &status, *type);
    say("puts %u", digest(in, sizeof in));
    MPI_Type_free(type);
}

static void try_constructors(void)
{
    const int lengths[] = { 2, 0, 1 }, places[] = { 4, 20, -1 };
    const int sizes[] = { 3, 4, 2 }, subsizes[] = { 2, 2, 1 }, starts[] = { 1, 2, 1 };
    const MPI_Aint bytes[] = { 16, 80, 0 };
    MPI_Datatype type, inner;

    MPI_Type_contiguous(3, MPI_INT, &type);
    try_type("contiguous", &type);
    MPI_Type_vector(3, 2, 4, MPI_INT, &type);
    try_type("vector", &type);
    MPI_Type_vector(3, 1, -2, MPI_INT, &type);
    try_type("falling vector", &type);
    MPI_Type_create_hvector(2, 2, 8, MPI_INT, &type);
    try_type("hvector without gaps", &type);
    MPI_Type_indexed(3, lengths, places, MPI_INT, &type);
    try_type("indexed", &type);
    MPI_Type_create_hindexed(3, lengths, bytes, MPI_INT, &type);
    try_type("hindexed", &type);
    MPI_Type_create_indexed_block(3, 2, places, MPI_INT, &type);
    try_type("indexed block", &type);
    MPI_Type_create_hindexed_block(3, 1, bytes, MPI_INT, &type);
    try_type("hindexed block", &type);
    MPI_Type_create_subarray(3, sizes, subsizes, starts, MPI_ORDER_C, MPI_INT, &type);
    try_type("subarray", &type);
    MPI_Type_create_subarray(3, sizes, subsizes, starts, MPI_ORDER_FORTRAN, MPI_INT, &type);
    try_type("Fortran's subarray", &type);
    MPI_Type_create_resized(MPI_INT, -4, 12, &inner);
    MPI_Type_vector(2, 2, 3, inner, &type);
    try_type("vector of resized", &type);
    MPI_Type_dup(inner, &type);
    MPI_Type_free(&inner);
    try_type("copy of resized", &type);
}

struct particle {
    char kind;
    double place[2];
    short charge;
};

static MPI_Datatype particle_type(const struct particle *at, MPI_Aint origin)
{
    const int lengths[] = { 1, 2, 1 };
    const MPI_Datatype types[] = { MPI_CHAR, MPI_DOUBLE, MPI_SHORT };
    const void *fields[] = { &at->kind, at->place, &at->charge };
    MPI_Aint places[3];
    MPI_Datatype type;

    for (int i = 0; i < 3; i++) {
        MPI_Get_address(fields[i], &places[i]);
        places[i] -= origin;
    }
    MPI_Type_create_struct(3, lengths, places, types, &type);
    MPI_Type_commit(&type);
    return type;
}

static void say_particle(const char *title, const struct particle *particle)
{
    say("%s: %c at %g, %g with %d", title, particle->kind, particle->place[0], particle->place[1],
        particle->charge);
}

static void try_structs(void)
{
    struct particle out[2] = { { 'e', { rank, 0.5 }, -1 }, { 'p', { 1.5, rank }, 1 } },
                    in[2] = { 0 };
    MPI_Datatype relative = particle_type(out, (MPI_Aint)out), absolute = particle_type(&out[1], 0);
    int position = 0, room, packed_size;
    MPI_Request request;
    char packed[128];

    measure("struct", relative);
    MPI_Pack_size(2, relative, WORLD, &room);
    MPI_Pack(out, 2, relative, packed, sizeof packed, &position, WORLD);
    MPI_Pack(&rank, 1, MPI_INT, packed, sizeof packed, &position, WORLD);
    packed_size = position;
    MPI_Sendrecv_replace(packed, packed_size, MPI_PACKED, right, 0, left, 0, WORLD,
                         MPI_STATUS_IGNORE);
    position = 0;
    MPI_Unpack(packed, packed_size, &position, in, 2, relative, WORLD);
    say("packed %d bytes, of which the structs have %d and %d", packed_size, position, room);
    say_particle("unpacked", &in[1]);

    MPI_Irecv(in, 1, relative, left, 0, WORLD, &request);
    MPI_Type_free(&relative);
    MPI_Send(MPI_BOTTOM, 1, absolute, right, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    say_particle("by address, into a freed type", &in[0]);
    MPI_Type_free(&absolute);
}

static void measure_predefined(void)
{
    const MPI_Datatype types[] = {
        MPI_CHAR,
        MPI_WCHAR,
        MPI_UNSIGNED_LONG,
        MPI_UNSIGNED_LONG_LONG,
        MPI_INT8_T,
        MPI_INT16_T,
        MPI_INT32_T,
        MPI_INT64_T,
        MPI_UINT8_T,
        MPI_UINT16_T,
        MPI_UINT32_T,
        MPI_AINT,
        MPI_OFFSET,
        MPI_COUNT,
        MPI_LONG_DOUBLE,
        MPI_SHORT_INT,
        MPI_LONG_INT,
        MPI_DOUBLE_INT,
        MPI_LONG_DOUBLE_INT,
        MPI_CXX_BOOL,
        MPI_CXX_FLOAT_COMPLEX,
        MPI_CXX_DOUBLE_COMPLEX,
        MPI_CXX_LONG_DOUBLE_COMPLEX,
        MPI_CHARACTER,
        MPI_LOGICAL,
        MPI_INTEGER,
        MPI_INTEGER1,
        MPI_INTEGER2,
        MPI_INTEGER4,
        MPI_INTEGER8,
        MPI_REAL,
        MPI_REAL4,
        MPI_REAL8,
        MPI_DOUBLE_PRECISION,
        MPI_COMPLEX,
        MPI_COMPLEX8,
        MPI_COMPLEX16,
        MPI_DOUBLE_COMPLEX,
        MPI_2INTEGER,
        MPI_2REAL,
        MPI_2DOUBLE_PRECISION,
    };
    char title[32];

    for (int i = 0; i < LENGTH(types); i++) {
        snprintf(title, sizeof title, "predefined type %d", i);
        measure(title, types[i]);
    }
}

static void try_wide_bounds(void)
{
    MPI_Count bounds[4];
    MPI_Datatype type;

    MPI_Type_vector(3, 1, -(1 << 30), MPI_DOUBLE_INT, &type);
    MPI_Type_get_extent_x(type, &bounds[0], &bounds[1]);
    MPI_Type_get_true_extent_x(type, &bounds[2], &bounds[3]);
    say("wide bounds: %lld %lld %lld %lld", bounds[0], bounds[1], bounds[2], bounds[3]);
    MPI_Type_free(&type);
}

void try_datatypes(void)
{
    if (rank == 0)
        measure_predefined();
    try_constructors();
    try_structs();
    try_wide_bounds();
}
