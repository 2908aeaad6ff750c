/* relay.h - what the parts of the relay share. */
#ifndef XP_RELAY_RELAY_H
#define XP_RELAY_RELAY_H

#include "relay/dialer.h"
#include "relay/members.h"
#include "wire/daemon.h"

struct relay {
    struct daemon daemon;
    struct dialer dialer;
    char key[KEY_LENGTH + 1];
    struct members *members;
    struct server *server;
    struct listener *listener;
    struct incoming *incoming;
    struct outgoing *outgoing;
    struct followers *followers; /* on the head */
    struct following *following; /* on a member */
    struct carriers *carriers;
    bool is_carrier; /* it then has only the key, the members and the incoming calls */
    GQueue lines;    /* of the calls in progress */
};

static inline const struct membership *relay_membership(const struct relay *relay)
{
    return &relay->daemon.trust.membership;
}

static inline bool relay_is_head(const struct relay *relay)
{
    return membership_is_head(relay_membership(relay));
}

#endif
