#include "mpiexec/uplink.h"

#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/clock.h"
#include "mpiexec/dial.h"

enum { PINGS = 8 };

static void say(const struct uplink *uplink, enum post_kind kind, int64_t number)
{
    struct frame_buffer draft = post_draft_of(TO_NEIGHBOUR, uplink->manager->member, kind, number);

    tree_link_send(uplink->link, &draft);
}

/* The parent read its clock between the ping and the pong, which bounds the offset on both sides.
 */
static int on_pong(struct uplink *uplink, struct frame *in)
{
    int64_t now_us = xp_boot_us();
    int64_t pinged_us = frame_get_range(in, 0, now_us);
    int64_t parents_us = frame_get_range(in, INT64_MIN / 4, INT64_MAX / 4);
    bool is_first = uplink->pongs++ == 0;

    if (is_first || parents_us - now_us > uplink->least_offset_us)
        uplink->least_offset_us = parents_us - now_us;
    if (is_first || parents_us - pinged_us < uplink->most_offset_us)
        uplink->most_offset_us = parents_us - pinged_us;
    uplink->manager->clock_offset_us = (uplink->least_offset_us + uplink->most_offset_us) / 2;
    if (uplink->pongs < PINGS)
        say(uplink, POST_PING, xp_boot_us());
    else
        say(uplink, POST_JOIN, getpid());
    return in->bad ? -1 : 0;
}

static int on_post(struct post *post, void *context)
{
    struct uplink *uplink = context;

    if (uplink->blueprint.layout)
        return uplink->post(post, uplink->manager->context);
    if (post->kind == POST_PONG)
        return on_pong(uplink, &post->fields);
    if (post->kind != POST_BLUEPRINT || blueprint_get(&post->fields, &uplink->blueprint) < 0)
        return -1;
    uplink->joined(uplink->manager->context);
    return 0;
}

static void on_lost(bool is_silent XP_UNUSED, void *context)
{
    struct uplink *uplink = context;

    uplink->link = NULL;
    uplink->lost(uplink->manager->context);
}

static void join(struct uplink *uplink, struct bufferevent *stream, int64_t limit_ms)
{
    static const struct tree_link_handler handler = { on_post, on_lost };

    uplink->link = tree_link_new(uplink->manager->loop, stream, limit_ms, &handler, uplink);
    say(uplink, POST_PING, xp_boot_us());
}

static void on_reached(struct bufferevent *stream, void *context)
{
    struct uplink *uplink = context;

    if (stream)
        join(uplink, stream, uplink->contact.limit_ms);
    else
        on_lost(false, uplink);
}

void uplink_read_contact(struct uplink *uplink)
{
    if (!contact_read(getenv(MANAGER_CONTACT), &uplink->contact))
        manager_exit(EX_USAGE);
}

void uplink_dial(struct uplink *uplink)
{
    dial(uplink->manager->loop, &uplink->contact, on_reached, uplink);
}

void uplink_adopt(struct uplink *uplink, int fd)
{
    join(uplink, tree_link_local_stream(uplink->manager->loop, fd), uplink->contact.limit_ms);
}
