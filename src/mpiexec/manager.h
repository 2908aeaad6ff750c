/* manager.h - what each of the three programs starts from. */
#ifndef XP_MPIEXEC_MANAGER_H
#define XP_MPIEXEC_MANAGER_H

#include <stdnoreturn.h>

#include "config/config.h"
#include "job/manager.h"
#include "job/run_id.h"
#include "wire/loop.h"

struct manager {
    char **words; /* its command line, as job/manager.h has it */
    const char *pool_dir;
    const char *scratch;
    struct run_id run;
    int member;
    struct config *config;
    struct loop *loop;
    int64_t
        clock_offset_us; /* from the boot clock to the job's time, which is the global manager's */

    void (*on_signal)(int number, void *context);
    void *context;
};

/* on_signal gets SIGCHLD, and each that would have ended the process. Exits if it fails. */
void manager_init(struct manager *manager, int argc, char **argv,
                  void (*on_signal)(int number, void *context), void *context);
/* Its threads may be stuck in a file or in libpmix, so it runs no handlers. */
noreturn void manager_exit(int code);
/* For the global manager: the job's time is that since this date. It is never negative, which no
 * timer would expect, even if the date has been set back. */
void manager_count_time_from(struct manager *manager, int64_t wall_s);
int64_t manager_now_us(const struct manager *manager);
/* Sets the task for that time of the job's, unless it is set for an earlier one. */
void manager_task_by(const struct manager *manager, struct task *task, int64_t at_us);
/* Calls `ready` whenever fd can be read, until the event is freed. */
struct event *manager_watch(struct loop *loop, int fd, event_callback_fn ready, void *context);

#endif
