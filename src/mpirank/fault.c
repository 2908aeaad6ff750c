#include "mpirank/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "mpirank/link.h"

enum { TEXT_SIZE = 512 };

void fault_raise(enum rank_fault fault, int exit_code, const char *format, ...)
{
    char text[TEXT_SIZE];
    struct frame_buffer *out;
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    out = link_begin_last(RANK_FAULT);
    frame_put_int(out, fault);
    frame_put_int(out, exit_code);
    frame_put_string(out, text);
    link_await_death();
}

void fault_abort(int exit_code)
{
    frame_put_int(link_begin_last(RANK_ABORT), exit_code);
    link_await_death();
}

void fault_unsupported(const char *call)
{
    fault_raise(RANK_FAULT_UNSUPPORTED, EXIT_FAILURE, "called %s, which managed mode does not have",
                call);
}

void fault_fortran(const char *call)
{
    fault_raise(RANK_FAULT_UNSUPPORTED, EXIT_FAILURE,
                "uses MPI from Fortran (it called %s), which managed mode does not support", call);
}

void fault_diverged(const char *call)
{
    fault_raise(RANK_FAULT_DIVERGED, EXIT_FAILURE,
                "called %s where it had done something else before it was restarted", call);
}
