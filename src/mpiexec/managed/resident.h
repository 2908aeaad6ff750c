/* resident.h - carries the frames between one managed rank's process and its tenant. */
#ifndef XP_MPIEXEC_MANAGED_RESIDENT_H
#define XP_MPIEXEC_MANAGED_RESIDENT_H

#include "base/channel.h"
#include "mpiexec/machine.h"
#include "mpiexec/managed/floor.h"

/* What a host's residents share. */
struct hall {
    struct floor *floor;
    GQueue held; /* those that are not read until there is room above */
};

struct resident {
    struct rank rank; /* first, so that either stands for the other */
    struct hall *hall;
    struct tenant *tenant;
    struct channel channel;
    struct event *readable; /* these two are NULL once the socket is closed */
    struct event *writable;

    /* For the house, once it has ended */
    bool has_finished;
    int64_t cut_off_ms;
};

/* Takes over this end of its socket. */
struct resident *resident_new(struct machine *machine, struct hall *hall, struct tenant *tenant,
                              int fd);
/* Ends its streams too, as outlets_finish() does. */
void resident_free(struct resident *resident, bool sends_broken_line);
void resident_welcome(struct resident *resident, const struct floor_terms *terms,
                      struct frame memory);
/* Begins to send what its tenant has to say. */
void resident_write_on(struct resident *resident);
/* Takes all that it has said by now, with or without room. */
void resident_catch_up(struct resident *resident);
void resident_hang_up(struct resident *resident);
/* As far as there is room. */
void hall_read_held(struct hall *hall);

#endif
