/* mpi_console.h - xmpiexec's end of wire/console.h: lends its streams to each attempt's manager.
 *
 * The manager is outside the terminal's session, where job control cannot stop it from reading what
 * is typed for the shell. So it gets a pipe, which is filled only from the foreground. */
#ifndef XP_TOOLS_MPI_CONSOLE_H
#define XP_TOOLS_MPI_CONSOLE_H

#include <poll.h>
#include <stdbool.h>

#include "base/error.h"

enum { MPI_CONSOLE_WATCHES = 3 };

struct mpi_console;

/* Borrows the note, which is for each attempt after the first. NULL on failure. */
struct mpi_console *mpi_console_new(const char *restart_note, struct xp_error *err);
/* Accepts NULL. */
void mpi_console_free(struct mpi_console *console);
const char *mpi_console_name(const struct mpi_console *console);

/* Says what to poll for, and returns for how many ms at most, or -1. */
int mpi_console_watch(const struct mpi_console *console,
                      struct pollfd watches[MPI_CONSOLE_WATCHES]);
/* Acts on what poll() found. */
void mpi_console_serve(struct mpi_console *console,
                       const struct pollfd watches[MPI_CONSOLE_WATCHES]);
/* False if no manager is there to take it. */
bool mpi_console_signal(struct mpi_console *console, int number);

#endif
