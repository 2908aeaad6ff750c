#include "suite.h"

static void say_hints(MPI_Info info)
{
    char key[MPI_MAX_INFO_KEY], value[MPI_MAX_INFO_VAL + 1];
    int count, length, found;

    MPI_Info_get_nkeys(info, &count);
    for (int i = 0; i < count; i++) {
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get_valuelen(info, key, &length, &found);
        MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        say("%s is %s, of %d letters", key, value, length);
    }
    MPI_Info_get(info, "absent", MPI_MAX_INFO_VAL, value, &found);
    say("%d hints; an absent one: %d", count, found);
}

/* Which ranks share memory is the library's choice, but one of each set is its first. */
static void try_communicators_with(MPI_Info info)
{
    int local_size, local_rank, total, relation;
    MPI_Comm copy, local, none;

    MPI_Comm_dup_with_info(WORLD, info, &copy);
    MPI_Comm_compare(WORLD, copy, &relation);
    MPI_Comm_split_type(copy, MPI_UNDEFINED, 0, info, &none);
    MPI_Comm_split_type(copy, MPI_COMM_TYPE_SHARED, 0, info, &local);
    MPI_Comm_rank(local, &local_rank);
    MPI_Allreduce(&(int){ 1 }, &local_size, 1, MPI_INT, MPI_SUM, local);
    MPI_Allreduce(&(int){ local_rank == 0 ? local_size : 0 }, &total, 1, MPI_INT, MPI_SUM, copy);
    say("relation %d; null: %d; the hosts have %d", relation, none == MPI_COMM_NULL, total);
    MPI_Comm_free(&local);
    MPI_Comm_free(&copy);
}

void try_hints(void)
{
    MPI_Info info, copy;

    MPI_Info_create(&info);
    MPI_Info_set(info, "color", "red");
    MPI_Info_set(info, "shape", "round");
    MPI_Info_set(info, "size", "small");
    MPI_Info_set(info, "color", "yellow");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "shape");
    say_hints(info);
    say_hints(copy);
    try_communicators_with(info);
    MPI_Info_free(&info);
    MPI_Info_free(&copy);
    say("freed: %d", info == MPI_INFO_NULL);
}
