#include "simulation/models/payload.h"

#include <stdlib.h>
#include <string.h>

#include "base/channel.h"
#include "base/rank_wire.h"
#include "client/own_job.h"
#include "mpiexec/machine.h"
#include "simulation/chance.h"
#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"
#include "simulation/promises.h"
#include "simulation/story.h"
#include "simulation/tally.h"

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static int exit_code_by_chance(const struct work *work)
{
    return work->failure_odds && chance_one_in(work->failure_odds) ? 1 + chance_below(3) : 0;
}

static void compute(const struct work *work)
{
    int64_t span_us = chance_between(work->span_us / 2, work->span_us);

    /* Those that were sent ahead of it then go back. */
    if (span_us < 20 * MILLISECOND && chance_one_in(60))
        span_us = chance_scaled(100 * MILLISECOND, 2 * SECOND);
    process_sleep(span_us);
}

/* Its exit code must not pass for a success. */
static void wind_down(int signal UNUSED)
{
    self->handlers[SIGTERM] = SIG_IGN;
    process_sleep(chance_scaled(100, 3 * SECOND));
    process_exit(0);
}

static void choose_manners(void)
{
    static void (*const manners[])(int) = { SIG_DFL, SIG_DFL, SIG_IGN, wind_down };

    self->handlers[SIGTERM] = CHANCE_OF(manners);
}

static int linger(int argc UNUSED, char **argv UNUSED)
{
    self->group = self->pid;
    promises_note_offspring();
    process_wait(NEVER);
    return 0;
}

/* As `xjob set`, which a full disk may refuse. */
static bool set_value(void)
{
    struct classad *values = classad_new();
    struct xp_error err;
    int rc;

    classad_set_int(values, "Value", promises_run_number());
    if ((rc = own_job_set(values, &err)) < 0)
        story("cannot set its value: %s", err.text);
    classad_unref(values);
    return rc == 0;
}

/* A run that fails may have set its value too. */
static int run_activity(const struct work *work)
{
    bool sets_first = chance_one_in(2);

    if (sets_first && !set_value())
        return 1;
    compute(work);
    return sets_first || set_value() ? exit_code_by_chance(work) : 1;
}

static int run_job(int argc UNUSED, char **argv)
{
    static const struct program offspring = { "offspring", .main = linger };
    struct work *work = work_numbered(number(argv[1]));

    promises_note_job(work, number(argv[2]));
    if (chance_one_in(10))
        process_start(&offspring, self->host);
    choose_manners();
    if (work->plot)
        return run_activity(work);
    compute(work);
    return exit_code_by_chance(work);
}

/* A POST script mostly passes on how the jobs went. */
static int run_script(int argc UNUSED, char **argv)
{
    struct work *work = work_numbered(number(argv[1]));
    bool is_post = strcmp(argv[3], "POST") == 0;
    int jobs_result = is_post ? number(argv[4]) : 0;

    if (strcmp(argv[3], "HOLD") == 0)
        TALLY("Workflow: a HOLD script ran");
    else
        promises_note_script(work, number(argv[2]), is_post, jobs_result);
    process_sleep(chance_scaled(500, SECOND));
    return jobs_result && !chance_one_in(3) ? 1 : exit_code_by_chance(work);
}

/* Ranks */

static int run_native_rank(const struct work *work, struct rank *rank)
{
    promises_note_rank(rank->number);
    choose_manners();
    rank->stage = RANK_CONNECTED;
    compute(work);
    rank->stage = chance_one_in(4) && exit_code_by_chance(work) ? RANK_CONNECTED : RANK_FINALIZED;
    return rank->stage == RANK_FINALIZED ? 0 : 1;
}

static struct frame_buffer *say(struct channel *manager, enum rank_frame type)
{
    frame_begin(&manager->out, type);
    frame_put_int(&manager->out, 0);
    frame_put_int(&manager->out, 0);
    return &manager->out;
}

static struct frame hear(struct channel *manager)
{
    struct frame in;

    channel_flush(manager);
    while (channel_next(manager, &in, NULL) == 0) {
        if (channel_fill(manager) < 0)
            process_exit(1);
    }
    return in;
}

static void send_value(struct channel *manager, int to, int64_t value)
{
    struct frame_buffer *out = say(manager, RANK_SEND);

    frame_put_int(out, 0);
    frame_put_int(out, to);
    frame_put_int(out, 0);
    frame_put_int(out, 0);
    frame_put_int(out, sizeof value);
    frame_put_bytes(out, &value, sizeof value);
}

static int64_t receive_value(struct channel *manager, int request, int from)
{
    struct frame_buffer *out = say(manager, RANK_RECEIVE);
    struct frame in;
    int64_t value;
    size_t size;

    frame_put_int(out, request);
    frame_put_int(out, from);
    frame_put_int(out, 0);
    frame_put_int(out, 0);
    frame_put_string(say(manager, RANK_AWAIT), "MPI_Recv");
    frame_put_int(out, RANK_WISH_ALL);
    frame_put_int(out, true);
    frame_put_int(out, 1);
    frame_put_int(out, request);
    in = hear(manager);
    for (int skipped = 0; skipped < 5; skipped++)
        frame_get_int(&in);
    memcpy(&value, frame_get_bytes(&in, &size), sizeof value);
    hear(manager);
    return value;
}

/* In each round, every rank passes a value to the next. A life that replays must get the same. */
static int run_managed_rank(const struct work *work)
{
    enum { ROUNDS = 2 };
    struct channel manager = { .fd = RANK_SOCKET_FD };
    struct frame welcome;
    int rank;
    int size;

    say(&manager, RANK_INIT);
    welcome = hear(&manager);
    rank = (int)frame_get_int(&welcome);
    size = (int)frame_get_int(&welcome);
    promises_note_rank(rank);
    for (int round = 1; round <= ROUNDS; round++) {
        int before = (rank + size - 1) % size;

        compute(work);
        send_value(&manager, (rank + 1) % size, round * size + rank);
        promises_note_message(receive_value(&manager, round, before), round * size + before);
    }
    say(&manager, RANK_FINALIZE);
    channel_flush(&manager);
    return 0;
}

static int run_rank(int argc UNUSED, char **argv)
{
    const struct work *work = work_numbered(number(argv[1]));

    return work->kind == WORK_MANAGED ? run_managed_rank(work)
                                      : run_native_rank(work, self->context);
}

const struct program job_program = { "job", .main = run_job };
const struct program rank_program = { "rank", .main = run_rank };
const struct program script_program = { "script", .main = run_script };
