/* sinks.h - the global manager's writing of the ranks' output, to files or to the console.
 *
 * A thread does all that may block, in order, so a slow reader holds up only the ranks. */
#ifndef XP_MPIEXEC_SINKS_H
#define XP_MPIEXEC_SINKS_H

#include "match/layout.h"
#include "wire/loop.h"

struct sinks;

struct sinks_handler {
    /* So many bytes from that rank are dealt with. */
    void (*written)(int rank, size_t size, void *context);
    /* What is left for that file is then dropped. */
    void (*failed)(int code, const char *why, void *context);
};

/* Opens and empties the files. `console` is its three descriptors, or NULL. It lasts as long as the
 * process. */
struct sinks *sinks_new(struct loop *loop, const struct blueprint *blueprint, const int *console,
                        const struct sinks_handler *handler, void *context);
/* `stream` is 0 for stdout or 1. No line gets text of two ranks. */
void sinks_write(struct sinks *sinks, int rank, int stream, const char *bytes, size_t size);
/* A line of xpool's own, for node 0's stderr. */
void sinks_say(struct sinks *sinks, const char *sentence);
void sinks_sync(struct sinks *sinks);
bool sinks_are_busy(const struct sinks *sinks);

#endif
