/* speed.h - KFlops and Mips: how fast one core is, roughly, for ranking machines. */
#ifndef XP_STARTD_SPEED_H
#define XP_STARTD_SPEED_H

#include "classad/classad.h"

/* Sets both from speed.ad in that folder. Without that file it measures them, in about
 * 40 ms, and writes it. */
void speed_publish(struct classad *ad, const char *spool_dir);

#endif
