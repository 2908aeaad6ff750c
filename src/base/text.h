/* text.h - showing users' text safely, and guessing what they meant. */
#ifndef XP_BASE_TEXT_H
#define XP_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the character could end a line for some reader, or steer a terminal. */
bool xp_is_control(uint32_t character);

/* For a value that a program may read. Turns each byte of a control character into a space, in
 * place; bytes that are not UTF-8 count as Latin-1. Returns text. */
char *xp_one_line(char *text);
/* Whether that would change nothing. */
bool xp_is_one_line(const char *text);
/* For logs, messages and tables. The same as a copy in valid UTF-8, which also has no character
 * that reorders what follows it. The caller frees it. */
char *xp_shown_line(const char *text);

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
