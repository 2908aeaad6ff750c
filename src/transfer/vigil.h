/* vigil.h - holds a file open, and notices whoever else opens it for writing.
 *
 * A file's times cannot tell that: they are coarse, can be set, and miss stores through a mapping.
 * A vigil is one of the kernel's leases, so the writer waits until it ends. Safe on any thread. */
#ifndef XP_TRANSFER_VIGIL_H
#define XP_TRANSFER_VIGIL_H

#include <stdbool.h>

struct vigil {
    int fd;
    int lease; /* the type of fcntl() that it has, or F_UNLCK if it is blind */
};

/* fd is open for reading only, and stays the caller's. False if the process has too many vigils.
 * It is blind if the file has a writer already, is another's, or is on a file system like NFS. */
bool vigil_begin(struct vigil *vigil, int fd);
bool vigil_is_blind(const struct vigil *vigil);
/* Whether it has seen someone come. */
bool vigil_is_disturbed(const struct vigil *vigil);
/* From now on readers disturb it too. False if the file has one, or it is blind or disturbed. */
bool vigil_tighten(struct vigil *vigil);
void vigil_end(struct vigil *vigil);

#endif
