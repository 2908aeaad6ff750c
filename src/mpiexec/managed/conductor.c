/* conductor.c - the part of conductor.h that places ranks, and ties the other parts together. */
#include <errno.h>

#include "mpiexec/managed/conductor_internal.h"

enum { IDLE_US = 100 * 1000 };

/* Placing */

void conductor_place(struct conductor *conductor, int rank, int home, bool is_urgent)
{
    const struct conductor_stage *stage = &conductor->stage;
    struct ticket ticket = { rank, rank, TICKET_PLAIN_COST, .home = home };
    struct dossier dossier = { 0 };
    struct frame_buffer inputs = { 0 };
    struct frame_buffer buffer = { 0 };

    if (conductor->course) {
        struct task_edges edges = task_graph_predecessors(stage->graph, rank);

        conductor_fill_ticket(conductor, &ticket);
        frame_begin(&inputs, 0);
        for (int i = 0; i < edges.count; i++)
            frame_put_int(&inputs, edges.at[i].task);
        dossier.inputs = frame_open(inputs.data, inputs.size);
    }
    if (stage->journal)
        journal_read_dossier(stage->journal, rank, &dossier);
    ticket.is_urgent |= is_urgent || dossier.progress.pieces > 0 || fields_size(&dossier.fates) > 0;
    ticket_set_dossier(&ticket, &dossier, &buffer);
    dealer_place(conductor->dealer, &ticket);
    conductor_feed(conductor, rank);
    frame_buffer_clear(&inputs);
    frame_buffer_clear(&buffer);
}

/* One round, in which each machine comes once for each of its lanes. */
static GArray *round_of(const struct plan_machine *machines, int count, int ranks)
{
    GArray *round = g_array_new(FALSE, FALSE, sizeof(int));
    int most_lanes = 1;

    for (int lane = 0; lane < most_lanes && (int)round->len < ranks; lane++) {
        for (int i = 0; i < count; i++) {
            most_lanes = MAX(most_lanes, machines[i].lanes);
            if (lane < machines[i].lanes)
                g_array_append_val(round, i);
        }
    }
    return round;
}

static void deal_round(struct conductor *conductor, const struct plan_machine *machines,
                       const int *members, int count)
{
    g_autoptr(GArray) round = round_of(machines, count, conductor->stage.ranks);
    guint placed = 0;

    for (int rank = 0; rank < conductor->stage.ranks; rank++) {
        if (!conductor->of[rank].has_finished)
            conductor_place(conductor, rank,
                            members[g_array_index(round, int, placed++ % round->len)], false);
    }
}

void conductor_begin(struct conductor *conductor, const struct plan_machine *machines,
                     const int *members, int count)
{
    conductor->has_begun = true;
    (conductor->stage.graph ? conductor_follow_plan : deal_round)(conductor, machines, members,
                                                                  count);
}

void conductor_welcome(struct conductor *conductor, int member, struct plan_machine machine)
{
    conductor->world->send(post_draft_of(member, 0, POST_LOGGING, conductor->recovers),
                           conductor->context);
    if (conductor->waives_inputs)
        conductor->world->send(post_draft(member, 0, POST_WAIVE), conductor->context);
    if (conductor->course)
        conductor_note_arrival(conductor, member, &machine);
    conductor->machines++;
    stall_reset(&conductor->stall);
}

/* For its dealer */

static void send_to_site(int leader, struct frame_buffer draft, void *context)
{
    const struct conductor *conductor = context;

    conductor->world->send_to_site(leader, draft, conductor->context);
}

static bool has_room(void *context)
{
    const struct conductor *conductor = context;

    return conductor->world->has_room(conductor->context);
}

static int leader_of(int member, void *context)
{
    const struct conductor *conductor = context;

    return conductor->world->leader_of(member, conductor->context);
}

static void on_moved(int rank, void *conductor)
{
    conductor_feed(conductor, rank);
}

/* Only a rank that has finished is nowhere. */
static void drop(const struct piece *piece XP_UNUSED, void *context XP_UNUSED)
{
}

static void on_gave(int leader, int64_t count, void *context)
{
    const struct conductor *conductor = context;

    if (conductor->stage.terms.monitor == MONITOR_ALL)
        conductor->world->record(&(struct record){ RECORD_SITE_MOVE, leader, -1, .size = count,
                                                   .time_us = conductor_now_us(conductor) },
                                 conductor->context);
}

static bool reclaim(const struct ticket *ticket, void *conductor)
{
    return conductor_displace(conductor, ticket->rank);
}

/* Posts */

static void on_dealing(struct conductor *conductor, struct post *post)
{
    post->fields.bad |=
        dealer_take_post(conductor->dealer, leader_of(post->from, conductor), post) < 0;
    if (post->kind == POST_LOAD)
        conductor->most_turns = MAX(conductor->most_turns, dealer_load(conductor->dealer).turns);
}

static void on_records(struct conductor *conductor, struct post *post)
{
    while (fields_size(&post->fields) > 0) {
        struct record record = record_get(&post->fields, conductor->stage.ranks);

        if (!post->fields.bad)
            conductor->world->record(&record, conductor->context);
    }
}

int conductor_take_post(struct conductor *conductor, struct post *post)
{
    static conductor_post_fn *const handlers[POST_KIND_COUNT] = {
        [POST_OUTPUT] = conductor_on_output,   [POST_ABORT] = conductor_on_abort,
        [POST_PIECE] = conductor_on_piece,     [POST_LOAD] = on_dealing,
        [POST_RELEASE] = on_dealing,           [POST_GIVEN] = on_dealing,
        [POST_FINISHED] = conductor_on_end,    [POST_DIED] = conductor_on_end,
        [POST_ORPHANS] = conductor_on_orphans, [POST_NOTE] = conductor_on_note,
        [POST_FEED] = conductor_on_feed,       [POST_FAULT] = conductor_on_fault,
        [POST_ANSWER] = conductor_on_answer,   [POST_RECORDS] = on_records,
    };

    if (!handlers[post->kind])
        return -1;
    handlers[post->kind](conductor, post);
    return post->fields.bad ? -1 : 0;
}

/* As a whole */

static void check_stores(const struct conductor *conductor)
{
    const struct conductor_stage *stage = &conductor->stage;
    struct xp_error err;

    if (stage->journal && journal_failure(stage->journal)) {
        xp_fail(&err, "cannot log the job's messages: %s", journal_failure(stage->journal)->text);
        judge_unrunnable(stage->judge, -1, OBSTACLE_OUTPUT, EIO, err.text);
    } else if ((errno = spool_failure(stage->spool))) {
        xp_fail_errno(&err, SPOOL_FAILURE);
        judge_unrunnable(stage->judge, -1, OBSTACLE_PROGRAM, errno, err.text);
    }
}

int64_t conductor_advance(struct conductor *conductor)
{
    int64_t now_us = conductor_now_us(conductor);
    bool has_more;

    if (!conductor_is_over(conductor) && conductor->course)
        conductor_keep_course(conductor);
    if (!conductor_is_over(conductor))
        dealer_advance(conductor->dealer, now_us);
    has_more = conductor_work_log(conductor);
    if (!conductor_is_over(conductor))
        check_stores(conductor);
    if (!conductor_is_over(conductor))
        conductor_look_for_end(conductor);
    return has_more ? now_us : MIN(now_us + IDLE_US, conductor->commit_us);
}

bool conductor_recovers(const struct conductor *conductor)
{
    return conductor->recovers;
}

struct conductor *conductor_new(const struct conductor_stage *stage,
                                const struct conductor_world *world, void *context)
{
    static const struct dealer_world for_dealer = { send_to_site,      has_room, leader_of,
                                                    on_moved,          drop,     on_gave,
                                                    .reclaim = reclaim };
    struct dealer_terms dealing = { stage->ranks, stage->terms.balance, stage->terms.order,
                                    stage->terms.balance == BALANCE_ON_DEMAND };
    struct conductor *conductor = g_new(struct conductor, 1);

    *conductor = (struct conductor){
        .stage = *stage,
        .world = world,
        .context = context,
        .dealer = dealer_new(dealing, stage->spool, &for_dealer, conductor),
        .of = g_new0(struct standing, stage->ranks),
        .recovers = stage->journal,
        .has_resumed = stage->journal && journal_is_of_use(stage->journal),
        .note_counts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .commit_us = INT64_MAX,
        .echoes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    for (int rank = 0; stage->journal && rank < stage->ranks; rank++) {
        int status = journal_status(stage->journal, rank);

        if (status >= 0)
            conductor_count_finish(conductor, -1,
                                   (struct rank_end){ rank, status, RANK_FINALIZED });
    }
    return conductor;
}

void conductor_free(struct conductor *conductor)
{
    dealer_free(conductor->dealer);
    course_free(conductor->course);
    g_queue_clear_full(&conductor->feeds, g_free);
    g_queue_clear_full(&conductor->unwritten, g_free);
    g_hash_table_unref(conductor->note_counts);
    g_hash_table_unref(conductor->echoes);
    g_free(conductor->of);
    g_free(conductor);
}
