/* drain.h - `xpool drain`: empties a machine, or opens it to jobs again. */
#ifndef XP_TOOLS_DRAIN_H
#define XP_TOOLS_DRAIN_H

#include <stdbool.h>

#include "client/client.h"
#include "wire/messages.h"

/* `machine` is NULL for this host. With `waits`, it returns only when the machine is empty. */
int drain_machine(struct client *client, const char *machine, enum drain_mode mode, bool waits,
                  struct xp_error *err);

#endif
