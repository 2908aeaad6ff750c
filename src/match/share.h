/* share.h - an amount of each of a machine's resources, and whether a job fits in it. */
#ifndef XP_MATCH_SHARE_H
#define XP_MATCH_SHARE_H

#include "base/frame.h"
#include "classad/compiled.h"

/* Those that every machine counts. Memory is in MiB and disk in KiB. */
enum resource { RESOURCE_CPUS, RESOURCE_MEMORY, RESOURCE_DISK, RESOURCE_GPUS, RESOURCE_COUNT };

/* More than any machine has, and small enough to add up. */
#define SHARE_LARGEST_AMOUNT (INT64_C(1) << 44)

enum { SHARE_MOST_CUSTOM = 8, SHARE_SIZE = RESOURCE_COUNT + SHARE_MOST_CUSTOM };

/* It is a share of one machine, whose custom resources follow the others in the order of this
 * attribute of its ad: their names, with a blank between them. */
#define SHARE_CUSTOM_NAMES "CustomResources"

struct share {
    int64_t of[SHARE_SIZE];
};

/* The job attribute that asks for it, such as RequestCpus. */
const char *resource_request_name(enum resource resource);
/* The name of each of the machine's resources, by its index. Free them with g_strfreev(). */
char **resource_names(const struct classad *machine);

/* Evaluates the job's requests against the machine, rounding up; a job takes at least one CPU, and
 * the whole of a static slot. False if one is not a number, or is more than such a slot has. */
bool share_requested(const struct classad *job, const struct classad *machine, struct share *share);
/* Whether the two match, and what the job then requests is within `available`. */
bool share_match(const struct classad *job, const struct classad *machine,
                 const struct share *available, struct share *request);
/* The same, for ads that meet many others. */
bool share_match_compiled(struct classad_compiled *job, struct classad_compiled *machine,
                          const struct share *available, struct share *request);
/* No machine gives the job less. */
struct share share_least_requested(struct classad_compiled *job);
bool share_covers(const struct share *available, const struct share *request);
void share_add(struct share *sum, const struct share *share);
void share_subtract(struct share *rest, const struct share *share);

/* Sets Cpus, Memory and each other resource, with none below zero. */
void share_publish(const struct share *share, struct classad *ad);
/* Sets TotalCpus, TotalSlotCpus and their kin. */
void share_publish_totals(const struct share *share, struct classad *ad);

/* The matchmaker makes an ad for each of a machine's static slots in one turn, for every query. */
enum { SHARE_MOST_STATIC_SLOTS = 2048 };

/* Cuts `total` down to at most that many equal slots, and tells share_requested() of them. */
void share_make_static(struct share *total, int64_t slots, struct classad *ad);
/* How many static slots the machine has; 0 if it is partitionable. */
int64_t share_static_slots(const struct classad *machine);
/* What a slot's ad says that it has free, and in all. */
void share_read(const struct classad *slot, struct share *free, struct share *total);

void share_put(struct frame_buffer *out, const struct share *share);
struct share share_get(struct frame *in);

#endif
