#include "startd/gauge.h"

#include <stdlib.h>

enum { FIRST_BEATS = 4, BETWEEN_BEATS_US = 10 * G_USEC_PER_SEC };
/* A reading takes many bytes, or on a slow link fewer and a while. */
enum { MANY_BYTES = 4 << 20, FEWER_BYTES = 1 << 20, A_WHILE_US = 250 * 1000 };
enum { MOST_SHARERS = 64 }; /* a busy link may never fall silent */

#define LEAST_SECONDS_A_BYTE 1e-11

static void add_reading(struct gauge_series *series, double seconds)
{
    series->seconds[series->count++ % GAUGE_READINGS] = seconds;
}

static int shortest_first(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* 0 if there are none. */
static double mean_of_better_half(struct gauge_series series)
{
    size_t count = MIN(series.count, GAUGE_READINGS);
    size_t half = (count + 1) / 2;
    double mean = 0;

    qsort(series.seconds, count, sizeof *series.seconds, shortest_first);
    for (size_t i = 0; i < half; i++)
        mean += series.seconds[i] / (double)half;
    return mean;
}

static bool counts(const struct gauge *gauge, bool is_far)
{
    return is_far || !gauge->is_far;
}

static void turn_to(struct gauge *gauge, bool is_far)
{
    if (is_far != gauge->is_far)
        *gauge = (struct gauge){ .is_far = is_far };
}

/* Latency */

bool gauge_wants_beat(const struct gauge *gauge, bool is_far, int64_t now_us)
{
    return counts(gauge, is_far) &&
           (is_far != gauge->is_far || gauge->round_trips.count < FIRST_BEATS ||
            now_us - gauge->beaten_us >= BETWEEN_BEATS_US);
}

/* That within a host is too short for anyone to wait for. */
bool gauge_note_beat(struct gauge *gauge, bool is_far, int64_t asked_us, int64_t now_us)
{
    if (!counts(gauge, is_far))
        return false;
    turn_to(gauge, is_far);
    add_reading(&gauge->round_trips, (double)(now_us - asked_us) / G_USEC_PER_SEC);
    gauge->beaten_us = now_us;
    return is_far && gauge->round_trips.count == FIRST_BEATS;
}

/* Bandwidth */

static bool is_believable(const struct gauge_transfer *transfer)
{
    const struct pace *pace = &transfer->pace;

    return pace->began_us >= transfer->ordered_us && pace->ended_us <= transfer->reported_us &&
           (double)pace_duration_us(pace) / G_USEC_PER_SEC >=
               (double)pace->bytes * LEAST_SECONDS_A_BYTE;
}

static void end_sharing(struct gauge_direction *direction)
{
    int64_t bytes = direction->shared.bytes;
    int64_t duration_us = pace_duration_us(&direction->shared);

    if (bytes >= MANY_BYTES || (bytes >= FEWER_BYTES && duration_us >= A_WHILE_US))
        add_reading(&direction->readings, MAX((double)duration_us / G_USEC_PER_SEC / (double)bytes,
                                              LEAST_SECONDS_A_BYTE));
    direction->shared = (struct pace){ 0 };
    direction->sharers = 0;
}

static int64_t count_readings(const struct gauge *gauge)
{
    return gauge->in.readings.count + gauge->out.readings.count;
}

bool gauge_heeds(const struct gauge *gauge, const struct gauge_transfer *transfer)
{
    const struct gauge_direction *direction = transfer->step == STAGE_IN ? &gauge->in : &gauge->out;

    return counts(gauge, transfer->is_far) && (transfer->pace.bytes > 0 || direction->sharers > 0);
}

bool gauge_note_transfer(struct gauge *gauge, const struct gauge_transfer *transfer)
{
    struct gauge_direction *direction = transfer->step == STAGE_IN ? &gauge->in : &gauge->out;
    bool was_unknown;

    if (!gauge_heeds(gauge, transfer))
        return false;
    turn_to(gauge, transfer->is_far);
    was_unknown = count_readings(gauge) == 0;
    if (is_believable(transfer))
        pace_add(&direction->shared, transfer->pace);
    if (++direction->sharers >= MOST_SHARERS || !transfer->has_company)
        end_sharing(direction);
    return was_unknown && count_readings(gauge) > 0;
}

/* A file that passes between two jobs goes both ways. */
void gauge_publish(const struct gauge *gauge, struct classad *machine)
{
    double in_s = mean_of_better_half(gauge->in.readings);
    double out_s = mean_of_better_half(gauge->out.readings);
    double round_trip_s = mean_of_better_half(gauge->round_trips);

    if (gauge->round_trips.count >= FIRST_BEATS)
        classad_set_real(machine, "LinkLatency",
                         (double)(int64_t)(round_trip_s / 2 * G_USEC_PER_SEC + 0.5) /
                             G_USEC_PER_SEC);
    if (count_readings(gauge) > 0)
        classad_set_real(machine, "LinkBandwidth",
                         (double)(int64_t)(((in_s > 0) + (out_s > 0)) / (in_s + out_s) + 0.5));
}
