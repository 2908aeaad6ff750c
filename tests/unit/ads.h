/* ads.h - ads for tests to feed to the daemons' code. */
#ifndef XP_TESTS_ADS_H
#define XP_TESTS_ADS_H

#include "classad/classad.h"

/* Parses new syntax, and aborts on a mistake. The ad lasts as long as the program. */
struct classad *unit_ad(const char *text);
/* Attributes with which Burn takes about 6 * 2^doublings steps, and is `seed` times that power of
 * 2; then `more`. Free it with g_free(). */
char *unit_costly_attributes(const char *seed, int doublings, const char *more);

#endif
