#include "agent/lanes.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "transfer/files.h"
#include "transfer/staging_steps.h"
#include "wire/workers.h"

enum {
    STALLED_MS = 5000,
    /* Each kind may take half of the descriptors, and one of it needs this many at its peak. */
    MOVERS_DESCRIPTORS = 8,
    FOLLOWERS_DESCRIPTORS = 3,
};

struct lanes {
    struct workers *workers;
    lanes_done_fn *done;
    struct task *depart;
    struct task *watch;
    GQueue shared; /* those that have an id */
    GQueue ready;  /* those with riders, and none under way */
    int room_to_move;
    int room_to_follow; /* that lasts as long as a job, so it must not take the others' room */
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
    int64_t left_ms;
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
        while ((first->rc = steps[lane->step](first->staging)) < 0 &&
               mishap_may_pass(&first->staging->mishap) &&
               files_pause(lane->stop_fd, DESCRIPTORS_PAUSE_MS))
            continue;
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

static int *room_for(const struct lane *lane)
{
    return lane->step == STAGE_FOLLOW ? &lane->lanes->room_to_follow : &lane->lanes->room_to_move;
}

/* Lining up */

static struct lane *lane_of(struct lanes *lanes, int64_t id, enum stage_step step,
                            bool is_single_file)
{
    struct lane *lane;

    for (const GList *each = lanes->shared.head; id && each; each = each->next) {
        lane = each->data;
        if (lane->id == id && lane->step == step && lane->is_single_file == is_single_file)
            return lane;
    }
    lane = g_new(struct lane, 1);
    *lane = (struct lane){ lanes, id, step, is_single_file, .link.data = lane };
    if (id)
        g_queue_push_tail_link(&lanes->shared, &lane->link);
    g_queue_push_tail(&lanes->ready, lane);
    return lane;
}

/* A convoy leaves in the next turn, so that it has all the orders that came together. */
static void line_up(struct lane *lane, struct rider *rider)
{
    g_queue_push_tail(&lane->waiting, rider);
    task_by(lane->lanes->depart, 0);
}

static void unshare_lane(struct lane *lane)
{
    if (lane->id)
        g_queue_unlink(&lane->lanes->shared, &lane->link);
    lane->id = 0;
}

/* Setting out */

static void drop_called_off(struct lane *lane)
{
    for (GList *next = lane->waiting.head; next;) {
        GList *link = next;
        struct rider *rider = link->data;

        next = next->next;
        if (rider->staging->is_called_off) {
            g_queue_delete_link(&lane->waiting, link);
            rider->rc = -1;
            set_down(lane, rider);
        }
    }
}

static void on_arrived(void *context);

static bool set_out(struct lane *lane)
{
    int most = lane->is_single_file ? 1 : TALK_LARGEST_CONVOY;

    if (*room_for(lane) == 0)
        return false;
    if ((lane->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0) {
        descriptors_ran_out(errno);
        task_by(lane->lanes->depart, xp_boot_ms() + DESCRIPTORS_PAUSE_MS);
        return false;
    }
    --*room_for(lane);
    for (; lane->count < most && lane->waiting.length > 0; lane->count++) {
        lane->under_way[lane->count] = g_queue_pop_head(&lane->waiting);
        lane->under_way[lane->count]->staging->stop_fd = lane->stop_fd;
    }
    lane->left_ms = xp_boot_ms();
    if (lane->id)
        task_by(lane->lanes->watch, lane->left_ms + STALLED_MS);
    workers_run(lane->lanes->workers, travel, on_arrived, lane);
    return true;
}

static void depart(void *context)
{
    struct lanes *lanes = context;

    for (guint left = lanes->ready.length; left > 0; left--) {
        struct lane *lane = g_queue_pop_head(&lanes->ready);

        drop_called_off(lane);
        if (lane->waiting.length == 0) {
            unshare_lane(lane);
            g_free(lane);
        } else if (!set_out(lane)) {
            g_queue_push_tail(&lanes->ready, lane);
        }
    }
}

/* One that was left behind may take long, so it goes where later convoys need not wait for it. */
static void on_arrived(void *context)
{
    struct lane *lane = context;

    close(lane->stop_fd);
    ++*room_for(lane);
    for (int i = 0; i < lane->count; i++) {
        struct rider *rider = lane->under_way[i];

        rider->staging->stop_fd = -1;
        if (lane->is_single_file || rider->staging->is_through)
            set_down(lane, rider);
        else
            line_up(lane_of(lane->lanes, lane->id, lane->step, true), rider);
    }
    lane->count = 0;
    g_queue_push_tail(&lane->lanes->ready, lane);
    depart(lane->lanes);
}

/* Stalls. Which of the riders is the cause cannot be told from here. */

static void break_up(struct lane *lane)
{
    unshare_lane(lane);
    if (!lane->is_single_file)
        eventfd_write(lane->stop_fd, 1);
    while (lane->waiting.length > 0)
        line_up(lane_of(lane->lanes, 0, lane->step, true), g_queue_pop_head(&lane->waiting));
}

static void watch(void *context)
{
    struct lanes *lanes = context;
    int64_t now_ms = xp_boot_ms();

    for (GList *next = lanes->shared.head; next;) {
        struct lane *lane = next->data;

        next = next->next;
        if (lane->count > 0 && now_ms >= lane->left_ms + STALLED_MS)
            break_up(lane);
        else if (lane->count > 0)
            task_by(lanes->watch, lane->left_ms + STALLED_MS);
    }
}

void lanes_add(struct lanes *lanes, int64_t id, struct staging *staging, void *context)
{
    enum stage_step step = staging->order.step;
    bool is_shared = id && step != STAGE_FOLLOW;
    struct rider *rider = g_new(struct rider, 1);

    *rider = (struct rider){ staging, context, 0 };
    line_up(lane_of(lanes, is_shared ? id : 0, step, !is_shared), rider);
}

void lanes_call_off(struct lanes *lanes, struct staging *staging)
{
    staging_call_off(staging);
    task_by(lanes->depart, 0);
}

struct lanes *lanes_new(struct loop *loop, lanes_done_fn *done)
{
    struct lanes *lanes = g_new(struct lanes, 1);

    *lanes = (struct lanes){
        .workers = workers_new(loop, -1),
        .done = done,
        .depart = task_new(loop, depart, lanes),
        .watch = task_new(loop, watch, lanes),
        .room_to_move = descriptors_share(2 * MOVERS_DESCRIPTORS, INT32_MAX),
        .room_to_follow = descriptors_share(2 * FOLLOWERS_DESCRIPTORS, INT32_MAX),
    };
    return lanes;
}
