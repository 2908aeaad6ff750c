/* evaluation.h - the budget and the memory of one evaluation.
 *
 * All that is built lives until the evaluation ends. The first of it lies in the struct itself, so
 * an ordinary expression allocates nothing. Passing a limit aborts the whole evaluation: from then
 * on it unwinds at once, and its result counts as error, whatever it is. A cycle of references
 * passes the limit on depth, so it costs nothing to look for. */
#ifndef XP_CLASSAD_EVALUATION_H
#define XP_CLASSAD_EVALUATION_H

#include <stdalign.h>

#include "classad/meter.h"
#include "classad/value.h"

enum {
    CA_BYTES_PER_STEP = 16, /* of a string that is read */
    CA_BYTES_PER_NODE = 64, /* charged for each node of a tree that is built */
};

struct ca_evaluation {
    int64_t steps_left;     /* below 0 once aborted */
    int64_t steps_at_cycle; /* what was left when it was aborted for its depth; else -1 */
    int64_t steps_given;
    int depth_left;
    size_t bytes_left;
    size_t bytes_given;
    char *free_start;
    char *free_end;
    struct ca_cleanup *cleanups;
    alignas(8) char first_block[1024];
};

static inline void ca_evaluation_begin_with(struct ca_evaluation *evaluation, int64_t steps,
                                            size_t bytes)
{
    evaluation->steps_left = evaluation->steps_given = steps;
    evaluation->steps_at_cycle = -1;
    evaluation->depth_left = CLASSAD_MAX_EVAL_DEPTH;
    evaluation->bytes_left = evaluation->bytes_given = bytes;
    evaluation->free_start = evaluation->first_block;
    evaluation->free_end = evaluation->first_block + sizeof evaluation->first_block;
    evaluation->cleanups = NULL;
}

/* Within the ration that is in force. */
static inline void ca_evaluation_begin(struct ca_evaluation *evaluation)
{
    bool is_rationed = classad_meter.steps_left < INT64_MAX / 2;
    int64_t steps = is_rationed ? CLAMP(classad_meter.steps_left, 0, CLASSAD_MAX_EVAL_STEPS)
                                : classad_meter.stray_steps;

    ca_evaluation_begin_with(evaluation, steps,
                             MIN(steps * CA_BYTES_PER_STEP, CLASSAD_MAX_EVAL_BYTES));
}

/* Puts its work on the meter. */
void ca_evaluation_end(struct ca_evaluation *evaluation);

static inline bool ca_aborted(const struct ca_evaluation *evaluation)
{
    return evaluation->steps_left < 0;
}

/* Both return error. */
struct ca_value ca_abort(struct ca_evaluation *evaluation);
struct ca_value ca_abort_too_deep(struct ca_evaluation *evaluation);
/* Where a cycle is to spoil only one of many results: if the evaluation was aborted for its depth,
 * resumes it and returns error; otherwise returns result. */
struct ca_value ca_contain_cycle(struct ca_evaluation *evaluation, struct ca_value result);

/* These two return false if the evaluation is, or has now been, aborted. */
static inline bool ca_spend(struct ca_evaluation *evaluation, int64_t steps)
{
    return (evaluation->steps_left -= steps) >= 0;
}

bool ca_spend_bytes(struct ca_evaluation *evaluation, size_t bytes);

/* Never NULL: past the limit it aborts the evaluation, but still serves this request. */
void *ca_allocate(struct ca_evaluation *evaluation, size_t size);
/* Calls release(resource) when the evaluation ends. */
void ca_defer(struct ca_evaluation *evaluation, GDestroyNotify release, void *resource);

/* A string value with a copy of the bytes. */
struct ca_value ca_copy_string(struct ca_evaluation *evaluation, const char *bytes, size_t length);
/* The same, and frees text. */
struct ca_value ca_take_string(struct ca_evaluation *evaluation, GString *text);
/* The same for a value or a tree that was printed, which is slower than a copy. */
struct ca_value ca_take_printed(struct ca_evaluation *evaluation, GString *text);
/* For loops that build a string: false, with the evaluation aborted, once text is too long. */
bool ca_string_fits(struct ca_evaluation *evaluation, const GString *text);

#endif
