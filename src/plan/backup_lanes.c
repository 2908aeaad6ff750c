#include "plan/backup_lanes.h"

#include <math.h>

/* A search looks at so many bookings from its start, and at so many before the lane's end. */
enum { MOST_LOOKS = 32 };

struct booking {
    double start;
    double finish;
    double reach; /* the latest finish of this one and those before it */
    const uint64_t *threats;
    bool is_taken; /* by an earlier plan */
};

struct backup_lanes {
    const struct plan_problem *problem;
    int words;
    GPtrArray **of; /* by machine: for each lane up to its last in use, its bookings by start */
};

static struct booking *bookings_of(const GArray *lane)
{
    return (struct booking *)lane->data;
}

/* Finding */

static guint first_that_reaches(const GArray *lane, double time)
{
    guint low = 0;

    for (guint high = lane->len; low < high;) {
        guint middle = low + (high - low) / 2;

        if (bookings_of(lane)[middle].reach > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool may_share(const struct backup_lanes *lanes, const uint64_t *threats,
                      const struct booking *other)
{
    return threats && other->threats && !machine_set_meets(threats, other->threats, lanes->words);
}

static double earliest_start(const struct backup_lanes *lanes, const GArray *lane, double start,
                             double length, const uint64_t *threats)
{
    const struct booking *all = bookings_of(lane);
    double margin = length * lanes->problem->margin;
    guint first = first_that_reaches(lane, start);

    for (guint i = first; i < lane->len && all[i].start < start + length + margin; i++) {
        if (i == first + MOST_LOOKS && i + MOST_LOOKS < lane->len) {
            i = lane->len - MOST_LOOKS;
            start = MAX(start, all[i].reach);
        } else if ((all[i].is_taken || all[i].start < start + length) &&
                   !may_share(lanes, threats, &all[i])) {
            start = MAX(start, all[i].finish);
        }
    }
    return start;
}

struct placement backup_lanes_find(const struct backup_lanes *lanes, int machine, double ready,
                                   double length, const uint64_t *threats)
{
    const GPtrArray *used = lanes->of[machine];
    struct placement best = { machine, .start = INFINITY };

    for (int lane = 0; lane < lanes->problem->machines[machine].lanes && best.start > ready;
         lane++) {
        double start = lane < (int)used->len
                           ? earliest_start(lanes, used->pdata[lane], ready, length, threats)
                           : ready;

        if (start < best.start) {
            best.lane = lane;
            best.start = start;
        }
    }
    best.finish = best.start + length;
    return best;
}

/* Booking */

static GArray *lane_of(struct backup_lanes *lanes, struct placement at)
{
    GPtrArray *used = lanes->of[at.machine];

    while ((int)used->len <= at.lane)
        g_ptr_array_add(used, g_array_new(FALSE, FALSE, sizeof(struct booking)));
    return used->pdata[at.lane];
}

/* Primaries that touch become one booking, so that a search passes them in one step. */
static bool continues(const struct booking *booking, const struct booking *before)
{
    return before->finish == booking->start && !before->threats && !booking->threats &&
           before->is_taken == booking->is_taken;
}

static void insert(GArray *lane, struct booking booking)
{
    guint place = first_that_reaches(lane, booking.start);
    struct booking *all = bookings_of(lane);

    while (place < lane->len && all[place].start < booking.start)
        place++;
    booking.reach = place > 0 ? all[place - 1].reach : 0;
    if (place > 0 && continues(&booking, &all[place - 1]))
        all[--place].finish = booking.finish;
    else
        all = bookings_of(g_array_insert_val(lane, place, booking));
    for (; place < lane->len && all[place].reach < booking.finish; place++)
        all[place].reach = booking.finish;
}

void backup_lanes_book(struct backup_lanes *lanes, struct placement at, const uint64_t *threats)
{
    insert(lane_of(lanes, at), (struct booking){ at.start, at.finish, .threats = threats });
}

/* The whole */

struct backup_lanes *backup_lanes_new(const struct plan_problem *problem)
{
    struct backup_lanes *lanes = g_new(struct backup_lanes, 1);

    *lanes = (struct backup_lanes){ problem, machine_set_words(problem->machine_count),
                                    g_new(GPtrArray *, problem->machine_count) };
    for (int machine = 0; machine < problem->machine_count; machine++)
        lanes->of[machine] = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int i = 0; i < problem->taken_count; i++) {
        struct placement at = problem->taken[i];

        if (at.machine == NO_MACHINE)
            continue;
        at.lane %= problem->machines[at.machine].lanes;
        insert(lane_of(lanes, at), (struct booking){ at.start, at.finish, .is_taken = true });
    }
    return lanes;
}

void backup_lanes_free(struct backup_lanes *lanes)
{
    for (int machine = 0; machine < lanes->problem->machine_count; machine++)
        g_ptr_array_unref(lanes->of[machine]);
    g_free(lanes->of);
    g_free(lanes);
}
