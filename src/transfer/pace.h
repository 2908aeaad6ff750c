/* pace.h - how long large files took to cross a tunnel, for the startd to gauge its link by. */
#ifndef XP_TRANSFER_PACE_H
#define XP_TRANSFER_PACE_H

#include "base/frame.h"

/* Smaller files tell more of round trips and disks than of the link. */
enum { PACE_LEAST_FILE_BYTES = 256 << 10 };

/* It starts zeroed. Its times are boot times. */
struct pace {
    int64_t bytes;
    int64_t busy_us; /* the sum over the crossings, which counts twice where two overlap */
    int64_t began_us;
    int64_t ended_us;
};

struct pace pace_of(int64_t bytes, int64_t began_us, int64_t ended_us);
void pace_add(struct pace *sum, struct pace more);
/* For how long anything was crossing, or somewhat more. */
int64_t pace_duration_us(const struct pace *pace);

void pace_put(struct frame_buffer *out, const struct pace *pace);
struct pace pace_get(struct frame *in);

#endif
