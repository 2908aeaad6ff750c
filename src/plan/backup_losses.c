/* The earlier a machine is lost, the more it stops. So for one machine, one time for each copy says
 * all: it is stopped, or called for, if the loss comes before that. */
#include "plan/backup_losses.h"

#include <math.h>

#include "plan/backup_draft.h"

static const double never = -INFINITY;

enum { PRIMARY_TO_BACKUP = 1, BACKUP_TO_PRIMARY = 2, BACKUP_TO_BACKUP = 4 };

struct way {
    double arrival;  /* from primary to primary */
    bool is_covered; /* the data of the sender's backup is in time for the primary too */
    guint8 needs;
};

struct study {
    const struct cost_table *costs;
    const struct placement *primaries;
    const struct placement *backups;
    struct backup_losses losses;
    struct way *ways; /* for each input of each task, in the graph's sorted order */

    /* By task, for the machine at hand */
    int lost;
    double *called_before;
};

static void survey(struct study *study, int task, struct way *ways)
{
    const struct cost_table *costs = study->costs;
    struct task_edges inputs = costs->inputs[task];
    struct placement primary = study->primaries[task];
    double *safe = study->losses.safe;

    safe[task] = primary.finish;
    for (int i = 0; i < inputs.count; i++) {
        int from = inputs.at[i].task;
        double bytes = inputs.at[i].bytes;
        double at_backup =
            backup_arrival(costs, &study->primaries[from], study->backups[task].machine, bytes);

        ways[i] = (struct way){
            .arrival = backup_arrival(costs, &study->primaries[from], primary.machine, bytes),
            .is_covered = backup_arrival(costs, &study->backups[from], primary.machine, bytes) <=
                          primary.start,
        };
        safe[from] = fmax(safe[from], fmax(ways[i].arrival, at_backup));
    }
}

/* For a primary that is not on the lost machine. */
static double missed_before(const struct study *study, int from, const struct way *way)
{
    return study->primaries[from].machine == study->lost ? way->arrival
                                                         : study->called_before[from];
}

static void suffer(struct study *study, int task, struct way *ways)
{
    struct task_edges inputs = study->costs->inputs[task];
    bool is_lost = study->primaries[task].machine == study->lost;
    double called = is_lost ? study->losses.safe[task] : never;

    for (int i = 0; i < inputs.count && !is_lost; i++) {
        if (!ways[i].is_covered)
            called = fmax(called, missed_before(study, inputs.at[i].task, &ways[i]));
    }
    study->called_before[task] = called;
    if (called > never)
        machine_set_add(study->losses.threats + (size_t)task * study->losses.words, study->lost);
    for (int i = 0; i < inputs.count; i++) {
        int from = inputs.at[i].task;

        if (called > study->called_before[from])
            ways[i].needs |= PRIMARY_TO_BACKUP;
        if (called > never && study->called_before[from] > never)
            ways[i].needs |= BACKUP_TO_BACKUP;
        if (!is_lost && missed_before(study, from, &ways[i]) > called)
            ways[i].needs |= BACKUP_TO_PRIMARY;
    }
}

static void list_messages(struct study *study, int task, struct way *ways)
{
    struct task_edges inputs = study->costs->inputs[task];

    for (int i = 0; i < inputs.count && study->primaries[task].machine != NO_MACHINE; i++) {
        int from = inputs.at[i].task;

        for (int need = PRIMARY_TO_BACKUP; need <= BACKUP_TO_BACKUP; need *= 2) {
            struct backup_message message = { from, task, need != PRIMARY_TO_BACKUP,
                                              need != BACKUP_TO_PRIMARY };

            if (ways[i].needs & need && study->primaries[from].machine != NO_MACHINE)
                g_array_append_val(study->losses.messages, message);
        }
    }
}

static void visit_tasks(struct study *study, void (*visit)(struct study *, int, struct way *))
{
    const struct cost_table *costs = study->costs;
    struct way *ways = study->ways;

    for (int i = 0; i < costs->size; i++) {
        visit(study, costs->sorted[i], ways);
        ways += costs->inputs[costs->sorted[i]].count;
    }
}

struct backup_losses backup_losses_of(const struct cost_table *costs,
                                      const struct backup_plan *plan)
{
    int size = costs->size;
    int words = machine_set_words(costs->machine_count);
    struct study study = { costs, plan->primaries->tasks, .backups = plan->backups };

    study.ways = g_new(struct way, task_graph_edge_count(costs->problem->graph) + 1);
    study.called_before = g_new(double, size);
    study.losses.words = words;
    study.losses.threats = g_new0(uint64_t, (size_t)size * words);
    study.losses.safe = g_new(double, size);
    study.losses.messages = g_array_new(FALSE, FALSE, sizeof(struct backup_message));
    visit_tasks(&study, survey);
    for (study.lost = 0; study.lost < costs->machine_count; study.lost++)
        visit_tasks(&study, suffer);
    visit_tasks(&study, list_messages);
    g_free(study.ways);
    g_free(study.called_before);
    return study.losses;
}

void backup_losses_clear(struct backup_losses *losses)
{
    g_free(losses->threats);
    g_free(losses->safe);
    g_clear_pointer(&losses->messages, g_array_unref);
}
