/* files.h - the files, which are in memory and which all hosts share.
 *
 * A path whose last part has no dot is a folder, and is always there. */
#ifndef XP_SIMULATION_OS_FILES_H
#define XP_SIMULATION_OS_FILES_H

#include "simulation/os/process.h"

#include <glib.h>

struct file {
    GString *text;
    size_t synced;
    const struct host *writer;
    const void *lock_holder;
    struct db *db;                      /* if it is a database, which has no text */
    const struct process *opener;       /* the last, who locks it for as long as it lives */
    void (*on_sync)(struct file *file); /* may be NULL */
    void *context;
};

/* NULL if there is none. */
struct file *file_at(const char *path);
/* Makes or replaces it, as if that had been synced. */
struct file *file_store(const char *path, const char *text);
/* Of what that host wrote and did not sync, an end is lost. */
void files_lose_power(const struct host *host);

#endif
