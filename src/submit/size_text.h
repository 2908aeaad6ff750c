/* size_text.h - sizes such as 512, 1.5 GB or 2GiB. Units are powers of 1024. */
#ifndef XP_SUBMIT_SIZE_TEXT_H
#define XP_SUBMIT_SIZE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

/* Gives the size in units of `unit` bytes, which a bare number counts too, rounded up. Returns
 * false, and leaves *size alone, if text is anything else. */
bool size_text_parse(const char *text, int64_t unit, int64_t *size);

#endif
