#include "tools/mpi_console.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "wire/console.h"
#include "wire/private_socket.h"

enum { WATCH_LISTENER, WATCH_LINE, WATCH_INPUT };
/* Nothing tells a running process that the shell has brought it to the foreground. */
enum { FOREGROUND_LOOK_MS = 200 };

/* A descriptor that it does not have is -1. */
struct mpi_console {
    char *name;
    const char *restart_note;
    int listener;
    int line;
    off_t input_start; /* if stdin is a file */
    int kept_input;    /* if it is not */
    bool was_lent;
    int terminal; /* if it is one, until its input ends */
    int typed[2]; /* the pipe that stands for the terminal */
};

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Opened anew, it can be kept from blocking without any effect on the shell, for when a pager takes
 * the input first. That is not allowed if the terminal is another user's, as after su. */
static int take_terminal(struct mpi_console *console, struct xp_error *err)
{
    if (pipe2(console->typed, O_CLOEXEC) < 0)
        return xp_fail_errno(err, "cannot make a pipe");
    console->terminal = open("/proc/self/fd/0", O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (console->terminal < 0)
        console->terminal = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return 0;
}

struct mpi_console *mpi_console_new(const char *restart_note, struct xp_error *err)
{
    struct mpi_console *console = g_new(struct mpi_console, 1);

    *console = (struct mpi_console){
        .restart_note = restart_note,
        .line = -1,
        .input_start = lseek(STDIN_FILENO, 0, SEEK_CUR),
        .kept_input = memfd_create("stdin", MFD_CLOEXEC),
        .listener = -1,
        .terminal = -1,
        .typed = { -1, -1 },
    };
    if (console->kept_input < 0)
        xp_fail_errno(err, "cannot make a file in memory");
    else
        console->listener = private_socket_listen(&console->name, err);
    if (console->listener < 0 || (isatty(STDIN_FILENO) && take_terminal(console, err) < 0))
        mpi_console_free(g_steal_pointer(&console));
    return console;
}

void mpi_console_free(struct mpi_console *console)
{
    if (!console)
        return;
    close_if_open(&console->listener);
    close_if_open(&console->kept_input);
    close_if_open(&console->line);
    close_if_open(&console->terminal);
    close_if_open(&console->typed[0]);
    close_if_open(&console->typed[1]);
    g_free(console->name);
    g_free(console);
}

const char *mpi_console_name(const struct mpi_console *console)
{
    return console->name;
}

/* The terminal */

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);

    return foreground > 0 && foreground != getpgrp();
}

/* Then a write of up to PIPE_BUF bytes does not block. */
static bool has_room(int pipe_end)
{
    return poll(&(struct pollfd){ .fd = pipe_end, .events = POLLOUT }, 1, 0) > 0;
}

/* In case Ctrl-Z and bg came since the last look, a read must fail rather than stop the process. */
static ssize_t read_typed(int terminal, char *bytes, size_t size)
{
    void (*before)(int) = signal(SIGTTIN, SIG_IGN);
    ssize_t got = read(terminal, bytes, size);
    int cause = errno;

    signal(SIGTTIN, before);
    errno = cause;
    return got;
}

static void pass_typed(struct mpi_console *console)
{
    char bytes[PIPE_BUF];
    ssize_t size = read_typed(console->terminal, bytes, sizeof bytes);

    if (size < 0 && (errno == EAGAIN || errno == EINTR || is_in_background()))
        return;
    if (size > 0 && write(console->typed[1], bytes, size) == size)
        return;
    close_if_open(&console->terminal);
    close_if_open(&console->typed[1]);
}

/* Managers */

/* Another attempt reads a file from its start again. */
static void lend(struct mpi_console *console)
{
    int input = console->typed[0] >= 0 ? console->typed[0] : STDIN_FILENO;
    int line;

    if (console->input_start >= 0 && console->line < 0)
        lseek(STDIN_FILENO, console->input_start, SEEK_SET);
    line = console_lend(console->listener,
                        (const int[]){ input, STDOUT_FILENO, STDERR_FILENO, console->kept_input });
    if (line < 0)
        return;
    close_if_open(&console->line);
    console->line = line;
    if (console->was_lent)
        xp_note("%s", console->restart_note);
    console->was_lent = true;
}

int mpi_console_watch(const struct mpi_console *console, struct pollfd watches[MPI_CONSOLE_WATCHES])
{
    watches[WATCH_LISTENER] = (struct pollfd){ .fd = console->listener, .events = POLLIN };
    watches[WATCH_LINE] = (struct pollfd){ .fd = console->line, .events = POLLIN };
    watches[WATCH_INPUT] = (struct pollfd){ .fd = -1 };
    if (console->terminal < 0 || console->line < 0)
        return -1;
    if (is_in_background())
        return FOREGROUND_LOOK_MS;
    watches[WATCH_INPUT] = has_room(console->typed[1])
                               ? (struct pollfd){ .fd = console->terminal, .events = POLLIN }
                               : (struct pollfd){ .fd = console->typed[1], .events = POLLOUT };
    return -1;
}

void mpi_console_serve(struct mpi_console *console,
                       const struct pollfd watches[MPI_CONSOLE_WATCHES])
{
    if (watches[WATCH_LINE].revents) /* a manager sends nothing, so it has hung up */
        close_if_open(&console->line);
    if (watches[WATCH_LISTENER].revents)
        lend(console);
    if (watches[WATCH_INPUT].revents && watches[WATCH_INPUT].fd == console->terminal)
        pass_typed(console);
}

bool mpi_console_signal(struct mpi_console *console, int number)
{
    unsigned char byte = number;

    return console->line >= 0 && send(console->line, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}
