/* share.h - an amount of each of a machine's resources, and whether a job fits in it. */
#ifndef XP_MATCH_SHARE_H
#define XP_MATCH_SHARE_H

#include "base/frame.h"
#include "classad/classad.h"

/* Memory is in MiB and disk in KiB. */
enum resource { RESOURCE_CPUS, RESOURCE_MEMORY, RESOURCE_DISK, RESOURCE_COUNT };

/* More than any machine has, and small enough to add up. */
#define SHARE_LARGEST_AMOUNT (INT64_C(1) << 44)

struct share {
    int64_t of[RESOURCE_COUNT];
};

/* The job attribute that asks for it, such as RequestCpus. */
const char *resource_request_name(enum resource resource);

/* Evaluates the job's requests against the machine, rounding up; a job takes at least one CPU.
 * False if one is not a number. */
bool share_requested(const struct classad *job, const struct classad *machine, struct share *share);
/* Whether the two match, and what the job then requests is within `available`. */
bool share_match(const struct classad *job, const struct classad *machine,
                 const struct share *available, struct share *request);
bool share_covers(const struct share *available, const struct share *request);
void share_add(struct share *sum, const struct share *share);
void share_subtract(struct share *rest, const struct share *share);
/* Sets Cpus, Memory and Disk, with none below zero. */
void share_publish(const struct share *share, struct classad *ad);
/* Sets TotalCpus, TotalSlotCpus and their kin. */
void share_publish_totals(const struct share *share, struct classad *ad);

void share_put(struct frame_buffer *out, const struct share *share);
struct share share_get(struct frame *in);

#endif
