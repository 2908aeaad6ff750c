/* crowd.h - what the parts of the simulator of execute hosts share. */
#ifndef XP_BENCH_CROWD_H
#define XP_BENCH_CROWD_H

#include "match/share.h"
#include "relay/dialer.h"
#include "relay/token.h"
#include "wire/conn.h"

/* What has happened since the start, on all hosts. */
struct tally {
    int64_t followed;   /* connections on which the head has sent its roster */
    int64_t advertised; /* those on which the matchmaker has taken an ad */
    int64_t reported;   /* those on which the schedd has renewed the leases */
    int64_t started;
    int64_t recorded; /* ends that the schedd has committed */
    int64_t renewals;
    int64_t expired; /* runs that outlived their lease */
};

struct crowd {
    struct loop *loop;
    struct classad *model; /* a real startd's ad */
    int64_t update_ms;     /* its UPDATE_INTERVAL */
    bool jobs_are_brief;   /* they end as they start; otherwise only when told */
    GQueue dials;          /* that wait for their turn */
    struct task *dial;
    struct tally tally;
};

/* caller.c: a host's relay */

struct caller {
    struct crowd *crowd;
    int number;
    char *name;
    SSL_CTX *tls;
    struct token token;
};

struct line_handler {
    const struct conn_route *routes;
    loop_fn *opened;
    loop_fn *closed; /* may be NULL */
};

/* Like a link, by way of the head's relay. Only `conn` is public, and NULL while it is down. */
struct line {
    struct conn *conn;

    const struct caller *caller;
    enum role peer;
    const struct line_handler *handler;
    void *context;
    struct conn_handler conn_handler;
    struct stream *stream;
    struct task *dial;
};

/* Makes a key, joins with it, follows the roster, and then calls `joined`. Exits if it cannot. */
void caller_join(struct caller *caller, struct crowd *crowd, int number, const char *token,
                 loop_fn *joined, void *context);
/* Does nothing if it has been started. */
void line_start(struct line *line, const struct caller *caller, enum role peer,
                const struct line_handler *handler, void *context);

/* machine.c: what sets a host apart */

struct classad *machine_invent(const struct classad *model, int number, struct share *total);
/* Changes what a startd would sample. */
void machine_resample(struct classad *ad);

/* host.c: a host's startd and launcher */

struct host *host_new(struct crowd *crowd, int number, const char *token, loop_fn *joined,
                      void *context);
void host_end_jobs(struct host *host);

#endif
