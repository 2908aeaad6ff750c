#include "base/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *character_start(const char *at)
{
    for (int i = 0; i < 3 && (*at & 0xc0) == 0x80; i++)
        at--;
    return at;
}

/* The place is at the start and the cause at the end, so a long text loses its middle. */
static void keep_ends(struct xp_error *err, const char *text)
{
    size_t length = strlen(text);
    size_t half = sizeof err->text / 2 - 8;

    if (length < sizeof err->text)
        memcpy(err->text, text, length + 1);
    else
        snprintf(err->text, sizeof err->text, "%.*s...%s",
                 (int)(character_start(text + half) - text), text,
                 character_start(text + length - half));
}

/* The arguments may point into err. */
static void compose(struct xp_error *err, const char *cause, const char *format, va_list args)
{
    char *context;
    char *whole;

    if (!err)
        return;
    if (vasprintf(&context, format, args) < 0 ||
        asprintf(&whole, "%s%s%s", context, cause ? ": " : "", cause ? cause : "") < 0)
        abort();
    keep_ends(err, whole);
    free(context);
    free(whole);
}

int xp_fail(struct xp_error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, NULL, format, args);
    va_end(args);
    return -1;
}

int xp_fail_errno(struct xp_error *err, const char *format, ...)
{
    int code = errno;
    va_list args;

    va_start(args, format);
    compose(err, strerror(code), format, args);
    va_end(args);
    errno = code;
    return -1;
}

int xp_wrap(struct xp_error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, err ? err->text : NULL, format, args);
    va_end(args);
    return -1;
}

int xp_add_stderr(struct xp_error *err, int fd)
{
    enum { KEPT = 300 };
    char end[KEPT + 1];
    struct stat status;
    ssize_t size;

    if (!err || fstat(fd, &status) < 0)
        return -1;
    size = pread(fd, end, KEPT, status.st_size > KEPT ? status.st_size - KEPT : 0);
    for (ssize_t i = 0; i < size; i++)
        end[i] = end[i] ? end[i] : ' ';
    while (size > 0 && isspace((unsigned char)end[size - 1]))
        size--;
    return size > 0 ? xp_fail(err, "%s: %.*s", err->text, (int)size, end) : -1;
}
