/* claim_report.h - a claim as its machine tells of it, and the slot that people see for it. */
#ifndef XP_MATCH_CLAIM_REPORT_H
#define XP_MATCH_CLAIM_REPORT_H

#include "match/share.h"

struct claim_report {
    int64_t id;
    int64_t slot;      /* N in slot1_N */
    const char *owner; /* name@domain */
    struct share share;
    int64_t since;       /* seconds since the epoch */
    const char *terms;   /* the matchmaker's note, from which the next one learns what to charge */
    bool retiring;       /* it takes no more jobs */
    const char *details; /* an ad with what else is true of its slot; NULL or empty for none */
};

void claim_report_put(struct frame_buffer *out, const struct claim_report *claim);

/* Borrows its strings from the frame. */
struct claim_report claim_report_get(struct frame *in);

/* One that owns its strings, until claim_report_clear(). */
struct claim_report claim_report_copy(const struct claim_report *claim);
void claim_report_clear(void *claim);

/* "slot1_N@MACHINE", "slotN@MACHINE" among static slots, or "local@MACHINE" for slot 0. Free it
 * with g_free(). */
char *dynamic_slot_name(const struct classad *machine, int64_t slot);
struct classad *dynamic_slot_ad(const struct classad *machine, const struct claim_report *claim);
/* Adds the ad of each of a machine's slots to an array that unrefs them. */
void slot_ads_add(GPtrArray *slots, const struct classad *machine, const GArray *claims);

#endif
