/* conductor_ends.c - the part of conductor.h that deals with the ends of ranks and machines, and
 * decides how the job ends. */
#include <signal.h>
#include <sys/wait.h>

#include "base/rank_wire.h"
#include "base/text.h"
#include "mpiexec/managed/conductor_internal.h"

/* With no rank finishing and no new message in between. A rank may be what kills its machines. */
enum { MOST_FRUITLESS_LOSSES = 20 };

/* How long a stall lasts before something is done about it. */
enum {
    GROWTH_PATIENCE_S = 1,
    GRAPH_PATIENCE_S = 3,
    POLLING_PATIENCE_S = 60,
    REGROWTH_PATIENCE_S = 3600
};

static const struct outcome killed = { OUTCOME_SIGNALLED, .code = SIGKILL };

static int unfinished(const struct conductor *conductor)
{
    return conductor->stage.ranks - conductor->finished;
}

static void say(const struct conductor *conductor, const char *news, const char *sequel)
{
    g_autofree char *sentence = g_strdup_printf("%s; %s", news, sequel);

    conductor->world->say(sentence, conductor->context);
}

/* For a job that would end in the same way if it resumed. Takes over the reason. */
static void give_up(struct conductor *conductor, int code, enum manager_sequel sequel, char *reason)
{
    conductor->is_hopeless |= !conductor_is_over(conductor);
    judge_decide(conductor->stage.judge, judge_exit_of(code), sequel, reason);
}

/* Ranks */

static void revive(struct conductor *conductor, int rank, int home, bool is_urgent)
{
    conductor_rewind_output(conductor, rank);
    conductor->living = MAX(conductor->living - 1, 0);
    if (conductor->recovers && !conductor_is_over(conductor) &&
        (home >= 0 || !conductor_displace(conductor, rank)))
        conductor_place(conductor, rank, home, is_urgent);
}

void conductor_count_finish(struct conductor *conductor, int member, struct rank_end end)
{
    conductor->of[end.rank].has_finished = true;
    conductor->finished++;
    conductor_note_progress(conductor, end.rank);
    conductor->fruitless_losses = 0;
    conductor->has_seen_mpi |= end.stage != RANK_UNCONNECTED;
    if (end.status && !conductor->failure.status) {
        conductor->failure = end;
        conductor->failure_member = member;
    }
}

/* Without a log, only a rank that something else has killed gives hope for a restart. */
static void on_death(struct conductor *conductor, int member, struct rank_end end,
                     bool is_blameless)
{
    struct judge *judge = conductor->stage.judge;
    int tries = conductor->stage.terms.rank_tries;
    g_autofree char *news = judge_tell_end(judge, member, end);
    bool was_killed = is_blameless || (WIFSIGNALED(end.status) && WTERMSIG(end.status) == SIGKILL);

    if (!conductor->recovers) {
        judge_decide(judge, judge_failure_of(end), was_killed ? SEQUEL_RESTART : SEQUEL_BY_POLICY,
                     g_steal_pointer(&news));
    } else if (is_blameless) {
        revive(conductor, end.rank, -1, true);
    } else if (++conductor->of[end.rank].deaths < tries) {
        say(conductor, news, "it is created again");
        revive(conductor, end.rank, member, true);
    } else {
        judge_decide(judge, judge_failure_of(end), SEQUEL_BY_POLICY,
                     g_strdup_printf("%s, on try %d of %d", news, tries, tries));
    }
}

static void forget(struct conductor *conductor, struct post *post, int rank)
{
    int leader = conductor->world->leader_of(post->from, conductor->context);

    post->fields.bad = post->fields.bad || dealer_forget(conductor->dealer, leader, rank) < 0;
}

void conductor_on_end(struct conductor *conductor, struct post *post)
{
    struct rank_end end = { .rank = conductor_get_rank(conductor, post) };
    bool is_blameless;

    end.status = (int)frame_get_range(&post->fields, 0, UINT16_MAX);
    end.stage = frame_get_range(&post->fields, RANK_UNCONNECTED, RANK_FINALIZED);
    is_blameless = frame_get_int(&post->fields);
    forget(conductor, post, end.rank);
    if (post->fields.bad)
        return;
    if (post->kind == POST_FINISHED) {
        conductor_count_finish(conductor, post->from, end);
        conductor_close_output(conductor, end.rank, end.status);
    } else if (!conductor_is_over(conductor)) {
        on_death(conductor, post->from, end, is_blameless);
    }
}

void conductor_on_abort(struct conductor *conductor, struct post *post)
{
    int rank = conductor_get_rank(conductor, post);

    conductor->is_hopeless |= !conductor_is_over(conductor);
    judge_abort(conductor->stage.judge, post->from, rank,
                (int)frame_get_range(&post->fields, INT32_MIN, INT32_MAX));
}

void conductor_on_fault(struct conductor *conductor, struct post *post)
{
    static const char *const advice[] = {
        [RANK_FAULT_ERROR] = "",
        [RANK_FAULT_UNSUPPORTED] = "; run the program in native mode",
        [RANK_FAULT_DIVERGED] = " when it was created again; recovery needs what a rank sends to "
                                "depend only on what it receives, so set mpi_recovery = false",
    };
    int rank = conductor_get_rank(conductor, post);
    enum rank_fault fault = frame_get_range(&post->fields, RANK_FAULT_ERROR, RANK_FAULT_DIVERGED);
    int code = (int)frame_get_range(&post->fields, INT32_MIN, INT32_MAX);
    g_autofree char *deed = g_strndup(frame_get_string(&post->fields), sizeof(struct xp_error));

    give_up(conductor, code ? code : 1,
            fault == RANK_FAULT_UNSUPPORTED ? SEQUEL_NONE : SEQUEL_BY_POLICY,
            g_strdup_printf("rank %d %s%s", rank, xp_one_line(deed), advice[fault]));
    if (fault == RANK_FAULT_DIVERGED &&
        conductor->has_resumed) /* it may have had the wrong input */
        conductor->is_hopeless = false;
}

/* Machines and sites */

void conductor_lose_machine(struct conductor *conductor, const char *news)
{
    conductor->machines--;
    stall_reset(&conductor->stall);
    if (!news || conductor_is_over(conductor))
        return;
    if (!conductor->recovers)
        judge_decide(conductor->stage.judge, killed, SEQUEL_RESTART, g_strdup(news));
    else if (++conductor->fruitless_losses >= MOST_FRUITLESS_LOSSES)
        judge_decide(conductor->stage.judge, killed, SEQUEL_BY_POLICY,
                     g_strdup_printf("%s, after %d such losses with no progress", news,
                                     MOST_FRUITLESS_LOSSES - 1));
    else
        say(conductor, news, "its unfinished ranks go elsewhere");
}

static void adopt(struct conductor *conductor, int rank, size_t index)
{
    if (!conductor->recovers)
        judge_decide(conductor->stage.judge, killed, SEQUEL_RESTART, g_strdup("a manager died"));
    revive(conductor, rank, -1, index < URGENT_ORPHANS);
}

void conductor_on_orphans(struct conductor *conductor, struct post *post)
{
    size_t count = frame_get_count(&post->fields);

    for (size_t i = 0; i < count && !post->fields.bad; i++) {
        int rank = conductor_get_rank(conductor, post);

        forget(conductor, post, rank);
        if (!post->fields.bad)
            adopt(conductor, rank, i);
    }
}

void conductor_lose_site(struct conductor *conductor, int leader)
{
    g_autoptr(GArray) ranks = dealer_lose(conductor->dealer, leader);

    for (guint i = 0; i < ranks->len; i++)
        adopt(conductor, g_array_index(ranks, int, i), i);
}

/* The job */

static bool has_finished(int rank, const void *conductor)
{
    return ((const struct conductor *)conductor)->of[rank].has_finished;
}

static char *tell_waits(const struct conductor *conductor)
{
    return stall_describe(&conductor->stall, unfinished(conductor), has_finished, conductor);
}

/* The graph may be of another input, or an input may wait for a synchronous send to its rank. */
static void waive_inputs(struct conductor *conductor)
{
    g_autofree char *waits = tell_waits(conductor);

    say(conductor, waits, "the graph does not fit, so ranks no longer wait for their inputs");
    conductor->waives_inputs = true;
    dealer_waive_inputs(conductor->dealer);
    conductor->world->send(post_draft(TO_MACHINES, 0, POST_WAIVE), conductor->context);
    stall_reset(&conductor->stall);
}

/* More slots may be on their way, and a job that has had more may well get them back. Ranks that
 * poll may be computing in between. */
static void judge_full_host(struct conductor *conductor, int64_t length_s)
{
    bool has_shrunk = dealer_load(conductor->dealer).turns < conductor->most_turns;
    bool polls = conductor->stall.last.stance == STANCE_SPINNING;
    g_autofree char *news =
        g_strdup_printf("%d ranks are blocked and a host can hold no more", conductor->living);
    g_autofree char *waits = NULL;

    if (length_s < (polls ? POLLING_PATIENCE_S : GROWTH_PATIENCE_S))
        return;
    if (has_shrunk && length_s < REGROWTH_PATIENCE_S) {
        if (!conductor->has_told_of_waiting)
            say(conductor, news, "the job waits for the slots that it had");
        conductor->has_told_of_waiting = true;
        return;
    }
    waits = tell_waits(conductor);
    judge_decide(conductor->stage.judge, judge_exit_of(1), SEQUEL_NONE,
                 g_strdup_printf("%s, so give the slots more memory or raise mpi_max_blocked: %s",
                                 news, waits));
}

static void judge_stall(struct conductor *conductor)
{
    enum stall_kind kind = stall_kind(&conductor->stall, unfinished(conductor));
    int64_t length_s = stall_length_us(&conductor->stall) / G_USEC_PER_SEC;
    bool may_waive =
        conductor->course && !conductor->waives_inputs && conductor_uncreated(conductor) > 0;
    g_autofree char *waits = NULL;

    if (may_waive &&
        (kind == STALL_DEADLOCK || (kind == STALL_POLLING && length_s >= GRAPH_PATIENCE_S))) {
        waive_inputs(conductor);
    } else if (kind == STALL_DEADLOCK) {
        waits = tell_waits(conductor);
        give_up(conductor, 1, SEQUEL_BY_POLICY, g_strdup_printf("deadlock: %s", waits));
    } else if (kind == STALL_FULL) {
        judge_full_host(conductor, length_s);
    }
}

void conductor_on_answer(struct conductor *conductor, struct post *post)
{
    struct roll_answer answer = roll_answer_get(&post->fields, conductor->stage.ranks);

    if (post->fields.bad || answer.wave != conductor->stall.wave)
        return;
    if (stall_take_answer(&conductor->stall, &answer, conductor_now_us(conductor))) {
        conductor->living = conductor->stall.last.running + conductor->stall.last.blocked;
        if (!conductor->has_begun || conductor->feeds.length > 0 ||
            dealer_is_busy(conductor->dealer) || conductor_has_displaced(conductor))
            stall_reset(&conductor->stall);
        judge_stall(conductor);
    }
    conductor->world->answered(post->from, &answer, conductor->context);
}

static void conclude(struct conductor *conductor)
{
    struct judge *judge = conductor->stage.judge;
    struct rank_end failure = conductor->failure;
    char *reason = NULL;

    if (failure.status)
        reason = conductor->failure_member >= 0
                     ? judge_tell_end(judge, conductor->failure_member, failure)
                     : g_strdup_printf("rank %d exited with status %d in an earlier attempt",
                                       failure.rank, WEXITSTATUS(failure.status));
    judge->has_seen_mpi = conductor->has_seen_mpi;
    give_up(conductor, WEXITSTATUS(failure.status), SEQUEL_BY_POLICY, reason);
}

void conductor_look_for_end(struct conductor *conductor)
{
    int64_t wave;

    if (conductor->has_begun && unfinished(conductor) == 0)
        conclude(conductor);
    else if (!conductor->recovers && conductor_has_displaced(conductor))
        judge_decide(conductor->stage.judge, killed, SEQUEL_RESTART,
                     g_strdup("the log ended while lost ranks waited for a host"));
    else if ((wave =
                  stall_call(&conductor->stall, conductor->machines, conductor_now_us(conductor))))
        conductor->world->send(post_draft_of(TO_MACHINES, 0, POST_CALL, wave), conductor->context);
}

int conductor_uncreated(const struct conductor *conductor)
{
    return MAX(unfinished(conductor) - conductor->living, 0);
}

int conductor_finished(const struct conductor *conductor)
{
    return conductor->finished;
}

bool conductor_leaves_rescue(const struct conductor *conductor)
{
    const struct verdict *verdict = &conductor->stage.judge->verdict;

    /* A reader such as head has had enough. */
    if (verdict->outcome.kind == OUTCOME_SIGNALLED && !verdict->outcome.reason &&
        verdict->outcome.code == SIGPIPE && !conductor->has_resumed)
        return false;
    return conductor->stage.journal && journal_is_of_use(conductor->stage.journal) &&
           (!conductor->is_hopeless || verdict->outcome.kind == OUTCOME_UNRUNNABLE);
}
