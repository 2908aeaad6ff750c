#include "supervisor/supervisor.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/process.h"
#include "config/pool_dir.h"
#include "supervisor/log_keeper.h"
#include "wire/daemon.h"
#include "wire/folders.h"
#include "wire/local_socket.h"

enum {
    YOUNG_MS = 1000,
    SHORTEST_PAUSE_MS = 10,
    FAILURE_PAUSE_MS = 1000,
    LONGEST_PAUSE_MS = 5000,
    STRAY_PATIENCE_MS = 10000, /* one that is stuck in the kernel cannot die */
    FORCE_MARGIN_MS = 15000,   /* beyond the daemons' own patience */
    LOG_LOOK_MS = 10000,
};

static bool is_child(pid_t pid, void *context)
{
    struct supervisor *supervisor = context;

    for (int i = 0; i < CHILD_COUNT; i++) {
        if (supervisor->children[i].pid == pid)
            return true;
    }
    return false;
}

/* A dead launcher's jobs fall to the supervisor. They must be gone before a new launcher tells
 * the startd that they are, or they would overlap with their next attempts. */
static bool strays_are_gone(struct supervisor *supervisor, int64_t now_ms)
{
    struct pids children = { 0 };
    int strays;

    pids_add_listed(&children, PROCESS_CHILDREN_PATH);
    strays = process_kill_strays(&children, is_child, supervisor);
    free(children.at);
    if (strays == 0) {
        supervisor->strays_since_ms = 0;
        return true;
    }
    if (!supervisor->strays_since_ms)
        supervisor->strays_since_ms = now_ms;
    if (now_ms >= supervisor->strays_since_ms + STRAY_PATIENCE_MS)
        return true;
    task_by(supervisor->review, supervisor->strays_since_ms + STRAY_PATIENCE_MS);
    return false;
}

static bool is_emptying(const struct supervisor *supervisor)
{
    return supervisor->phase == PHASE_DRAINING || supervisor->phase == PHASE_VACATING;
}

/* A startd that is still there has nobody left to wait for. */
static void stop_all(struct supervisor *supervisor)
{
    supervisor->phase = PHASE_STOPPING;
    for (int i = 0; i < CHILD_COUNT; i++)
        child_stop(&supervisor->children[i], i == CHILD_STARTD ? STOP_DETACH : STOP_VACATE);
    task_after(supervisor->force, supervisor->stop_patience_ms + FORCE_MARGIN_MS);
    task_after(supervisor->review, 0);
}

/* The startd needs the schedd to record its jobs' ends, and the schedd needs the relay for those
 * on other hosts. A peaceful schedd stays by itself for as long as it has jobs anywhere. */
static void go_on_emptying(struct supervisor *supervisor)
{
    enum stop_mode mode = supervisor->phase == PHASE_DRAINING ? STOP_PEACEFUL : STOP_VACATE;
    struct child *schedd = &supervisor->children[CHILD_SCHEDD];

    if (!supervisor->has_emptied[CHILD_STARTD])
        child_stop(&supervisor->children[CHILD_STARTD], mode);
    if (supervisor->has_emptied[CHILD_STARTD] &&
        (supervisor->has_emptied[CHILD_SCHEDD] || !schedd->is_wanted))
        stop_all(supervisor);
    else if (supervisor->has_emptied[CHILD_STARTD] || mode == STOP_PEACEFUL)
        child_stop(schedd, mode);
}

static void start_if_due(struct supervisor *supervisor, int index, int64_t now_ms)
{
    struct child *child = &supervisor->children[index];

    if (!child->is_wanted || child->stops_host || supervisor->has_emptied[index])
        return;
    if (now_ms < supervisor->due_ms[index]) {
        task_by(supervisor->review, supervisor->due_ms[index]);
        return;
    }
    supervisor->started_ms[index] = now_ms;
    child_start(child);
    if (is_emptying(supervisor))
        go_on_emptying(supervisor);
}

static void review(void *context)
{
    struct supervisor *supervisor = context;
    int64_t now_ms = xp_boot_ms();
    bool is_clear = strays_are_gone(supervisor, now_ms);
    bool any_up = false;

    for (int i = 0; i < CHILD_COUNT; i++) {
        if (supervisor->phase != PHASE_STOPPING && !child_is_up(&supervisor->children[i]) &&
            (is_clear || i != CHILD_LAUNCHER))
            start_if_due(supervisor, i, now_ms);
        any_up |= child_is_up(&supervisor->children[i]);
    }
    if (supervisor->phase == PHASE_STOPPING && !any_up && is_clear)
        loop_quit(supervisor->loop);
}

static void schedule_restart(struct supervisor *supervisor, int index)
{
    int64_t now_ms = xp_boot_ms();
    int64_t *pause_ms = &supervisor->pause_ms[index];

    if (supervisor->children[index].failure)
        *pause_ms = CLAMP(2 * *pause_ms, FAILURE_PAUSE_MS, LONGEST_PAUSE_MS);
    else if (supervisor->children[index].stop_ordered != STOP_DETACH &&
             now_ms - supervisor->started_ms[index] < YOUNG_MS)
        *pause_ms = CLAMP(2 * *pause_ms, SHORTEST_PAUSE_MS, FAILURE_PAUSE_MS);
    else
        *pause_ms = 0;
    supervisor->due_ms[index] = now_ms + *pause_ms;
}

static void on_child_ended(struct child *child, bool cleanly, void *context)
{
    struct supervisor *supervisor = context;
    int index = (int)(child - supervisor->children);

    for (guint i = 0; index == CHILD_LAUNCHER && i < supervisor->agents->len; i++)
        g_array_index(supervisor->agents, struct agent_process, i).pid = 0;
    schedule_restart(supervisor, index);
    if (supervisor->phase == PHASE_STARTING && !cleanly) {
        supervisor->start_failure =
            child->failure ? g_strdup(child->failure)
                           : g_strdup_printf("the %s died as it started; see the logs in %s/log",
                                             role_name(child->role), supervisor->pool_dir);
        stop_all(supervisor);
    }
    if (child->stops_host)
        supervisor_stop(supervisor, false);
    if (is_emptying(supervisor) && (index == CHILD_STARTD || index == CHILD_SCHEDD) &&
        (cleanly ? child->stop_ordered == STOP_PEACEFUL || child->stop_ordered == STOP_VACATE
                 : child->failure && supervisor->phase == PHASE_VACATING)) {
        supervisor->has_emptied[index] = true;
        go_on_emptying(supervisor);
    }
    task_after(supervisor->review, 0);
}

static void on_child_ready(struct child *child XP_UNUSED, void *context)
{
    struct supervisor *supervisor = context;

    if (supervisor->phase == PHASE_STARTING && supervisor_is_ready(supervisor, NULL) > 0) {
        xp_log("the pool is running");
        supervisor->phase = PHASE_RUNNING;
    }
}

static void on_child_called(struct child *child XP_UNUSED, void *context)
{
    task_after(((struct supervisor *)context)->review, 0);
}

static void on_agent(uid_t uid, bool for_sandboxes, pid_t pid, void *context)
{
    GArray *agents = ((struct supervisor *)context)->agents;
    struct agent_process *agent;
    guint i = 0;

    while (i < agents->len &&
           (g_array_index(agents, struct agent_process, i).uid != uid ||
            g_array_index(agents, struct agent_process, i).for_sandboxes != for_sandboxes))
        i++;
    g_array_set_size(agents, MAX(agents->len, i + 1));
    agent = &g_array_index(agents, struct agent_process, i);
    *agent = (struct agent_process){ uid, for_sandboxes, pid, agent->starts + (pid != 0),
                                     xp_wall_ms() / 1000 };
}

void supervisor_reap(struct supervisor *supervisor)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        for (int i = 0; i < CHILD_COUNT; i++) {
            if (supervisor->children[i].pid == pid)
                child_reaped(&supervisor->children[i], status);
        }
    }
    review(supervisor);
}

static void force(void *context)
{
    struct supervisor *supervisor = context;

    if (supervisor->phase != PHASE_STOPPING) {
        stop_all(supervisor);
        return;
    }
    for (int i = 0; i < CHILD_COUNT; i++) {
        if (supervisor->children[i].pid) {
            xp_log("the %s did not stop in time", role_name(supervisor->children[i].role));
            kill(supervisor->children[i].pid, SIGKILL);
        }
    }
}

void supervisor_stop(struct supervisor *supervisor, bool peaceful)
{
    if (supervisor->phase >= PHASE_VACATING)
        return;
    xp_log("stopping%s", peaceful ? " when the running jobs have finished" : "");
    supervisor->phase = peaceful ? PHASE_DRAINING : PHASE_VACATING;
    if (!peaceful)
        task_after(supervisor->force, supervisor->stop_patience_ms);
    go_on_emptying(supervisor);
}

static void trim_logs(void *context)
{
    struct supervisor *supervisor = context;

    if (supervisor->most_log_bytes == 0)
        return;
    log_keeper_trim(supervisor->pool_dir, supervisor->most_log_bytes);
    task_after(supervisor->trim_logs, LOG_LOOK_MS);
}

static int check_settings(struct supervisor *supervisor, struct xp_error *err)
{
    struct config *config;
    int rc;

    if (supervisor->phase >= PHASE_DRAINING)
        return xp_fail(err, "the pool is stopping");
    if (!(config = config_load(supervisor->pool_dir, err)))
        return -1;
    supervisor->stop_patience_ms = daemon_stop_patience_ms(config);
    supervisor->most_log_bytes = config_int(config, "MAX_DAEMON_LOG") << 10;
    task_after(supervisor->trim_logs, 0);
    rc = trust_load(&supervisor->trust, supervisor->pool_dir, config, err);
    config_free(config);
    return rc;
}

/* The launcher has no settings, and replacing it would end the jobs. A daemon that had failed is
 * tried again at once, since the cause may have been mended. */
static int refresh(struct supervisor *supervisor, bool replace, struct xp_error *err)
{
    if (check_settings(supervisor, err) < 0)
        return -1;
    for (int i = 0; i < CHILD_COUNT; i++) {
        supervisor->due_ms[i] = 0;
        if (i != CHILD_LAUNCHER && replace)
            child_stop(&supervisor->children[i], STOP_DETACH);
        else if (i != CHILD_LAUNCHER)
            child_reload(&supervisor->children[i]);
    }
    review(supervisor);
    return 0;
}

int supervisor_reload(struct supervisor *supervisor, struct xp_error *err)
{
    return refresh(supervisor, false, err);
}

int supervisor_restart(struct supervisor *supervisor, struct xp_error *err)
{
    return refresh(supervisor, true, err);
}

int supervisor_is_ready(const struct supervisor *supervisor, struct xp_error *err)
{
    int ready = 1;

    if (supervisor->start_failure)
        return xp_fail(err, "%s", supervisor->start_failure);
    if (supervisor->phase >= PHASE_DRAINING)
        return xp_fail(err, "the pool is stopping");
    for (int i = 0; i < CHILD_COUNT; i++) {
        if (supervisor->children[i].failure)
            return xp_fail(err, "%s", supervisor->children[i].failure);
        ready &= supervisor->children[i].ready || !supervisor->children[i].is_wanted;
    }
    return ready;
}

/* The relay is left out until a pool has a second host, so that one host needs no port. */
static bool is_wanted(const struct supervisor *supervisor, enum role role)
{
    const struct membership *membership = &supervisor->trust.membership;
    g_autofree char *members =
        g_build_filename(supervisor->pool_dir, SPOOL_FOLDER, MEMBERS_DATABASE, NULL);

    switch (role) {
    case ROLE_MATCHMAKER:
        return membership_is_head(membership);
    case ROLE_SCHEDD:
        return membership->roles & HOST_SUBMITS;
    case ROLE_RELAY:
        return !membership_is_head(membership) || lstat(members, &(struct stat){ 0 }) == 0;
    default:
        return true;
    }
}

static int prepare_child(struct supervisor *supervisor, struct child *child, enum role role,
                         struct xp_error *err)
{
    static const struct child_observer observer = { on_child_ready, on_child_ended, on_child_called,
                                                    on_agent };

    *child = (struct child){
        .role = role,
        .is_wanted = is_wanted(supervisor, role),
        .loop = supervisor->loop,
        .observer = &observer,
        .context = supervisor,
        .pool_dir = supervisor->pool_dir,
        .trust = &supervisor->trust,
        .lock_fd = supervisor->lock_fd,
    };
    if (child->is_wanted || role == ROLE_RELAY)
        return child_init(child, err);
    if (role == ROLE_MATCHMAKER)
        return local_socket_divert(supervisor->pool_dir, role, ROLE_RELAY, err);
    return 0;
}

int supervisor_start(struct supervisor *supervisor, struct xp_error *err)
{
    static const enum role roles[CHILD_COUNT] = {
        [CHILD_LAUNCHER] = ROLE_LAUNCHER, [CHILD_MATCHMAKER] = ROLE_MATCHMAKER,
        [CHILD_SCHEDD] = ROLE_SCHEDD,     [CHILD_STARTD] = ROLE_STARTD,
        [CHILD_RELAY] = ROLE_RELAY,
    };

    supervisor->trim_logs = task_new(supervisor->loop, trim_logs, supervisor);
    if (check_settings(supervisor, err) < 0 || process_adopt_orphans(err) < 0 ||
        folders_make(supervisor->pool_dir, &supervisor->trust, err) < 0)
        return -1;
    for (int i = 0; i < CHILD_COUNT; i++) {
        if (prepare_child(supervisor, &supervisor->children[i], roles[i], err) < 0)
            return -1;
    }
    supervisor->started = xp_wall_ms() / 1000;
    supervisor->agents = g_array_new(FALSE, TRUE, sizeof(struct agent_process));
    supervisor->review = task_new(supervisor->loop, review, supervisor);
    supervisor->force = task_new(supervisor->loop, force, supervisor);
    task_after(supervisor->review, 0);
    return 0;
}
