/* plan.h - which files a job's ad moves, and where to. No I/O.
 *
 * The submit side makes the plan and sends it, so both sides agree on it, and the execute side need
 * not rely on anything that the job could have changed. */
#ifndef XP_TRANSFER_PLAN_H
#define XP_TRANSFER_PLAN_H

#include <glib.h>

#include "base/frame.h"
#include "base/outcome.h"
#include "transfer/mishap.h"

enum plan_text {
    PLAN_DIRECTORY,
    PLAN_PROGRAM, /* these four are "" unless they are transferred */
    PLAN_STDIN,
    PLAN_STDOUT,
    PLAN_STDERR, /* also "" if it goes where stdout does */
    PLAN_INPUTS,
    PLAN_OUTPUTS,
    PLAN_REMAPS,
    PLAN_DESTINATION,
    PLAN_OUTPUT_DIRECTORY,
    PLAN_LOG,
    PLAN_JOB_NAME, /* tells this job from those of other queues, and its hosts apart */
    PLAN_TEXT_COUNT,
};

enum plan_number {
    PLAN_STREAMS_STDOUT,
    PLAN_STREAMS_STDERR,
    PLAN_LISTS_OUTPUTS,
    PLAN_PRESERVES_PATHS,
    PLAN_KEEPS_EVICTED,
    PLAN_NEEDS_SUCCESS,
    PLAN_SUCCESS_CODE,
    PLAN_MOST_INPUT_MIB, /* negative for no limit */
    PLAN_MOST_OUTPUT_MIB,
    PLAN_SHARES_OUTPUTS, /* with other hosts, so the schedd judges whether one is missing */
    PLAN_HAS_LEDGER,     /* its outputs leave as they are made */
    PLAN_CACHES_OUTPUTS, /* on the execute host, as inputs for later jobs */
    PLAN_IS_REPLICA,     /* and so must bid */
    PLAN_NUMBER_COUNT,
};

enum { PLAN_STREAM_COUNT = 2 }; /* stdout is 0 and stderr 1 */

struct plan {
    char *text[PLAN_TEXT_COUNT]; /* never NULL */
    int64_t number[PLAN_NUMBER_COUNT];
    char **inputs;
    char **outputs;
    int output_count;
    GHashTable *remaps;
    GPtrArray *filled; /* the values that the execute host supplied for $$() */
};

/* job is in new syntax and slot in old. Safe on any thread, if no other code there uses ads. */
struct plan *plan_of_job(const char *job, const char *slot, struct mishap *mishap);
void plan_put(struct frame_buffer *out, const struct plan *plan);
struct plan *plan_get(struct frame *in);
/* Accepts NULL. */
void plan_free(struct plan *plan);

bool plan_is_streamed(const struct plan *plan, int stream);
bool plan_has_streams(const struct plan *plan);
/* Whether any output might go to a URL. */
bool plan_may_upload(const struct plan *plan);

/* What leaves a sandbox. Each includes the stdout and stderr of those before it. */
enum plan_cargo {
    PLAN_CARGO_NONE,
    PLAN_CARGO_STREAMED,    /* stdout and stderr, if they are streamed */
    PLAN_CARGO_STREAMS,     /* both in any case */
    PLAN_CARGO_TO_KEEP,     /* the outputs that there are, for the job's next start */
    PLAN_CARGO_WHAT_EXISTS, /* the outputs that there are */
    PLAN_CARGO_ALL,         /* the same, and it is a fault if one is missing */
};

enum plan_cargo plan_cargo(const struct plan *plan, const struct outcome *outcome);

/* What a listed file is called on the other side: "" if only a folder's contents go. Free it. */
char *plan_arrival(const struct plan *plan, const char *listed);

/* If the last part of a listed output has * or ?, returns that part, and else NULL. */
const char *plan_pattern(const char *listed);

/* An output is an index into `outputs`, or one of these. */
enum plan_item {
    PLAN_ITEM_KEPT = -4, /* for the job's next start */
    PLAN_ITEM_UNLISTED = -3,
    PLAN_ITEM_STDOUT = -2,
    PLAN_ITEM_STDERR = -1,
};

struct plan_place {
    char *base; /* a path or a URL that the owner chose */
    char *rest; /* a path below it, or "", that the job or its host chose */
};

/* Where an item, or the path `inside` it, goes. False if the ad does not allow for such a file. */
bool plan_place(const struct plan *plan, int item, const char *inside, struct plan_place *place);
/* The same for what an execute host sends. Also false if that is not for the submit host's disk. */
bool plan_admits(const struct plan *plan, int item, const char *inside, bool is_folder,
                 struct plan_place *place);
void plan_place_clear(struct plan_place *place);
/* Every `base` that a place may have, and perhaps a few more. The caller unrefs it. */
GPtrArray *plan_bases(const struct plan *plan);

#endif
