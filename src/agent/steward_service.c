#include "agent/steward_service.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/nursery.h"
#include "base/log.h"
#include "base/process.h"

struct steward {
    struct agent *agent;
    void *workflow; /* its id */
    GPid pid;
    struct event *exit;
};

/* One that was killed could not end its scripts. Until it is reaped, its session's id is its own.
 */
static void on_exit_of(evutil_socket_t fd, short what XP_UNUSED, void *context)
{
    struct steward *steward = context;
    siginfo_t end = { 0 };

    waitid(P_PID, steward->pid, &end, WEXITED | WNOWAIT);
    if (end.si_code != CLD_EXITED)
        process_kill_session(steward->pid);
    waitpid(steward->pid, NULL, 0);
    if (g_hash_table_lookup(steward->agent->stewards, steward->workflow) == steward)
        g_hash_table_remove(steward->agent->stewards, steward->workflow);
    agent_end_work(steward->agent);
    event_free(steward->exit);
    close(fd);
    g_free(steward);
}

/* Not SIGKILL, since it has scripts to end. */
static void set_up_child(void *context XP_UNUSED)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

struct birth {
    int workflow;
    GPid pid; /* negative if it failed */
    struct xp_error *err;
};

static void give_birth(void *context)
{
    struct birth *birth = context;
    g_autofree char *id = g_strdup_printf("%d", birth->workflow);
    char *words[] = { process_path_beside("xpool-steward", birth->err), id, NULL };
    g_autoptr(GError) error = NULL;

    if (words[0] && !g_spawn_async(NULL, words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, set_up_child, NULL,
                                   &birth->pid, &error))
        birth->pid = xp_fail(birth->err, "%s", error->message);
    free(words[0]);
}

static int start(struct agent *agent, int workflow, struct xp_error *err)
{
    struct steward steward = { agent, .workflow = GINT_TO_POINTER(workflow) };
    struct birth birth = { workflow, -1, err };
    struct steward *kept;
    int fd;

    nursery_run(agent->nursery, give_birth, &birth);
    if ((steward.pid = birth.pid) < 0)
        return -1;
    if ((fd = pidfd_open(steward.pid, 0)) < 0) {
        xp_fail_errno(err, "cannot watch it");
        kill(steward.pid, SIGKILL);
        waitpid(steward.pid, NULL, 0);
        return -1;
    }
    kept = g_memdup2(&steward, sizeof steward);
    kept->exit = event_new(loop_base(agent->loop), fd, EV_READ, on_exit_of, kept);
    event_add(kept->exit, NULL);
    g_hash_table_insert(agent->stewards, kept->workflow, kept);
    agent_begin_work(agent);
    return 0;
}

int steward_service_order(struct frame *in, void *context)
{
    struct agent *agent = context;
    int workflow = (int)frame_get_range(in, 1, INT32_MAX);
    bool is_wanted = frame_get_int(in);
    const struct steward *earlier = g_hash_table_lookup(agent->stewards, GINT_TO_POINTER(workflow));
    struct xp_error err;

    if (in->bad)
        return -1;
    if (earlier && is_wanted) /* no script may run beside itself */
        process_kill_session(earlier->pid);
    else if (earlier)
        kill(earlier->pid, SIGTERM);
    if (is_wanted && start(agent, workflow, &err) < 0)
        xp_log("agent: cannot start the steward of workflow %d: %s", workflow, err.text);
    return 0;
}
