#include "base/text.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_WORD = 64 };

char *xp_one_line(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (*at < 0x20 || *at == 0x7f)
            *at = ' ';
        else if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f) /* C1 controls, in UTF-8 */
            at[0] = at[1] = ' ';
    }
    return text;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, substitutions and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = { 0 };

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;

            if (i > 0 && j > 0) {
                best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
                best = smaller(best, smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = smaller(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void xp_nearest_offer(struct xp_nearest *nearest, const char *candidate)
{
    size_t word_length = strlen(nearest->word);
    size_t candidate_length = strlen(candidate);
    size_t allowed = word_length < 4 ? 0 : word_length < 8 ? 1 : 2;
    size_t distance;

    if (word_length > LONGEST_WORD || candidate_length > LONGEST_WORD)
        return;
    distance = edit_distance(nearest->word, word_length, candidate, candidate_length);
    if (distance <= allowed && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
