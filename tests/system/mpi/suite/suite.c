#include "suite.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int rank, size, left, right;

void say(const char *format, ...)
{
    va_list args;

    printf("%d ", rank);
    va_start(args, format);
    vprintf(format, args);
    va_end(args);
    printf("\n");
}

void say_ints(const char *title, const int *values, int count)
{
    printf("%d %s:", rank, title);
    for (int i = 0; i < count; i++)
        printf(" %d", values[i]);
    printf("\n");
}

void say_status(const char *title, const MPI_Status *status, MPI_Datatype type)
{
    MPI_Count wide_elements;
    int count, elements;

    MPI_Get_count(status, type, &count);
    MPI_Get_elements(status, type, &elements);
    MPI_Get_elements_x(status, type, &wide_elements);
    say("%s: from %d, tag %d, count %d, elements %d or %lld", title, status->MPI_SOURCE,
        status->MPI_TAG, count, elements, wide_elements);
}

unsigned digest(const void *bytes, size_t count)
{
    unsigned sum = 0;

    for (size_t i = 0; i < count; i++)
        sum = sum * 31 + ((const unsigned char *)bytes)[i];
    return sum;
}

void fill(int *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = 1000 * rank + i;
}

void clear(int *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = -1;
}

static void say_phase(void)
{
    int flags[2];

    MPI_Initialized(&flags[0]);
    MPI_Finalized(&flags[1]);
    say_ints("initialized, finalized", flags, 2);
}

static void try_environment(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING + MPI_MAX_PROCESSOR_NAME];
    double began = MPI_Wtime();
    int facts[4], length;
    MPI_Comm parent;
    int *memory;

    MPI_Query_thread(&facts[0]);
    MPI_Is_thread_main(&facts[1]);
    MPI_Get_version(&facts[2], &facts[3]);
    say_ints("thread level, main thread, version", facts, 4);
    MPI_Get_library_version(text, &length);
    say("the library has a version: %d", length > 0 && text[0]);
    MPI_Get_processor_name(text, &length);
    say("the host has a name: %d", length > 0 && length == (int)strlen(text));
    MPI_Comm_get_parent(&parent);
    say("no parent: %d; Pcontrol: %d", parent == MPI_COMM_NULL, MPI_Pcontrol(1));
    MPI_Alloc_mem(3 * sizeof *memory, MPI_INFO_NULL, &memory);
    fill(memory, 3);
    say_ints("memory", memory, 3);
    MPI_Free_mem(memory);
    while (MPI_Wtime() < began + 0.001)
        continue;
    say("the clock ticks finely: %d", MPI_Wtick() > 0 && MPI_Wtick() < 0.001);
}

int main(int argc, char **argv)
{
    void (*const parts[])(void) = { try_environment,   try_messages,   try_completion,
                                    try_collectives,   try_reductions, try_datatypes,
                                    try_communicators, try_hints,      try_immediate_collectives,
                                    try_errors };
    int was_initialized, level;

    MPI_Initialized(&was_initialized);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(WORLD, &rank);
    PMPI_Comm_size(WORLD, &size);
    if (size > MOST_RANKS)
        MPI_Abort(WORLD, 2);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    say("of %d, at thread level %d; initialized before: %d", size, level, was_initialized);
    say_phase();
    for (int i = 0; i < LENGTH(parts); i++) {
        parts[i]();
        MPI_Barrier(WORLD);
    }
    MPI_Finalize();
    say_phase();
    return 0;
}
