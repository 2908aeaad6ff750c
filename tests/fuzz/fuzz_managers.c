/* A managed job's whole tree, as tests/unit/mpiexec/managed runs it, with messages that are changed
 * on their way or made up. The first line is "SEED RANKS", and tabs part the words of the others:
 *
 *     step COUNT
 *     bend KIND SKIP FIELD NUMBER   steps until such a post is in a link, and changes one field
 *     post LINK MEMBER KIND FIELD...
 *     rank MEMBER TENANT FRAME      as if that rank had sent it
 *     upset HOW MEMBER              one of the tree's faults, or a new member
 *
 * A manager may refuse a message, which ends the run, as it would end the link. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "fuzz/jail.h"
#include "fuzz/script.h"
#include "unit/mpiexec/managed/actor.h"
#include "unit/mpiexec/managed/tree.h"

enum { MOST_RANKS = 12, MOST_MEMBERS = 8, MOST_STEPS = 3000, LAST_STEPS = 600, HEAD_FIELDS = 3 };
enum link { UP, DOWN, SITE_UP, SITE_DOWN, LINKS };

struct run {
    struct tree tree;
    int steps;
};

static int64_t number(char *const *words, int index)
{
    return (int)g_strv_length((char **)words) > index ? g_ascii_strtoll(words[index], NULL, 10) : 0;
}

static int one_of(char *const *words, int index, size_t count)
{
    return (int)((uint64_t)number(words, index) % count);
}

static bool goes_on(const struct run *run)
{
    return run->steps < MOST_STEPS && !run->tree.judge.has_decided && run->tree.faults == 0;
}

static void step(struct run *run, int64_t count)
{
    for (; count > 0 && goes_on(run); count--, run->steps++)
        tree_step(&run->tree);
}

static GQueue *link_of(struct member *member, enum link link)
{
    GQueue *const links[LINKS] = { &member->up, &member->down, &member->site_up,
                                   &member->site_down };

    return links[link];
}

/* The last in any link that is of that kind, after so many others. */
static struct frame_buffer *find_post(struct tree *tree, enum post_kind kind, int *skip)
{
    for (int i = 0; i < tree->member_count * LINKS; i++) {
        struct frame_buffer *draft =
            g_queue_peek_tail(link_of(&tree->members[i / LINKS], i % LINKS));

        if (draft && post_get(frame_open(draft->data, draft->size)).kind == kind && (*skip)-- == 0)
            return draft;
    }
    return NULL;
}

static void change_field(struct frame_buffer *draft, int field, int64_t value)
{
    struct frame in = frame_open(draft->data, draft->size);
    struct frame_buffer changed = { 0 };

    frame_begin(&changed, in.type);
    for (int i = 0; i < HEAD_FIELDS + field && in.at < in.end; i++)
        frame_put_int(&changed, frame_get_int(&in));
    frame_get_int(&in);
    frame_put_int(&changed, value);
    frame_put_rest(&changed, &in);
    frame_buffer_clear(draft);
    *draft = changed;
}

static void bend(struct run *run, char *const *words)
{
    struct frame_buffer *draft = NULL;
    int skip = one_of(words, 2, 256);

    while (goes_on(run) &&
           !(draft = find_post(&run->tree, one_of(words, 1, POST_KIND_COUNT), &skip)))
        step(run, 1);
    if (draft)
        change_field(draft, one_of(words, 3, 32), number(words, 4));
}

/* The tree's own kinds are the hub's to judge, which this tree lacks. */
static void post(struct run *run, char *const *words)
{
    enum link link = one_of(words, 1, LINKS);
    struct member *member = &run->tree.members[one_of(words, 2, run->tree.member_count)];
    enum post_kind kind = POST_OUTPUT + one_of(words, 3, POST_KIND_COUNT - POST_OUTPUT);
    bool is_far = number(words, 1) & LINKS;
    int to = !is_far ? TO_NEIGHBOUR : link == UP || link == SITE_UP ? TO_GLOBAL : member->index;
    struct frame_buffer draft = post_draft(to, member->index, kind);

    script_put_fields(&draft, words + MIN(4, g_strv_length((char **)words)));
    g_queue_push_tail(link_of(member, link), g_memdup2(&draft, sizeof draft));
}

/* One that says what makes no sense is killed, as the machine manager would. */
static void speak_for_rank(struct run *run, char *const *words)
{
    struct member *member = &run->tree.members[one_of(words, 1, run->tree.member_count)];
    struct frame_buffer out = { 0 };
    struct frame in;

    if (member->tenants->len == 0 || g_strv_length((char **)words) < 4)
        return;
    script_put_frame(&out, words + 3);
    in = frame_open(out.data, out.size);
    run->tree.faults += !floor_take_frame(
        member->floor, member->tenants->pdata[one_of(words, 2, member->tenants->len)], &in);
    frame_buffer_clear(&out);
}

static void muster(struct tree *tree)
{
    tree_add_member(tree, -1, 2);
    tree_add_member(tree, 0, 1);
    tree_add_member(tree, -1, 2);
    tree_begin(tree);
}

static void upset(struct tree *tree, int how, int member)
{
    const struct member *leader = &tree->members[tree->members[member].leader];

    if (how == 0)
        tree_kill_rank(tree, member);
    else if (how == 1)
        tree_kill_member(tree, member);
    else if (how == 2)
        tree_retire_member(tree, member);
    else if (how == 3 && tree->member_count < MOST_MEMBERS)
        tree_add_member(tree, leader->broker ? leader->index : -1, 2);
    if (how == 4) {
        tree_kill_global(tree);
        muster(tree);
    }
}

static void play(struct run *run, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, "\t", -1);

    if (*line == 's')
        step(run, number(words, 1));
    else if (*line == 'b')
        bend(run, words);
    else if (*line == 'p')
        post(run, words);
    else if (*line == 'r')
        speak_for_rank(run, words);
    else if (*line == 'u')
        upset(&run->tree, one_of(words, 1, 5), one_of(words, 2, run->tree.member_count));
}

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    g_auto(GStrv) lines = g_strsplit(input, "\n", 64);
    char *rest;
    guint32 seed = (guint32)g_ascii_strtoull(input, &rest, 10);
    int ranks = 2 + (int)(g_ascii_strtoull(rest, NULL, 10) % (MOST_RANKS - 1));
    struct task_graph *graph = seed & 16 ? chain_graph(ranks) : NULL;
    struct run run = { .tree = {
                           { .balance = seed % 4,
                             .order = seed / 4 % 2,
                             .levels = 2 + (int)(seed / 8 % 2),
                             .is_recorded = seed & 128,
                             .monitor = seed & 128 ? MONITOR_ALL : MONITOR_OFF,
                             .rank_tries = 3,
                             .recovers = !(seed & 32),
                             .log_limit = seed & 256 ? 500 : INT64_MAX },
                           ranks,
                           graph,
                           graph && !(seed & 64),
                           .folder = FUZZ_FOLDER,
                       } };

    jail_empty(FUZZ_FOLDER);
    tree_init(&run.tree, seed);
    muster(&run.tree);
    for (char **line = lines; *line && goes_on(&run); line++)
        play(&run, *line);
    step(&run, LAST_STEPS);
    tree_clear(&run.tree);
    task_graph_free(graph);
}
