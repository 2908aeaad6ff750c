/* log_file.h - appends events to a job event log exactly once, even across a crash. */
#ifndef XP_AGENT_LOG_FILE_H
#define XP_AGENT_LOG_FILE_H

#include "job/event_text.h"

struct log_append {
    const char *path;
    int64_t offset; /* where the last confirmed batch ended */
    bool repeated;  /* it was asked for before, so some of it may be there */
    const struct log_entry *entries;
    size_t count;
};

/* Skips the events of a repeated request that it finds after the offset, completes one that was
 * torn, writes the rest at once and syncs. Unless it fails, it leaves in `offset` what to confirm.
 * Blocks, and is safe on any thread. */
enum log_result log_file_append(struct log_append *request, struct xp_error *err);

#endif
