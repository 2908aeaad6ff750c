/* random_ads.h - ads that use all of the language on a few names, so that they often meet. */
#ifndef XP_TESTS_RANDOM_ADS_H
#define XP_TESTS_RANDOM_ADS_H

#include "classad/classad.h"

/* The attributes that it may have. It ends with NULL. */
extern const char *const random_ad_names[];

/* Some are chained. They may read the clock, but no random numbers. */
struct classad *random_ad(GRand *random);

#endif
