/* packer.h - packs what is new in a sandbox into crates for an unpacker, while its job runs.
 *
 * It works in rounds. A round takes each output that has changed since the last, but for those
 * that are still being written, and tells of those that are gone. Outputs for URLs stay. Its calls
 * block, and it is for one thread at a time. */
#ifndef XP_TRANSFER_PACKER_H
#define XP_TRANSFER_PACKER_H

#include "transfer/plan.h"

struct packer;

/* Borrows both. */
struct packer *packer_new(const struct plan *plan, const char *scratch);
void packer_free(struct packer *packer);

/* Begins a round. Unless it `takes_open` ones, a file that is open for writing is left out. */
int packer_scan(struct packer *packer, bool takes_open, struct mishap *mishap);
bool packer_has_more(const struct packer *packer);
/* Adds the next crate's fields to the frame. */
int packer_pack(struct packer *packer, struct frame_buffer *out, struct mishap *mishap);
/* Ends the round, once all its crates are unpacked, so that the run's end does not send them again.
 */
int packer_settle(struct packer *packer, struct mishap *mishap);
/* How many of the round's bytes are of files that an earlier one took too. */
int64_t packer_repeated_bytes(const struct packer *packer);

#endif
