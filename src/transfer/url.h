/* url.h - moves one file to or from a URL, by running xpool-fetch. */
#ifndef XP_TRANSFER_URL_H
#define XP_TRANSFER_URL_H

#include "transfer/mishap.h"

/* xpool-fetch takes "get" or "put", and the file as its stdin or stdout. The URL is in this
 * variable, since it may hold a secret and anyone can read a command line. It explains a failure
 * on stderr, as a number (an errno or the server's status), a space and a phrase. */
#define URL_VARIABLE "XPOOL_URL"

enum url_direction { URL_GET, URL_PUT };

/* It is called off once stop_fd can be read. */
int url_move(enum url_direction direction, const char *url, int fd, int stop_fd,
             struct mishap *mishap);
/* A child that is being started has all of this process's files open, and a program that is open
 * for writing cannot be run. This returns when none has a file that has been closed here. */
void url_await_starts(void);

#endif
