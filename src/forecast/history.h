/* history.h - the successful runs that a forecast learns from. No I/O. */
#ifndef XP_FORECAST_HISTORY_H
#define XP_FORECAST_HISTORY_H

#include "classad/classad.h"

enum { NO_NODE = -1 };

struct past_run {
    int node;        /* of the workflow as it is now, or NO_NODE */
    bool is_current; /* it belongs to the very run that is being planned */
    const char *program;
    const char *work;    /* as job_work_key() gives it */
    const char *machine; /* NULL unless it ran in one slot of the pool */
    double seconds;
    double estimate_s;  /* as its ad has it; these three are negative if they are not known */
    double input_bytes; /* of all its files */
    double output_bytes;
    int64_t queued_s; /* since the epoch */
    int64_t ended_s;
};

struct history {
    GArray *runs;       /* struct past_run */
    GHashTable *latest; /* by node: its index there, plus one */
    GStringChunk *texts;
};

void history_init(struct history *history);
void history_clear(struct history *history);
/* Passes over a job that did not succeed, or whose time says little. */
void history_add(struct history *history, const struct classad *job, int node, bool is_current);
/* NULL if the node has none. */
const struct past_run *history_latest(const struct history *history, int node);

static inline const struct past_run *history_run(const struct history *history, guint index)
{
    return &g_array_index(history->runs, struct past_run, index);
}

/* Whether it is matched, and takes one slot. */
bool job_takes_a_slot(const struct classad *job);
/* The same for jobs that are told to do the same. Free it with g_free(). */
char *job_work_key(const struct classad *job);
/* The attribute, if it is a finite number and not negative; else -1. */
double job_amount(const struct classad *job, const char *name);

/* What ESTIMATE says, for a submit file or a JDL node to say. */
#define ESTIMATED_SECONDS "EstimatedSeconds"
#define ESTIMATED_OUTPUT_BYTES "EstimatedOutputBytes"

#endif
