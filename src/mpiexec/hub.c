#include "mpiexec/hub.h"

#include <errno.h>

#include "mpiexec/tree_link.h"

struct hub {
    struct hub_place place;
    struct door *door;
    struct gather *gather;
    struct child **by_member; /* a child stays here after it is lost, so that none joins twice */
    int live_children;
};

struct child {
    struct hub *hub;
    struct tree_link *link;  /* NULL once it is lost */
    struct member_span span; /* empty until it has joined */
};

static const struct layout *layout_of(const struct hub *hub)
{
    return hub->place.blueprint->layout;
}

static bool covers(struct member_span span, int member)
{
    return member >= span.first && member < span.end;
}

/* Routing */

/* With a gathering, only to those who take part in it. */
static void broadcast(const struct hub *hub, const struct post *post,
                      const struct gathering *gathering)
{
    for (int member = hub->place.span.first; member < hub->place.span.end; member++) {
        const struct child *child = hub->by_member[member];

        if (child && child->span.first == member &&
            (!gathering || gathering_count(gathering, child->span) > 0))
            tree_link_pass(child->link, post);
    }
}

int hub_route(struct hub *hub, struct post *post)
{
    struct frame fields = post->fields;
    struct gathering gathering =
        post->kind == POST_GATHERED ? gathering_get(&fields) : (struct gathering){ 0 };

    if (post->to == TO_MACHINES)
        broadcast(hub, post, gathering.members ? &gathering : NULL);
    else if (!covers(hub->place.span, post->to))
        return hub->place.up(post, hub->place.context);
    else if (hub->by_member[post->to])
        tree_link_pass(hub->by_member[post->to]->link, post);
    return 0;
}

void hub_send(struct hub *hub, struct frame_buffer *draft)
{
    struct post post = post_get(frame_open(draft->data, draft->size));

    hub_route(hub, &post);
    frame_buffer_clear(draft);
}

static void pass_gathered(struct hub *hub, const struct gathering *whole)
{
    struct member_span everyone = { 0, layout_member_count(layout_of(hub)) };
    bool is_complete = gathering_count(whole, hub->place.span) == gathering_count(whole, everyone);
    int from = hub->place.span.first;
    struct frame_buffer draft = is_complete ? post_draft(TO_MACHINES, from, POST_GATHERED)
                                            : post_draft(TO_GATHER, from, POST_GATHER);

    gathering_put(&draft, whole);
    if (!frame_fits(&draft)) {
        frame_buffer_clear(&draft);
        errno = E2BIG;
        draft = post_failure(
            from, OBSTACLE_PROGRAM,
            &(struct xp_error){
                "what the ranks exchange as they start is over the limit of 16 MiB; set "
                "OMPI_MCA_pmix_base_async_modex=1 and OMPI_MCA_pmix_base_collect_data=0" });
    }
    hub_send(hub, &draft);
}

static int on_gather(struct child *child, struct post *post)
{
    struct hub *hub = child->hub;
    struct gathering part = gathering_get(&post->fields);
    g_autoptr(GByteArray) data = NULL;

    if (post->fields.bad || gathering_count(&part, child->span) == 0)
        return -1;
    if ((data = gather_add(hub->gather, &part, child->span, hub->place.span))) {
        part.data = data->data;
        part.size = data->len;
        pass_gathered(hub, &part);
    }
    return 0;
}

/* Children */

static void tell_of(const struct child *child, enum post_kind kind, int64_t detail)
{
    struct frame_buffer draft =
        post_draft_of(TO_GLOBAL, child->span.first, kind, child->hub->place.terms.level);

    frame_put_int(&draft, detail);
    hub_send(child->hub, &draft);
}

static int on_join(struct child *child, struct post *post)
{
    struct hub *hub = child->hub;
    int64_t pid = frame_get_int(&post->fields);
    int member = post->from;
    struct frame_buffer draft;

    if (post->kind != POST_JOIN || post->fields.bad || !covers(hub->place.span, member) ||
        hub->by_member[member])
        return -1;
    child->span = (struct member_span){ member, hub->place.terms.level == LEVEL_SITE
                                                    ? layout_site_end(layout_of(hub), member)
                                                    : member + 1 };
    while (member < child->span.end)
        hub->by_member[member++] = child;
    hub->live_children++;
    draft = post_draft(TO_NEIGHBOUR, 0, POST_BLUEPRINT);
    blueprint_put(&draft, hub->place.blueprint);
    tree_link_send(child->link, &draft);
    tell_of(child, POST_JOINED, pid);
    return 0;
}

static int on_post(struct post *post, void *context)
{
    struct child *child = context;

    if (child->span.end == 0)
        return on_join(child, post);
    if (!covers(child->span, post->from) || post->to >= layout_member_count(layout_of(child->hub)))
        return -1;
    return post->to == TO_GATHER ? on_gather(child, post) : hub_route(child->hub, post);
}

static void on_lost(bool is_silent, void *context)
{
    struct child *child = context;

    child->link = NULL;
    if (child->span.end == 0) {
        g_free(child);
        return;
    }
    child->hub->live_children--;
    tell_of(child, POST_LOST, is_silent);
}

void hub_adopt(struct hub *hub, struct bufferevent *stream)
{
    static const struct tree_link_handler handler = { on_post, on_lost };
    struct child *child = g_new0(struct child, 1);

    child->hub = hub;
    child->link = tree_link_new(hub->place.manager->loop, stream,
                                hub->place.terms.limit_ms + MANAGER_MARGIN_MS, &handler, child);
}

static void welcome(struct bufferevent *stream, void *hub)
{
    hub_adopt(hub, stream);
}

char *hub_contact(struct hub *hub, bool is_on_this_host, struct xp_error *err)
{
    return door_contact(hub->door, is_on_this_host, err);
}

bool hub_has_children(const struct hub *hub)
{
    return hub->live_children > 0;
}

struct hub *hub_new(const struct hub_place *place)
{
    struct hub *hub = g_new(struct hub, 1);

    *hub = (struct hub){
        .place = *place,
        .door = door_new(place->manager, &place->terms, welcome, hub),
        .gather = gather_new(),
        .by_member = g_new0(struct child *, place->span.end),
    };
    return hub;
}
