/* traffic.h - what a run's sandbox took to fill and to empty, from the startd to the job's ad. */
#ifndef XP_JOB_TRAFFIC_H
#define XP_JOB_TRAFFIC_H

#include "base/frame.h"
#include "classad/classad.h"

/* The files that went one way, but not by URL. */
struct haul {
    int64_t bytes;
    int64_t crossed_bytes; /* less what the cache had, and more if a file had to go again */
};

struct traffic {
    struct haul inputs;
    struct haul outputs;
    int64_t waited_ms; /* how much of the run's time its slot waited for them */
};

void haul_put(struct frame_buffer *out, const struct haul *haul);
struct haul haul_get(struct frame *in);
void traffic_put(struct frame_buffer *out, const struct traffic *traffic);
struct traffic traffic_get(struct frame *in);
/* Sets RunSeconds and the counts of bytes, for a run that has ended. With no sandbox, it has no
 * traffic. */
void traffic_publish(const struct traffic *traffic, int64_t run_us, struct classad *job);

#endif
