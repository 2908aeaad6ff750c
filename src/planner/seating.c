#include "planner/seating.h"

struct seats {
    GArray *numbers;  /* by lane */
    GHashTable *used; /* lanes from 1, by number */
};

struct seating {
    const struct situation *situation;
    const struct forecast *forecast;
    GArray *machines;      /* struct seats */
    GHashTable *squatters; /* lanes from 1, by the booking of a node that came without one */
};

static struct seats *seats_of(const struct seating *seating, int machine)
{
    return &g_array_index(seating->machines, struct seats, machine);
}

int seating_machine(const struct seating *seating, const struct itinerary *itinerary,
                    const struct booking *booking)
{
    return situation_machine(seating->situation, itinerary_host_of(itinerary, booking));
}

int seating_lane(const struct seating *seating, int machine, const struct booking *booking)
{
    if (machine == NO_MACHINE)
        return NO_LANE;
    if (booking->lane == NO_LANE)
        return GPOINTER_TO_INT(g_hash_table_lookup(seating->squatters, booking)) - 1;
    return GPOINTER_TO_INT(g_hash_table_lookup(seats_of(seating, machine)->used,
                                               GINT_TO_POINTER(booking->lane))) -
           1;
}

int seating_number(const struct seating *seating, struct placement at)
{
    return g_array_index(seats_of(seating, at.machine)->numbers, int, at.lane);
}

/* Returns the lane from 1, or 0 if the machine is full or has that number. */
static int add_lane(struct seating *seating, int machine, int number)
{
    struct seats *seats = seats_of(seating, machine);

    if ((int)seats->numbers->len == seating->forecast->problem.machines[machine].lanes ||
        g_hash_table_contains(seats->used, GINT_TO_POINTER(number)))
        return 0;
    g_array_append_val(seats->numbers, number);
    g_hash_table_insert(seats->used, GINT_TO_POINTER(number), GINT_TO_POINTER(seats->numbers->len));
    return (int)seats->numbers->len;
}

static int add_any_lane(struct seating *seating, int machine)
{
    int lanes = seating->forecast->problem.machines[machine].lanes;
    int lane = 0;

    for (int number = 0; number < lanes && !lane; number++)
        lane = add_lane(seating, machine, number);
    return lane;
}

static void seat_users(struct seating *seating, const struct itinerary *itinerary, bool have_lanes)
{
    for (guint i = 0; i < itinerary->bookings->len; i++) {
        struct booking *booking = itinerary_booking(itinerary, i);
        int machine = seating_machine(seating, itinerary, booking);

        if (machine == NO_MACHINE || booking->stage == BOOKING_WAITS ||
            booking->stage == BOOKING_ENDED || have_lanes != (booking->lane != NO_LANE))
            continue;
        if (have_lanes)
            add_lane(seating, machine, booking->lane);
        else
            g_hash_table_insert(seating->squatters, booking,
                                GINT_TO_POINTER(add_any_lane(seating, machine)));
    }
}

static void seat_all_users(struct seating *seating, const struct situation *situation,
                           bool have_lanes)
{
    seat_users(seating, situation->own, have_lanes);
    for (guint i = 0; i < situation->others->len; i++)
        seat_users(seating, situation->others->pdata[i], have_lanes);
}

struct seating *seating_new(const struct situation *situation)
{
    const struct forecast *forecast = situation->forecast;
    struct seating *seating = g_new(struct seating, 1);
    int count = forecast->problem.machine_count;

    *seating =
        (struct seating){ situation, forecast, g_array_new(FALSE, FALSE, sizeof(struct seats)),
                          g_hash_table_new(NULL, NULL) };
    for (int i = 0; i < count; i++)
        g_array_append_vals(
            seating->machines,
            &(struct seats){ g_array_new(FALSE, FALSE, sizeof(int)), g_hash_table_new(NULL, NULL) },
            1);
    seat_all_users(seating, situation, true);
    seat_all_users(seating, situation, false);
    for (int i = 0; i < count; i++) {
        for (int number = 0;
             i != forecast->unsteered && number < forecast->problem.machines[i].lanes; number++)
            add_lane(seating, i, number);
    }
    return seating;
}

void seating_free(struct seating *seating)
{
    for (int i = 0; i < seating->forecast->problem.machine_count; i++) {
        g_array_unref(seats_of(seating, i)->numbers);
        g_hash_table_unref(seats_of(seating, i)->used);
    }
    g_array_unref(seating->machines);
    g_hash_table_unref(seating->squatters);
    g_free(seating);
}
