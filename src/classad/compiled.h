/* compiled.h - an ad that is made ready to be matched against many others.
 *
 * Each attribute is compiled when it is first needed, with all that its own ad decides worked out.
 * Most become constants, which the other side then reads from an array. Nothing is kept about a
 * pair of ads, and every result is the one that classad.h gives. */
#ifndef XP_CLASSAD_COMPILED_H
#define XP_CLASSAD_COMPILED_H

#include "classad/classad.h"

struct ca_name;

/* Starts zeroed but for the ad, which it borrows. It must be cleared if that changes. */
struct classad_compiled {
    const struct classad *ad;
    uint64_t filled[2]; /* a bit for each column */
    uint64_t own[2];    /* those that rest on more than the ad's parents */
    uint32_t row;       /* in the table of cells.h; 0 until it has one */
    uint32_t own_count; /* of the ad's attributes when it got its row */
    bool has_literals;  /* ca_fill_literals() has been through it */
};

/* Compiles its Requirements and Rank now, so that other ads know what will be read of them. */
void classad_compiled_prepare(struct classad_compiled *compiled);
/* Forgets what was compiled, and keeps the ad. */
void classad_compiled_clear(struct classad_compiled *compiled);
/* Will do instead, and forgets less, if attributes were only set, and none in a parent. */
void classad_compiled_renew(struct classad_compiled *compiled);

/* As classad_accepts(), classad_match() and classad_rank(). */
bool classad_compiled_accepts(struct classad_compiled *my, struct classad_compiled *target);
bool classad_compiled_match(struct classad_compiled *a, struct classad_compiled *b);
double classad_compiled_rank(struct classad_compiled *my, struct classad_compiled *target);
/* True only if it accepts no ad, at any time. */
bool classad_compiled_refuses_all(struct classad_compiled *my);

/* A name that has been looked up beforehand. It lasts as long as the process. */
const struct ca_name *classad_key(const char *name);
/* As classad_eval_real(). */
bool classad_compiled_real(struct classad_compiled *my, const struct ca_name *key,
                           struct classad_compiled *target, double *value);
/* The attribute, if its own ad decides that it is a number; else 0. */
double classad_compiled_fixed_real(struct classad_compiled *my, const struct ca_name *key);
/* Whether classad_lookup() would not find it. */
bool classad_compiled_lacks(struct classad_compiled *my, const struct ca_name *key);

#endif
