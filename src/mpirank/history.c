/* A record is one number, `value * RECORD_KINDS + kind`. Those of findings are followed by `value`
 * more numbers, and that of a name by a string. */
#include "mpirank/history.h"

enum record_kind {
    RECORD_REQUESTS = HISTORY_REQUESTS,
    RECORD_PROBE = HISTORY_PROBE,
    RECORD_FAILURES, /* how many */
    RECORD_STEP,     /* the microseconds since the last reading */
    RECORD_REPEATS,  /* how many more readings were the same */
    RECORD_NAME,
    RECORD_KINDS,
};

enum {
    QUESTION_RECORDS = 1 << RECORD_REQUESTS | 1 << RECORD_PROBE | 1 << RECORD_FAILURES,
    CLOCK_RECORDS = 1 << RECORD_STEP | 1 << RECORD_REPEATS,
    FULL_SIZE = 4 << 10,
    PAUSE_US = 2,
    HASTE_PER_US = 8192,
    MOST_HASTE = 1000 * HASTE_PER_US,
};

struct record {
    enum record_kind kind;
    int64_t value;
    struct frame rest;
};

static struct record read_record(struct frame *in)
{
    int64_t head = frame_get_range(in, 0, INT64_MAX);
    struct record record = { head % RECORD_KINDS, head / RECORD_KINDS, *in };

    if (record.kind == RECORD_NAME)
        frame_get_string(in);
    if (record.kind == RECORD_REQUESTS || record.kind == RECORD_PROBE) {
        for (int64_t i = 0; i < record.value && !in->bad; i++)
            frame_get_int(in);
    }
    record.rest.end = in->at;
    return record;
}

static bool find_record(struct frame *in, unsigned kinds, struct record *record)
{
    while (in->at != in->end) {
        *record = read_record(in);
        if (!in->bad && kinds & 1U << record->kind)
            return true;
    }
    return false;
}

void history_relive(struct history *history, const void *bytes, size_t size)
{
    history->past = (struct frame){ .at = bytes, .end = (const unsigned char *)bytes + size };
    history->questions.past = history->past;
    history->clock.past = history->past;
}

void history_clear(struct history *history)
{
    frame_buffer_clear(&history->gathered);
    *history = (struct history){ 0 };
}

/* One track has run out. Both ended at the same moment, so the other must have too. */
static enum history_answer leave_past(struct history_track *other, unsigned kinds)
{
    struct record record;

    return other->run_left > 0 || find_record(&other->past, kinds, &record) ? HISTORY_DIVERGED
                                                                            : HISTORY_OPEN;
}

enum history_answer history_recall(struct history *history, enum history_question question,
                                   struct frame *found)
{
    struct history_track *track = &history->questions;
    struct record record;

    if (track->run_left == 0) {
        if (!find_record(&track->past, QUESTION_RECORDS, &record))
            return leave_past(&history->clock, CLOCK_RECORDS);
        if (record.kind != RECORD_FAILURES) {
            *found = record.rest;
            return (int)record.kind == (int)question ? HISTORY_KNOWN : HISTORY_DIVERGED;
        }
        track->run_left = record.value;
    }
    track->run_left--;
    return HISTORY_FAILED;
}

enum history_answer history_recall_clock(struct history *history, int64_t *time_us)
{
    struct history_track *track = &history->clock;
    struct record record;

    if (track->run_left > 0)
        track->run_left--;
    else if (!find_record(&track->past, CLOCK_RECORDS, &record))
        return leave_past(&history->questions, QUESTION_RECORDS);
    else if (record.kind == RECORD_STEP)
        history->shown_us += record.value;
    else
        track->run_left = record.value - 1;
    *time_us = history->shown_us;
    return HISTORY_KNOWN;
}

const char *history_recall_name(const struct history *history)
{
    struct frame past = history->past;
    struct record record;

    return find_record(&past, 1U << RECORD_NAME, &record) ? frame_get_string(&record.rest) : NULL;
}

/* Numbers can only be put in a frame, so the records gather in one, whose header is not taken. */
static void put_record(struct history *history, enum record_kind kind, int64_t value)
{
    if (history->gathered.size == 0)
        frame_begin(&history->gathered, 0);
    frame_put_int(&history->gathered, value * RECORD_KINDS + kind);
}

static void end_run(struct history *history, struct history_track *track, enum record_kind kind)
{
    if (track->run_made > 0)
        put_record(history, kind, track->run_made);
    track->run_made = 0;
}

void history_note_failure(struct history *history)
{
    history->questions.run_made++;
}

void history_note_found(struct history *history, enum history_question question,
                        const int64_t *numbers, size_t count)
{
    end_run(history, &history->questions, RECORD_FAILURES);
    put_record(history, (enum record_kind)question, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        frame_put_int(&history->gathered, numbers[i]);
}

int64_t history_note_clock(struct history *history, int64_t now_us)
{
    bool has_paused = now_us - history->read_us > PAUSE_US;
    int64_t step_us = now_us - history->shown_us;

    history->read_us = now_us;
    history->haste =
        has_paused ? history->haste / 2 : history->haste + (history->haste < MOST_HASTE);
    if (step_us > (has_paused ? 0 : history->haste / HASTE_PER_US)) {
        end_run(history, &history->clock, RECORD_REPEATS);
        put_record(history, RECORD_STEP, step_us);
        history->shown_us = now_us;
    } else {
        history->clock.run_made++;
    }
    return history->shown_us;
}

void history_note_name(struct history *history, const char *name)
{
    put_record(history, RECORD_NAME, 0);
    frame_put_string(&history->gathered, name);
}

bool history_is_full(const struct history *history)
{
    return history->gathered.size >= FULL_SIZE;
}

const void *history_take(struct history *history, size_t *size)
{
    end_run(history, &history->questions, RECORD_FAILURES);
    end_run(history, &history->clock, RECORD_REPEATS);
    *size = history->gathered.size ? history->gathered.size - FRAME_HEADER_SIZE : 0;
    history->gathered.size = 0;
    return *size ? history->gathered.data + FRAME_HEADER_SIZE : NULL;
}
