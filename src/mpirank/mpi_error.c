/* mpi_error.c - error handlers and classes. Each of the library's error codes is its own class. */
#include <stdio.h>

#include "base/memory.h"
#include "mpirank/call.h"
#include "mpirank/fault.h"

static bool check_errhandler(struct call *call, MPI_Errhandler errhandler)
{
    return call_check(call, errhandler && errhandler != MPI_ERRHANDLER_NULL, MPI_ERR_ARG,
                      "a null error handler");
}

int MPI_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPI_Errhandler *errhandler)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (call_check(&call, function, MPI_ERR_ARG, "no function")) {
        *errhandler = xp_alloc(sizeof **errhandler);
        **errhandler = (struct ompi_errhandler_t){ .references = 1, .function = function };
    }
    return call_end(&call);
}

int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler)
{
    struct call call = call_begin(__func__, comm);

    if (!check_errhandler(&call, errhandler))
        return call_end(&call);
    if (errhandler != MPI_ERRORS_ARE_FATAL && errhandler != MPI_ERRORS_RETURN &&
        errhandler->references == 0)
        fault_unsupported("MPI_Comm_set_errhandler with MPI::ERRORS_THROW_EXCEPTIONS");
    errhandler_hold(errhandler);
    errhandler_release(comm->errhandler);
    comm->errhandler = errhandler;
    return call_end(&call);
}

int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *handler)
{
    struct call call = call_begin(__func__, comm);

    if (call_ok(&call))
        *handler = errhandler_hold(comm->errhandler);
    return call_end(&call);
}

int MPI_Comm_call_errhandler(MPI_Comm comm, int errorcode)
{
    struct call call = call_begin(__func__, comm);

    if (!call_ok(&call))
        return call_end(&call);
    call_fail(&call, errorcode, "error %d", errorcode);
    call_end(&call);
    return MPI_SUCCESS;
}

int MPI_Errhandler_free(MPI_Errhandler *errhandler)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (check_errhandler(&call, *errhandler)) {
        errhandler_release(*errhandler);
        *errhandler = MPI_ERRHANDLER_NULL;
    }
    return call_end(&call);
}

int MPI_Error_class(int errorcode, int *errorclass)
{
    *errorclass = errorcode;
    return call_error_text(errorcode) ? MPI_SUCCESS : MPI_ERR_ARG;
}

int MPI_Error_string(int errorcode, char *string, int *resultlen)
{
    const char *text = call_error_text(errorcode);

    *resultlen = snprintf(string, MPI_MAX_ERROR_STRING, "%s", text ? text : "not an error code");
    return text ? MPI_SUCCESS : MPI_ERR_ARG;
}
