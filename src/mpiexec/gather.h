/* gather.h - collects what several members give, as one manager sees it. No I/O, no clock.
 *
 * Those that have the same members and tag are told apart by their order. */
#ifndef XP_MPIEXEC_GATHER_H
#define XP_MPIEXEC_GATHER_H

#include <glib.h>

#include "base/frame.h"

/* The members from `first` up to `end`. */
struct member_span {
    int first;
    int end;
};

/* All is borrowed. */
struct gathering {
    const unsigned char *members; /* as POST_GATHER has them */
    size_t member_count;
    int64_t tag;
    const void *data;
    size_t size;
};

void gathering_put(struct frame_buffer *out, const struct gathering *gathering);
struct gathering gathering_get(struct frame *in);
bool gathering_is_like(const struct gathering *a, const struct gathering *b);
/* A set of ranks has the sum of these as its tag, which is the same in any order. */
uint32_t gathering_tag_of(uint32_t rank);
/* How many of those members take part. */
int gathering_count(const struct gathering *gathering, struct member_span span);

struct gather;

struct gather *gather_new(void);
void gather_free(struct gather *gather);
/* Takes the part of the child that stands for those members. Once it has that of all, it returns
 * their data, which the caller unrefs; else NULL. */
GByteArray *gather_add(struct gather *gather, const struct gathering *part,
                       struct member_span child, struct member_span all);

#endif
