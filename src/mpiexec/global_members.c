/* global_members.c - the members of a managed job as they come and go, by the tree and the schedd.
 */
#include <errno.h>

#include "base/clock.h"
#include "job/parallel.h"
#include "mpiexec/global_managed.h"

/* For the members that were granted with the first, so that the first placement has them. A plan is
 * made only once, and so is worth a longer wait. */
enum { MUSTER_MS = 500, PLAN_MUSTER_MS = 5000 };

static void lead(int member, void *context)
{
    struct global *global = context;
    struct xp_error err;

    if (global_open_to_site(global, member, &err) < 0)
        judge_unrunnable(&global->judge, -1, OBSTACLE_PROGRAM, errno, err.text);
    global_tell_contact(global, member);
}

static void leaves(int member, int cause, void *global)
{
    conductor_note_leaving(((struct global *)global)->managed->conductor, member, cause);
}

void global_members_begin(struct global *global)
{
    global->managed->company =
        (struct company){ &global->roster, lead, global_send, global_send_to_site, leaves, global };
    for (int member = 0; member < global->roster.count; member++)
        global->roster.of[member].leader = -1;
}

static void record_member(struct global *global, struct record record)
{
    record.rank = -1;
    record.time_us = manager_now_us(&global->manager);
    if (global->managed->terms.monitor == MONITOR_ALL)
        papers_record(&global->managed->papers, &record);
}

struct plan_machine global_members_machine(const struct global *global, int member)
{
    const struct layout_member *place = layout_member(global->blueprint.layout, member);

    return (struct plan_machine){ place->machine, place->site, global->roster.of[member].speed,
                                  .lanes = global->roster.of[member].turns };
}

/* An earlier release tells none. */
static double get_speed(struct frame *in)
{
    int64_t thousandths = in->at < in->end ? frame_get_range(in, 0, INT32_MAX) : 0;

    return thousandths > 0 ? (double)thousandths / 1000 : 1;
}

void global_members_on_ready(struct global *global, struct post *post)
{
    struct managed *managed = global->managed;
    struct roster_entry *entry = &global->roster.of[post->from];

    if (entry->computer || !entry->pid)
        return;
    entry->computer = g_strdup(frame_get_string(&post->fields));
    entry->turns = (int)frame_get_range(&post->fields, 1, INT32_MAX);
    entry->speed = get_speed(&post->fields);
    if (!managed->muster_ms)
        managed->muster_ms = xp_boot_ms() + (managed->papers.graph ? PLAN_MUSTER_MS : MUSTER_MS);
    papers_name_member(&managed->papers, post->from);
    record_member(global, (struct record){ RECORD_JOIN, post->from, .size = entry->turns });
    global_send(post_draft_of(post->from, 0, POST_START, global->is_watched), global);
    conductor_welcome(managed->conductor, post->from, global_members_machine(global, post->from));
    if (entry->is_leaving)
        company_ask_back(&managed->company, post->from, conductor_recovers(managed->conductor));
}

void global_members_on_invitation(struct global *global, struct post *post)
{
    int member = (int)frame_get_range(&post->fields, 0, global->roster.count - 1);
    struct roster_entry *entry = &global->roster.of[member];

    if (post->fields.bad || entry->leader != post->from || entry->contact)
        return;
    entry->contact = g_strdup(frame_get_string(&post->fields));
    global_tell_contact(global, member);
}

static char *tell_loss(const struct global *global, int member, enum level level, bool is_silent)
{
    const struct layout_member *place = layout_member(global->blueprint.layout, member);

    if (level == LEVEL_SITE)
        return g_strdup_printf("the site manager of %s %s on %s", place->site,
                               is_silent ? "stopped answering" : "died", place->machine);
    return g_strdup_printf(is_silent ? "the host %s stopped answering"
                                     : "the machine manager on %s died",
                           place->machine);
}

/* A site's loss is told once. One that was sent away has outputs to deliver. */
void global_members_on_lost(struct global *global, struct post *post)
{
    struct managed *managed = global->managed;
    enum level level = frame_get_range(&post->fields, LEVEL_SITE, LEVEL_MACHINE);
    bool is_silent = frame_get_int(&post->fields);
    g_autofree char *news = tell_loss(global, post->from, level, is_silent);

    global_check_own_silence(global);
    if (level == LEVEL_SITE)
        company_unseat(&managed->company, post->from);
    for (int member = 0; member < global->roster.count; member++) {
        struct roster_entry *entry = &global->roster.of[member];

        if ((level == LEVEL_SITE ? entry->leader : member) != post->from)
            continue;
        conductor_note_leaving(managed->conductor, member, post->from);
        if (entry->turns > 0)
            conductor_lose_machine(managed->conductor, entry->is_done ? NULL : news);
        if (entry->turns > 0 && !entry->is_done) {
            record_member(global,
                          (struct record){ RECORD_LOSS, member, .tag = level == LEVEL_SITE });
            g_clear_pointer(&news, g_free);
        }
        entry->turns = 0;
        depot_lose(managed->depot, member);
        roster_note_loss(&global->roster, member, LEVEL_MACHINE, is_silent);
        global_tell_loss(global, member);
    }
    if (level == LEVEL_SITE)
        conductor_lose_site(managed->conductor, post->from);
    global_members_tell_wanted(global);
    company_seat(&managed->company);
}

void global_members_update(struct global *global, const struct layout *layout,
                           const enum member_state *states)
{
    struct managed *managed = global->managed;

    if (global->phase > PHASE_RUNNING)
        return;
    for (int member = global->roster.count; member < layout_member_count(layout); member++) {
        const struct layout_member *place = layout_member(layout, member);

        layout_add_member(global->blueprint.layout, place->host, place->machine, place->site);
    }
    roster_grow(&global->roster);
    for (int member = 0; member < layout_member_count(layout); member++) {
        struct roster_entry *entry = &global->roster.of[member];

        entry->slots = states[member] == MEMBER_LIVE ? layout_member(layout, member)->nodes : 0;
        if (states[member] == MEMBER_GONE && !entry->pid)
            company_drop(&managed->company, member);
        else if (states[member] != MEMBER_GONE && entry->is_lost)
            global_tell_loss(global, member);
    }
    company_seat(&managed->company);
    for (int member = 0; member < layout_member_count(layout); member++) {
        if (states[member] == MEMBER_ASKED_BACK && !global->roster.of[member].is_leaving)
            company_ask_back(&managed->company, member, conductor_recovers(managed->conductor));
    }
    global_members_tell_wanted(global);
}

void global_members_tell_wanted(struct global *global)
{
    const struct conductor *conductor = global->managed->conductor;
    int64_t wanted = conductor_uncreated(conductor);
    struct frame_buffer *out;

    if (!global->schedd.conn)
        return;
    for (int member = 0; member < global->roster.count; member++)
        wanted += global->roster.of[member].slots;
    out = conn_begin(global->schedd.conn, MSG_WANTED);
    frame_put_int(out, CLAMP(wanted, 1, PARALLEL_MOST_NODES));
    frame_put_int(out, !conductor_recovers(conductor));
}

bool global_members_are_mustered(struct global *global)
{
    const struct managed *managed = global->managed;
    bool has_open = false;
    bool is_whole = true;

    for (int member = 0; member < global->roster.count; member++) {
        has_open |= company_is_open(&managed->company, member);
        is_whole &= global->roster.of[member].computer || global->roster.of[member].is_lost;
    }
    return has_open && (is_whole || xp_boot_ms() >= managed->muster_ms);
}
