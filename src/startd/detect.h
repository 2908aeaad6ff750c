/* detect.h - what the startd can find out about its machine. */
#ifndef XP_STARTD_DETECT_H
#define XP_STARTD_DETECT_H

#include "classad/classad.h"

/* Arch, OpSys and their kin, which never change. */
void detect_platform(struct classad *ad);
/* LoadAvg and KeyboardIdle as they are now. */
void detect_activity(struct classad *ad);
/* What the user may still write on the file system of path; 0 if that is unknown. */
int64_t detect_free_disk_kib(const char *path);

#endif
