#include <string.h>

#include "suite.h"

#define SAY_ERROR(call) say_error(#call, call)

static void say_error(const char *title, int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int class, length;

    MPI_Error_class(code, &class);
    MPI_Error_string(code, text, &length);
    say("%s: class %d, %.*s", title, class, (int)strcspn(text, ":"), text);
}

static void try_bad_arguments(void)
{
    int values[4] = { 0 }, position = 0;
    MPI_Datatype type = MPI_INT;
    MPI_Comm world = WORLD;
    double real = 0;

    SAY_ERROR(MPI_Send(values, 1, MPI_INT, size, 0, WORLD));
    SAY_ERROR(MPI_Send(values, -1, MPI_INT, 0, 0, WORLD));
    SAY_ERROR(MPI_Send(values, 1, MPI_INT, 0, -5, WORLD));
    SAY_ERROR(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD));
    SAY_ERROR(MPI_Send(values, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    SAY_ERROR(MPI_Recv(values, 1, MPI_INT, 0, 0, MPI_COMM_NULL, MPI_STATUS_IGNORE));
    SAY_ERROR(MPI_Bcast(values, 1, MPI_INT, size, WORLD));
    SAY_ERROR(MPI_Allreduce(MPI_IN_PLACE, &real, 1, MPI_DOUBLE, MPI_BAND, WORLD));
    SAY_ERROR(MPI_Allreduce(MPI_IN_PLACE, &real, 1, MPI_DOUBLE, MPI_OP_NULL, WORLD));
    SAY_ERROR(MPI_Pack(values, 2, MPI_INT, &real, 7, &position, WORLD));
    SAY_ERROR(MPI_Group_size(MPI_GROUP_NULL, values));
    SAY_ERROR(MPI_Info_set(MPI_INFO_NULL, "key", "value"));
    SAY_ERROR(MPI_Cartdim_get(WORLD, values));
    SAY_ERROR(MPI_Dims_create(7, 2, (int[]){ 2, 0 }));
    SAY_ERROR(MPI_Comm_free(&world));
    SAY_ERROR(MPI_Type_free(&type));
    MPI_Type_contiguous(2, MPI_INT, &type);
    SAY_ERROR(MPI_Send(values, 1, type, 0, 0, WORLD));
    MPI_Type_free(&type);
}

static void try_truncation(void)
{
    int out[3], in[3], code, done = 0;
    MPI_Request requests[2];
    MPI_Status statuses[2];

    fill(out, 3);
    clear(in, 3);
    MPI_Isend(out, 3, MPI_INT, right, 0, WORLD, &requests[0]);
    SAY_ERROR(MPI_Recv(in, 2, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE));
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    say("beyond the buffer: %d", in[2]);
    MPI_Isend(out, 3, MPI_INT, right, 0, WORLD, &requests[0]);
    MPI_Irecv(in, 1, MPI_INT, left, 0, WORLD, &requests[1]);
    while (!done) /* Open MPI's MPI_Waitall can hang on a request that has failed already. */
        code = MPI_Testall(2, requests, &done, statuses);
    SAY_ERROR(code);
    SAY_ERROR(statuses[1].MPI_ERROR);
}

static void handle(MPI_Comm *comm, int *code, ...)
{
    say_error(*comm == WORLD ? "handled for the world" : "handled for a copy", *code);
}

static void try_own_handler(void)
{
    MPI_Errhandler handler;
    MPI_Comm copy;

    MPI_Comm_create_errhandler(handle, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_dup(WORLD, &copy);
    SAY_ERROR(MPI_Probe(size, 0, copy, MPI_STATUS_IGNORE));
    SAY_ERROR(MPI_Comm_call_errhandler(WORLD, MPI_ERR_OTHER));
    MPI_Comm_free(&copy);
}

void try_errors(void)
{
    MPI_Errhandler first;

    MPI_Comm_get_errhandler(WORLD, &first);
    say("errors are fatal at first: %d", first == MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    try_bad_arguments();
    if (size > 1) /* Open MPI does not notice that it truncates a rank's message to itself. */
        try_truncation();
    try_own_handler();
    MPI_Comm_set_errhandler(WORLD, first);
    MPI_Errhandler_free(&first);
}
