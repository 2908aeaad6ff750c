#include "mpiexec/managed/roll_call.h"

#include <glib.h>

#include "base/rank_wire.h"
#include "base/text.h"

bool roll_answer_is_last(const struct roll_answer *answer, int64_t *empty_at)
{
    int64_t before = *empty_at;

    *empty_at = answer->is_empty ? answer->activity + 1 : 0;
    return before > 0 && before == *empty_at;
}

void roll_answer_add(struct roll_answer *answer, const struct waiter *waiter)
{
    int place = answer->waiter_count;

    for (; place > 0 && answer->waiters[place - 1].rank > waiter->rank; place--) {
        if (place < ROLL_MOST_WAITERS)
            answer->waiters[place] = answer->waiters[place - 1];
    }
    if (place < ROLL_MOST_WAITERS)
        answer->waiters[place] = *waiter;
    answer->waiter_count = MIN(answer->waiter_count + 1, ROLL_MOST_WAITERS);
}

struct frame_buffer roll_answer_draft(int member, const struct roll_answer *answer)
{
    const int64_t numbers[] = { answer->activity, answer->stance,      answer->running,
                                answer->blocked,  answer->waiting,     answer->is_full,
                                answer->is_empty, answer->waiter_count };
    struct frame_buffer draft = post_draft_of(TO_GLOBAL, member, POST_ANSWER, answer->wave);

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        frame_put_int(&draft, numbers[i]);
    for (int i = 0; i < answer->waiter_count; i++) {
        frame_put_int(&draft, answer->waiters[i].rank);
        frame_put_string(&draft, answer->waiters[i].call);
        frame_put_int(&draft, answer->waiters[i].peer);
        frame_put_int(&draft, answer->waiters[i].tag);
        frame_put_int(&draft, answer->waiters[i].is_replaying);
    }
    return draft;
}

struct roll_answer roll_answer_get(struct frame *in, int ranks)
{
    struct roll_answer answer = { .wave = frame_get_int(in) };

    answer.activity = frame_get_range(in, 0, INT64_MAX >> 17);
    answer.stance = frame_get_range(in, STANCE_BUSY, STANCE_STALLED);
    answer.running = (int)frame_get_range(in, 0, ranks);
    answer.blocked = (int)frame_get_range(in, 0, ranks);
    answer.waiting = (int)frame_get_range(in, 0, ranks);
    answer.is_full = frame_get_int(in);
    answer.is_empty = frame_get_int(in);
    answer.waiter_count = (int)frame_get_range(in, 0, ROLL_MOST_WAITERS);
    for (int i = 0; i < answer.waiter_count; i++) {
        struct waiter *waiter = &answer.waiters[i];

        waiter->rank = (int)frame_get_range(in, 0, ranks - 1);
        g_strlcpy(waiter->call, frame_get_string(in), sizeof waiter->call);
        xp_one_line(waiter->call);
        waiter->peer = (int)frame_get_range(in, RANK_ANY, ranks - 1);
        waiter->tag = (int)frame_get_range(in, INT32_MIN, INT32_MAX);
        waiter->is_replaying = frame_get_int(in);
    }
    return answer;
}
