#include "plan/backup_draft.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/backup_lanes.h"
#include "plan/task_order.h"

/* The data of a predecessor's backup. */
struct late_input {
    int task;
    double arrival;
};

struct offer {
    struct placement at;
    double overdue;
    double risk;
    bool is_shunned;
};

struct pass {
    const struct cost_table *costs;
    const struct backup_tactic *tactic;
    struct backup_draft draft;
    struct backup_lanes *lanes;
    int words;
    /* A set for each task. Until its backup is placed, that may be too large. */
    uint64_t *threats;
    int primaries; /* how many are placed, in the tactic's order */
    int backups;
    bool *has_backup;

    /* Of the task at hand */
    const double *times; /* by machine */
    uint64_t *possible;
    uint64_t *trial;
    GArray *late_inputs;
};

static const struct offer no_offer = { .at.machine = NO_MACHINE };

static uint64_t *threats_of(const struct pass *pass, int task)
{
    return pass->threats + (size_t)task * pass->words;
}

static void clear_set(const struct pass *pass, uint64_t *set)
{
    memset(set, 0, pass->words * sizeof *set);
}

static void take_up(struct pass *pass, int task)
{
    pass->times = cost_table_times(pass->costs, task);
    clear_set(pass, pass->possible);
    for (int machine = 0; machine < pass->costs->machine_count; machine++) {
        if (isfinite(pass->times[machine]))
            machine_set_add(pass->possible, machine);
    }
}

/* Inputs */

static double late_arrival(const struct pass *pass, struct task_edge input, int machine)
{
    if (!pass->has_backup[input.task])
        return INFINITY;
    return backup_arrival(pass->costs, &pass->draft.backups[input.task], machine, input.bytes);
}

static double primaries_arrival(const struct pass *pass, int task, int machine)
{
    struct task_edges inputs = pass->costs->inputs[task];
    double latest = machine == NO_MACHINE ? 0 : pass->costs->problem->now;

    for (int i = 0; i < inputs.count; i++) {
        double arrival = backup_arrival(pass->costs, &pass->draft.primaries[inputs.at[i].task],
                                        machine, inputs.at[i].bytes);

        latest = MAX(latest, arrival);
    }
    return latest;
}

/* From the backups that may run when this task's does. */
static double backups_arrival(const struct pass *pass, int task, int machine)
{
    struct task_edges inputs = pass->costs->inputs[task];
    double latest = 0;

    for (int i = 0; i < inputs.count; i++) {
        if (machine_set_meets(threats_of(pass, task), threats_of(pass, inputs.at[i].task),
                              pass->words))
            latest = fmax(latest, late_arrival(pass, inputs.at[i], machine));
    }
    return latest;
}

static void find_threats(const struct pass *pass, int task, struct placement at, uint64_t *threats)
{
    struct task_edges inputs = pass->costs->inputs[task];

    clear_set(pass, threats);
    if (at.machine != NO_MACHINE)
        machine_set_add(threats, at.machine);
    for (int i = 0; i < inputs.count; i++) {
        if (late_arrival(pass, inputs.at[i], at.machine) > at.start)
            machine_set_add_all(threats, threats_of(pass, inputs.at[i].task), pass->words);
    }
}

/* Offers */

static struct offer offer_of(const struct pass *pass, struct placement at, double due)
{
    const struct plan_machine *machine = &pass->costs->problem->machines[at.machine];

    return (struct offer){
        at,
        .overdue = at.finish > due ? at.finish - due : 0,
        .risk = pass->tactic->ignores_risk ? 0 : machine->failure_rate * pass->times[at.machine],
    };
}

static bool beats(struct offer offer, struct offer other)
{
    int risks = backup_compare_sums(offer.risk, other.risk);

    if (other.at.machine == NO_MACHINE)
        return true;
    if (offer.overdue != other.overdue)
        return offer.overdue < other.overdue;
    if (risks)
        return risks < 0;
    if (offer.is_shunned != other.is_shunned)
        return other.is_shunned;
    return offer.at.finish < other.at.finish;
}

/* As if the machine were idle. */
static struct placement at_once(const struct pass *pass, int machine, double ready)
{
    return (struct placement){ machine, 0, ready, ready + pass->times[machine] };
}

/* Backups */

/* When its primary's data has arrived. Its successors have no machines yet, so this allows for any.
 */
static double handover(const struct pass *pass, int task)
{
    const struct placement *primary = &pass->draft.primaries[task];
    struct task_edges outputs = pass->costs->outputs[task];
    double most_bytes = -1;
    double latest = primary->finish;

    for (int i = 0; i < outputs.count; i++) {
        if (!pass->costs->is_milestone[outputs.at[i].task])
            most_bytes = MAX(most_bytes, outputs.at[i].bytes);
    }
    for (int machine = 0; most_bytes >= 0 && machine < pass->costs->machine_count; machine++)
        latest = fmax(latest, backup_arrival(pass->costs, primary, machine, most_bytes));
    return latest;
}

static struct placement choose_backup(const struct pass *pass, int task)
{
    const uint64_t *threats = threats_of(pass, task);
    double due = pass->tactic->due[task].backup;
    double called = handover(pass, task) + pass->costs->problem->graph->detection_time;
    struct offer best = no_offer;

    for (int machine = 0; machine < pass->costs->machine_count; machine++) {
        struct offer offer;
        double ready;

        if (!machine_set_has(pass->possible, machine) || machine_set_has(threats, machine) ||
            !beats(offer_of(pass, at_once(pass, machine, called), due), best))
            continue;
        ready = fmax(primaries_arrival(pass, task, machine), backups_arrival(pass, task, machine));
        offer = offer_of(pass,
                         backup_lanes_find(pass->lanes, machine, fmax(ready, called),
                                           pass->times[machine], threats),
                         due);
        if (beats(offer, best))
            best = offer;
    }
    return best.at;
}

static struct placement milestone_at(double time)
{
    return (struct placement){ NO_MACHINE, 0, time, time };
}

static void place_backup(struct pass *pass, int task)
{
    struct placement primary = pass->draft.primaries[task];
    struct placement *backup = &pass->draft.backups[task];

    find_threats(pass, task, primary, threats_of(pass, task));
    pass->has_backup[task] = true;
    if (primary.machine == NO_MACHINE) {
        *backup = milestone_at(fmax(primary.finish, backups_arrival(pass, task, NO_MACHINE)));
        return;
    }
    take_up(pass, task);
    *backup = choose_backup(pass, task);
    backup_lanes_book(pass->lanes, *backup, threats_of(pass, task));
}

static void place_backups(struct pass *pass)
{
    while (pass->backups < pass->primaries)
        place_backup(pass, pass->tactic->order[pass->backups++]);
}

/* Primaries */

static bool are_bearable(const struct pass *pass, const uint64_t *threats)
{
    int most = pass->tactic->most_threats;

    return !machine_set_covers(threats, pass->possible, pass->words) &&
           (!most || machine_set_size(threats, pass->words) <= most);
}

static int compare_latest_first(const void *a, const void *b)
{
    double left = ((const struct late_input *)a)->arrival;
    double right = ((const struct late_input *)b)->arrival;

    return (left < right) - (left > right);
}

/* The earliest time from `ready` on at which a primary there has bearable threats. */
static double bearable_start(const struct pass *pass, int task, int machine, double ready)
{
    struct task_edges inputs = pass->costs->inputs[task];
    GArray *late_inputs = g_array_set_size(pass->late_inputs, inputs.count);
    struct late_input *late = (struct late_input *)late_inputs->data;
    int count = 0;

    for (int i = 0; i < inputs.count; i++) {
        late[count] =
            (struct late_input){ inputs.at[i].task, late_arrival(pass, inputs.at[i], machine) };
        count += late[count].arrival > ready;
    }
    if (count > 1)
        qsort(late, count, sizeof *late, compare_latest_first);
    clear_set(pass, pass->trial);
    machine_set_add(pass->trial, machine);
    for (int i = 0; i < count; i++) {
        machine_set_add_all(pass->trial, threats_of(pass, late[i].task), pass->words);
        if (!are_bearable(pass, pass->trial))
            return late[i].arrival;
    }
    return ready;
}

static struct offer primary_offer(const struct pass *pass, int task, struct placement at)
{
    const struct backup_tactic *tactic = pass->tactic;
    struct offer offer = offer_of(pass, at, tactic->due[task].primary);

    offer.is_shunned = (tactic->guide && tactic->guide[task].machine != at.machine) ||
                       (tactic->is_spare && tactic->is_spare[at.machine]);
    return offer;
}

static struct placement choose_primary(const struct pass *pass, int task, bool may_wait)
{
    struct offer best = no_offer;

    for (int machine = 0; machine < pass->costs->machine_count; machine++) {
        struct offer offer;
        double ready;

        if (!machine_set_has(pass->possible, machine) ||
            (pass->tactic->must_follow && pass->tactic->guide[task].machine != machine))
            continue;
        ready = primaries_arrival(pass, task, machine);
        if (!beats(primary_offer(pass, task, at_once(pass, machine, ready)), best))
            continue;
        if (may_wait)
            ready = bearable_start(pass, task, machine, ready);
        offer = primary_offer(
            pass, task, backup_lanes_find(pass->lanes, machine, ready, pass->times[machine], NULL));
        if (beats(offer, best))
            best = offer;
    }
    return best.at;
}

/* Backups are put off for as long as may be, since they would be in the primaries' way. */
static struct placement settle_primary(struct pass *pass, int task)
{
    struct placement at;

    take_up(pass, task);
    at = choose_primary(pass, task, false);
    find_threats(pass, task, at, pass->trial);
    if (are_bearable(pass, pass->trial))
        return at;
    place_backups(pass);
    take_up(pass, task);
    return choose_primary(pass, task, true);
}

static void place_primary(struct pass *pass, int task)
{
    struct placement *at = &pass->draft.primaries[task];

    if (pass->costs->is_milestone[task]) {
        *at = milestone_at(primaries_arrival(pass, task, NO_MACHINE));
    } else {
        *at = settle_primary(pass, task);
        backup_lanes_book(pass->lanes, *at, NULL);
    }
    find_threats(pass, task, *at, threats_of(pass, task));
    pass->primaries++;
}

/* The whole */

/* Tasks without deadlines must not get in the way of the backups of those before them. */
static bool is_last_due(const struct pass *pass, int place)
{
    const struct backup_tactic *tactic = pass->tactic;

    return place + 1 < pass->costs->size && isfinite(tactic->due[tactic->order[place]].backup) &&
           isinf(tactic->due[tactic->order[place + 1]].backup);
}

static void pass_clear(struct pass *pass)
{
    backup_lanes_free(pass->lanes);
    g_free(pass->threats);
    g_free(pass->has_backup);
    g_free(pass->possible);
    g_free(pass->trial);
    g_array_unref(pass->late_inputs);
}

struct backup_draft backup_draft_make(const struct cost_table *costs,
                                      const struct backup_tactic *tactic)
{
    int size = costs->size;
    int words = machine_set_words(costs->machine_count);
    struct pass pass = {
        .costs = costs,
        .tactic = tactic,
        .draft = { g_new0(struct placement, size), g_new0(struct placement, size) },
        .lanes = backup_lanes_new(costs->problem),
        .words = words,
        .threats = g_new(uint64_t, (size_t)size * words),
        .has_backup = g_new0(bool, size),
        .possible = g_new(uint64_t, words),
        .trial = g_new(uint64_t, words),
        .late_inputs = g_array_new(FALSE, FALSE, sizeof(struct late_input)),
    };

    for (int i = 0; i < size; i++) {
        place_primary(&pass, tactic->order[i]);
        if (tactic->is_eager || is_last_due(&pass, i))
            place_backups(&pass);
    }
    place_backups(&pass);
    pass_clear(&pass);
    return pass.draft;
}

void backup_draft_clear(struct backup_draft *draft)
{
    g_clear_pointer(&draft->primaries, g_free);
    g_clear_pointer(&draft->backups, g_free);
}

struct task_plan *backup_plan_of_copies(const struct cost_table *costs, struct placement *copies)
{
    struct task_key *keys = g_new(struct task_key, costs->size);
    struct task_plan *plan = g_new(struct task_plan, 1);

    *plan = (struct task_plan){ copies, .size = costs->size };
    for (int task = 0; task < costs->size; task++) {
        keys[task] = (struct task_key){ copies[task].start, copies[task].finish };
        plan->makespan = MAX(plan->makespan, copies[task].finish);
    }
    plan->order = task_order_new(costs, keys);
    g_free(keys);
    return plan;
}
