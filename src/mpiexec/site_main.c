/* A site manager: joins its site's machine managers to the global manager, and routes between them.
 * The machine manager of the site's first member starts it. */
#include "job/parallel.h"
#include "mpiexec/hub.h"
#include "mpiexec/managed/broker.h"
#include "mpiexec/uplink.h"

struct site {
    struct manager manager;
    struct uplink uplink;
    struct hub *hub;
    struct broker *broker; /* NULL for a native job */
    struct task *wake;
    bool is_dismissed;
};

/* For its broker */

static int64_t now_us(void *site)
{
    return manager_now_us(&((struct site *)site)->manager);
}

static void send_up(struct frame_buffer draft, void *site)
{
    tree_link_send(((struct site *)site)->uplink.link, &draft);
}

static void send_down(int member, struct frame_buffer draft, void *site)
{
    hub_send_to_child(((struct site *)site)->hub, member, &draft);
}

static bool has_room(void *context)
{
    const struct site *site = context;

    return hub_has_room(site->hub) && tree_link_has_room(site->uplink.link);
}

/* The tree */

static int from_below(struct post *post, void *context)
{
    struct site *site = context;

    if (site->broker && post->to == TO_NEIGHBOUR)
        return broker_take_from_below(site->broker, post);
    tree_link_pass(site->uplink.link, post);
    if (site->broker && post->kind == POST_LOST)
        broker_lose(site->broker, post->from);
    return 0;
}

/* Adds the contact to the draft. */
static void tell_contact(struct site *site, struct frame_buffer draft, bool is_on_this_host)
{
    struct xp_error err;
    g_autofree char *contact = hub_contact(site->hub, is_on_this_host, &err);

    if (contact) {
        frame_put_string(&draft, contact);
        send_up(draft, site);
    } else {
        send_up(post_failure(site->manager.member, OBSTACLE_PROGRAM, &err), site);
        frame_buffer_clear(&draft);
    }
}

static void on_joined(void *context)
{
    static const struct broker_world world = { now_us, send_up, send_down, has_room };
    struct site *site = context;
    const struct blueprint *blueprint = &site->uplink.blueprint;
    struct managed_terms terms = managed_terms_of(blueprint->jobs->pdata[0]);
    int first = site->manager.member;
    struct hub_place place = {
        .manager = &site->manager,
        .blueprint = blueprint,
        .span = { 0, PARALLEL_MOST_NODES },
        .terms = { LEVEL_MACHINE, site->uplink.contact.limit_ms,
                   .secret = site->uplink.contact.secret },
        .up = from_below,
        .context = site,
    };

    if (job_is_managed(blueprint->jobs->pdata[0]))
        site->broker = broker_new(&terms, first, blueprint->layout->ranks,
                                  spool_new(site->manager.scratch, SPOOL_MEMORY), &world, site);
    else
        place.span = (struct member_span){ first, layout_site_end(blueprint->layout, first) };
    site->hub = hub_new(&place);
    hub_adopt(site->hub, tree_link_local_stream(site->manager.loop, UPLINK_FIRST_CHILD_FD));
    if (!site->broker && place.span.end > first + 1)
        tell_contact(site, post_draft(TO_GLOBAL, first, POST_SITE_OPEN), false);
}

static int on_invite(struct site *site, struct frame *in)
{
    struct frame_buffer draft =
        post_draft_of(TO_GLOBAL, site->manager.member, POST_INVITATION, frame_get_int(in));

    tell_contact(site, draft, frame_get_int(in));
    return in->bad ? -1 : 0;
}

static int from_above(struct post *post, void *context)
{
    struct site *site = context;

    if (post->kind == POST_INVITE)
        return on_invite(site, &post->fields);
    if (site->broker && post->to == TO_NEIGHBOUR)
        return broker_take_from_above(site->broker, post);
    if (site->broker && post->kind == POST_WAIVE)
        broker_take_from_above(site->broker, post);
    site->is_dismissed |=
        post->kind == POST_BYE && (post->to == TO_MACHINES || post->to == site->manager.member);
    return hub_route(site->hub, post);
}

/* Its children see their links close, and kill their ranks. */
static void on_lost(void *context)
{
    manager_exit(((struct site *)context)->hub ? MANAGER_JOB_FAILED : MANAGER_CUT_OFF);
}

/* xpool asks only the other managers to end a job, so to them this is a death like any other. */
static void on_signal(int number XP_UNUSED, void *context XP_UNUSED)
{
    manager_exit(MANAGER_JOB_FAILED);
}

/* Room on the way down never waits for room on the way up, so no circle of links can stall. */
static void end_turn(void *context)
{
    struct site *site = context;

    if (site->broker) {
        manager_task_by(&site->manager, site->wake, broker_advance(site->broker));
        if (hub_has_room(site->hub))
            tree_link_make_room(site->uplink.link);
        if (has_room(site))
            hub_make_room(site->hub);
    }
    if (site->is_dismissed && !hub_has_children(site->hub))
        manager_exit(MANAGER_JOB_SUCCEEDED);
}

int main(int argc, char **argv)
{
    static struct site site = { .uplink = {
                                    .manager = &site.manager, on_joined, from_above, on_lost } };

    manager_init(&site.manager, argc, argv, on_signal, &site);
    site.wake = task_new(site.manager.loop, end_turn, &site);
    uplink_read_contact(&site.uplink);
    uplink_dial(&site.uplink);
    loop_on_turn_end(site.manager.loop, end_turn, &site);
    loop_run(site.manager.loop);
    return MANAGER_JOB_FAILED;
}
