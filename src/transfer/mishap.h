/* mishap.h - why moving files stopped, which tells whether to hold the job or to try again. */
#ifndef XP_TRANSFER_MISHAP_H
#define XP_TRANSFER_MISHAP_H

#include <stdbool.h>

#include "base/error.h"

enum mishap_kind {
    MISHAP_NONE = 0,
    MISHAP_FAILED = 1,   /* another try would fail too */
    MISHAP_DISOWNED = 2, /* the schedd does not vouch for the run */
    MISHAP_LOST,         /* the tunnel ended, descriptors ran out, or the work was called off */
    MISHAP_SILENT,       /* the peer stalled */
    MISHAP_GARBLED,      /* the peer sent what no agent would */
};

struct mishap {
    enum mishap_kind kind;
    int code; /* an errno, or a server's status */
    struct xp_error error;
};

/* Each returns -1. */
int mishap_set(struct mishap *mishap, enum mishap_kind kind, int code, const char *format, ...)
    XP_PRINTF(4, 5);
/* A failure that errno explains. */
int mishap_errno(struct mishap *mishap, const char *format, ...) XP_PRINTF(2, 3);
int mishap_garbled(struct mishap *mishap);
/* Whether it is worth another try. */
bool mishap_may_pass(const struct mishap *mishap);

#endif
