/* bequest.h - the outputs that a run leaves to its host's cache, for a later job's inputs.
 *
 * Each is under a vigil from before it is sent until it is an entry, so the entry has what the
 * submit host got. It is moved there if nothing else can reach it, and otherwise copied. A cache
 * that fails only costs time, so nothing here reports an error. */
#ifndef XP_TRANSFER_BEQUEST_H
#define XP_TRANSFER_BEQUEST_H

#include <sys/stat.h>

#include "transfer/staging.h"

struct bequest;

/* Borrows the staging, to whose cached_bytes it adds. */
struct bequest *bequest_new(struct staging *staging);
/* This and the next accept NULL. */
void bequest_free(struct bequest *bequest);
/* For an output that is about to be read from fd. Returns the label under which to ask for its
 * receipt, or 0. */
int64_t bequest_add(struct bequest *bequest, int fd, const struct stat *status, const char *path);
/* Once the whole step has succeeded, enters those that have a receipt in the rest of the frame.
 * The sandbox may then lack them. */
void bequest_settle(struct bequest *bequest, struct frame *receipts);
/* 1 if an earlier agent got that far with this run, whose haul it then restores; else 0, or -1. */
int bequest_was_settled(struct staging *staging);

#endif
