/* contact.h - how a manager reaches its parent. It travels as text, by way of the schedd. */
#ifndef XP_MPIEXEC_CONTACT_H
#define XP_MPIEXEC_CONTACT_H

#include "mpiexec/post.h"

struct contact {
    enum level level; /* of the child. A machine manager that gets a site's starts a site manager */
    int64_t limit_ms; /* MPI_HEARTBEAT_LIMIT on the submit host */
    char *secret;
    int port;      /* 0 if the one place is the name of a private socket */
    char **places; /* addresses, any of which may be the one that works */
};

/* Free it with g_free(). */
char *contact_text(const struct contact *contact);
/* Accepts NULL. It lasts as long as the process. */
bool contact_read(const char *text, struct contact *contact);

#endif
