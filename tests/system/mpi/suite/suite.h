/* suite.h - a model-written MPI program that uses every call of managed mode, at any size.
 *
 * What a rank prints depends on nothing that MPI leaves open, so any two libraries must agree. */
#ifndef XP_TESTS_SUITE_H
#define XP_TESTS_SUITE_H

#define OMPI_WANT_MPI_INTERFACE_WARNING 0 /* for MPI_Attr_get, which old programs use */
#include <mpi.h>
#include <stddef.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

enum { MOST_RANKS = 16 };

/* `left` and `right` are the neighbours in a ring. */
extern int rank, size, left, right;

/* Prints a line, after the rank. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void say_ints(const char *title, const int *values, int count);
void say_status(const char *title, const MPI_Status *status, MPI_Datatype type);
unsigned digest(const void *bytes, size_t count);
/* Numbers that tell the rank and the place apart. */
void fill(int *values, int count);
void clear(int *values, int count);

void try_messages(void);
void try_completion(void);
void try_collectives(void);
void try_reductions(void);
void try_datatypes(void);
void try_communicators(void);
void try_immediate_collectives(void);
void try_hints(void);
void try_errors(void);

#endif
