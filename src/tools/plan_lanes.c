#include "tools/plan_lanes.h"

#include "base/order.h"

enum { MOST_LANES_WITH_IDLE_ONES = 24 };

static int compare_bars(const void *one, const void *other)
{
    const struct placement *a = &((const struct chart_bar *)one)->at;
    const struct placement *b = &((const struct chart_bar *)other)->at;

    if (a->machine != b->machine)
        return a->machine - b->machine;
    return a->lane != b->lane ? a->lane - b->lane : XP_ORDER(a->start, b->start);
}

static GArray *sorted_bars(const struct schedule *schedule)
{
    GArray *bars = g_array_new(FALSE, FALSE, sizeof(struct chart_bar));

    for (int i = 0; i < schedule->summary.tasks; i++) {
        const struct scheduled_task *task = schedule_task(schedule, i);
        struct chart_bar copies[] = {
            { .task = task, .at = task->at },
            { .task = task, .at = task->backup, .is_backup = true },
        };

        g_array_append_vals(bars, copies, schedule->request.has_backups ? 2 : 1);
    }
    g_array_sort(bars, compare_bars);
    return bars;
}

static void give_track(struct chart_bar *bar, double free_from[static MOST_BACKUP_TRACKS])
{
    while (bar->track < MOST_BACKUP_TRACKS - 1 && free_from[bar->track] > bar->at.start)
        bar->track++;
    bar->shares_track = free_from[bar->track] > bar->at.start;
    free_from[bar->track] = MAX(free_from[bar->track], bar->at.finish);
}

/* Takes the lane's bars from *next on. */
static struct chart_lane gather_lane(GArray *bars, unsigned *next, int machine, int lane)
{
    struct chart_lane made = { .machine = machine, .lane = lane };
    double free_from[MOST_BACKUP_TRACKS] = { 0 };

    for (; *next < bars->len; ++*next) {
        struct chart_bar *bar = &g_array_index(bars, struct chart_bar, *next);

        if (bar->at.machine != machine || bar->at.lane != lane)
            break;
        if (made.bar_count++ == 0)
            made.bars = bar;
        if (bar->is_backup) {
            give_track(bar, free_from);
            made.backup_tracks = MAX(made.backup_tracks, bar->track + 1);
        }
    }
    return made;
}

struct chart_lanes chart_lanes_of(const struct schedule *schedule)
{
    const struct plan_batch *batch = schedule->batch;
    struct chart_lanes made = { g_array_new(FALSE, FALSE, sizeof(struct chart_lane)),
                                sorted_bars(schedule) };
    bool shows_idle = plan_batch_count_lanes(batch) <= MOST_LANES_WITH_IDLE_ONES;
    unsigned next = 0;

    for (int machine = 0; machine < (int)batch->machines->len; machine++) {
        for (int i = 0; i < plan_batch_machine(batch, machine)->lanes; i++) {
            struct chart_lane lane = gather_lane(made.bars, &next, machine, i);

            if (lane.bar_count > 0 || shows_idle)
                g_array_append_val(made.lanes, lane);
        }
    }
    return made;
}

void chart_lanes_clear(struct chart_lanes *lanes)
{
    g_array_unref(lanes->lanes);
    g_array_unref(lanes->bars);
}
