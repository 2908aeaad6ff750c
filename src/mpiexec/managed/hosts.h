/* hosts.h - the machines of a job's plan, and the members that each has now. All members of one
 * name are one host, since they are lost together, and a host may return as a new member. It is
 * handed the time, and does no I/O. */
#ifndef XP_MPIEXEC_MANAGED_HOSTS_H
#define XP_MPIEXEC_MANAGED_HOSTS_H

#include <stdint.h>

#include "plan/problem.h"

/* For a host that has left only because its site's manager has. */
enum { HOSTS_PATIENCE_US = 10 * 1000 * 1000 };

struct hosts;

/* Each machine is that member. Where the graph lists its name, that speed and failure rate apply.
 */
struct hosts *hosts_new(const struct task_graph *graph, const struct plan_machine *machines,
                        const int *members, int count);
void hosts_free(struct hosts *hosts);
/* One for each host, with the lanes of all its first members. They are borrowed. */
const struct plan_machine *hosts_machines(const struct hosts *hosts, int *count);
/* A sentence if the graph seems to be written for other machines, or else NULL. Free it with
 * g_free(). */
char *hosts_misfit(const struct hosts *hosts, const struct task_graph *graph);

/* Returns whether its host was awaited. Any other member brings lanes that the plan leaves idle. */
bool hosts_join(struct hosts *hosts, int member, const struct plan_machine *machine,
                int64_t now_us);
/* `cause` is the member itself, or the one whose site manager it goes with. It may be told twice.
 */
void hosts_leave(struct hosts *hosts, int member, int cause, int64_t now_us);

/* -1 if that host has none. */
int hosts_member(const struct hosts *hosts, struct placement at);
/* Whether it has no member, but should have one soon. */
bool hosts_awaits(const struct hosts *hosts, int host, int64_t now_us);

#endif
