/* lines.h - calls in progress, so that those of a host that is shut out can be ended. */
#ifndef XP_RELAY_LINES_H
#define XP_RELAY_LINES_H

#include "relay/relay.h"
#include "wire/quota.h"

/* Splices the stream to a local socket, and keeps it until either ends. */
struct line *lines_splice(struct relay *relay, struct stream *stream, enum role caller, int fd,
                          const GByteArray *unread);
/* The line takes over that place in a quota. Accepts NULL. */
void line_keep_quota(struct line *line, struct quota *quota);
/* Ends the calls of all hosts that are no longer members. What a carrier has passed to its
 * relay, with ROLE_RELAY for the caller, is left for that to judge. */
void lines_cut_strangers(struct relay *relay);

#endif
