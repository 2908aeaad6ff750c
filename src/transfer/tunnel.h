/* tunnel.h - frames and files' contents on the socket between two agents.
 *
 * Calls block their thread, until the peer has stalled for the tunnel's patience or the work is
 * called off. After any failure a tunnel is good only for tunnel_refuse() and tunnel_free(). */
#ifndef XP_TRANSFER_TUNNEL_H
#define XP_TRANSFER_TUNNEL_H

#include "base/frame.h"
#include "transfer/mishap.h"
#include "transfer/protocol.h"

enum tunnel_end { TUNNEL_SUBMIT_END, TUNNEL_EXECUTE_END };
struct tunnel;

/* Takes over fd. */
struct tunnel *tunnel_new(int fd, enum tunnel_end end);
/* Accepts NULL. */
void tunnel_free(struct tunnel *tunnel);
/* The work is called off once stop_fd, which may be -1, can be read. */
void tunnel_set_patience(struct tunnel *tunnel, int patience_ms, int stop_fd);
int64_t tunnel_began_ms(const struct tunnel *tunnel);
/* From any thread: makes the one that uses it find it lost. */
void tunnel_cut(struct tunnel *tunnel);
/* From any thread: for how long the one that uses it has been busy with something else. */
int64_t tunnel_neglect_ms(const struct tunnel *tunnel);
/* Whether the peer has hung up or spoken. */
bool tunnel_has_news(const struct tunnel *tunnel);

/* What is written is sent at the latest when this end has to wait for the other. */
struct frame_buffer *tunnel_begin(struct tunnel *tunnel, int type);
/* Call it after each file. It sends what is written, if that is much or has waited long. */
int tunnel_keep_up(struct tunnel *tunnel, struct mishap *mishap);
/* The frame is valid until more is read. A refusal from the submit end becomes the mishap. */
int tunnel_next(struct tunnel *tunnel, struct frame *in, struct mishap *mishap);
int tunnel_expect(struct tunnel *tunnel, int type, struct frame *in, struct mishap *mishap);
/* Tells the peer, and waits for it to hang up. */
void tunnel_refuse(struct tunnel *tunnel, const struct mishap *mishap);

/* Sends the bytes from one offset up to another as DATAs; the caller adds the END. */
int tunnel_send_range(struct tunnel *tunnel, int fd, int64_t from, int64_t to, const char *name,
                      struct mishap *mishap);
void tunnel_end_content(struct tunnel *tunnel, bool is_steady);

typedef int tunnel_sink_fn(void *context, const void *bytes, size_t size, struct mishap *mishap);
/* Hands a file's content to sink. Returns 1 if it was steady, 0 if not, or -1. */
int tunnel_receive(struct tunnel *tunnel, tunnel_sink_fn *sink, void *context,
                   struct mishap *mishap);

#endif
