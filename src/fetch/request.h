/* request.h - one try at moving a file to or from a URL. */
#ifndef XP_FETCH_REQUEST_H
#define XP_FETCH_REQUEST_H

#include "transfer/url.h"

struct request {
    enum url_direction direction;
    const char *url;
    int fd; /* a regular file, which each try takes from its start */
    long timeout_s;
    const char *authorities; /* a file of certificates, or "" for the system's */
};

/* mishap_may_pass() tells whether another try might succeed. */
int request_try(const struct request *request, struct mishap *mishap);

#endif
