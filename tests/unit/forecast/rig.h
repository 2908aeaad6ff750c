/* rig.h - forecasts of real DAG and submit files, on a made-up pool with a made-up history.
 *
 * The submit host is called home, and its file system domain too. The folder has n.sub, which runs
 * `prog $(JOB)` in a sandbox; VARS may set program, memory, should, takes, gives and jobs. */
#ifndef XP_TESTS_FORECAST_RIG_H
#define XP_TESTS_FORECAST_RIG_H

#include "forecast/survey.h"
#include "unit/unit.h"
#include "workflow/workflow.h"

#define ASSERT_NEAR(actual, expected)                                                              \
    CU_ASSERT_DOUBLE_EQUAL(actual, expected, (expected) / 1e3 + 1e-9)

struct rig {
    char *folder;
    struct config *config;
    struct workflow workflow;
    struct forecast_request request;
    struct survey survey;
    struct forecast *forecast;
};

struct rig *rig_new(void);
void rig_free(struct rig *rig);
void rig_write(struct rig *rig, const char *name, const char *text);
void rig_write_bytes(struct rig *rig, const char *name, size_t size);
/* Reads that DAG file, or with NULL none, and the nodes' submit files. Call it once, before the
 * functions below. */
void rig_read(struct rig *rig, const char *dag);

/* These take further attributes, in new syntax and without brackets. A host has one CPU and a file
 * system of its own. */
struct classad *rig_add_host(struct rig *rig, const char *name, const char *attributes);
/* On the latest host. */
void rig_add_claim(struct rig *rig, const char *slot, const char *owner, const char *attributes);
/* Of the job that the node has now. With `as_kin`, it was not that node's. */
struct rig_run {
    const char *node;
    const char *host;
    double seconds;
    const char *attributes;
    bool as_kin;
    bool is_current;
};
void rig_add_run(struct rig *rig, struct rig_run run);

/* Makes it anew. The rest ask about it. */
const struct forecast *rig_forecast(struct rig *rig);
int rig_task(const struct rig *rig, const char *node);
double rig_cost(const struct rig *rig, const char *node);
const struct node_forecast *rig_node(const struct rig *rig, const char *node);
/* Negative if there is no such edge. */
double rig_bytes(const struct rig *rig, const char *from, const char *to);
int rig_index(const struct rig *rig, const char *machine);
const struct plan_machine *rig_machine(const struct rig *rig, const char *machine);
/* The names of the machines where it may run, with blanks between them; valid until the next call.
 */
const char *rig_places(const struct rig *rig, const char *node);

#endif
