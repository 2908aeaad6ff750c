#include "base/hash.h"

#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>

static uint64_t mix(uint64_t state, uint64_t word)
{
    __extension__ unsigned __int128 product = state ^ word;

    product *= UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The kernel has placed these bytes at a random address, which costs no system call to learn. */
static uint64_t seed(void)
{
    static _Thread_local uint64_t kept;

    if (kept == 0)
        kept = mix(0, getauxval(AT_RANDOM));
    return kept;
}

unsigned xp_hash_text(const void *text)
{
    const unsigned char *at = text;
    size_t left = strlen(text);
    uint64_t state = seed();
    uint64_t word;

    for (; left >= sizeof word; left -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        state = mix(state, word);
    }
    for (word = 0; left > 0; left--)
        word = word << 8 | *at++;
    return (unsigned)mix(mix(state, word), 0);
}
