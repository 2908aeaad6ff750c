/* script.h - frames as lines of text, which mutate far better than their bytes would.
 *
 * Tabs part a line's words. A frame is its type, and a word for each field: a number, or ' and a
 * string in which %XX is any byte, %+ is 3 MiB of bytes that are not UTF-8, and %* as many as still
 * leave the frame within its limit. Fields between { and } are one field of bytes. */
#ifndef XP_FUZZ_SCRIPT_H
#define XP_FUZZ_SCRIPT_H

#include "base/frame.h"

/* Appends the frame of a NULL-ended list of words; nothing if it is empty. */
void script_put_frame(struct frame_buffer *out, char *const *words);
/* Adds to the frame that is being written. */
void script_put_fields(struct frame_buffer *out, char *const *words);

#endif
