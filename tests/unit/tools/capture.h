/* capture.h - a stream whose text a test can check. */
#ifndef XP_TESTS_TOOLS_CAPTURE_H
#define XP_TESTS_TOOLS_CAPTURE_H

#include <stdio.h>

/* Drops what the last one captured. Dates are printed in UTC from here on. */
FILE *capture_begin(void);
/* What was written so far; valid until the next write. */
const char *capture_text(void);

#endif
