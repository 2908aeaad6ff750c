/* overlay.h - many ads that are nearly the same, kept as one and a few differences for each. */
#ifndef XP_CLASSAD_OVERLAY_H
#define XP_CLASSAD_OVERLAY_H

#include "classad/classad.h"

/* An ad that is chained to base, and then has just the attributes of `ad`. NULL if base is NULL,
 * has an attribute that `ad` lacks, or differs in more than a third. Neither may be chained. */
struct classad *classad_overlay(const struct classad *ad, const struct classad *base);

#endif
