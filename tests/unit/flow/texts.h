/* texts.h - programs from texts in memory. A text is the file "f", and each further file follows a
 * line "=== NAME" in it. */
#ifndef XP_TESTS_FLOW_TEXTS_H
#define XP_TESTS_FLOW_TEXTS_H

#include "flow/program.h"

struct flow_program *texts_try(const char *text, struct xp_error *err);
/* Ends the test on a mistake. The program lasts until the next call. */
const struct flow_program *texts_read(const char *text);
/* The error, or "accepted". It lasts until the next call. */
const char *texts_verdict(const char *text);

/* Goes down to the child that each digit numbers. */
const struct flow_statement *texts_find(const struct flow_statement *from, const char *digits);

#define ASSERT_ACCEPTED(text) UNIT_ASSERT_TEXT(texts_verdict(text), "accepted")
#define ASSERT_REFUSED(text, error) UNIT_ASSERT_TEXT(texts_verdict(text), error)

#endif
