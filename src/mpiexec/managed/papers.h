/* papers.h - a managed job's own files on the submit host: its graph, its rescue file, its trace
 * and the graph that it records. */
#ifndef XP_MPIEXEC_MANAGED_PAPERS_H
#define XP_MPIEXEC_MANAGED_PAPERS_H

#include "mpiexec/managed/journal.h"
#include "mpiexec/managed/recorder.h"
#include "mpiexec/managed/trace.h"
#include "mpiexec/manager.h"
#include "mpiexec/sinks.h"

/* Starts zeroed, and lasts as long as the process. Each pointer is NULL if there is no such thing.
 */
struct papers {
    const struct blueprint *blueprint;
    struct task_graph *graph;
    struct journal *journal;
    char *rescue_path;
    char *stream_paths[2];
    int64_t stream_sizes[2]; /* as the journal has them */

    struct sinks *sinks;
    char *trace_path;
    GString *trace_text;
    struct trace *trace;
    int64_t trace_due_us;
    struct recorder *recorder;
};

/* Reads the graph, and opens the journal. It fails with the obstacle, and nothing is changed. */
enum obstacle papers_open(struct papers *papers, const struct manager *manager,
                          const struct blueprint *blueprint, struct xp_error *err);
/* The rest needs this first. */
void papers_begin(struct papers *papers, struct sinks *sinks);
void papers_name_member(struct papers *papers, int member);
void papers_record(struct papers *papers, const struct record *record);
/* For the end of each turn, before the journal is committed. */
void papers_advance(struct papers *papers, int64_t now_us);
/* Ends the trace, and writes the graph if the run was whole. */
void papers_end(struct papers *papers, bool is_whole);
void papers_close(struct papers *papers, bool keeps_rescue);

#endif
