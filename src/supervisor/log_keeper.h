/* log_keeper.h - keeps the logs of a host's daemons from growing without end. */
#ifndef XP_SUPERVISOR_LOG_KEEPER_H
#define XP_SUPERVISOR_LOG_KEEPER_H

#include <stdint.h>

/* Each NAME.log that is longer starts again, and its last so many bytes become NAME.log.old. */
void log_keeper_trim(const char *pool_dir, int64_t most_bytes);

#endif
