/* echo.h - keeps a rank that lives again from printing again what it has printed. No I/O.
 *
 * It goes by lines, not by bytes, so a line that shows a time or a pid may differ in length. */
#ifndef XP_MPIEXEC_MANAGED_ECHO_H
#define XP_MPIEXEC_MANAGED_ECHO_H

#include <stddef.h>
#include <stdint.h>

/* In one stream of one rank. */
struct text_place {
    int64_t lines;
    int64_t column;
};

/* Starts zeroed, and `seen` does so again with each life. */
struct echo {
    struct text_place shown;
    struct text_place seen;
};

/* Takes the next bytes of the stream, and returns how many at their start are not to be shown. */
size_t echo_skip(struct echo *echo, const char *bytes, size_t size);

#endif
