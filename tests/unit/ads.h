/* ads.h - ads for tests to feed to the daemons' code. */
#ifndef XP_TESTS_ADS_H
#define XP_TESTS_ADS_H

#include "classad/classad.h"

/* Parses new syntax, and aborts on a mistake. The ad lasts as long as the program. */
struct classad *unit_ad(const char *text);

#endif
