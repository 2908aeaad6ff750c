/* global_managed.c - joins the conductor and the company of a managed job to the global manager's
 * tree, files and schedd. */
#include <errno.h>

#include "base/clock.h"
#include "job/parallel.h"
#include "mpiexec/global.h"
#include "mpiexec/managed/company.h"
#include "mpiexec/managed/conductor.h"
#include "mpiexec/managed/depot.h"
#include "mpiexec/managed/papers.h"

/* For the members that were granted with the first, so that the first placement has them. */
enum { MUSTER_MS = 500 };

struct managed {
    struct managed_terms terms;
    struct papers papers;
    struct company company;
    struct depot *depot;
    struct conductor *conductor; /* NULL once the verdict is told */
    int64_t muster_ms;           /* 0 until a member is ready */
    bool keeps_rescue;
};

static struct managed *managed_of(void *global)
{
    return ((struct global *)global)->managed;
}

/* For the conductor and the company */

static int64_t now_us(void *global)
{
    return manager_now_us(&((struct global *)global)->manager);
}

static void send_post(struct frame_buffer draft, void *global)
{
    hub_send(((struct global *)global)->hub, &draft);
}

static void send_to_site(int leader, struct frame_buffer draft, void *global)
{
    hub_send_to_child(((struct global *)global)->hub, leader, &draft);
}

static bool has_room(void *global)
{
    return hub_has_room(((struct global *)global)->hub);
}

static int leader_of(int member, void *global)
{
    return hub_child_of(((struct global *)global)->hub, member);
}

static int64_t write_output(int member, int rank, int stream, const char *bytes, size_t size,
                            void *context)
{
    const struct global *global = context;

    sinks_write(global->sinks, member, rank, stream, bytes, size);
    return sinks_begun(global->sinks);
}

static void say(const char *sentence, void *global)
{
    sinks_say(((struct global *)global)->sinks, sentence);
}

static void record(const struct record *record, void *global)
{
    papers_record(&managed_of(global)->papers, record);
}

static void on_answer(int member, const struct roll_answer *answer, void *context)
{
    struct global *global = context;

    if (global_takes_members(global))
        company_take_answer(&global->managed->company, member, answer);
}

static void lead(int member, void *context)
{
    struct global *global = context;
    struct xp_error err;

    if (global_open_to_site(global, member, &err) < 0)
        judge_unrunnable(&global->judge, -1, OBSTACLE_PROGRAM, errno, err.text);
    global_tell_contact(global, member);
}

/* Members */

static void record_member(struct global *global, enum record_kind kind, int member, int detail)
{
    if (global->managed->terms.monitor == MONITOR_ALL)
        record(&(struct record){ kind, member, -1, .tag = detail, .size = detail,
                                 .time_us = now_us(global) },
               global);
}

static void on_ready(struct global *global, struct post *post)
{
    struct managed *managed = global->managed;
    struct roster_entry *entry = &global->roster.of[post->from];

    if (entry->computer || !entry->pid)
        return;
    entry->computer = g_strdup(frame_get_string(&post->fields));
    entry->turns = (int)frame_get_range(&post->fields, 1, INT32_MAX);
    managed->muster_ms = managed->muster_ms ? managed->muster_ms : xp_boot_ms() + MUSTER_MS;
    papers_name_member(&managed->papers, post->from);
    record_member(global, RECORD_JOIN, post->from, entry->turns);
    send_post(post_draft_of(post->from, 0, POST_START, global->is_watched), global);
    conductor_welcome(managed->conductor, post->from);
    if (entry->is_leaving)
        company_ask_back(&managed->company, post->from, conductor_recovers(managed->conductor));
}

static void on_invitation(struct global *global, struct post *post)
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
static void on_lost(struct global *global, struct post *post)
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
        if (entry->turns > 0)
            conductor_lose_machine(managed->conductor, entry->is_done ? NULL : news);
        if (entry->turns > 0 && !entry->is_done) {
            record_member(global, RECORD_LOSS, member, level == LEVEL_SITE);
            g_clear_pointer(&news, g_free);
        }
        entry->turns = 0;
        roster_note_loss(&global->roster, member, LEVEL_MACHINE, is_silent);
        global_tell_loss(global, member);
    }
    if (level == LEVEL_SITE)
        conductor_lose_site(managed->conductor, post->from);
    global_managed_tell_wanted(global);
    company_seat(&managed->company);
}

void global_managed_take_members(struct global *global, const struct layout *layout,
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
    global_managed_tell_wanted(global);
}

void global_managed_tell_wanted(struct global *global)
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

int global_managed_on_post(struct global *global, struct post *post)
{
    struct managed *managed = global->managed;

    if (!managed->conductor) {
        if (post->kind == POST_LOST)
            roster_note_loss(&global->roster, post->from, frame_get_int(&post->fields), false);
        return 0;
    }
    if (post->kind == POST_READY)
        on_ready(global, post);
    else if (post->kind == POST_INVITATION)
        on_invitation(global, post);
    else if (post->kind == POST_SANDBOX || post->kind == POST_CRATE)
        return depot_take_post(managed->depot, post);
    else if (post->kind == POST_LOST)
        on_lost(global, post);
    else if (post->kind == POST_ASKED_TO_END && conductor_recovers(managed->conductor))
        company_evict(&managed->company, post->from);
    else if (post->kind == POST_JOINED || post->kind == POST_ASKED_TO_END ||
             post->kind == POST_FAILED || post->kind == POST_WANT_INPUT || post->kind == POST_DONE)
        global_take_post(global, post);
    else
        return conductor_take_post(managed->conductor, post);
    if (post->kind == POST_JOINED)
        company_seat(&managed->company);
    return post->fields.bad ? -1 : 0;
}

/* The attempt's course */

void global_managed_begin(struct global *global)
{
    static const struct conductor_world world = { now_us,   send_post, send_to_site,
                                                  has_room, leader_of, write_output,
                                                  say,      record,    on_answer };
    const struct classad *job = global->blueprint.jobs->pdata[0];
    struct managed *managed = global->managed = g_new0(struct managed, 1);
    struct papers *papers = &managed->papers;
    struct xp_error err;
    enum obstacle obstacle = papers_open(papers, &global->manager, &global->blueprint, &err);

    global->manager.clock_offset_us =
        (xp_wall_ms() - 1000 * classad_int_or(job, "QDate", 0)) * 1000 - xp_boot_us();
    managed->terms = managed_terms_of(job);
    managed->company = (struct company){ &global->roster, lead, send_post, send_to_site, global };
    if (obstacle) /* the files of the run that it was to resume must stay */
        judge_unrunnable(&global->judge, -1, obstacle, EINVAL, err.text);
    global_open_streams(global, obstacle ? (const int64_t[]){ INT64_MAX, INT64_MAX }
                                         : papers->stream_sizes);
    papers_begin(papers, global->sinks);
    managed->depot = depot_new(&(struct depot_stage){
        global->manager.loop, &global->blueprint, global->hub, &global->judge,
        papers->journal && journal_is_of_use(papers->journal) });
    managed->conductor =
        conductor_new(&(struct conductor_stage){ managed->terms, global->blueprint.layout->ranks,
                                                 &global->judge, papers->journal,
                                                 spool_new(global->manager.scratch, SPOOL_MEMORY),
                                                 papers->graph },
                      &world, global);
    for (int member = 0; member < global->roster.count; member++)
        global->roster.of[member].leader = -1;
}

bool global_managed_is_mustered(struct global *global)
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

void global_managed_start(struct global *global)
{
    struct managed *managed = global->managed;
    g_autoptr(GArray) machines = g_array_new(FALSE, FALSE, sizeof(struct plan_machine));
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(int));
    int finished = conductor_finished(managed->conductor);

    for (int member = 0; member < global->roster.count; member++) {
        const struct layout_member *place = layout_member(global->blueprint.layout, member);
        struct plan_machine machine = { place->machine, place->site, 1,
                                        global->roster.of[member].turns };

        if (company_is_open(&managed->company, member)) {
            g_array_append_val(machines, machine);
            g_array_append_val(members, member);
        }
    }
    if (managed->papers.journal && journal_is_of_use(managed->papers.journal)) {
        g_autofree char *sentence =
            g_strdup_printf("resuming from %s, where %d of %d ranks have finished",
                            managed->papers.rescue_path, finished, global->blueprint.layout->ranks);

        say(sentence, global);
    }
    conductor_begin(managed->conductor, (struct plan_machine *)machines->data, (int *)members->data,
                    (int)members->len);
}

void global_managed_advance(struct global *global)
{
    struct managed *managed = global->managed;

    if (managed->conductor) {
        conductor_note_written(managed->conductor, sinks_done(global->sinks));
        papers_advance(&managed->papers, now_us(global));
        manager_task_by(&global->manager, global->alarm, conductor_advance(managed->conductor));
    }
    if (hub_has_room(global->hub))
        hub_make_room(global->hub);
}

void global_managed_flush(struct global *global)
{
    struct managed *managed = global->managed;
    int finished = conductor_finished(managed->conductor);
    int ranks = global->blueprint.layout->ranks;

    depot_close(managed->depot);
    papers_end(&managed->papers, finished == ranks);
    if (conductor_leaves_rescue(managed->conductor) && managed->papers.rescue_path) {
        g_autofree char *sentence = g_strdup_printf(
            "%d of %d ranks have finished; the job can resume from the rescue file %s", finished,
            ranks, managed->papers.rescue_path);

        say(sentence, global);
    }
}

bool global_managed_is_busy(const struct global *global)
{
    return depot_is_busy(global->managed->depot);
}

void global_managed_leave(struct global *global)
{
    struct managed *managed = global->managed;

    managed->keeps_rescue = conductor_leaves_rescue(managed->conductor);
    conductor_note_written(managed->conductor, sinks_done(global->sinks));
    papers_advance(&managed->papers, now_us(global));
    conductor_free(g_steal_pointer(&managed->conductor));
    if (managed->papers.journal)
        journal_commit(managed->papers.journal);
}

void global_managed_close(struct global *global)
{
    papers_close(&global->managed->papers, global->managed->keeps_rescue);
}
