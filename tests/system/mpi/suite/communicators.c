#include "suite.h"

static MPI_Group everyone;

/* Frees it. */
static void show_group(const char *title, MPI_Group *group)
{
    int ranks[MOST_RANKS], members[MOST_RANKS], count, own, likeness;

    MPI_Group_size(*group, &count);
    MPI_Group_rank(*group, &own);
    MPI_Group_compare(*group, everyone, &likeness);
    for (int i = 0; i < count; i++)
        ranks[i] = i;
    MPI_Group_translate_ranks(*group, count, ranks, everyone, members);
    say("%s: rank %d of %d, likeness %d", title, own, count, likeness);
    say_ints("members", members, count);
    MPI_Group_free(group);
}

/* Frees it. */
static void show_comm(const char *title, MPI_Comm *comm)
{
    int own, count, likeness, is_inter, topology, sender;
    MPI_Status status;
    MPI_Group group;

    if (*comm == MPI_COMM_NULL) {
        say("%s: null", title);
        return;
    }
    MPI_Comm_group(*comm, &group);
    show_group(title, &group);
    MPI_Comm_rank(*comm, &own);
    MPI_Comm_size(*comm, &count);
    MPI_Comm_compare(*comm, WORLD, &likeness);
    MPI_Comm_test_inter(*comm, &is_inter);
    MPI_Topo_test(*comm, &topology);
    MPI_Sendrecv(&rank, 1, MPI_INT, (own + 1) % count, 0, &sender, 1, MPI_INT, MPI_ANY_SOURCE, 0,
                 *comm, &status);
    say("likeness %d, inter %d, topology %d; its %d is %d", likeness, is_inter, topology,
        status.MPI_SOURCE, sender);
    MPI_Bcast(&sender, 1, MPI_INT, count - 1, *comm);
    say("its last heard from %d", sender);
    MPI_Comm_free(comm);
}

static void try_groups(void)
{
    int ends[] = { size - 1, 0, size / 2 }, ranges[][3] = { { size - 1, 0, -2 } };
    MPI_Group few, every_other, made;
    MPI_Comm comm = MPI_COMM_NULL;
    int own;

    MPI_Group_incl(everyone, size < 3 ? 1 : 3, ends, &few);
    MPI_Group_range_incl(everyone, 1, ranges, &every_other);
    MPI_Group_excl(everyone, 1, ends, &made);
    show_group("excl", &made);
    MPI_Group_range_excl(everyone, 1, ranges, &made);
    show_group("range_excl", &made);
    MPI_Group_union(few, every_other, &made);
    show_group("union", &made);
    MPI_Group_intersection(every_other, few, &made);
    show_group("intersection", &made);
    MPI_Group_difference(everyone, few, &made);
    show_group("difference", &made);

    MPI_Group_rank(few, &own);
    if (own != MPI_UNDEFINED)
        MPI_Comm_create_group(WORLD, few, 5, &comm);
    show_comm("create_group", &comm);
    MPI_Comm_create(WORLD, every_other, &comm);
    show_comm("create", &comm);
    MPI_Group_free(&few);
    MPI_Group_free(&every_other);
}

static void try_splitting(void)
{
    MPI_Comm half, part;

    MPI_Comm_split(WORLD, 3, -rank, &part);
    show_comm("reversed", &part);
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, rank % 3, &part);
    show_comm("shuffled", &part);
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Comm_split(half, rank % 4, 0, &part);
    show_comm("quarter", &part);
    show_comm("half", &half);
    MPI_Comm_dup(MPI_COMM_SELF, &part);
    show_comm("self", &part);
}

static void try_separation(void)
{
    MPI_Comm comms[4] = { WORLD };
    MPI_Request requests[4];
    int out[4], in[4], length;
    char name[MPI_MAX_OBJECT_NAME];

    MPI_Comm_dup(WORLD, &comms[1]);
    MPI_Comm_dup(comms[1], &comms[2]);
    MPI_Comm_dup(WORLD, &comms[3]);
    MPI_Comm_set_name(comms[1], "copy");
    fill(out, 4);
    for (int i = 0; i < 4; i++)
        MPI_Isend(&out[i], 1, MPI_INT, right, 0, comms[i], &requests[i]);
    for (int i = 3; i >= 0; i--)
        MPI_Recv(&in[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    say_ints("each in its own", in, 4);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_get_name(comms[i], name, &length);
        say("named %s (%d)", name, length);
    }
    for (int i = 1; i < 4; i++)
        show_comm("dup", &comms[i]);
}

static void try_grids(void)
{
    const int periods[] = { 1, 0, 1 }, remain[] = { 1, 0, 1 }, products[] = { 1, 12, 72, 194, 360 };
    int dims[3] = { 0 }, facts[10];
    MPI_Comm grid, made;

    for (int i = 0; i < LENGTH(products); i++) {
        int sides[] = { 0, i == 1 ? 3 : 0, 0 };

        MPI_Dims_create(products[i], 3, sides);
        say_ints("sides", sides, 3);
    }
    MPI_Dims_create(size > 4 ? size - size % 2 : size, 3, dims);
    MPI_Cart_create(WORLD, 3, dims, periods, 0, &grid);
    if (grid == MPI_COMM_NULL)
        return;
    MPI_Cartdim_get(grid, &facts[9]);
    MPI_Cart_get(grid, 3, facts, facts + 3, facts + 6);
    say_ints("grid", facts, 10);
    MPI_Cart_coords(grid, rank / 2, 3, facts);
    facts[0] -= 1;
    MPI_Cart_rank(grid, facts, &facts[3]);
    for (int axis = 0; axis < 3; axis++)
        MPI_Cart_shift(grid, axis, 1, &facts[4 + 2 * axis], &facts[5 + 2 * axis]);
    say_ints("places and neighbours", facts, 10);
    MPI_Cart_sub(grid, remain, &made);
    show_comm("slice", &made);
    MPI_Comm_dup(grid, &made);
    show_comm("copy of a grid", &made);
    MPI_Comm_free(&grid);
}

static int say_deleted(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key;
    say("%s %s", (char *)state, (char *)value);
    return MPI_SUCCESS;
}

static void try_attributes(void)
{
    int kept, lost, found[2], *tag_bound;
    char *value, *none;
    MPI_Comm copy;

    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &tag_bound, &found[0]);
    MPI_Sendrecv_replace(found, 1, MPI_INT, right, *tag_bound, left, *tag_bound, WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Attr_get(WORLD, MPI_TAG_UB, &tag_bound, &found[1]);
    say("tags go high: %d", found[0] && found[1] && *tag_bound >= 32767);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, say_deleted, &kept, "deleted");
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &lost, NULL);
    MPI_Comm_set_attr(WORLD, kept, "the old value");
    MPI_Comm_set_attr(WORLD, kept, "the new value");
    MPI_Comm_set_attr(WORLD, lost, "another");
    MPI_Comm_set_attr(MPI_COMM_SELF, kept, "at the end");
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_get_attr(copy, kept, &value, &found[0]);
    MPI_Comm_get_attr(copy, lost, &none, &found[1]);
    say("copied %s: %d; the other: %d", value, found[0], found[1]);
    MPI_Comm_delete_attr(WORLD, kept);
    MPI_Comm_delete_attr(WORLD, lost);
    MPI_Comm_free_keyval(&kept);
    MPI_Comm_free_keyval(&lost);
    MPI_Comm_free(&copy);
}

void try_communicators(void)
{
    MPI_Comm_group(WORLD, &everyone);
    try_groups();
    try_splitting();
    try_separation();
    try_grids();
    try_attributes();
    MPI_Group_free(&everyone);
}
