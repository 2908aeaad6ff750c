#include "unit/plan/loss_replay.h"

#include <math.h>

enum copy { PRIMARY, BACKUP, COPIES };

/* What becomes of the data of a task that has ended on the lost machine. */
enum rule { LOST_IN_TRANSIT, SAFE_ONCE_ENDED, RULES };

struct input {
    int from;
    double arrival[COPIES][COPIES]; /* by the sender's copy, and then the receiver's */
    bool is_sent[COPIES][COPIES];
    bool was_needed[COPIES][COPIES];
};

struct actor {
    struct placement at[COPIES];
    struct input *inputs;
    int input_count;
    double last_arrival; /* of its primary's data */
    bool was_stopped_by_another;

    bool has_run[COPIES]; /* in this replay, to its end */
};

struct clash {
    const bool *one_has_run;
    const bool *other_has_run;
};

struct stage {
    const struct plan_problem *problem;
    const struct backup_plan *plan;
    struct actor *actors;
    int size;
    GArray *times;
    GArray *clashes; /* pairs of copies that overlap */

    enum rule rule;
    int lost;
    double when;
};

static const char *name_of(const struct stage *stage, int task)
{
    return task_graph_task(stage->problem->graph, task)->name;
}

/* Setting up */

static void add_input(struct stage *stage, struct actor *actor, struct task_edge edge)
{
    struct actor *sender = &stage->actors[edge.task];
    struct input *input = &actor->inputs[actor->input_count++];
    bool has_data =
        sender->at[PRIMARY].machine != NO_MACHINE && actor->at[PRIMARY].machine != NO_MACHINE;

    input->from = edge.task;
    for (int from = 0; from < COPIES; from++) {
        for (int to = 0; to < COPIES; to++) {
            double *arrival = &input->arrival[from][to];

            *arrival = sender->at[from].finish;
            if (has_data)
                *arrival += plan_edge_time(stage->problem, sender->at[from].machine,
                                           actor->at[to].machine, edge.bytes);
            input->is_sent[from][to] = !has_data || (from == PRIMARY && to == PRIMARY);
            if (from == PRIMARY)
                sender->last_arrival = MAX(sender->last_arrival, *arrival);
            g_array_append_val(stage->times, *arrival);
        }
    }
}

static void cast(struct stage *stage)
{
    for (int task = 0; task < stage->size; task++) {
        struct actor *actor = &stage->actors[task];

        actor->at[PRIMARY] = stage->plan->primaries->tasks[task];
        actor->at[BACKUP] = stage->plan->backups[task];
        for (int copy = 0; copy < COPIES; copy++) {
            g_array_append_val(stage->times, actor->at[copy].start);
            g_array_append_val(stage->times, actor->at[copy].finish);
        }
    }
    for (int task = 0; task < stage->size; task++) {
        struct task_edges edges = task_graph_predecessors(stage->problem->graph, task);

        stage->actors[task].inputs = g_new0(struct input, edges.count);
        for (int i = 0; i < edges.count; i++)
            add_input(stage, &stage->actors[task], edges.at[i]);
    }
}

static struct input *input_of(const struct stage *stage, guint message)
{
    struct backup_message sent =
        g_array_index(stage->plan->messages, struct backup_message, message);
    struct input *input = stage->actors[sent.to].inputs;

    g_assert(input);
    while (input->from != sent.from)
        input++;
    return input;
}

static void find_clashes(struct stage *stage)
{
    for (int i = 0; i < COPIES * stage->size; i++) {
        for (int j = 0; j < i; j++) {
            struct actor *one = &stage->actors[i / COPIES], *other = &stage->actors[j / COPIES];
            struct placement a = one->at[i % COPIES], b = other->at[j % COPIES];
            struct clash clash = { &one->has_run[i % COPIES], &other->has_run[j % COPIES] };

            if (a.machine != NO_MACHINE && a.machine == b.machine && a.lane == b.lane &&
                a.start < b.finish && b.start < a.finish)
                g_array_append_val(stage->clashes, clash);
        }
    }
}

/* One replay */

static bool outlives(const struct stage *stage, struct placement at, double time)
{
    return at.machine != stage->lost || time <= stage->when;
}

static bool comes(const struct stage *stage, const struct input *input, enum copy from,
                  enum copy to, double start)
{
    const struct actor *sender = &stage->actors[input->from];
    double arrival = input->arrival[from][to];

    return sender->has_run[from] && arrival <= start &&
           (stage->rule == SAFE_ONCE_ENDED ||
            (input->is_sent[from][to] && outlives(stage, sender->at[from], arrival)));
}

static bool runs(const struct stage *stage, const struct actor *actor, enum copy copy)
{
    struct placement at = actor->at[copy];

    for (int i = 0; i < actor->input_count; i++) {
        if (!comes(stage, &actor->inputs[i], PRIMARY, copy, at.start) &&
            !comes(stage, &actor->inputs[i], BACKUP, copy, at.start))
            return false;
    }
    return outlives(stage, at, at.finish);
}

static void note_needs(const struct stage *stage, struct actor *actor, enum copy copy)
{
    for (int i = 0; i < actor->input_count && stage->rule == LOST_IN_TRANSIT; i++) {
        struct input *input = &actor->inputs[i];

        for (int from = 0; from < COPIES; from++)
            input->was_needed[from][copy] |=
                !comes(stage, input, 1 - from, copy, actor->at[copy].start);
    }
}

static const char *act(const struct stage *stage, struct actor *actor)
{
    struct placement primary = actor->at[PRIMARY];
    struct placement backup = actor->at[BACKUP];

    actor->has_run[PRIMARY] = runs(stage, actor, PRIMARY);
    actor->has_run[BACKUP] =
        !actor->has_run[PRIMARY] ||
        (stage->rule == LOST_IN_TRANSIT && !outlives(stage, primary, actor->last_arrival));
    actor->was_stopped_by_another |= !actor->has_run[PRIMARY] && primary.machine != stage->lost;
    if (actor->has_run[BACKUP] && !runs(stage, actor, BACKUP))
        return "its backup cannot run";
    if (actor->has_run[BACKUP] && backup.machine != NO_MACHINE &&
        backup.start < stage->when + stage->problem->graph->detection_time)
        return "its backup starts before the loss is known";
    for (int copy = 0; copy < COPIES; copy++) {
        if (!actor->has_run[copy])
            continue;
        if (actor->at[copy].finish > stage->plan->worst_case)
            return "it ends after the worst case";
        note_needs(stage, actor, copy);
    }
    return NULL;
}

static char *replay(const struct stage *stage)
{
    const char *lost = stage->problem->machines[stage->lost].name;

    for (int i = 0; i < stage->size; i++) {
        int task = stage->problem->graph->sorted[i];
        const char *fault = act(stage, &stage->actors[task]);

        if (fault)
            return g_strdup_printf("%s: %s, if %s is lost at %g", name_of(stage, task), fault, lost,
                                   stage->when);
    }
    for (guint i = 0; i < stage->clashes->len; i++) {
        struct clash clash = g_array_index(stage->clashes, struct clash, i);

        if (*clash.one_has_run && *clash.other_has_run)
            return g_strdup_printf("two copies overlap, if %s is lost at %g", lost, stage->when);
    }
    return NULL;
}

/* All of them */

static char *replay_each_loss_at(struct stage *stage, double when)
{
    char *fault = NULL;

    stage->when = when;
    for (stage->rule = 0; stage->rule < RULES && !fault; stage->rule++) {
        for (stage->lost = 0; stage->lost < stage->problem->machine_count && !fault; stage->lost++)
            fault = replay(stage);
    }
    return fault;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The last moment before each event is the worst of those between it and the one before. */
static char *replay_each_loss(struct stage *stage)
{
    double before = -1;
    char *fault = NULL;

    g_array_sort(stage->times, compare_times);
    for (guint i = 0; i < stage->times->len && !fault; i++) {
        double time = g_array_index(stage->times, double, i);

        if (time > before && !(fault = replay_each_loss_at(stage, nextafter(time, before))))
            fault = replay_each_loss_at(stage, time);
        before = time;
    }
    return fault;
}

static char *judge_claims(const struct stage *stage)
{
    for (guint i = 0; i < stage->plan->messages->len; i++) {
        struct backup_message sent = g_array_index(stage->plan->messages, struct backup_message, i);

        if (!input_of(stage, i)->was_needed[sent.is_from_backup][sent.is_to_backup])
            return g_strdup_printf("no loss calls for a message from %s to %s",
                                   name_of(stage, sent.from), name_of(stage, sent.to));
    }
    for (int task = 0; task < stage->size; task++) {
        const struct actor *actor = &stage->actors[task];
        struct placement backup = actor->at[BACKUP];

        if (stage->plan->is_strong[task] == actor->was_stopped_by_another)
            return g_strdup_printf("%s: it is wrongly called strong, or not", name_of(stage, task));
        if (backup.machine != NO_MACHINE &&
            backup.finish != backup.start + plan_task_time(stage->problem, task, backup.machine))
            return g_strdup_printf("%s: its backup has the wrong length", name_of(stage, task));
    }
    return NULL;
}

char *loss_replay_fault(const struct plan_problem *problem, const struct backup_plan *plan)
{
    int size = task_graph_size(problem->graph);
    struct actor *actors = g_new0(struct actor, size);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) clashes = g_array_new(FALSE, FALSE, sizeof(struct clash));
    struct stage stage = { problem, plan, actors, size, times, .clashes = clashes };
    char *fault;

    cast(&stage);
    for (guint i = 0; i < plan->messages->len; i++) {
        struct backup_message sent = g_array_index(plan->messages, struct backup_message, i);

        input_of(&stage, i)->is_sent[sent.is_from_backup][sent.is_to_backup] = true;
    }
    find_clashes(&stage);
    if (!(fault = replay_each_loss(&stage)))
        fault = judge_claims(&stage);
    for (int task = 0; task < size; task++)
        g_free(actors[task].inputs);
    g_free(actors);
    return fault;
}
