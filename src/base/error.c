#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void compose(struct xp_error *err, const char *cause, const char *format, va_list args)
{
    struct xp_error result; /* the arguments may point into err */
    size_t used;

    if (!err)
        return;
    vsnprintf(result.text, sizeof result.text, format, args);
    used = strlen(result.text);
    if (cause && snprintf(result.text + used, sizeof result.text - used, ": %s", cause) < 0)
        result.text[used] = '\0';
    *err = result;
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
