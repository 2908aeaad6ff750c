/* launch.h - the launcher's fixed list of requests, and its reports.
 *
 * The startd names each run with a token. The launcher keeps a run, and the startd's note about
 * it, until told to forget it, so a restarted startd learns from it all that it must know. */
#ifndef XP_BASE_LAUNCH_H
#define XP_BASE_LAUNCH_H

#include <sys/types.h>

#include "base/frame.h"

/* Frame types, with their fields. */
enum {
    /* From the startd */
    LAUNCH_ATTACH = 10, /* cuts off an earlier startd; answered with every run, then LISTED */
    LAUNCH_SPAWN = 11,  /* launch_request */
    LAUNCH_END = 12, /* token, signal or 0 and grace in ms or -1 for the request's own, obstacle */
    LAUNCH_RENEW = 13,  /* holder, and the boot time in ms from which its leases now count */
    LAUNCH_FORGET = 14, /* token of a run that has ended, or was never spawned */
    /* launch_request, of which it only makes the scratch folder. That then lasts until FORGET, and
     * a SPAWN with the same token uses it. Answered with PREPARED or ENDED. */
    LAUNCH_PREPARE = 20,
    /* token, whether it is to be. Answered with SUSPENDED if that is a change. */
    LAUNCH_SUSPEND = 22,
    /* token, the KiB of memory around which the figure must be exact, whether to measure the disk
     * too, for a later answer. Answered with USAGE while it runs. */
    LAUNCH_MEASURE = 24,
    LAUNCH_IDENTIFY = 26, /* pid, uid. Always answered with IDENTIFIED, in order */

    /* From the schedd or the startd, each of which has agents of its own */
    LAUNCH_AGENT = 15, /* uid; replaces that user's agent, if there is one */
    /* To the startd */
    LAUNCH_KNOWN = 16,      /* token, note, job's ad; what else there is to tell of it follows */
    LAUNCH_LISTED = 17,     /* no fields */
    LAUNCH_STARTED = 18,    /* token, wall time in ms */
    LAUNCH_ENDED = 19,      /* token, outcome */
    LAUNCH_PREPARED = 21,   /* token */
    LAUNCH_SUSPENDED = 23,  /* token, how many processes are or 0, since what wall time in ms */
    LAUNCH_USAGE = 25,      /* token, usage */
    LAUNCH_IDENTIFIED = 27, /* token of the run that the process is part of, or 0 */
};

/* A run's scratch folder is POOL/execute/job_NAME, and starts with these two files. */
#define SCRATCH_FOLDER "execute"
#define SCRATCH_PREFIX "job_"
#define SCRATCH_JOB_AD ".job.ad"
#define SCRATCH_MACHINE_AD ".machine.ad"
/* While a run has anything else in it, it may keep a folder of the same name under this prefix,
 * which is deleted with it. */
#define SCRATCH_IN_MEMORY "/dev/shm/xpool-"

/* All pointers are borrowed. */
struct launch_request {
    int64_t token;
    const void *note;
    size_t note_size;
    const char *holder; /* whose renewals keep it alive */
    int64_t renewed_ms;
    int64_t lease_ms;
    int end_signal; /* asks it to end; SIGKILL follows after the grace */
    int64_t grace_ms;
    uid_t uid;
    int64_t cpus;       /* these two are for its cgroup; with no CPUs it gets none */
    int64_t memory_kib; /* 0 for no limit */
    const char *directory;
    const char *streams[3]; /* the paths of stdin, stdout and stderr */
    const char *program;
    char **arguments;
    char **environment;
    const char *scratch;
    int64_t lineage;    /* unless it is 0, runs that share it may inherit each other's folders */
    const char *job_ad; /* as text, which the launcher only copies */
    const char *machine_ad;
};

void launch_request_put(struct frame_buffer *out, const struct launch_request *request);
/* The caller frees the two vectors, even if the frame is bad. */
void launch_request_get(struct frame *in, struct launch_request *request);

#endif
