#include "mpiexec/managed/load.h"

#include <math.h>
#include <string.h>

enum { PERIOD_US = 100 * 1000 };

#define FIELDS_OF(load)                                                                            \
    {                                                                                              \
        &(load).turns, &(load).hunger, &(load).backlog.count, &(load).backlog.cost,                \
            &(load).backlog.due_count, &(load).backlog.due_cost, &(load).running_cost,             \
            &(load).blocked_cost, &(load).rate, &(load).rate_bound, &(load).tickets                \
    }

int64_t load_rate(double cost_per_second)
{
    return (int64_t)ceil(fmin(cost_per_second, 1e15));
}

struct frame_buffer load_draft(int member, const struct load *load)
{
    const int64_t *fields[] = FIELDS_OF(*load);
    struct frame_buffer draft = post_draft(TO_NEIGHBOUR, member, POST_LOAD);

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        frame_put_int(&draft, MAX(*fields[i], 0));
    return draft;
}

struct load load_get(struct frame *in)
{
    struct load load;
    int64_t *fields[] = FIELDS_OF(load);

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        *fields[i] = frame_get_range(in, 0, INT64_MAX / 2);
    return load;
}

/* Near the end of a queue, each rank counts. */
static bool is_urgent(const struct load *told, const struct load *load)
{
    return load->turns != told->turns || load->hunger != told->hunger ||
           load->tickets != told->tickets ||
           (load->backlog.due_count != told->backlog.due_count &&
            MIN(load->backlog.due_count, told->backlog.due_count) <= load->turns);
}

bool load_is_news(struct load_teller *teller, const struct load *load, int64_t now_us)
{
    bool is_time = now_us >= teller->next_us;
    bool is_news = is_urgent(&teller->told, load) ||
                   (is_time && memcmp(load, &teller->told, sizeof *load) != 0);

    if (is_time)
        teller->next_us = now_us + PERIOD_US;
    if (is_news)
        teller->told = *load;
    return is_news;
}
