/* tls.h - TLS 1.3 in which both ends prove that they know the job's secret. There are no
 * certificates. */
#ifndef XP_MPIEXEC_TLS_H
#define XP_MPIEXEC_TLS_H

#include <event2/bufferevent.h>

#include "wire/loop.h"

/* Free it with g_free(). */
char *tls_new_secret(void);
/* A stream that takes over a TCP socket, and reports BEV_EVENT_CONNECTED after the handshake. It
 * borrows the secret. */
struct bufferevent *tls_stream(struct loop *loop, int fd, bool is_caller, const char *secret);

#endif
