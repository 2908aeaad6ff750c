/* A site manager: joins its site's machine managers to the global manager, and routes between them.
 * The machine manager of the site's first member starts it. */
#include "mpiexec/hub.h"
#include "mpiexec/uplink.h"

struct site {
    struct manager manager;
    struct uplink uplink;
    struct hub *hub;
    bool is_dismissed;
};

static int pass_up(struct post *post, void *context)
{
    tree_link_pass(((struct site *)context)->uplink.link, post);
    return 0;
}

static void open_to_other_members(struct site *site)
{
    struct xp_error err;
    g_autofree char *contact = hub_contact(site->hub, false, &err);
    struct frame_buffer draft = contact
                                    ? post_draft(TO_GLOBAL, site->manager.member, POST_SITE_OPEN)
                                    : post_failure(site->manager.member, OBSTACLE_PROGRAM, &err);

    if (contact)
        frame_put_string(&draft, contact);
    tree_link_send(site->uplink.link, &draft);
}

static void on_joined(void *context)
{
    struct site *site = context;
    int first = site->manager.member;
    struct hub_place place = {
        .manager = &site->manager,
        .blueprint = &site->uplink.blueprint,
        .span = { first, layout_site_end(site->uplink.blueprint.layout, first) },
        .terms = { LEVEL_MACHINE, site->uplink.contact.limit_ms,
                   .secret = site->uplink.contact.secret },
        .up = pass_up,
        .context = site,
    };

    site->hub = hub_new(&place);
    hub_adopt(site->hub, tree_link_local_stream(site->manager.loop, UPLINK_FIRST_CHILD_FD));
    if (place.span.end > first + 1)
        open_to_other_members(site);
}

static int on_post(struct post *post, void *context)
{
    struct site *site = context;

    site->is_dismissed |= post->kind == POST_BYE;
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

static void end_turn(void *context)
{
    const struct site *site = context;

    if (site->is_dismissed && !hub_has_children(site->hub))
        manager_exit(MANAGER_JOB_SUCCEEDED);
}

int main(int argc, char **argv)
{
    static struct site site = { .uplink = {
                                    .manager = &site.manager, on_joined, on_post, on_lost } };

    manager_init(&site.manager, argc, argv, on_signal, &site);
    uplink_read_contact(&site.uplink);
    uplink_dial(&site.uplink);
    loop_on_turn_end(site.manager.loop, end_turn, &site);
    loop_run(site.manager.loop);
    return MANAGER_JOB_FAILED;
}
