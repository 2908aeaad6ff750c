/* runs.h - the jobs' processes, their leases, and their outcomes until the startd lets go. */
#ifndef XP_LAUNCHER_RUNS_H
#define XP_LAUNCHER_RUNS_H

#include <sys/resource.h>

#include "base/launch.h"
#include "base/outcome.h"
#include "launcher/cgroup.h"
#include "launcher/peer.h"
#include "launcher/powers.h"
#include "launcher/spares.h"

struct runs;

struct runs *runs_new(struct event_base *base, const struct powers *powers, struct cgroups *cgroups,
                      struct spares *spares, struct xp_error *err);
/* Tells startd of every run, and from now on of what becomes of them. NULL while there is none. */
void runs_report_to(struct runs *runs, struct peer *startd);

/* These fail only if the token is in use, or the request is beyond the launcher's powers. */
int runs_prepare(struct runs *runs, const struct launch_request *request);
int runs_spawn(struct runs *runs, const struct launch_request *request);
/* As LAUNCH_END. A second call can only make the end harder or sooner. */
void runs_end(struct runs *runs, int64_t token, int signal, int64_t grace_ms, enum obstacle cause);
void runs_end_all(struct runs *runs);
/* Before the launcher exits. */
void runs_end_vigil(struct runs *runs);
/* As LAUNCH_SUSPEND and LAUNCH_MEASURE. */
void runs_suspend(struct runs *runs, int64_t token, bool is_suspended);
void runs_measure(struct runs *runs, int64_t token, int64_t limit_kib, bool with_disk);
void runs_renew(struct runs *runs, const char *holder, int64_t renewed_ms);
void runs_forget(struct runs *runs, int64_t token);

/* The token of the live run that a process of that user is part of, or 0. */
int64_t runs_identify(struct runs *runs, pid_t pid, uid_t uid);
bool runs_own(const struct runs *runs, pid_t pid);
/* Adds the launcher's children that are not its first thread's. */
void runs_add_children(const struct runs *runs, struct pids *children);
bool runs_any_alive(const struct runs *runs);
/* Notes that a child was reaped, if it was a job. Its end is kept back until runs_settle(). */
void runs_reaped(struct runs *runs, pid_t pid, int status, const struct rusage *usage);
/* Reports those ends: call it when the processes that the jobs left behind are dead. */
void runs_settle(struct runs *runs);

#endif
