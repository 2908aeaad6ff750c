#include "mpiexec/hub.h"

#include <errno.h>

#include "job/managed.h"
#include "mpiexec/tree_link.h"

struct hub {
    struct hub_place place;
    struct door *door;
    struct gather *gather;
    struct child **by_member; /* a child stays here after it is lost, so that none joins twice */
    GPtrArray *children;      /* those that have joined and are not lost */
    bool is_elastic;          /* a site's members are known only as they join */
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
    for (guint i = 0; i < hub->children->len; i++) {
        const struct child *child = hub->children->pdata[i];

        if (!gathering || gathering_count(gathering, child->span) > 0)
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
    child->span =
        (struct member_span){ member, hub->place.terms.level == LEVEL_SITE && !hub->is_elastic
                                          ? layout_site_end(layout_of(hub), member)
                                          : member + 1 };
    while (member < child->span.end)
        hub->by_member[member++] = child;
    g_ptr_array_add(hub->children, child);
    draft = post_draft(TO_NEIGHBOUR, 0, POST_BLUEPRINT);
    blueprint_put(&draft, hub->place.blueprint);
    tree_link_send(child->link, &draft);
    tell_of(child, POST_JOINED, pid);
    return 0;
}

static int on_ping(struct child *child, struct post *post)
{
    struct frame_buffer draft =
        post_draft_of(TO_NEIGHBOUR, 0, POST_PONG, frame_get_int(&post->fields));

    frame_put_int(&draft, manager_now_us(child->hub->place.manager));
    tree_link_send(child->link, &draft);
    return 0;
}

static int on_post(struct post *post, void *context)
{
    struct child *child = context;
    struct hub *hub = child->hub;

    if (child->span.end == 0)
        return post->kind == POST_PING ? on_ping(child, post) : on_join(child, post);
    if (!covers(hub->place.span, post->from) || post->to >= layout_member_count(layout_of(hub)))
        return -1;
    if (hub->is_elastic && post->kind == POST_JOINED && !hub->by_member[post->from])
        hub->by_member[post->from] = child;
    if (hub->by_member[post->from] != child)
        return -1;
    return post->to == TO_GATHER ? on_gather(child, post) : hub_route(hub, post);
}

static void on_lost(bool is_silent, void *context)
{
    struct child *child = context;

    child->link = NULL;
    if (child->span.end == 0) {
        g_free(child);
        return;
    }
    g_ptr_array_remove(child->hub->children, child);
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

int hub_child_of(const struct hub *hub, int member)
{
    return covers(hub->place.span, member) && hub->by_member[member]
               ? hub->by_member[member]->span.first
               : -1;
}

void hub_send_to_child(struct hub *hub, int child, struct frame_buffer *draft)
{
    tree_link_send(hub_child_of(hub, child) < 0 ? NULL : hub->by_member[child]->link, draft);
}

bool hub_has_room(const struct hub *hub)
{
    for (guint i = 0; i < hub->children->len; i++) {
        if (!tree_link_has_room(((const struct child *)hub->children->pdata[i])->link))
            return false;
    }
    return true;
}

void hub_make_room(struct hub *hub)
{
    for (guint i = 0; i < hub->children->len; i++)
        tree_link_make_room(((struct child *)hub->children->pdata[i])->link);
}

bool hub_has_children(const struct hub *hub)
{
    return hub->children->len > 0;
}

struct hub *hub_new(const struct hub_place *place)
{
    struct hub *hub = g_new(struct hub, 1);

    *hub = (struct hub){
        .place = *place,
        .door = door_new(place->manager, &place->terms, welcome, hub),
        .gather = gather_new(),
        .by_member = g_new0(struct child *, place->span.end),
        .children = g_ptr_array_new(),
        .is_elastic = job_is_managed(place->blueprint->jobs->pdata[0]),
    };
    return hub;
}
