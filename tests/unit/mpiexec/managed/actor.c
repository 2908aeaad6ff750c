#include "unit/mpiexec/managed/actor.h"

#include <inttypes.h>
#include <string.h>

#include "base/rank_wire.h"

enum { TAG_ASK = 1, TAG_TASK, TAG_RESULT };

static struct deed *add_deed(struct actor *actor)
{
    g_queue_push_tail(&actor->deeds, g_new0(struct deed, 1));
    return g_queue_peek_tail(&actor->deeds);
}

static struct frame_buffer *call(struct actor *actor, enum rank_frame type, const int64_t *numbers,
                                 int count)
{
    struct frame_buffer *out = &add_deed(actor)->frame;

    frame_begin(out, type);
    for (int i = -2; i < count; i++)
        frame_put_int(out, i < 0 ? 0 : numbers[i]);
    return out;
}

static void await(struct actor *actor)
{
    const int64_t numbers[] = { RANK_WISH_ALL, true, 1, actor->requests };
    struct frame_buffer *out = call(actor, RANK_AWAIT, NULL, 0);

    frame_put_string(out, "MPI_Wait");
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        frame_put_int(out, numbers[i]);
}

/* In two pieces, so that a rank may die between them. */
static void send_value(struct actor *actor, int to, int tag, int64_t value, bool is_synchronous)
{
    g_autofree char *text = g_strdup_printf("%020" PRId64, value);
    const int64_t numbers[] = { is_synchronous ? ++actor->requests : 0, to, 0, tag, 20 };

    frame_put_bytes(call(actor, RANK_SEND, numbers, G_N_ELEMENTS(numbers)), text, 19);
    frame_put_bytes(call(actor, RANK_MORE, NULL, 0), text + 19, 1);
    if (is_synchronous)
        await(actor);
}

static void receive(struct actor *actor, int from, int tag)
{
    call(actor, RANK_RECEIVE, (const int64_t[]){ ++actor->requests, from, 0, tag }, 4);
    await(actor);
}

static int64_t value_got(const struct actor *actor)
{
    return actor->got ? g_ascii_strtoll(actor->got->str, NULL, 10) : 0;
}

static char *line_of(const char *what, int rank, int64_t value)
{
    return g_strdup_printf("%s %d %" PRId64 "\n", what, rank, value);
}

static void print(struct actor *actor, const char *what, int rank, int64_t value)
{
    add_deed(actor)->line = line_of(what, rank, value);
}

/* Each returns false after its last step. */

static bool master(struct actor *actor, int step)
{
    if (step > 0 && actor->got_tag == TAG_ASK) {
        send_value(actor, actor->got_from, TAG_TASK, ++actor->value, false);
        print(actor, "gave", actor->got_from, actor->value);
    } else if (step > 0) {
        print(actor, "got", actor->got_from, value_got(actor));
    }
    if (step == 2 * (actor->ranks - 1))
        return false;
    receive(actor, RANK_ANY, RANK_ANY);
    return true;
}

static bool worker(struct actor *actor, int step)
{
    if (step == 0) {
        send_value(actor, 0, TAG_ASK, 0, actor->rank % 2);
        receive(actor, 0, TAG_TASK);
        return true;
    }
    print(actor, "has", actor->rank, value_got(actor));
    send_value(actor, 0, TAG_RESULT, value_got(actor), actor->rank % 3 == 0);
    return false;
}

static bool link_of_chain(struct actor *actor, int step)
{
    struct task_edges inputs = task_graph_predecessors(actor->graph, actor->rank);
    struct task_edges outputs = task_graph_successors(actor->graph, actor->rank);

    actor->value = (actor->value + (step ? value_got(actor) : actor->rank)) % 1000003;
    if (step < inputs.count) {
        receive(actor, actor->rank % 2 ? RANK_ANY : inputs.at[step].task, TAG_TASK);
        return true;
    }
    for (int i = 0; i < outputs.count; i++)
        send_value(actor, outputs.at[i].task, TAG_TASK, actor->value, false);
    print(actor, "sum", actor->rank, actor->value);
    return false;
}

static void plan_step(struct actor *actor)
{
    int step = actor->step++;

    if (step == 0)
        call(actor, RANK_INIT, NULL, 0);
    if ((actor->graph ? link_of_chain : actor->rank ? worker : master)(actor, step))
        return;
    call(actor, RANK_FINALIZE, NULL, 0);
    add_deed(actor);
}

struct deed actor_act(struct actor *actor)
{
    g_autofree struct deed *deed = NULL;

    if (actor->deeds.length == 0)
        plan_step(actor);
    deed = g_queue_pop_head(&actor->deeds);
    actor->is_waiting = deed->frame.size > 0 && deed->frame.data[1] == RANK_AWAIT;
    return *deed;
}

void actor_hear(struct actor *actor, const struct frame_buffer *frames)
{
    for (size_t at = 0, size; at < frames->size; at += size) {
        struct frame in =
            frame_open(frames->data + at, size = frame_measure(frames->data + at, NULL));

        if (in.type == RANK_COMPLETE) {
            frame_get_int(&in);
            frame_get_int(&in);
            actor->got_from = (int)frame_get_int(&in);
            actor->got_tag = (int)frame_get_int(&in);
            frame_get_int(&in);
            actor->got = g_string_truncate(actor->got ? actor->got : g_string_new(NULL), 0);
        }
        if (in.type == RANK_ANSWER)
            actor->is_waiting = false;
        else
            g_string_append(actor->got, frame_get_string(&in));
    }
}

void deed_clear(struct deed *deed)
{
    frame_buffer_clear(&deed->frame);
    g_free(deed->line);
}

void actor_clear(struct actor *actor)
{
    for (struct deed *deed; (deed = g_queue_pop_head(&actor->deeds)); g_free(deed))
        deed_clear(deed);
    if (actor->got)
        g_string_free(actor->got, TRUE);
}

struct task_graph *chain_graph(int ranks)
{
    struct task_graph *graph = task_graph_new();

    for (int task = 0; task < ranks; task++) {
        g_autofree char *name = g_strdup_printf("t%d", task);

        task_graph_add_task(graph, name, 0.001 * (1 + task % 4));
        for (int i = 0; i < task % 4 && task >= 9; i++)
            task_graph_add_edge(graph, task - 9 + 3 * i + task % 3, task, 20);
    }
    task_graph_seal(graph, NULL);
    return graph;
}

/* Takes over the line. */
static bool take_line(GHashTable *lines, char *line)
{
    bool was_there = g_hash_table_remove(lines, line);

    g_free(line);
    return was_there;
}

static bool farm_agrees(int ranks, GHashTable *lines)
{
    for (int number = 1; number < ranks; number++) {
        int rank = 1;

        while (rank < ranks && !take_line(lines, line_of("gave", rank, number)))
            rank++;
        if (!take_line(lines, line_of("has", rank, number)) ||
            !take_line(lines, line_of("got", rank, number)))
            return false;
    }
    return true;
}

static bool chain_agrees(const struct task_graph *graph, GHashTable *lines)
{
    int64_t *sums = g_new0(int64_t, task_graph_size(graph));
    bool agrees = true;

    for (int task = 0; task < task_graph_size(graph); task++) {
        struct task_edges inputs = task_graph_predecessors(graph, task);

        sums[task] = task;
        for (int i = 0; i < inputs.count; i++)
            sums[task] = (sums[task] + sums[inputs.at[i].task]) % 1000003;
        agrees &= take_line(lines, line_of("sum", task, sums[task]));
    }
    g_free(sums);
    return agrees;
}

bool actors_agree(const struct task_graph *graph, int ranks, const GPtrArray *lines)
{
    g_autoptr(GHashTable) left = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < lines->len; i++) {
        if (!g_hash_table_add(left, lines->pdata[i]))
            return false;
    }
    return (graph ? chain_agrees(graph, left) : farm_agrees(ranks, left)) &&
           g_hash_table_size(left) == 0;
}
