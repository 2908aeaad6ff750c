/* mpi_cartesian.c - grids of ranks, in row-major order. None of these calls sends a message. */
#include <stdlib.h>

#include "base/memory.h"
#include "mpirank/call.h"

static int largest_prime_factor(int number)
{
    for (int factor = 2; factor <= number / factor; factor++) {
        while (number % factor == 0 && number > factor)
            number /= factor;
    }
    return number;
}

static int compare_falling(const void *a, const void *b)
{
    return *(const int *)b - *(const int *)a;
}

/* Gives each prime factor, from the largest down, to the side that is shortest so far. */
static void balance(int product, int *sides, int count)
{
    for (int i = 0; i < count; i++)
        sides[i] = 1;
    while (product > 1) {
        int factor = largest_prime_factor(product);

        sides[count - 1] *= factor;
        product /= factor;
        qsort(sides, count, sizeof *sides, compare_falling);
    }
}

int MPI_Dims_create(int nnodes, int ndims, int dims[])
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);
    bool fits = nnodes > 0 && ndims >= 0;
    int open_count = 0;
    int *sides;

    for (int i = 0; i < ndims && fits; i++) {
        fits = dims[i] == 0 || (dims[i] > 0 && nnodes % dims[i] == 0);
        open_count += dims[i] == 0;
        nnodes /= dims[i] > 0 ? dims[i] : 1;
    }
    if (!call_check(&call, fits && (open_count > 0 || nnodes == 1), MPI_ERR_DIMS,
                    "dimensions that do not divide the nodes"))
        return call_end(&call);
    sides = xp_alloc(open_count * sizeof *sides);
    balance(nnodes, sides, open_count);
    for (int i = 0, used = 0; i < ndims; i++) {
        if (dims[i] == 0)
            dims[i] = sides[used++];
    }
    free(sides);
    return call_end(&call);
}

static MPI_Comm new_child(MPI_Comm parent, MPI_Group group, struct grid *grid)
{
    MPI_Comm child = comm_new(parent, group, comm_next_context(parent));

    if (child == MPI_COMM_NULL)
        free(grid);
    else
        child->grid = grid;
    return child;
}

int MPI_Cart_create(MPI_Comm comm, int ndims, const int dims[], const int periods[],
                    XP_UNUSED int reorder, MPI_Comm *comm_cart)
{
    struct call call = call_begin(__func__, comm);
    bool fits = ndims >= 0;
    int64_t size = 1;
    struct grid *grid;

    for (int i = 0; i < ndims && fits; i++) {
        size *= dims[i];
        fits = dims[i] > 0 && size <= call.comm->size;
    }
    if (!call_check(&call, fits, MPI_ERR_ARG,
                    "a grid that is empty, or larger than the communicator"))
        return call_end(&call);
    grid = grid_new(ndims);
    for (int i = 0; i < ndims; i++)
        grid->axes[i] = (struct axis){ dims[i], periods[i] };
    *comm_cart = new_child(comm, group_prefix(comm->group, (int)size), grid);
    return call_end(&call);
}

int MPI_Topo_test(MPI_Comm comm, int *status)
{
    struct call call = call_begin(__func__, comm);

    *status = call.comm->grid ? MPI_CART : MPI_UNDEFINED;
    return call_end(&call);
}

static struct call begin_on_grid(const char *name, MPI_Comm comm)
{
    struct call call = call_begin(name, comm);

    call_check(&call, call.comm->grid != NULL, MPI_ERR_TOPOLOGY,
               "a communicator that is not a grid");
    return call;
}

/* How far apart in rank the neighbours along an axis are. */
static int rank_step(const struct grid *grid, int axis)
{
    int step = 1;

    for (int i = axis + 1; i < grid->dimensions; i++)
        step *= grid->axes[i].size;
    return step;
}

static int coordinate(const struct grid *grid, int axis, int rank)
{
    return rank / rank_step(grid, axis) % grid->axes[axis].size;
}

/* The rank so far along an axis, or MPI_PROC_NULL beyond its end. */
static int moved(const struct grid *grid, int axis, int rank, int64_t distance)
{
    int size = grid->axes[axis].size;
    int from = coordinate(grid, axis, rank);
    int64_t to = from + distance;

    if (grid->axes[axis].is_periodic)
        to = (to % size + size) % size;
    return to < 0 || to >= size ? MPI_PROC_NULL : rank + (int)(to - from) * rank_step(grid, axis);
}

int MPI_Cartdim_get(MPI_Comm comm, int *ndims)
{
    struct call call = begin_on_grid(__func__, comm);

    if (call_ok(&call))
        *ndims = comm->grid->dimensions;
    return call_end(&call);
}

int MPI_Cart_get(MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[])
{
    struct call call = begin_on_grid(__func__, comm);

    for (int i = 0; call_ok(&call) && i < maxdims && i < comm->grid->dimensions; i++) {
        dims[i] = comm->grid->axes[i].size;
        periods[i] = comm->grid->axes[i].is_periodic;
        coords[i] = coordinate(comm->grid, i, comm->rank);
    }
    return call_end(&call);
}

int MPI_Cart_coords(MPI_Comm comm, int rank, int maxdims, int coords[])
{
    struct call call = begin_on_grid(__func__, comm);

    call_check_rank(&call, rank, MPI_ERR_RANK);
    for (int i = 0; call_ok(&call) && i < maxdims && i < comm->grid->dimensions; i++)
        coords[i] = coordinate(comm->grid, i, rank);
    return call_end(&call);
}

int MPI_Cart_rank(MPI_Comm comm, const int coords[], int *rank)
{
    struct call call = begin_on_grid(__func__, comm);

    *rank = 0;
    for (int i = 0; call_ok(&call) && i < comm->grid->dimensions; i++) {
        *rank = moved(comm->grid, i, *rank, coords[i]);
        call_check(&call, *rank != MPI_PROC_NULL, MPI_ERR_ARG, "coordinates outside the grid");
    }
    return call_end(&call);
}

int MPI_Cart_shift(MPI_Comm comm, int direction, int disp, int *rank_source, int *rank_dest)
{
    struct call call = begin_on_grid(__func__, comm);

    if (call_ok(&call) && call_check(&call, direction >= 0 && direction < comm->grid->dimensions,
                                     MPI_ERR_DIMS, "a direction that the grid does not have")) {
        *rank_source = moved(comm->grid, direction, comm->rank, -(int64_t)disp);
        *rank_dest = moved(comm->grid, direction, comm->rank, disp);
    }
    return call_end(&call);
}

/* The ranks that differ from this one only along the axes that remain. */
static MPI_Group slice_of(MPI_Comm comm, const int *remains, const struct grid *slice)
{
    int size = rank_step(slice, -1);
    int *ranks = xp_alloc(size * sizeof *ranks);
    MPI_Group group;

    for (int axis = 0, kept = 0; axis < comm->grid->dimensions; kept += remains[axis++] != 0) {
        for (int i = 0; i < size; i++)
            ranks[i] += rank_step(comm->grid, axis) *
                        (remains[axis] ? coordinate(slice, kept, i)
                                       : coordinate(comm->grid, axis, comm->rank));
    }
    group = group_include(comm->group, ranks, size);
    free(ranks);
    return group;
}

int MPI_Cart_sub(MPI_Comm comm, const int remain_dims[], MPI_Comm *new_comm)
{
    struct call call = begin_on_grid(__func__, comm);
    struct grid *slice;

    if (!call_ok(&call))
        return call_end(&call);
    slice = grid_new(comm->grid->dimensions);
    slice->dimensions = 0;
    for (int i = 0; i < comm->grid->dimensions; i++) {
        if (remain_dims[i])
            slice->axes[slice->dimensions++] = comm->grid->axes[i];
    }
    *new_comm = new_child(comm, slice_of(comm, remain_dims, slice), slice);
    return call_end(&call);
}
