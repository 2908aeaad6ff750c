/* tally.h - counts what one run moves in one direction, and stops it at the limits. */
#ifndef XP_TRANSFER_TALLY_H
#define XP_TRANSFER_TALLY_H

#include <stdint.h>

#include "transfer/mishap.h"

struct tally {
    const char *direction; /* "input" or "output" */
    int64_t most_mib;      /* negative for no limit */
    int64_t files;
    int64_t name_bytes;
    int64_t bytes;
};

int tally_name(struct tally *tally, const char *path, struct mishap *mishap);
int tally_bytes(struct tally *tally, int64_t bytes, struct mishap *mishap);

#endif
