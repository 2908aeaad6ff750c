/* text.h - showing users' text safely, and guessing what they meant. */
#ifndef XP_BASE_TEXT_H
#define XP_BASE_TEXT_H

#include <stddef.h>

/* Turns control characters into spaces, in place, so that the text can neither start a new line
 * nor steer a terminal. Returns text. */
char *xp_one_line(char *text);

/* Finds the candidate closest to a misspelt word, ignoring case:
 *
 *     struct xp_nearest nearest = { .word = word };
 *     for (each candidate) xp_nearest_offer(&nearest, candidate);
 *
 * `best` borrows the winner, and stays NULL if none is close enough to suggest. */
struct xp_nearest {
    const char *word;
    const char *best;
    size_t distance;
};

void xp_nearest_offer(struct xp_nearest *nearest, const char *candidate);

#endif
