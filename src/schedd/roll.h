/* roll.h - how each member of an elastic gang stands. No I/O, no clock.
 *
 * It has an entry for each member of the gang's layout, and neither ever loses one. */
#ifndef XP_SCHEDD_ROLL_H
#define XP_SCHEDD_ROLL_H

#include "base/outcome.h"
#include "job/manager.h"
#include "match/layout.h"

struct roll_entry {
    enum member_state state;
    bool is_launched;
    bool has_sandbox;
    int failure; /* 0, or how it failed to join: an exit code, or a signal's negative */
};

struct roll {
    const struct layout *layout;
    int64_t set;     /* the matchmaker's number for its claims */
    GArray *entries; /* struct roll_entry */
};

/* Borrows the layout, whose members are all live. */
struct roll *roll_new(const struct layout *layout, int64_t set);
/* Accepts NULL. */
void roll_free(struct roll *roll);
void roll_put(struct frame_buffer *out, const struct roll *roll);
struct roll *roll_get(struct frame *in, const struct layout *layout);
/* For members that the layout has gained. */
void roll_extend(struct roll *roll);

static inline struct roll_entry *roll_at(const struct roll *roll, int member)
{
    return &g_array_index(roll->entries, struct roll_entry, member);
}

/* Of the members that are not gone. */
int roll_slots(const struct roll *roll);
bool roll_has_launched(const struct roll *roll);
/* Asks for the latest members back until at most so many slots would stay. Returns whether it asked
 * for any. */
bool roll_trim(struct roll *roll, int most_slots);
void roll_note_end(struct roll *roll, int member, const struct outcome *outcome);

/* The hosts whose last few members all failed to join, with commas between them. Free it. */
char *roll_barred_hosts(const struct roll *roll);
/* Whether all members are gone, and all their hosts barred. */
bool roll_is_hopeless(const struct roll *roll);

#endif
