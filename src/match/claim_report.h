/* claim_report.h - a claim as its machine tells of it, and the slot that people see for it. */
#ifndef XP_MATCH_CLAIM_REPORT_H
#define XP_MATCH_CLAIM_REPORT_H

#include "match/share.h"

struct claim_report {
    int64_t id;
    int64_t slot;      /* N in slot1_N */
    const char *owner; /* name@domain */
    struct share share;
    int64_t since;     /* seconds since the epoch */
    const char *terms; /* the matchmaker's note, from which the next one learns what to charge */
    bool retiring;     /* it takes no more jobs */
};

void claim_report_put(struct frame_buffer *out, const struct claim_report *claim);

/* Borrows its strings from the frame. */
struct claim_report claim_report_get(struct frame *in);

/* One that owns its strings, until claim_report_clear(). */
struct claim_report claim_report_copy(const struct claim_report *claim);
void claim_report_clear(void *claim);

/* "slot1_N@MACHINE", or "local@MACHINE" for slot 0, to be freed with g_free(). */
char *dynamic_slot_name(const struct classad *machine, int64_t slot);
struct classad *dynamic_slot_ad(const struct classad *machine, const struct claim_report *claim);

#endif
