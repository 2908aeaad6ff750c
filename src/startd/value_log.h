/* value_log.h - the file in which the values that jobs set outlive the daemons.
 *
 * It is never synced, since the jobs end with the host; what an earlier boot wrote is passed over.
 */
#ifndef XP_STARTD_VALUE_LOG_H
#define XP_STARTD_VALUE_LOG_H

#include <glib.h>

#include "base/frame.h"

struct value_log *value_log_new(const char *spool_dir);
void value_log_free(struct value_log *log);
/* The records that an earlier startd left. The caller unrefs them. */
GBytes *value_log_read(const struct value_log *log);
/* Appends records, or replaces all with them in one step, as the first write must. */
int value_log_write(struct value_log *log, const struct frame_buffer *records, bool replaces,
                    struct xp_error *err);

#endif
