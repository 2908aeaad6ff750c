/* public_ad.h - what a user may see of another user's job: whose it is, where it stands and how
 * much of the pool it takes, but nothing of what it does. */
#ifndef XP_JOB_PUBLIC_AD_H
#define XP_JOB_PUBLIC_AD_H

#include "classad/classad.h"

/* A new ad, chained to an empty one. It has values only, since an expression could tell more. */
struct classad *public_ad_of(const struct classad *job);

#endif
