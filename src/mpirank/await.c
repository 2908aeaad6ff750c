#include "mpirank/await.h"

#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "mpirank/fault.h"
#include "mpirank/link.h"

struct question {
    const char *call;
    bool blocks;
    struct history *history; /* NULL if there can be only one answer, or nobody will ask again */
};

struct request_list {
    MPI_Request *at;
    size_t count;
};

static struct request_list orphans;

static struct question question_of(const struct call *call, bool blocks, bool has_choice)
{
    return (struct question){ call->name, blocks,
                              has_choice || !blocks ? link_open()->history : NULL };
}

static enum history_answer recall(const struct question *question, enum history_question kind,
                                  struct frame *found)
{
    enum history_answer answer =
        question->history ? history_recall(question->history, kind, found) : HISTORY_OPEN;

    if (answer == HISTORY_DIVERGED || (answer == HISTORY_FAILED && question->blocks))
        fault_diverged(question->call);
    return answer;
}

/* No numbers mean that nothing was found. */
static void note(const struct question *question, enum history_question kind,
                 const int64_t *numbers, size_t count)
{
    if (question->history && count == 0) {
        history_note_failure(question->history);
    } else if (question->history) {
        history_note_found(question->history, kind, numbers, count);
        link_remember();
    }
}

static struct frame_buffer *begin_asking(enum rank_frame type, const struct question *question)
{
    struct frame_buffer *out = question->blocks ? link_begin(type) : link_begin_poll(type);

    frame_put_string(out, question->call);
    return out;
}

/* Requests */

/* Reports tend to come in the order of the list, so the search goes on from the last find. */
static size_t find_request(struct request_list list, size_t from, int64_t number)
{
    size_t tried = 0;

    while (tried < list.count && list.at[(from + tried) % list.count]->number != number)
        tried++;
    link_expect(tried < list.count);
    return tried < list.count ? (from + tried) % list.count : 0;
}

static bool ask_about(const struct question *question, struct request_list list,
                      enum rank_wish wish)
{
    struct frame_buffer *out = begin_asking(RANK_AWAIT, question);
    struct frame in;
    size_t place = 0;
    bool is_met;

    frame_put_int(out, wish);
    frame_put_int(out, question->blocks);
    frame_put_int(out, (int64_t)list.count);
    for (size_t i = 0; i < list.count; i++)
        frame_put_int(out, list.at[i]->number);
    for (in = link_read(); in.type == RANK_COMPLETE; in = link_read()) {
        place = find_request(list, place, frame_get_int(&in));
        request_complete(list.at[place], &in);
    }
    is_met = frame_get_int(&in);
    link_expect(in.type == RANK_ANSWER && !in.bad && (is_met || !question->blocks));
    return is_met;
}

/* What is noted is their places in the list, which are smaller numbers than their own. */
static void note_complete(const struct question *question, struct request_list list)
{
    int64_t *places = xp_alloc(list.count * sizeof *places);
    size_t count = 0;

    for (size_t i = 0; i < list.count; i++) {
        if (list.at[i]->state == REQUEST_COMPLETE)
            places[count++] = (int64_t)i;
    }
    note(question, HISTORY_REQUESTS, places, count);
    free(places);
}

/* Narrows the list to those that an earlier life found complete, and waits for them. */
static void relive_requests(const char *call, struct request_list list, enum rank_wish wish,
                            struct frame *places)
{
    size_t count = 0;

    while (places->at != places->end) {
        int64_t place = frame_get_range(places, (int64_t)count, (int64_t)list.count - 1);

        if (places->bad)
            fault_diverged(call);
        list.at[count++] = list.at[place];
    }
    if ((wish == RANK_WISH_ALL && count != list.count) || (wish == RANK_WISH_ONE && count != 1))
        fault_diverged(call);
    list.count = count;
    ask_about(&(struct question){ .call = call, .blocks = true }, list, RANK_WISH_ALL);
}

static bool settle_pending(const struct call *call, struct request_list pending,
                           enum rank_wish wish, bool blocks)
{
    struct question question =
        question_of(call, blocks, wish != RANK_WISH_ALL && pending.count > 1);
    struct frame places;
    enum history_answer answer = recall(&question, HISTORY_REQUESTS, &places);
    bool is_met = answer == HISTORY_KNOWN;

    if (answer == HISTORY_KNOWN)
        relive_requests(call->name, pending, wish, &places);
    if (answer == HISTORY_OPEN) {
        is_met = ask_about(&question, pending, wish);
        if (question.history)
            note_complete(&question, pending);
    }
    return is_met;
}

static size_t part_count(MPI_Request request)
{
    return request->operands ? request->comm->size : 1;
}

/* The manager knows a reduction only by its operands. */
static struct request_list pending_among(const MPI_Request *requests, size_t count)
{
    struct request_list pending = { 0 };
    size_t room = 0;

    for (size_t i = 0; i < count; i++)
        room += part_count(requests[i]);
    pending.at = xp_alloc(room * sizeof *pending.at);
    for (size_t i = 0; i < count; i++) {
        MPI_Request parts = requests[i]->operands ? requests[i]->operands : requests[i];

        for (size_t part = 0; part < part_count(requests[i]); part++) {
            if (parts[part].state == REQUEST_PENDING)
                pending.at[pending.count++] = &parts[part];
        }
    }
    return pending;
}

void await_adopt(MPI_Request request)
{
    orphans.at = xp_realloc(orphans.at, (orphans.count + 1) * sizeof *orphans.at);
    orphans.at[orphans.count++] = request;
}

static void tend_orphans(const struct call *call)
{
    struct request_list pending;
    size_t left = 0;

    if (orphans.count == 0)
        return;
    pending = pending_among(orphans.at, orphans.count);
    settle_pending(call, pending, RANK_WISH_SOME, false);
    free(pending.at);
    for (size_t i = 0; i < orphans.count; i++) {
        if (orphans.at[i]->state == REQUEST_PENDING)
            orphans.at[left++] = orphans.at[i];
        else
            request_free(orphans.at[i]);
    }
    orphans.count = left;
}

static bool await_parts(const struct call *call, const MPI_Request *requests, size_t count,
                        enum rank_wish wish, bool blocks)
{
    struct request_list pending = pending_among(requests, count);
    bool is_met = settle_pending(call, pending, wish, blocks);

    if (is_met)
        tend_orphans(call);
    free(pending.at);
    for (size_t i = 0; i < count; i++)
        request_fold(requests[i]);
    return is_met;
}

static size_t count_pending(const MPI_Request *requests, size_t count)
{
    size_t pending = 0;

    for (size_t i = 0; i < count; i++)
        pending += requests[i]->state == REQUEST_PENDING;
    return pending;
}

/* The manager may meet a wish with an operand that does not yet complete its reduction. */
bool await_requests(const struct call *call, const MPI_Request *requests, size_t count,
                    enum rank_wish wish, bool blocks)
{
    size_t pending = count_pending(requests, count);
    bool is_met = true;

    while (is_met && pending > 0 && count_pending(requests, count) == pending)
        is_met = await_parts(call, requests, count, pending == 1 ? RANK_WISH_ALL : wish, blocks);
    link_flush();
    return is_met;
}

void await_finish(struct call *call, MPI_Request request, MPI_Status *status)
{
    await_requests(call, &request, 1, RANK_WISH_ALL, true);
    request_finish(call, request, status);
}

/* Probes */

static bool probe(const struct question *question, MPI_Comm comm, int source, int tag,
                  MPI_Status *found)
{
    struct frame_buffer *out = begin_asking(RANK_PROBE, question);
    struct frame in;
    bool is_met;

    frame_put_int(out, question->blocks);
    frame_put_int(out, request_wire_source(comm, source));
    frame_put_int(out, comm->context);
    frame_put_int(out, tag);
    in = link_read();
    is_met = frame_get_int(&in);
    if (is_met) {
        found->MPI_SOURCE = group_rank_of(comm->group, frame_get_range(&in, 0, INT_MAX));
        found->MPI_TAG = frame_get_range(&in, 0, INT_MAX);
        found->_ucount = frame_get_range(&in, 0, INT64_MAX);
    }
    link_expect(in.type == RANK_ANSWER && !in.bad && (is_met || !question->blocks));
    return is_met;
}

static void relive_probe(const struct call *call, int source, int tag, struct frame *past,
                         MPI_Status *found)
{
    int sender = frame_get_range(past, 0, call->comm->size - 1);

    if (past->bad || (source != MPI_ANY_SOURCE && source != sender))
        fault_diverged(call->name);
    probe(&(struct question){ .call = call->name, .blocks = true }, call->comm, sender, tag, found);
}

bool await_message(const struct call *call, int source, int tag, bool blocks, MPI_Status *found)
{
    struct question question = question_of(call, blocks, source == MPI_ANY_SOURCE);
    struct frame past;
    enum history_answer answer;
    bool is_met;

    *found = status_empty(source);
    if (source == MPI_PROC_NULL)
        return true;
    answer = recall(&question, HISTORY_PROBE, &past);
    is_met = answer == HISTORY_KNOWN;
    if (answer == HISTORY_KNOWN)
        relive_probe(call, source, tag, &past, found);
    if (answer == HISTORY_OPEN) {
        is_met = probe(&question, call->comm, source, tag, found);
        note(&question, HISTORY_PROBE, &(int64_t){ found->MPI_SOURCE }, is_met);
    }
    if (is_met)
        tend_orphans(call);
    return is_met;
}
