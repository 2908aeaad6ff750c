/* recorder.h - the task graph of a run, from its records, for planning the next run.
 *
 * Task i is rank i. Its cost is the time that its finishing life did not spend waiting. Its inputs
 * are the messages that this life received before its first send: those cannot have depended on
 * anything that it sent, so they also come to a rank that is created only once they are there.
 * No I/O, no clock. */
#ifndef XP_MPIEXEC_MANAGED_RECORDER_H
#define XP_MPIEXEC_MANAGED_RECORDER_H

#include "mpiexec/managed/record.h"
#include "plan/task_graph.h"

struct recorder;

struct recorder *recorder_new(int rank_count);
/* Accepts NULL. */
void recorder_free(struct recorder *recorder);
/* Ignores the managers' records, and those of ranks or peers that do not exist. */
void recorder_add(struct recorder *recorder, const struct record *record);
/* Returns a sealed graph, never NULL, which the caller frees. A rank that was not seen to finish
 * has the mean cost of the others, and no inputs. */
struct task_graph *recorder_graph(const struct recorder *recorder);

#endif
