/* decoders.h - reads a frame as its receiver does, for the types whose readers stand alone. */
#ifndef XP_FUZZ_DECODERS_H
#define XP_FUZZ_DECODERS_H

#include "base/frame.h"

/* False if the receiver would drop the sender for it. Unless `again` is NULL, it gets the fields
 * that were read, as the sender would write them. */
bool decoders_accept(struct frame in, struct frame_buffer *again);

#endif
