#include "unit/mpiexec/managed/tree.h"

#include <signal.h>

#include "unit/mpiexec/managed/actor.h"

/* All are small, so that pieces spill, porters wait and hosts fill up. */
enum { MEMORY = 2000, ROOM = 12, MOST_BLOCKED = 10 };

struct body {
    struct actor actor;
    bool is_doomed;
};

static int below(const struct tree *tree, int count)
{
    return g_rand_int_range(tree->random, 0, count);
}

/* Links */

static void push(GQueue *link, struct frame_buffer draft)
{
    g_queue_push_tail(link, g_memdup2(&draft, sizeof draft));
}

static struct post post_in(const struct frame_buffer *draft)
{
    return post_get(frame_open(draft->data, draft->size));
}

static void pass(GQueue *link, const struct post *post)
{
    struct frame_buffer draft = post_draft(post->to, post->from, post->kind);

    frame_put_rest(&draft, &post->fields);
    push(link, draft);
}

static void draft_free(void *draft)
{
    frame_buffer_clear(draft);
    g_free(draft);
}

/* What a dead manager had not sent yet is lost, and news of the loss follows the rest. */
static void cut(struct tree *tree, GQueue *link, int member, enum level level)
{
    for (int lost = below(tree, (int)link->length + 1); lost > 0; lost--)
        draft_free(g_queue_pop_tail(link));
    push(link, post_draft_of(TO_GLOBAL, member, POST_LOST, level));
}

/* Machine managers */

static int64_t member_now_us(void *member)
{
    return ((struct member *)member)->tree->now_us;
}

static void machine_send(struct frame_buffer draft, void *member)
{
    push(&((struct member *)member)->up, draft);
}

static bool machine_has_room(void *member)
{
    return ((struct member *)member)->up.length < ROOM;
}

static int create(struct tenant *tenant, struct frame memory XP_UNUSED, void *context)
{
    struct member *member = context;
    struct tree *tree = member->tree;

    tree->faults += tree->journal && journal_status(tree->journal, tenant->rank) >= 0;
    tree->lives[tenant->rank]++;
    g_array_append_vals(tree->births, &(struct birth){ tenant->rank, member->host }, 1);
    tenant->body =
        g_memdup2(&(struct body){ .actor = { tenant->rank, tree->ranks, .graph = tree->graph } },
                  sizeof(struct body));
    g_ptr_array_add(member->tenants, tenant);
    return 0;
}

static void speak(struct tenant *tenant, void *member XP_UNUSED)
{
    struct frame_buffer frames = { 0 };

    tenant_speak(tenant, &frames);
    actor_hear(&((struct body *)tenant->body)->actor, &frames);
    frame_buffer_clear(&frames);
}

static void doom(struct tenant *tenant, void *member XP_UNUSED)
{
    ((struct body *)tenant->body)->is_doomed = true;
}

static int load_percent(void *member XP_UNUSED)
{
    return 0;
}

static void body_free(void *tenant)
{
    struct body *body = ((struct tenant *)tenant)->body;

    actor_clear(&body->actor);
    g_free(body);
}

static void end_rank(struct member *member, struct tenant *tenant, int status)
{
    g_ptr_array_remove(member->tenants, tenant);
    member->finished += floor_note_end(member->floor, tenant, status, 0);
    floor_dismiss(member->floor, tenant);
}

static void act(struct member *member, struct tenant *tenant)
{
    struct deed deed = actor_act(&((struct body *)tenant->body)->actor);

    if (deed.frame.size > 0) {
        struct frame in = frame_open(deed.frame.data, deed.frame.size);

        member->tree->faults += !floor_take_frame(member->floor, tenant, &in);
    } else if (deed.line) {
        struct frame_buffer draft =
            post_draft_of(TO_GLOBAL, member->index, POST_OUTPUT, tenant->rank);

        frame_put_int(&draft, 0);
        frame_put_string(&draft, deed.line);
        push(&member->up, draft);
    } else {
        end_rank(member, tenant, 0);
    }
    deed_clear(&deed);
}

/* Also checks that no more ranks run than there are turns. */
static void run_ranks(struct member *member)
{
    struct tenant *chosen = NULL;
    int running = 0;

    for (guint i = 0; i < member->tenants->len; i++) {
        struct tenant *tenant = member->tenants->pdata[i];
        const struct body *body = tenant->body;

        if (body->is_doomed) {
            end_rank(member, tenant, SIGKILL);
            return;
        }
        if (!body->actor.is_waiting && below(member->tree, ++running) == 0)
            chosen = tenant;
    }
    member->tree->faults += running > member->turns;
    if (chosen && below(member->tree, member->pace) == 0)
        act(member, chosen);
}

static void machine_take(struct member *member, struct post *post)
{
    if (member->floor && post->kind != POST_CREDIT)
        member->tree->faults += floor_take_post(member->floor, post) < 0;
}

/* Site managers */

static void site_send_up(struct frame_buffer draft, void *leader)
{
    push(&((struct member *)leader)->site_up, draft);
}

static void site_send_down(int member, struct frame_buffer draft, void *leader)
{
    push(&((struct member *)leader)->tree->members[member].down, draft);
}

static bool site_has_room(void *leader)
{
    return ((struct member *)leader)->site_up.length < ROOM;
}

static void site_take_from_below(struct member *member, struct post *post)
{
    struct member *leader = &member->tree->members[member->leader];

    if (!leader->broker)
        return;
    member->tree->releases += post->kind == POST_RELEASE;
    if (post->to == TO_NEIGHBOUR)
        member->tree->faults += broker_take_from_below(leader->broker, post) < 0;
    else
        pass(&leader->site_up, post);
    if (post->kind == POST_LOST)
        broker_lose(leader->broker, post->from);
}

static void site_take_from_above(struct member *leader, struct post *post)
{
    struct tree *tree = leader->tree;

    if (leader->broker && (post->to == TO_NEIGHBOUR || post->kind == POST_WAIVE))
        tree->faults += broker_take_from_above(leader->broker, post) < 0;
    for (int i = 0; leader->broker && i < tree->member_count; i++) {
        if (tree->members[i].leader == leader->index && (post->to == i || post->to == TO_MACHINES))
            pass(&tree->members[i].down, post);
    }
}

/* The global manager */

static int64_t now_us(void *tree)
{
    return ((struct tree *)tree)->now_us;
}

static void global_send(struct frame_buffer draft, void *context)
{
    struct tree *tree = context;
    struct post post = post_in(&draft);

    for (int i = 0; i < tree->member_count; i++) {
        if (tree->members[i].broker &&
            (post.to == TO_MACHINES || tree->members[post.to].leader == i))
            pass(&tree->members[i].site_down, &post);
    }
    frame_buffer_clear(&draft);
}

static void send_to_site(int leader, struct frame_buffer draft, void *tree)
{
    push(&((struct tree *)tree)->members[leader].site_down, draft);
}

static bool global_has_room(void *context)
{
    const struct tree *tree = context;

    for (int i = 0; i < tree->member_count; i++) {
        if (tree->members[i].site_down.length >= ROOM)
            return false;
    }
    return true;
}

static int leader_of(int member, void *tree)
{
    return ((struct tree *)tree)->members[member].leader;
}

static int64_t write_line(int member XP_UNUSED, int rank XP_UNUSED, int stream XP_UNUSED,
                          const char *bytes, size_t size, void *context)
{
    struct tree *tree = context;

    g_ptr_array_add(tree->unwritten, g_strndup(bytes, size));
    return ++tree->marks;
}

static void say(const char *sentence, void *tree)
{
    g_string_append_printf(((struct tree *)tree)->said, "%s\n", sentence);
}

static void record(const struct record *record, void *tree)
{
    if (record->kind == RECORD_BACKUP)
        g_array_append_vals(((struct tree *)tree)->backups, &record->rank, 1);
}

static void on_answer(int index, const struct roll_answer *answer, void *context)
{
    struct member *member = &((struct tree *)context)->members[index];

    if (roll_answer_is_last(answer, &member->empty_at) && member->floor) {
        member->is_dismissed = true;
        tree_kill_member(context, index);
    }
}

static void global_lose(struct tree *tree, int lost, enum level level)
{
    for (struct member *each = tree->members; each < tree->members + tree->member_count; each++) {
        if ((level == LEVEL_SITE ? each->leader : each->index) != lost || each->is_lost)
            continue;
        each->is_lost = true;
        conductor_note_leaving(tree->conductor, each->index, lost);
        if (each->is_welcomed)
            conductor_lose_machine(tree->conductor, each->is_dismissed ? NULL : "a machine died");
    }
    if (level == LEVEL_SITE)
        conductor_lose_site(tree->conductor, lost);
}

static void global_take(struct member *leader, struct post *post)
{
    struct tree *tree = leader->tree;

    if (post->kind == POST_READY) {
        tree->members[post->from].is_welcomed = true;
        conductor_welcome(tree->conductor, post->from, tree_machine(tree, post->from));
    } else if (post->kind == POST_LOST) {
        global_lose(tree, post->from, frame_get_int(&post->fields));
    } else {
        tree->faults += conductor_take_post(tree->conductor, post) < 0;
    }
}

static void write_lines(struct tree *tree)
{
    g_ptr_array_extend_and_steal(tree->lines, tree->unwritten);
    tree->unwritten = g_ptr_array_new_with_free_func(g_free);
    conductor_note_written(tree->conductor, tree->marks);
}

/* Steps */

static void carry(GQueue *link, struct member *member,
                  void (*take)(struct member *member, struct post *post))
{
    for (int left = member->tree->is_prompt ? INT32_MAX : 1 + below(member->tree, 6);
         left > 0 && link->length > 0; left--) {
        struct frame_buffer *draft = g_queue_pop_head(link);
        struct post post = post_in(draft);

        take(member, &post);
        draft_free(draft);
    }
}

void tree_step(struct tree *tree)
{
    struct member *member = &tree->members[below(tree, tree->member_count)];
    const struct member *leader = &tree->members[member->leader];
    int choice = below(tree, 8);

    tree->now_us += below(tree, (tree->is_fast ? 40 : 2000) / tree->member_count);
    if (choice == 0)
        carry(&member->up, member, site_take_from_below);
    else if (choice == 1)
        carry(&member->down, member, machine_take);
    else if (choice == 2)
        carry(&member->site_up, member, global_take);
    else if (choice == 3)
        carry(&member->site_down, member, site_take_from_above);
    else if (choice == 4 && tree->unwritten->len > 0)
        write_lines(tree);
    else if (member->floor)
        run_ranks(member);
    if (member->floor)
        floor_advance(member->floor, true);
    if (leader->broker)
        broker_advance(leader->broker);
    conductor_advance(tree->conductor);
    if (tree->judge.has_decided)
        write_lines(tree);
}

/* Coming and going */

int tree_add_member(struct tree *tree, int leader, int turns)
{
    static const struct floor_world for_floor = { member_now_us, machine_send, machine_has_room,
                                                  create,        speak,        doom,
                                                  load_percent };
    static const struct broker_world for_broker = { member_now_us, site_send_up, site_send_down,
                                                    site_has_room };
    int index = tree->member_count++;
    struct member *member = &tree->members[index];

    *member = (struct member){ tree,
                               index,
                               leader < 0 ? index : leader,
                               turns,
                               .host = index,
                               .pace = 1,
                               .spool = spool_new(tree->folder, MEMORY),
                               .tenants = g_ptr_array_new_with_free_func(body_free) };
    layout_add_member(tree->layout, "host", "host", "site");
    if (leader < 0)
        member->broker =
            broker_new(&tree->terms, index, tree->ranks, member->spool, &for_broker, member);
    member->floor = floor_new(
        &(struct floor_terms){ tree->terms, index, tree->ranks, turns, MOST_BLOCKED, tree->ranks },
        member->spool, &for_floor, member);
    push(&member->up, post_draft(TO_GLOBAL, index, POST_READY));
    return index;
}

struct plan_machine tree_machine(const struct tree *tree, int member)
{
    g_autofree char *name = g_strdup_printf("h%d", tree->members[member].host);

    return (struct plan_machine){ g_intern_string(name), NULL, 1,
                                  .lanes = tree->members[member].turns };
}

void tree_begin(struct tree *tree)
{
    struct plan_machine machines[TREE_MOST_MEMBERS];
    int members[TREE_MOST_MEMBERS];

    for (int i = 0; i < tree->member_count; i++) {
        while (!tree->members[i].is_welcomed)
            tree_step(tree);
        machines[i] = tree_machine(tree, i);
        members[i] = i;
    }
    conductor_begin(tree->conductor, machines, members, tree->member_count);
}

void tree_kill_rank(struct tree *tree, int member)
{
    const GPtrArray *tenants = tree->members[member].tenants;

    if (tenants->len > 0)
        doom(tenants->pdata[below(tree, 3) ? below(tree, (int)tenants->len) : 0], NULL);
}

static void kill_machine(struct member *member)
{
    g_ptr_array_set_size(member->tenants, 0);
    g_clear_pointer(&member->floor, floor_free);
}

void tree_kill_member(struct tree *tree, int index)
{
    struct member *member = &tree->members[index];

    if (member->broker) {
        g_clear_pointer(&member->broker, broker_free);
        cut(tree, &member->site_up, index, LEVEL_SITE);
        for (int i = 0; i < tree->member_count; i++) {
            if (tree->members[i].leader == index)
                kill_machine(&tree->members[i]);
        }
    } else if (member->floor) {
        kill_machine(member);
        cut(tree, &member->up, index, LEVEL_MACHINE);
    }
}

void tree_retire_member(struct tree *tree, int member)
{
    if (tree->members[member].leader == member || !tree->members[member].is_welcomed)
        return;
    conductor_note_leaving(tree->conductor, member, member);
    global_send(post_draft_of(member, 0, POST_RETIRE, tree->terms.recovers ? 5 : -1), tree);
}

static void begin_attempt(struct tree *tree)
{
    static const struct conductor_world world = {
        now_us,     global_send, send_to_site, global_has_room, leader_of,
        write_line, say,         record,       on_answer
    };
    g_autofree char *path = g_build_filename(tree->folder, "rescue", NULL);

    tree->layout = layout_new();
    tree->judge = (struct judge){ .layout = tree->layout };
    tree->journal = tree->terms.recovers
                        ? journal_open(path, &(struct journal_job){ tree->ranks, "actor", NULL })
                        : NULL;
    tree->spool = spool_new(tree->folder, MEMORY);
    tree->unwritten = g_ptr_array_new_with_free_func(g_free);
    tree->conductor = conductor_new(
        &(struct conductor_stage){ tree->terms, tree->ranks, &tree->judge, tree->journal,
                                   tree->spool, tree->is_planned ? tree->graph : NULL,
                                   TREE_HEARTBEAT_LIMIT_MS },
        &world, tree);
}

static void end_attempt(struct tree *tree, bool keeps_rescue)
{
    for (; tree->member_count > 0; tree->member_count--) {
        struct member *member = &tree->members[tree->member_count - 1];

        kill_machine(member);
        g_clear_pointer(&member->broker, broker_free);
        tree->faults += spool_parcels(member->spool) != 0;
        spool_free(member->spool);
        g_ptr_array_unref(member->tenants);
        g_queue_clear_full(&member->up, draft_free);
        g_queue_clear_full(&member->down, draft_free);
        g_queue_clear_full(&member->site_up, draft_free);
        g_queue_clear_full(&member->site_down, draft_free);
    }
    conductor_free(tree->conductor);
    if (tree->journal)
        journal_close(tree->journal, keeps_rescue);
    spool_free(tree->spool);
    judge_clear(&tree->judge);
    layout_free(tree->layout);
    g_ptr_array_unref(tree->unwritten);
}

void tree_kill_global(struct tree *tree)
{
    end_attempt(tree, true);
    begin_attempt(tree);
}

void tree_init(struct tree *tree, guint32 seed)
{
    tree->random = g_rand_new_with_seed(seed);
    tree->is_prompt = below(tree, 2);
    tree->lines = g_ptr_array_new_with_free_func(g_free);
    tree->lives = g_new0(int, tree->ranks);
    tree->births = g_array_new(FALSE, FALSE, sizeof(struct birth));
    tree->said = g_string_new(NULL);
    tree->backups = g_array_new(FALSE, FALSE, sizeof(int));
    begin_attempt(tree);
}

void tree_clear(struct tree *tree)
{
    end_attempt(tree, false);
    g_rand_free(tree->random);
    g_ptr_array_unref(tree->lines);
    g_free(tree->lives);
    g_array_unref(tree->births);
    g_string_free(tree->said, TRUE);
    g_array_unref(tree->backups);
}
