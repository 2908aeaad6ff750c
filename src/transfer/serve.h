/* serve.h - the submit side of tunnels. It believes nothing that comes through one: the schedd says
 * whose run it is, and the job's ad says which files may be read and written. */
#ifndef XP_TRANSFER_SERVE_H
#define XP_TRANSFER_SERVE_H

#include "job/run_id.h"

/* Returns the job's ad, which the caller frees, or NULL unless that is its run on that host. */
typedef char *serve_vouch_fn(void *context, struct run_id run, const char *host);

struct file_server;

/* It lasts as long as the process. vouch is called on the tunnels' threads. */
struct file_server *serve_new(serve_vouch_fn *vouch, void *context);
/* Takes over fd, and returns when the tunnel has ended. Each tunnel needs a thread of its own. */
void serve_tunnel(struct file_server *server, int fd, const char *host);

#endif
