/* control.h - what passes between the supervisor and each daemon that it starts. */
#ifndef XP_BASE_CONTROL_H
#define XP_BASE_CONTROL_H

/* A daemon starts with these open. */
enum {
    CONTROL_FD = 3, /* a socket to the supervisor; its end is an order to stop with STOP_VACATE */
    LOCK_FD = 4,    /* the pool's lock, which thus lasts until the last daemon is gone */
    LISTEN_FD = 5,  /* the socket that it serves, if any; it stays open across restarts */
};

/* Frame types, with their fields. launch.h and wire/messages.h go on with the numbers. */
enum {
    /* From the supervisor */
    CONTROL_RELOAD = 1, /* serial */
    CONTROL_STOP = 2,   /* stop_mode */
    /* From a daemon */
    CONTROL_READY = 3,  /* serial of the last reload that it has applied, at first 0 */
    CONTROL_FAILED = 4, /* why it is about to exit, whether the whole host should stop */
    CONTROL_AGENT = 5,  /* uid, whether for sandboxes, and the pid of that agent or 0 */
};

enum stop_mode {
    STOP_VACATE = 0,   /* end the jobs, record that, and exit */
    STOP_PEACEFUL = 1, /* start no more jobs, and exit after the last */
    STOP_DETACH = 2,   /* exit now; the jobs run on, and a new daemon takes over */
};

#endif
