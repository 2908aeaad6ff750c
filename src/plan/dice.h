/* dice.h - a fixed series of numbers that pass for random. It is a xorshift, which is inlined: a
 * search draws several for each of millions of trials. Internal to src/plan. */
#ifndef XP_PLAN_DICE_H
#define XP_PLAN_DICE_H

#include <stdint.h>

struct dice {
    uint64_t state; /* not 0 */
};

#define DICE_START ((struct dice){ 0x9e3779b97f4a7c15 })

static inline uint32_t dice_next(struct dice *dice)
{
    dice->state ^= dice->state << 13;
    dice->state ^= dice->state >> 7;
    dice->state ^= dice->state << 17;
    return dice->state >> 32;
}

static inline int dice_below(struct dice *dice, int count)
{
    return (int)((uint64_t)dice_next(dice) * (uint32_t)count >> 32);
}

/* Above 0 and below 1. */
static inline double dice_share(struct dice *dice)
{
    return (dice_next(dice) + 0.5) / 4294967296.0;
}

#endif
