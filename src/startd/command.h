/* command.h - what the launcher must run for a job, and in what surroundings. */
#ifndef XP_STARTD_COMMAND_H
#define XP_STARTD_COMMAND_H

#include "base/launch.h"
#include "classad/classad.h"
#include "job/run_id.h"

/* Where it runs. */
struct command_slot {
    const char *pool_dir;
    const struct classad *ad;
    const char *ad_text;
    bool is_sandbox;
    const char *commands_dir;
};

/* A request with all that comes from the job, or NULL. */
struct launch_request *command_of_job(const struct classad *job, const struct command_slot *slot,
                                      struct xp_error *err);
/* The same for a run of a parallel job, which is one of its managers. */
struct launch_request *command_of_manager(const struct classad *job, struct run_id run,
                                          const struct command_slot *slot, struct xp_error *err);
/* Accepts NULL. */
void command_free(struct launch_request *request);

/* How long the job must wait on its slot before it starts. */
int64_t command_delay_ms(const struct classad *job, int64_t wall_ms);

#endif
