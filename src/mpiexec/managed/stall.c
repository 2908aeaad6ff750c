#include "mpiexec/managed/stall.h"

#include "base/rank_wire.h"

enum {
    PERIOD_US = 200 * 1000,
    STALLED_WAVES = 2, /* one more than the proof needs, for pieces that waited for room */
};

int64_t stall_call(struct stall *stall, int machines, int64_t now_us)
{
    if (machines == 0 || stall->missing > 0 || now_us < stall->next_us)
        return 0;
    stall->missing = machines;
    stall->sum = (struct roll_answer){ .stance = STANCE_STALLED };
    return ++stall->wave;
}

void stall_reset(struct stall *stall)
{
    stall->wave++;
    stall->missing = stall->still_waves = 0;
    stall->last.activity = -1;
}

bool stall_take_answer(struct stall *stall, const struct roll_answer *answer, int64_t now_us)
{
    struct roll_answer *sum = &stall->sum;

    if (stall->missing == 0)
        return false;
    sum->activity += answer->activity;
    sum->stance = MIN(sum->stance, answer->stance);
    sum->running += answer->running;
    sum->blocked += answer->blocked;
    sum->is_full |= answer->is_full;
    for (int i = 0; i < answer->waiter_count; i++)
        roll_answer_add(sum, &answer->waiters[i]);
    if (--stall->missing > 0)
        return false;
    stall->still_waves = sum->activity == stall->last.activity && sum->stance != STANCE_BUSY &&
                                 sum->stance == stall->last.stance
                             ? stall->still_waves + 1
                             : 0;
    stall->changed_us = stall->still_waves ? stall->changed_us : now_us;
    stall->last = *sum;
    stall->next_us = now_us + PERIOD_US;
    return true;
}

enum stall_kind stall_kind(const struct stall *stall, int unfinished_ranks)
{
    const struct roll_answer *last = &stall->last;
    bool has_uncreated = last->running + last->blocked < unfinished_ranks;

    if (stall->still_waves < STALLED_WAVES)
        return STALL_NONE;
    if (last->is_full && has_uncreated)
        return STALL_FULL;
    if (last->stance == STANCE_STALLED)
        return STALL_DEADLOCK;
    return has_uncreated ? STALL_POLLING : STALL_NONE;
}

int64_t stall_length_us(const struct stall *stall)
{
    return stall->next_us - PERIOD_US - stall->changed_us;
}

static void describe_waiter(GString *text, const struct waiter *waiter, bool peer_has_finished)
{
    g_string_append_printf(text, "%srank %d", text->len ? "; " : "", waiter->rank);
    if (waiter->is_replaying)
        g_string_append(text, ", which does not repeat the sends of its earlier life,");
    if (*waiter->call)
        g_string_append_printf(text, " waits in %s for ", waiter->call);
    else
        g_string_append(text, " waits for the message that the graph promises from ");
    if (waiter->peer == RANK_ANY)
        g_string_append(text, "any rank");
    else
        g_string_append_printf(text, "rank %d", waiter->peer);
    if (*waiter->call && waiter->tag >= 0)
        g_string_append_printf(text, " (tag %d)", waiter->tag);
    if (peer_has_finished)
        g_string_append(text, ", which has finished");
}

char *stall_describe(const struct stall *stall, int unfinished_ranks,
                     bool (*has_finished)(int rank, const void *context), const void *context)
{
    const struct roll_answer *last = &stall->last;
    GString *text = g_string_new(NULL);
    int others = unfinished_ranks - last->waiter_count;

    for (const struct waiter *each = last->waiters; each < last->waiters + last->waiter_count;
         each++)
        describe_waiter(text, each, each->peer != RANK_ANY && has_finished(each->peer, context));
    if (last->waiter_count == 0)
        g_string_append(text, "each rank that is left waits for a message that the graph promises");
    else if (others > 0)
        g_string_append_printf(text, "; %d more wait%s", others, others == 1 ? "s" : "");
    return g_string_free(text, FALSE);
}
