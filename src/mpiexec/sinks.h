/* sinks.h - the global manager's writing of the ranks' output, to files or to the console.
 *
 * A thread does all that may block, in order, so a slow reader holds up only the ranks. */
#ifndef XP_MPIEXEC_SINKS_H
#define XP_MPIEXEC_SINKS_H

#include "match/layout.h"
#include "wire/loop.h"

struct sinks;

struct sinks_handler {
    /* So many bytes from that member are dealt with. */
    void (*written)(int member, size_t size, void *context);
    /* What is left for that file is then dropped. */
    void (*failed)(int code, const char *why, void *context);
};

/* Opens the files, and empties them but for the `kept` bytes of stdout and of stderr. `console` is
 * its three descriptors, or NULL. It lasts as long as the process. */
struct sinks *sinks_new(struct loop *loop, const struct blueprint *blueprint, const int *console,
                        const int64_t kept[2], const struct sinks_handler *handler, void *context);
/* `stream` is 0 for stdout or 1. No line gets text of two ranks. */
void sinks_write(struct sinks *sinks, int member, int rank, int stream, const char *bytes,
                 size_t size);
/* A line of xpool's own, for node 0's stderr. */
void sinks_say(struct sinks *sinks, const char *sentence);
/* Any other file, which the first call empties. */
void sinks_append(struct sinks *sinks, const char *path, const char *bytes, size_t size);
/* All that was asked of it by the time that it had `begun` so many chores is on its way to the disk
 * once it has `done` as many. */
int64_t sinks_begun(const struct sinks *sinks);
int64_t sinks_done(const struct sinks *sinks);
/* Of the file for node 0's stdout or stderr, after the chores that are done; -1 until it is open.
 */
int64_t sinks_size(const struct sinks *sinks, int stream);
void sinks_sync(struct sinks *sinks);
bool sinks_are_busy(const struct sinks *sinks);

#endif
