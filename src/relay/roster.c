#include "relay/roster.h"

#include <string.h>

#include "relay/carriers.h"
#include "relay/followers.h"
#include "relay/lines.h"

void roster_put_host(struct frame_buffer *out, const struct host *host)
{
    frame_put_string(out, host->name);
    frame_put_string(out, host->key);
    frame_put_int(out, host->roles);
    frame_put_string(out, host->domain);
    frame_put_string(out, host->address);
    frame_put_int(out, host->port);
    frame_put_int(out, host->is_revoked);
}

/* A host that reached the head by loopback is on the head's computer, whatever that is to us. */
static const char *seen_from_here(const struct relay *relay, const char *address)
{
    const char *head = relay_membership(relay)->head_address;
    bool is_loopback = g_str_has_prefix(address, "127.") || strcmp(address, "::1") == 0;

    return is_loopback && head && !g_str_has_prefix(head, "127.") ? head : address;
}

/* Borrows its strings. */
static struct host get_host(const struct relay *relay, struct frame *in)
{
    struct host host = { .name = (char *)frame_get_string(in) };

    host.key = (char *)frame_get_string(in);
    host.roles = frame_get_range(in, 0, UINT16_MAX);
    host.domain = (char *)frame_get_string(in);
    host.address = (char *)seen_from_here(relay, frame_get_string(in));
    host.port = (int)frame_get_range(in, 0, UINT16_MAX);
    host.is_revoked = in->at < in->end && frame_get_int(in);
    return host;
}

static void take_all(struct relay *relay, GPtrArray *arriving)
{
    members_replace(relay->members, g_ptr_array_ref(arriving));
    g_ptr_array_set_size(arriving, 0);
    lines_cut_strangers(relay);
    if (relay->carriers)
        carriers_tell_all(relay->carriers);
}

int roster_take(struct relay *relay, GPtrArray *arriving, struct frame *in)
{
    struct host host;

    if (in->type == MSG_ROSTER_END) {
        take_all(relay, arriving);
        return 0;
    }
    host = get_host(relay, in);
    if (in->bad || (in->type != MSG_HOST && in->type != MSG_HOST_CHANGED))
        return -1;
    if (in->type == MSG_HOST)
        g_ptr_array_add(arriving, host_copy(&host));
    else
        roster_announce(relay, members_put(relay->members, &host));
    return 0;
}

void roster_announce(struct relay *relay, const struct host *changed)
{
    if (changed->is_revoked)
        lines_cut_strangers(relay);
    if (relay->carriers)
        carriers_tell(relay->carriers, changed);
    if (relay->followers)
        followers_tell(relay->followers, changed);
}
