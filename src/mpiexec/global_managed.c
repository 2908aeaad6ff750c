/* global_managed.c - joins a managed job's conductor to the global manager's tree and files. */
#include "mpiexec/global_managed.h"

#include <errno.h>

#include "base/clock.h"

/* For the conductor */

static int64_t now_us(void *global)
{
    return manager_now_us(&((struct global *)global)->manager);
}

void global_send(struct frame_buffer draft, void *global)
{
    hub_send(((struct global *)global)->hub, &draft);
}

void global_send_to_site(int leader, struct frame_buffer draft, void *global)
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
    papers_record(&((struct global *)global)->managed->papers, record);
}

static void on_answer(int member, const struct roll_answer *answer, void *context)
{
    struct global *global = context;

    if (global_takes_members(global))
        company_take_answer(&global->managed->company, member, answer);
}

/* From the tree */

int global_managed_on_post(struct global *global, struct post *post)
{
    struct managed *managed = global->managed;

    if (!managed->conductor) {
        if (post->kind == POST_LOST)
            roster_note_loss(&global->roster, post->from, frame_get_int(&post->fields), false);
        return 0;
    }
    if (post->kind == POST_READY)
        global_members_on_ready(global, post);
    else if (post->kind == POST_INVITATION)
        global_members_on_invitation(global, post);
    else if (post->kind == POST_SANDBOX || post->kind == POST_CRATE)
        return depot_take_post(managed->depot, post);
    else if (post->kind == POST_LOST)
        global_members_on_lost(global, post);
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
    static const struct conductor_world world = { now_us,   global_send, global_send_to_site,
                                                  has_room, leader_of,   write_output,
                                                  say,      record,      on_answer };
    const struct classad *job = global->blueprint.jobs->pdata[0];
    int64_t submitted_s = classad_int_or(job, "QDate", 0);
    struct managed *managed = global->managed = g_new0(struct managed, 1);
    struct papers *papers = &managed->papers;
    struct xp_error err;
    enum obstacle obstacle = papers_open(papers, &global->manager, &global->blueprint, &err);

    manager_count_time_from(&global->manager, CLAMP(submitted_s, 0, UINT32_MAX));
    managed->terms = managed_terms_of(job);
    if (obstacle) /* the files of the run that it was to resume must stay */
        judge_unrunnable(&global->judge, -1, obstacle, EINVAL, err.text);
    global_open_streams(global, obstacle ? (const int64_t[]){ INT64_MAX, INT64_MAX }
                                         : papers->stream_sizes);
    papers_begin(papers, global->sinks);
    managed->depot = depot_new(&(struct depot_stage){
        global->manager.loop, &global->blueprint, global->hub, &global->judge,
        papers->journal && journal_is_of_use(papers->journal) });
    managed->spool = spool_new(global->manager.scratch, SPOOL_MEMORY);
    managed->conductor =
        conductor_new(&(struct conductor_stage){ managed->terms, global->blueprint.layout->ranks,
                                                 &global->judge, papers->journal, managed->spool,
                                                 papers->graph, global->limit_ms },
                      &world, global);
    global_members_begin(global);
}

void global_managed_start(struct global *global)
{
    struct managed *managed = global->managed;
    g_autoptr(GArray) machines = g_array_new(FALSE, FALSE, sizeof(struct plan_machine));
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(int));
    int finished = conductor_finished(managed->conductor);

    for (int member = 0; member < global->roster.count; member++) {
        struct plan_machine machine = global_members_machine(global, member);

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
    spool_free(g_steal_pointer(&managed->spool));
    if (managed->papers.journal)
        journal_commit(managed->papers.journal);
}

void global_managed_close(struct global *global)
{
    papers_close(&global->managed->papers, global->managed->keeps_rescue);
}
