/* tastes.h - one ranking for all the classes that put machines in the same order.
 *
 * A class's *taste* is its inputs, and the part of its ad that either side's Rank can read. Classes
 * differ far more in what they require than in that. */
#ifndef XP_MATCHMAKER_TASTES_H
#define XP_MATCHMAKER_TASTES_H

#include "match/class_ad.h"
#include "matchmaker/ranking.h"

/* Of a new ranking. */
enum { FIRST_DEPTH = 1024 };

struct taste {
    struct ranking *ranking; /* of the machines that might accept somebody */
    uint64_t uses;           /* ever */
    uint64_t serial;
    bool is_spoilt; /* a ration ran out on it, so its ranking is wrong */

    char *text;
    struct classad *ad;
    struct classad_compiled compiled;
    struct input_marks inputs;
    int holders;
    GList link;
};

struct tastes {
    struct board *board;
    const struct machine_reads *reads;
    struct machine_reads rank_reads; /* the part that the machines' Rank reads */
    GHashTable *formulas;            /* the names that some machine has more than a literal for */
    GHashTable *by_text;
    uint64_t last_serial;
    GQueue idle; /* those that nobody holds, from the longest so */
};

/* Borrows both. */
void tastes_init(struct tastes *tastes, struct board *board, const struct machine_reads *reads);
void tastes_clear(struct tastes *tastes);
/* Due when the board has been tidied, and when the reads have grown. None may be held. */
void tastes_forget(struct tastes *tastes);
/* Due for each ad that a machine reports. None may be held. */
void tastes_learn(struct tastes *tastes, const struct classad *machine);

/* NULL if its order of machines may change with the clock. `machines_change` says whether some
 * machine's ad reads it. */
struct taste *taste_hold(struct tastes *tastes, const struct demand *demand, bool machines_change);
/* Accepts NULL. */
void taste_release(struct tastes *tastes, struct taste *taste);

/* Sets a merit as for a job that needs no set. */
void taste_rate(struct classad_compiled *job, const struct input_marks *inputs,
                struct listing *listing, struct merit *merit);

#endif
