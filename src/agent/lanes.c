#include "agent/lanes.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "transfer/staging_steps.h"
#include "wire/workers.h"

struct lanes {
    struct workers *workers;
    lanes_done_fn *done;
    struct task *depart;
    GQueue all;
};

struct rider {
    struct staging *staging;
    void *context;
    int rc;
};

struct lane {
    struct lanes *lanes;
    int64_t id;
    enum stage_step step;
    bool is_single_file; /* its riders go one at a time, each by itself */
    GQueue waiting;
    struct rider *under_way[TALK_LARGEST_CONVOY];
    int count;   /* of those */
    int stop_fd; /* which they share */
    GList link;
};

static void travel(void *context)
{
    static int (*const steps[])(struct staging *) = {
        [STAGE_IN] = staging_fetch_inputs,
        [STAGE_FOLLOW] = staging_follow_streams,
        [STAGE_OUT] = staging_send_outputs,
    };
    struct lane *lane = context;
    struct rider *first = lane->under_way[0];
    struct convoy convoy = { .count = lane->count };

    if (lane->is_single_file) {
        first->rc = steps[lane->step](first->staging);
        return;
    }
    for (int i = 0; i < lane->count; i++)
        convoy.members[i] = lane->under_way[i]->staging;
    (lane->step == STAGE_IN ? staging_fetch_together : staging_send_together)(&convoy);
}

static void set_down(const struct lane *lane, struct rider *rider)
{
    lane->lanes->done(rider->context, rider->rc);
    g_free(rider);
}

static void board(struct lane *lane)
{
    int room = lane->is_single_file ? 1 : TALK_LARGEST_CONVOY;
    struct rider *next;

    while (lane->count < room && (next = g_queue_pop_head(&lane->waiting))) {
        if (next->staging->is_called_off) {
            next->rc = -1;
            set_down(lane, next);
        } else {
            lane->under_way[lane->count++] = next;
        }
    }
}

static void on_arrived(void *context);

static void set_out(struct lane *lane)
{
    if ((lane->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        g_error("cannot make an eventfd");
    for (int i = 0; i < lane->count; i++)
        lane->under_way[i]->staging->stop_fd = lane->stop_fd;
    workers_run(lane->lanes->workers, travel, on_arrived, lane);
}

/* May free the lane. */
static void move_on(struct lane *lane)
{
    board(lane);
    if (lane->count > 0) {
        set_out(lane);
        return;
    }
    if (lane->id)
        g_queue_unlink(&lane->lanes->all, &lane->link);
    g_free(lane);
}

static struct lane *lane_of(struct lanes *lanes, int64_t id, enum stage_step step,
                            bool is_single_file)
{
    struct lane *lane;

    for (const GList *each = lanes->all.head; id && each; each = each->next) {
        lane = each->data;
        if (lane->id == id && lane->step == step && lane->is_single_file == is_single_file)
            return lane;
    }
    lane = g_new(struct lane, 1);
    *lane = (struct lane){ lanes, id, step, is_single_file, .link.data = lane };
    if (id)
        g_queue_push_tail_link(&lanes->all, &lane->link);
    return lane;
}

/* A convoy leaves in the next turn, so that it has all the orders that came together. */
static void line_up(struct lane *lane, struct rider *rider)
{
    g_queue_push_tail(&lane->waiting, rider);
    task_by(lane->lanes->depart, 0);
}

/* One that was left behind may take long, so it goes where later convoys need not wait for it. */
static void on_arrived(void *context)
{
    struct lane *lane = context;

    close(lane->stop_fd);
    for (int i = 0; i < lane->count; i++) {
        struct rider *rider = lane->under_way[i];

        rider->staging->stop_fd = -1;
        if (lane->is_single_file || rider->staging->is_through)
            set_down(lane, rider);
        else
            line_up(lane_of(lane->lanes, lane->id, lane->step, true), rider);
    }
    lane->count = 0;
    move_on(lane);
}

static void depart(void *context)
{
    struct lanes *lanes = context;

    for (GList *next = lanes->all.head; next;) {
        struct lane *lane = next->data;

        next = next->next;
        if (lane->count == 0)
            move_on(lane);
    }
}

void lanes_add(struct lanes *lanes, int64_t id, struct staging *staging, void *context)
{
    enum stage_step step = staging->order.step;
    struct rider *rider = g_new(struct rider, 1);
    struct lane *own;

    *rider = (struct rider){ staging, context, 0 };
    if (id && step != STAGE_FOLLOW) {
        line_up(lane_of(lanes, id, step, false), rider);
        return;
    }
    own = lane_of(lanes, 0, step, true);
    g_queue_push_tail(&own->waiting, rider);
    move_on(own);
}

/* The host's slots bound its threads. */
struct lanes *lanes_new(struct loop *loop, lanes_done_fn *done)
{
    struct lanes *lanes = g_new(struct lanes, 1);

    *lanes = (struct lanes){ workers_new(loop, -1), done, .depart = task_new(loop, depart, lanes) };
    return lanes;
}
