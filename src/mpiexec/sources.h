/* sources.h - the global manager's reading of the ranks' stdin, a piece at a time as each asks. */
#ifndef XP_MPIEXEC_SOURCES_H
#define XP_MPIEXEC_SOURCES_H

#include "match/layout.h"
#include "wire/loop.h"

struct sources;

struct sources_handler {
    /* With no bytes at the end. */
    void (*got)(int member, int rank, int64_t offset, const void *bytes, size_t size,
                void *context);
    void (*failed)(int code, const char *why, void *context);
};

/* `console` is its descriptors, or NULL. It lasts as long as the process. */
struct sources *sources_new(struct loop *loop, const struct blueprint *blueprint,
                            const int *console, const struct sources_handler *handler,
                            void *context);
/* Fails unless the rank has a source. One that lives again may go back to an earlier offset. */
int sources_read(struct sources *sources, int member, int rank, int64_t offset);

#endif
