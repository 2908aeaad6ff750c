#include "mpiexec/managed/echo.h"

#include <glib.h>
#include <string.h>

/* Returns how many bytes it passed: all, or those up to the end of the line. */
static size_t pass_line(struct text_place *place, const char *bytes, size_t size)
{
    const char *newline = memchr(bytes, '\n', size);

    if (!newline) {
        place->column += (int64_t)size;
        return size;
    }
    *place = (struct text_place){ .lines = place->lines + 1 };
    return newline + 1 - bytes;
}

size_t echo_skip(struct echo *echo, const char *bytes, size_t size)
{
    size_t skipped = 0;

    while (skipped < size && echo->seen.lines < echo->shown.lines)
        skipped += pass_line(&echo->seen, bytes + skipped, size - skipped);
    for (; skipped < size && echo->seen.column < echo->shown.column && bytes[skipped] != '\n';
         skipped++)
        echo->seen.column++;
    for (size_t done = skipped; done < size;)
        done += pass_line(&echo->seen, bytes + done, size - done);
    if (skipped < size)
        echo->shown = echo->seen;
    return skipped;
}
