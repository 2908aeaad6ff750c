#include "mpiexec/uplink.h"

#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#include "mpiexec/dial.h"

static int on_post(struct post *post, void *context)
{
    struct uplink *uplink = context;

    if (uplink->blueprint.layout)
        return uplink->post(post, uplink->manager->context);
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
    struct frame_buffer draft =
        post_draft_of(TO_NEIGHBOUR, uplink->manager->member, POST_JOIN, getpid());

    uplink->link = tree_link_new(uplink->manager->loop, stream, limit_ms, &handler, uplink);
    tree_link_send(uplink->link, &draft);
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
