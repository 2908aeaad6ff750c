/* scratch.h - the folder that each run gets, with its job's ad and its slot's. */
#ifndef XP_LAUNCHER_SCRATCH_H
#define XP_LAUNCHER_SCRATCH_H

#include "base/launch.h"
#include "launcher/powers.h"

/* Whether it is a scratch folder's, and so one that root may make and delete. */
bool scratch_is_path(const char *path, const struct powers *powers);

/* Makes it for the request's user. Returns -1 with errno. */
int scratch_make(const struct launch_request *request, const struct powers *powers);
/* Only the folder, and for the launcher's user. */
int scratch_make_empty(const char *path);
/* Deletes what a job has left beside the ads, as long as that is a few small files. */
void scratch_sweep(const char *path, int folder_fd);
/* Returns 0 if it is gone. If the job left more, returns the pid of a child that deletes it. */
pid_t scratch_delete(const char *path);
/* Deletes those that an earlier launcher left, before it returns. If there are any, it first kills
 * what is left of their jobs. */
void scratch_delete_all(const char *pool_dir);

#endif
