/* daemon.h - what the supervisor's children share: their loop, settings and orders. */
#ifndef XP_WIRE_DAEMON_H
#define XP_WIRE_DAEMON_H

#include <stdnoreturn.h>

#include "base/control.h"
#include "config/config.h"
#include "wire/conn.h"
#include "wire/trust.h"

/* How long a daemon that is stopping waits for one that it is not connected with. */
enum { STOP_GLANCE_MS = 1000 };

struct daemon_hooks {
    /* The settings were replaced. It calls daemon_ready(), now or later. NULL if none is kept. */
    loop_fn *reload;
    /* It calls loop_quit(), now or later. Not called for STOP_DETACH. NULL to quit at once. */
    void (*stop)(enum stop_mode mode, void *context);
};

struct daemon {
    enum role role;
    struct loop *loop;
    char *pool_dir;
    char *spool_dir;
    struct config *config;
    struct trust trust;

    const struct daemon_hooks *hooks;
    void *context;
    struct conn *supervisor;
    int64_t reload_serial;
};

/* Exits if the settings are wrong. */
void daemon_init(struct daemon *daemon, enum role role, const struct daemon_hooks *hooks,
                 void *context);
/* Raises the limit on open files as far as it may, as daemon_init() does. */
void daemon_allow_many_files(void);
/* Tells the supervisor that it is at work, with the latest settings. */
void daemon_ready(struct daemon *daemon);
/* Tells the supervisor why, so that it can tell users, and exits. */
noreturn void daemon_fail(const struct xp_error *err);
/* The same where trying again cannot help: the supervisor stops all of the host's daemons. */
noreturn void daemon_stop_host(const struct xp_error *err);
/* Where to start counting ids that must differ from those given out before a restart. */
int64_t daemon_first_serial(void);
/* How long the jobs may take to end, and their ends to be recorded, when the pool stops. */
int64_t daemon_stop_patience_ms(const struct config *config);

#endif
