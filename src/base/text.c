#include "base/text.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
enum { LONGEST_WORD = 64 };

bool xp_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           character == LINE_SEPARATOR || character == PARAGRAPH_SEPARATOR;
}

/* Embeddings, overrides and isolates. */
static bool reorders(uint32_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

struct character {
    uint32_t code;
    size_t length;
    bool is_stray; /* a byte that is not UTF-8 */
};

static struct character character_at(const char *text)
{
    static const uint32_t least_of_length[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    const unsigned char *bytes = (const unsigned char *)text;
    const struct character byte = { *bytes, 1, *bytes >= 0x80 };
    size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
    uint32_t code = *bytes & 0x7fU >> length;

    if (*bytes < 0xc0 || *bytes >= 0xf8)
        return byte;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return byte;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < least_of_length[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return byte;
    return (struct character){ code, length, false };
}

/* Where the first control character is, or else the end. */
static size_t harmless_length(const char *text)
{
    for (size_t length = 0;;) {
        struct character character;

        while (text[length] >= ' ' && text[length] <= '~')
            length++;
        character = character_at(text + length);
        if (xp_is_control(character.code))
            return length;
        length += character.length;
    }
}

char *xp_one_line(char *text)
{
    for (char *at = text; *(at += harmless_length(at));)
        memset(at, ' ', character_at(at).length);
    return text;
}

bool xp_is_one_line(const char *text)
{
    return !text[harmless_length(text)];
}

char *xp_shown_line(const char *text)
{
    char *shown = xp_alloc(strlen(text) * strlen(REPLACEMENT_CHARACTER) + 1);

    for (char *end = shown; *text;) {
        struct character character = character_at(text);

        if (character.is_stray)
            end = stpcpy(end, REPLACEMENT_CHARACTER);
        else if (xp_is_control(character.code) || reorders(character.code))
            end = (char *)memset(end, ' ', character.length) + character.length;
        else
            end = mempcpy(end, text, character.length);
        text += character.length;
    }
    return shown;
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
