/* global_schedd.c - the global manager's connection with the schedd, which it outlasts. */
#include <unistd.h>

#include "mpiexec/global.h"

enum { RETELL_MS = 1000 };

void global_tell_contact(struct global *global, int member)
{
    struct run_id run = global->manager.run;
    struct frame_buffer *out;

    if (!global->schedd.conn || !global_takes_members(global) ||
        !roster_awaits(&global->roster, member))
        return;
    run.node = member + 1;
    out = conn_begin(global->schedd.conn, MSG_CONTACT);
    run_id_put(out, run);
    frame_put_string(out, global->roster.of[member].contact);
}

/* One that was sent away ends by itself, after it has delivered its files. */
void global_tell_loss(struct global *global, int member)
{
    if (global->schedd.conn && !global->roster.of[member].is_done)
        frame_put_int(conn_begin(global->schedd.conn, MSG_MEMBER_LOST), member);
}

void global_tell_tree(struct global *global)
{
    g_autofree char *tree = roster_tree(
        &global->roster, config_string(global->manager.config, "MACHINE_NAME"), getpid());

    if (!global->schedd.conn || g_strcmp0(tree, global->told_tree) == 0)
        return;
    frame_put_string(conn_begin(global->schedd.conn, MSG_TREE), tree);
    g_free(global->told_tree);
    global->told_tree = g_steal_pointer(&tree);
}

/* One that its own machine has ended may have files to deliver. */
static bool may_linger(const struct global *global, int member)
{
    const struct roster_entry *entry = &global->roster.of[member];

    return !entry->is_done && (global->judge.verdict.outcome.kind != OUTCOME_INTERRUPTED ||
                               !entry->is_lost || entry->is_silent);
}

/* Only a job that has started can exit, so a manager's early death counts as a try. */
void global_tell_verdict(struct global *global)
{
    const struct verdict *verdict = &global->judge.verdict;
    g_autoptr(GArray) lingering = g_array_new(FALSE, FALSE, sizeof(int));
    bool are_silent = true;
    struct frame_buffer *out;

    if (!global->schedd.conn)
        return;
    if (verdict->outcome.kind == OUTCOME_EXITED || verdict->outcome.kind == OUTCOME_SIGNALLED)
        global_tell_tree(global);
    for (int member = 0; member < layout_member_count(global->blueprint.layout); member++) {
        if (!may_linger(global, member))
            continue;
        g_array_append_val(lingering, member);
        are_silent &= global->roster.of[member].is_silent;
    }
    out = conn_begin(global->schedd.conn, MSG_VERDICT);
    outcome_put(out, &verdict->outcome);
    frame_put_int(out, verdict->culprit);
    frame_put_int(out, lingering->len);
    for (guint i = 0; i < lingering->len; i++)
        frame_put_int(out, g_array_index(lingering, int, i));
    frame_put_int(out, verdict->sequel);
    frame_put_int(out, are_silent);
}

/* A contact is lost if its startd is away, and the tree changes as ranks end. */
static void retell(struct global *global)
{
    for (int member = 0; global_takes_members(global) && member < global->roster.count; member++)
        global_tell_contact(global, member);
    if (global->phase == PHASE_RUNNING)
        global_tell_tree(global);
    if (global->phase == PHASE_RUNNING && global->managed)
        global_members_tell_wanted(global);
}

static void on_retell(void *context)
{
    struct global *global = context;

    retell(global);
    task_after(global->retell, RETELL_MS);
}

static int on_blueprint(struct frame *in, void *context)
{
    struct global *global = context;

    if (global->phase == PHASE_UNINFORMED) {
        if (blueprint_get(in, &global->blueprint) < 0)
            return -1;
        global_begin(global);
    }
    on_retell(global);
    if (global->phase == PHASE_LEAVING)
        global_tell_verdict(global);
    return 0;
}

static int on_members(struct frame *in, void *context)
{
    struct global *global = context;
    struct layout *layout = global->managed ? layout_get(in) : NULL;
    enum member_state *states;

    if (!layout)
        return -1;
    states = g_new(enum member_state, layout_member_count(layout));
    for (int member = 0; member < layout_member_count(layout); member++)
        states[member] = frame_get_range(in, MEMBER_LIVE, MEMBER_GONE);
    if (!in->bad)
        global_members_update(global, layout, states);
    layout_free(layout);
    g_free(states);
    return in->bad ? -1 : 0;
}

/* If that comes unasked, the schedd has given up the attempt. */
static int on_dismissed(struct frame *in XP_UNUSED, void *context)
{
    struct global *global = context;

    if (global->phase != PHASE_LEAVING)
        manager_exit(1);
    if (global->managed)
        global_managed_close(global);
    global->is_dismissed = true;
    return 0;
}

static void on_opened(void *context)
{
    struct global *global = context;

    g_clear_pointer(&global->told_tree, g_free);
    run_id_put(conn_begin(global->schedd.conn, MSG_MANAGE), global->manager.run);
}

void global_dial_schedd(struct global *global)
{
    static const struct conn_route routes[] = { { MSG_BLUEPRINT, on_blueprint },
                                                { MSG_MEMBERS, on_members },
                                                { MSG_DISMISSED, on_dismissed },
                                                { 0 } };
    static const struct link_handler handler = { routes, on_opened, NULL };

    global->daemon = (struct daemon){ ROLE_MANAGER, global->manager.loop,
                                      .pool_dir = (char *)global->manager.pool_dir };
    global->retell = task_new(global->manager.loop, on_retell, global);
    link_start(&global->schedd, &global->daemon, NULL, ROLE_SCHEDD, &handler, global);
}
