/* detect.h - what the startd can find out about its machine. */
#ifndef XP_STARTD_DETECT_H
#define XP_STARTD_DETECT_H

#include "base/process_tree.h"
#include "classad/classad.h"
#include "startd/load.h"

/* Arch, OpSys and their kin, which never change. */
void detect_platform(struct classad *ad);
/* Takes a reading, and sets LoadAvg and its kin. `pool` has all of its processes. */
void detect_load(struct classad *ad, struct load *load, const struct pids *pool);
/* KeyboardIdle, from the files that those patterns match, and any ConsoleIdle that ad has. The
 * pool's own terminals do not count. */
void detect_keyboard(struct classad *ad, char *const *patterns, const struct pids *pool);
/* ClockMin and ClockDay. */
void detect_clock(struct classad *ad);
/* What the user may still write on the file system of path; 0 if that is unknown. */
int64_t detect_free_disk_kib(const char *path);
/* Whether the host, for whatever reason, has next to none left. */
bool detect_memory_is_short(void);

#endif
