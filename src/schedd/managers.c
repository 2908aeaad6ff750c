/* managers.c - the part of dispatch.h that talks with the global managers of gangs.
 *
 * A manager is its user's process, so it speaks only of that user's gang, and only while its run is
 * current. */
#include <errno.h>
#include <string.h>

#include "schedd/gang.h"

/* It goes on to a startd and its launcher, which would hang up on a frame that is too large. */
enum { LONGEST_CONTACT = 4096 };

struct manager {
    struct dispatch *dispatch;
    struct conn *conn;
    uid_t uid;
    struct run_id run;
};

static struct frame_buffer *begin(const struct manager *manager, int type)
{
    return manager->dispatch->schedd->world->begin(manager->conn, type);
}

/* NULL if it has none now. */
static struct gang *gang_managed(const struct manager *manager)
{
    const struct attempt *run = g_hash_table_lookup(manager->dispatch->attempts, &manager->run);

    return run && run->job->cluster->uid == manager->uid ? run->gang : NULL;
}

/* The managers pass it on with a few fields of their own. */
static bool send_blueprint(const struct manager *manager, const struct gang *gang)
{
    struct blueprint blueprint = gang_blueprint(gang);
    struct frame_buffer draft = { 0 };
    struct frame fields;
    bool fits;

    frame_begin(&draft, MSG_BLUEPRINT);
    blueprint_put(&draft, &blueprint);
    fields = frame_open(draft.data, draft.size);
    if ((fits = draft.size < FRAME_MAX_BODY - 1024))
        frame_put_rest(begin(manager, MSG_BLUEPRINT), &fields);
    frame_buffer_clear(&draft);
    g_ptr_array_unref(blueprint.jobs);
    return fits;
}

void manager_tell_members(const struct gang *gang)
{
    struct frame_buffer *out;

    if (!gang->manager || !gang->roll)
        return;
    out = begin(gang->manager, MSG_MEMBERS);
    layout_put(out, gang->layout);
    for (int i = 0; i < layout_member_count(gang->layout); i++)
        frame_put_int(out, roll_at(gang->roll, i)->state);
}

static int on_manage(struct frame *in, void *context)
{
    static const struct outcome too_large = {
        OUTCOME_UNRUNNABLE, E2BIG, OBSTACLE_PROGRAM,
        .reason = "the ads of the cluster's jobs together are over the limit of 16 MiB"
    };
    struct manager *manager = context;
    struct gang *gang;

    if (manager->run.job)
        return -1;
    manager->run = run_id_get(in);
    if (in->bad || manager->run.node != 0)
        return -1;
    if ((gang = gang_managed(manager))) {
        gang->manager = manager;
        gang->runs[0]->silent_ms = 0;
        if (!gang->knows_wanted)
            gang->wanted_slots = INT32_MAX;
        gang_review(gang);
        if (send_blueprint(manager, gang)) {
            manager_tell_members(gang);
            return 0;
        }
        gang_note_verdict(gang, &too_large, -1, SEQUEL_BY_POLICY);
        gang_kill(gang, gang_job(gang, 0), true);
    }
    begin(manager, MSG_DISMISSED);
    return 0;
}

/* NULL if that is no member, or its run has ended. */
static struct attempt *member_run(const struct gang *gang, int64_t member)
{
    return gang && member >= 0 && member < layout_member_count(gang->layout)
               ? gang->runs[member + 1]
               : NULL;
}

/* It comes again each second, until the member is ready. */
static int on_contact(struct frame *in, void *context)
{
    struct gang *gang = gang_managed(context);
    struct attempt *run = member_run(gang, run_id_get(in).node - 1);
    const char *contact = frame_get_string(in);
    struct frame_buffer *out;

    if (in->bad || strlen(contact) > LONGEST_CONTACT)
        return -1;
    if (gang)
        gang->runs[0]->silent_ms = 0;
    if (run)
        gang_watch_joining(run);
    if (!run || run->is_unwanted || !run->host->listed ||
        !run->host->dispatch->schedd->world->has_room(run->host->conn))
        return 0;
    out = host_begin(run->host, MSG_CONTACT);
    run_id_put(out, run->id);
    frame_put_string(out, contact);
    return 0;
}

static int on_tree(struct frame *in, void *context)
{
    struct gang *gang = gang_managed(context);
    const char *tree = frame_get_string(in);

    if (in->bad || strlen(tree) > JOB_AD_MAX_SIZE)
        return -1;
    if (gang)
        gang_note_start(gang, tree);
    return 0;
}

static int on_wanted(struct frame *in, void *context)
{
    struct gang *gang = gang_managed(context);
    int slots = (int)frame_get_range(in, 0, INT32_MAX);
    bool is_fragile = in->at < in->end && frame_get_int(in);

    if (gang && !in->bad) {
        gang->is_fragile = is_fragile;
        if (gang->wanted_slots != slots)
            gang_review(gang);
        gang->wanted_slots = slots;
        gang->knows_wanted = true;
    }
    return in->bad ? -1 : 0;
}

static int on_member_lost(struct frame *in, void *context)
{
    struct attempt *run = member_run(gang_managed(context), frame_get_int(in));

    if (run && !in->bad && attempt_is_elastic_member(run))
        gang_note_loss(run);
    return in->bad ? -1 : 0;
}

static int on_verdict(struct frame *in, void *context)
{
    struct gang *gang = gang_managed(context);
    g_autoptr(GPtrArray) lingering = g_ptr_array_new();
    enum manager_sequel sequel = SEQUEL_BY_POLICY;
    struct outcome verdict;
    bool are_silent;
    int culprit;

    outcome_get(in, &verdict);
    culprit =
        (int)frame_get_range(in, -1, gang ? layout_member_count(gang->layout) - 1 : INT32_MAX);
    for (size_t left = frame_get_count(in); left > 0; left--) {
        struct attempt *run = member_run(gang, frame_get_int(in));

        if (run)
            g_ptr_array_add(lingering, run);
    }
    if (in->at < in->end)
        sequel = frame_get_range(in, SEQUEL_BY_POLICY, SEQUEL_RESTART);
    are_silent = in->at < in->end && frame_get_int(in);
    if (in->bad)
        return -1;
    if (gang)
        gang_note_verdict(gang, &verdict, culprit, sequel);
    for (guint i = 0; i < lingering->len; i++)
        gang_write_off(lingering->pdata[i], are_silent);
    begin(context, MSG_DISMISSED);
    return 0;
}

static void on_gone(void *context)
{
    struct gang *gang = gang_managed(context);

    if (gang && gang->manager == context)
        gang->manager = NULL;
    g_free(context);
}

void manager_hang_up(struct manager *manager)
{
    if (!manager)
        return;
    manager->dispatch->schedd->world->close(manager->conn);
    on_gone(manager);
}

static const struct conn_route routes[] = {
    { MSG_MANAGE, on_manage },
    { MSG_CONTACT, on_contact },
    { MSG_TREE, on_tree },
    { MSG_VERDICT, on_verdict },
    { MSG_WANTED, on_wanted },
    { MSG_MEMBER_LOST, on_member_lost },
    { 0 },
};
const struct conn_handler dispatch_manager_handler = { routes, on_gone };

void *dispatch_welcome_manager(struct dispatch *dispatch, struct conn *conn, uid_t uid)
{
    return g_memdup2(&(struct manager){ dispatch, conn, .uid = uid }, sizeof(struct manager));
}
