#include "transfer/mishap.h"

#include <errno.h>
#include <glib.h>

#include "base/descriptors.h"

/* Leaves room for the cause after a very long name. */
enum { LONGEST_CONTEXT = 800 };

int mishap_set(struct mishap *mishap, enum mishap_kind kind, int code, const char *format, ...)
{
    va_list args;

    mishap->kind = kind;
    mishap->code = code;
    va_start(args, format);
    g_vsnprintf(mishap->error.text, sizeof mishap->error.text, format, args);
    va_end(args);
    return -1;
}

int mishap_errno(struct mishap *mishap, const char *format, ...)
{
    int code = errno;
    char context[LONGEST_CONTEXT];
    va_list args;

    va_start(args, format);
    g_vsnprintf(context, sizeof context, format, args);
    va_end(args);
    return mishap_set(mishap, descriptors_ran_out(code) ? MISHAP_LOST : MISHAP_FAILED, code,
                      "%s: %s", context, g_strerror(code));
}

int mishap_garbled(struct mishap *mishap)
{
    return mishap_set(mishap, MISHAP_GARBLED, EPROTO, "a message is malformed or out of place");
}

bool mishap_may_pass(const struct mishap *mishap)
{
    return mishap->kind == MISHAP_LOST || mishap->kind == MISHAP_SILENT;
}
