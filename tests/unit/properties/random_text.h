/* random_text.h - short texts that are rich in what some syntax of xpool's gives a meaning to. */
#ifndef XP_TESTS_RANDOM_TEXT_H
#define XP_TESTS_RANDOM_TEXT_H

#include <glib.h>
#include <stdbool.h>

/* It may be empty, and need not be UTF-8. Free it with g_free(). */
char *random_text(GRand *random);
/* Up to five. Free them with g_strfreev(). */
char **random_texts(GRand *random);
/* Of any length in bits, and either sign. */
gint64 random_number(GRand *random);

/* For what a function of round_trips.h returns, which it shows and frees. */
bool nothing_is_lost(char *lost);

#endif
