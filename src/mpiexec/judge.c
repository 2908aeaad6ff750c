#include "mpiexec/judge.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

static const struct outcome failed = { OUTCOME_EXITED, .code = 1 };
static const struct outcome killed = { OUTCOME_SIGNALLED, .code = SIGKILL };

void judge_clear(struct judge *judge)
{
    g_free((char *)g_steal_pointer(&judge->verdict.outcome.reason));
}

/* Takes over the reason. */
static void decide(struct judge *judge, struct outcome outcome, int culprit, char *reason)
{
    if (judge->has_decided) {
        g_free(reason);
        return;
    }
    outcome.reason = reason;
    judge->has_decided = true;
    judge->verdict = (struct verdict){ outcome, culprit, .signal = SIGTERM };
}

void judge_decide(struct judge *judge, struct outcome outcome, enum manager_sequel sequel,
                  char *reason)
{
    bool is_first = !judge->has_decided;

    decide(judge, outcome, -1, reason);
    if (is_first)
        judge->verdict.sequel = sequel;
}

static const char *machine_of(const struct judge *judge, int member)
{
    return layout_member(judge->layout, member)->machine;
}

static struct outcome outcome_of(int status)
{
    return WIFSIGNALED(status) ? (struct outcome){ OUTCOME_SIGNALLED, .code = WTERMSIG(status) }
                               : (struct outcome){ OUTCOME_EXITED, .code = WEXITSTATUS(status) };
}

static char *deed_of(const struct judge *judge, struct rank_end end)
{
    const char *when = end.stage == RANK_CONNECTED ? " without calling MPI_Finalize"
                       : end.stage == RANK_UNCONNECTED && judge->has_seen_mpi
                           ? " without calling MPI_Init"
                           : "";

    if (WIFSIGNALED(end.status))
        return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(end.status),
                               g_strsignal(WTERMSIG(end.status)));
    return g_strdup_printf("exited with status %d%s", WEXITSTATUS(end.status), when);
}

char *judge_tell_end(const struct judge *judge, int member, struct rank_end end)
{
    g_autofree char *deed = deed_of(judge, end);

    return g_strdup_printf("rank %d on %s %s", end.rank, machine_of(judge, member), deed);
}

struct outcome judge_failure_of(struct rank_end end)
{
    return end.status ? outcome_of(end.status) : failed;
}

static void blame(struct judge *judge, struct rank_end end)
{
    int member = layout_member_of(judge->layout, end.rank);

    decide(judge, judge_failure_of(end), member, judge_tell_end(judge, member, end));
}

void judge_rank_in_mpi(struct judge *judge)
{
    judge->has_seen_mpi = true;
    if (judge->has_outsider) /* it would wait for that one for ever */
        blame(judge, judge->outsider);
}

static void judge_node(struct judge *judge, struct rank_end end)
{
    if (end.rank == 0)
        judge->decisive = end;
    if (judge->has_decided ||
        (judge->waits_for_all ? judge->ended_ranks < judge->layout->ranks : end.rank != 0))
        return;
    decide(judge, outcome_of(judge->decisive.status), -1, NULL);
    judge->verdict.is_unhurried = true;
}

/* After MPI_Finalize no rank waits for another, so the rest may finish their work. */
static void judge_rank(struct judge *judge, struct rank_end end)
{
    bool is_early = end.stage == RANK_CONNECTED ||
                    (end.stage == RANK_UNCONNECTED && (judge->has_seen_mpi || end.status));

    if (is_early || WIFSIGNALED(end.status)) {
        blame(judge, end);
        return;
    }
    if (end.status && !judge->decisive.status)
        judge->decisive = end;
    if (judge->ended_ranks < judge->layout->ranks)
        return;
    if (judge->decisive.status)
        blame(judge, judge->decisive);
    else
        decide(judge, outcome_of(0), -1, NULL);
}

void judge_rank_ended(struct judge *judge, struct rank_end end)
{
    if (end.stage != RANK_UNCONNECTED)
        judge_rank_in_mpi(judge);
    if (end.stage == RANK_UNCONNECTED && !judge->has_outsider) {
        judge->has_outsider = true;
        judge->outsider = end;
    }
    judge->ended_ranks++;
    (judge->expects_mpi || judge->has_seen_mpi ? judge_rank : judge_node)(judge, end);
}

/* An exit status has eight bits, and an abort must not look like a success. */
struct outcome judge_exit_of(int code)
{
    int status = code & UINT8_MAX;

    return (struct outcome){ OUTCOME_EXITED, .code = status || !code ? status : 1 };
}

void judge_abort(struct judge *judge, int member, int rank, int code)
{
    decide(judge, judge_exit_of(code), -1,
           g_strdup_printf("rank %d on %s called MPI_Abort with code %d", rank,
                           machine_of(judge, member), code));
}

void judge_stray(struct judge *judge, int member, enum stray stray)
{
    static const char *const deeds[] = {
        [STRAY_SINGLETON] = "started as an MPI job of its own; whatever starts the program must "
                            "keep its PMIX_* and OMPI_* variables",
        [STRAY_MPICH] = "uses MPICH or one of its kin; build the program with Open MPI",
    };

    decide(judge, failed, -1,
           g_strdup_printf("a rank on %s %s", machine_of(judge, member), deeds[stray]));
}

void judge_lost(struct judge *judge, int member, enum level level, bool is_silent)
{
    const struct layout *layout = judge->layout;
    const char *machine = machine_of(judge, member);
    const char *site = layout_member(layout, member)->site;
    g_autofree char *ranks = layout_ranks_text(
        layout, member, level == LEVEL_SITE ? layout_site_end(layout, member) : member + 1);
    char *reason;

    if (level == LEVEL_SITE && is_silent)
        reason = g_strdup_printf(
            "the host %s stopped answering, and with it the site manager of %s in %s", machine,
            ranks, site);
    else if (level == LEVEL_SITE)
        reason = g_strdup_printf("the site manager of %s in %s died on %s", ranks, site, machine);
    else if (is_silent)
        reason = g_strdup_printf("the host %s, which ran %s, stopped answering", machine, ranks);
    else
        reason = g_strdup_printf("the machine manager of %s on %s died", ranks, machine);
    decide(judge, killed, member, reason);
}

void judge_own_silence(struct judge *judge)
{
    judge_decide(judge, killed, SEQUEL_RESTART, g_strdup(MANAGER_GLOBAL_SILENT));
}

void judge_unrunnable(struct judge *judge, int member, enum obstacle obstacle, int code,
                      const char *why)
{
    if (judge->verdict.outcome.kind == OUTCOME_EXITED && !judge->verdict.outcome.reason)
        judge->has_decided = false;
    decide(judge, (struct outcome){ OUTCOME_UNRUNNABLE, code, .obstacle = obstacle }, member,
           member < 0 ? g_strdup(why)
                      : g_strdup_printf("on %s: %s", machine_of(judge, member), why));
}

void judge_asked_to_end(struct judge *judge, int signal)
{
    if (judge->has_decided)
        return;
    decide(judge, (struct outcome){ .kind = OUTCOME_INTERRUPTED }, -1, NULL);
    judge->verdict.signal = signal;
}

void judge_unheard(struct judge *judge, int signal)
{
    decide(judge, (struct outcome){ OUTCOME_SIGNALLED, .code = signal }, -1, NULL);
}
