/* serve.h - the submit side of tunnels. It believes nothing that comes through one: the schedd says
 * whose run it is, and the job's ad says which files may be read and written. */
#ifndef XP_TRANSFER_SERVE_H
#define XP_TRANSFER_SERVE_H

#include "job/rivalry.h"
#include "job/run_id.h"

/* What the schedd is asked: whether these are all runs of this user's jobs, on that host. */
struct serve_question {
    const char *host;
    const struct run_id *runs;
    int count;
    char **ads;   /* unless it is NULL, a yes stores the jobs' ads there, which the asker frees */
    enum bid bid; /* of one run; unless it is BID_NONE, a yes stores the answer */
    enum bid_answer *answer;
};

/* Returns the index of a run for which the answer is no, or -1. */
typedef int serve_vouch_fn(void *context, const struct serve_question *question);

struct file_server;

/* It lasts as long as the process. vouch is called on the tunnels' threads. */
struct file_server *serve_new(serve_vouch_fn *vouch, void *context);
/* Takes over fd, and returns when the tunnel has ended. Each tunnel needs a thread of its own. */
void serve_tunnel(struct file_server *server, int fd, const char *host);
/* How many of them have been in one call to a file system for so long that it seems to hang. */
int serve_count_stuck(struct file_server *server);

#endif
