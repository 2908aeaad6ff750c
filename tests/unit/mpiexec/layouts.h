/* layouts.h - the job that the tests of the managers share. */
#ifndef XP_TESTS_LAYOUTS_H
#define XP_TESTS_LAYOUTS_H

#include "match/layout.h"

/* The machines a and b in the site north and c in south, each with a node of two ranks. It lasts as
 * long as the program. */
struct layout *three_machines(void);

#endif
