/* requests.h - what clients ask of the supervisor. */
#ifndef XP_SUPERVISOR_REQUESTS_H
#define XP_SUPERVISOR_REQUESTS_H

#include "supervisor/supervisor.h"
#include "wire/server.h"

struct requests {
    struct supervisor *supervisor;
    struct server *server;
    GQueue waiting; /* clients whose answer is due when the daemons are ready */
};

int requests_listen(struct requests *requests, struct supervisor *supervisor, struct xp_error *err);
/* Answers those who need wait no longer. */
void requests_answer(struct requests *requests);

#endif
