/* log_file.h - appends events to a user's log exactly once, however often it is asked to. */
#ifndef XP_AGENT_LOG_FILE_H
#define XP_AGENT_LOG_FILE_H

#include "job/event_text.h"

/* *offset is where the last confirmed event ends. Events that already stand beyond it are
 * skipped, and one that a crash cut short is completed. Returns once the file is synced, with
 * *offset at the end of the last event. Blocks; safe from any thread. */
enum log_result log_file_append(const char *path, int64_t *offset, const struct log_entry *entries,
                                size_t count, struct xp_error *err);

#endif
