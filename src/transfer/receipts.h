/* receipts.h - the submit side tells under which version it will offer an output as an input, so
 * that the execute host can cache its own copy.
 *
 * The version is known only after the rename, when others can already reach the file. It is given
 * only if the file still has the content that arrived, and any later change will alter it. */
#ifndef XP_TRANSFER_RECEIPTS_H
#define XP_TRANSFER_RECEIPTS_H

#include "base/frame.h"

struct receipts;

struct receipts *receipts_new(void);
/* Accepts NULL. */
void receipts_free(struct receipts *receipts);
/* For a file that has just been written, and is still hidden. The label is the other side's. */
void receipts_promise(struct receipts *receipts, int64_t label, const char *path);
/* Once the files are shown. It waits for their file system's clock to tick. */
void receipts_verify(struct receipts *receipts);
/* Adds a label and a version for each that was found good. */
void receipts_put(struct frame_buffer *out, const struct receipts *receipts);

#endif
