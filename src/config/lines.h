/* lines.h - the lines of a text file, however an editor saved it.
 *
 * LF, CRLF and CR each end a line, the last may have no end, and a byte-order mark is dropped.
 * Errors in reading start with "FILE:LINE: ". */
#ifndef XP_CONFIG_LINES_H
#define XP_CONFIG_LINES_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* The most bytes in a line with its continuations, and in a value with its macros expanded. */
enum { LINES_MAX_BYTES = 4 << 20 };

/* Where something was written. `file` lives as long as the process, and is NULL for what is built
 * in; `line` is 0 for what has no lines, such as an option. */
struct place {
    const char *file;
    int line;
};

/* These put "FILE:LINE: " in front of an error, and return -1. */
int place_wrap(struct place place, struct xp_error *err);
int place_fail(struct place place, struct xp_error *err, const char *format, ...) XP_PRINTF(3, 4);
int place_vfail(struct place place, struct xp_error *err, const char *format, va_list args)
    XP_PRINTF(3, 0);

/* What relative paths, $ENV() and commands see, in place of the process's own. Borrowed. */
struct surroundings {
    const char *directory; /* absolute */
    char **environment;
};

/* An absolute path as it is, any other after directory; not normalised. Free with g_free(). */
char *path_from(const char *directory, const char *path);
/* The same for a pattern of glob(), for which the directory's own name must not be taken. */
char *path_pattern_from(const char *directory, const char *pattern);

struct lines;

/* "-" is the standard input. On failure errno says why. */
struct lines *lines_open(const char *path, const struct surroundings *around, struct xp_error *err);
/* Borrows text. `name` stands for the file in errors. */
struct lines *lines_of_text(const char *text, size_t size, const char *name);
/* For a text that was cut from a file, after this line. Call it before reading. */
void lines_count_from(struct lines *lines, int line);
/* Runs a command, without a shell. If it fails, so does the read that meets its end. If there is
 * no such program, errno is ENOENT. */
struct lines *lines_of_command(const char *command, const struct surroundings *around,
                               struct xp_error *err);
/* For a process whose stderr is a log: from now on, a command's is told only with its failure. */
void lines_catch_stderr(void);
/* What several files may hold together, each counted as often as it is read. */
struct lines_allowance {
    const char *what; /* for the error, as in "the included files" */
    size_t most_bytes;
    size_t bytes;
};
/* Borrows it. A read that passes it fails. */
void lines_draw_on(struct lines *lines, struct lines_allowance *allowance);
/* Kills a command that is still running. Accepts NULL. */
void lines_close(struct lines *lines);

/* Each returns 1 and a line without blanks at its ends, 0 at the end, or -1. The caller may change
 * the line, which lasts until the next read. */
int lines_read(struct lines *lines, char **line, struct xp_error *err);
/* Skips blank lines and # comments, and joins a line that ends in a backslash to the next. */
int lines_read_joined(struct lines *lines, char **line, struct xp_error *err);

/* Where the latest line began. */
struct place lines_place(const struct lines *lines);
/* The bytes that it took up, with its end. */
struct span {
    size_t start;
    size_t end;
};
struct span lines_span(const struct lines *lines);

#endif
