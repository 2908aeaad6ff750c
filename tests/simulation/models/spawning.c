#include "simulation/models/spawning.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/process.h"
#include "job/manager.h"
#include "launcher/agents.h"
#include "launcher/disk.h"
#include "launcher/family.h"
#include "launcher/scratch.h"
#include "launcher/spares.h"
#include "launcher/spawn.h"
#include "simulation/chance.h"
#include "simulation/excuses.h"
#include "simulation/models/payload.h"
#include "simulation/models/stager.h"
#include "simulation/os/descriptor.h"
#include "simulation/os/files.h"
#include "simulation/os/stand_in.h"
#include "simulation/promises.h"
#include "simulation/story.h"
#include "simulation/tally.h"

#define PROGRAMS_FOLDER WORLD_ROOT "/libexec/"

static const struct program *program_at(const char *path)
{
    static const struct {
        const char *file;
        const struct program *program;
    } programs[] = {
        { JOB_FILE, &job_program },
        { SCRIPT_FILE, &script_program },
        { RANK_FILE, &rank_program },
        { GLOBAL_MANAGER, &global_program },
        { SITE_MANAGER, &site_program },
        { MACHINE_MANAGER, &machine_program },
        { "xpool-steward", &steward_program },
        { "xpool-planner", &planner_program },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        if (g_str_has_suffix(path, programs[i].file))
            return programs[i].program;
    }
    story_fail("the simulation has no program %s", path);
}

struct process *spawn_command(char *const *arguments, char *const *environment)
{
    struct process *child = process_start(program_at(arguments[0]), self->host);

    process_set_command(child, arguments, environment);
    return child;
}

STAND_IN(process_path_beside);
char *stand_in_process_path_beside(const char *relative, struct xp_error *err UNUSED)
{
    g_autofree char *path = g_strconcat(PROGRAMS_FOLDER, relative, NULL);

    if (!file_at(path))
        file_store(path, "");
    return strdup(path);
}

/* Stewards and scripts */

STAND_IN(g_spawn_async);
gboolean stand_in_g_spawn_async(const char *directory UNUSED, char **arguments, char **environment,
                                GSpawnFlags flags UNUSED, GSpawnChildSetupFunc set_up,
                                void *context, GPid *pid, GError **error UNUSED)
{
    struct process *child = spawn_command(arguments, environment);
    struct process *parent = self;

    self = child; /* the caller goes on only once the child has done this */
    set_up(context);
    self = parent;
    *pid = child->pid;
    return TRUE;
}

STAND_IN(g_spawn_async_with_pipes_and_fds);
gboolean stand_in_g_spawn_async_with_pipes_and_fds(
    const char *directory, const char *const *arguments, const char *const *environment,
    GSpawnFlags flags, GSpawnChildSetupFunc set_up, void *context, int stdin_fd UNUSED,
    int stdout_fd UNUSED, int stderr_fd UNUSED, const int *source_fds UNUSED,
    const int *target_fds UNUSED, gsize fd_count UNUSED, GPid *pid, int *stdin_pipe UNUSED,
    int *stdout_pipe UNUSED, int *stderr_pipe, GError **error)
{
    if (stderr_pipe)
        *stderr_pipe = descriptor_add_null();
    return stand_in_g_spawn_async(directory, (char **)arguments, (char **)environment, flags,
                                  set_up, context, pid, error);
}

/* The launcher's children */

static void lead_session(struct process *child, uid_t uid)
{
    child->uid = uid;
    child->session = child->group = child->pid;
}

/* What the child of the launcher's next fork would have become. */
static struct {
    uid_t uid;
    bool for_startd;
} next_agent;

ORIGINAL(agents_start);
STAND_IN(agents_start);
void stand_in_agents_start(struct agents *agents, uid_t uid, bool for_startd)
{
    next_agent.uid = uid;
    next_agent.for_startd = for_startd;
    original_agents_start(agents, uid, for_startd);
}

STAND_IN(spawn_fork);
pid_t stand_in_spawn_fork(void)
{
    struct process *child =
        process_start(next_agent.for_startd ? &stager_program : &agent_program, self->host);

    lead_session(child, next_agent.uid);
    return child->pid;
}

static void store_ad(const char *scratch, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);

    file_store(path, text);
}

static int fail_to_exec(int argc UNUSED, char **argv UNUSED)
{
    static const struct spawn_failure failure = { OBSTACLE_PROGRAM, EIO, "cannot run", "it" };

    TALLY("Job: its program could not be started");
    return write(STDERR_FILENO, &failure, sizeof failure) < 0 ? 126 : 127;
}

/* The pipe on which a child reports is its stderr, which an exec closes. */
static void exec(void *context UNUSED)
{
    close(STDERR_FILENO);
}

STAND_IN(spawn_job);
pid_t stand_in_spawn_job(struct ushers *ushers UNUSED, const struct launch_request *request,
                         const struct powers *powers UNUSED, bool has_scratch UNUSED,
                         const struct cgroup *cgroup UNUSED, int *report_fd)
{
    static const struct program unrunnable = { "unrunnable", .main = fail_to_exec };
    struct process *child;
    int ends[2];

    if (world_is_stormy && chance_one_in(300)) {
        TALLY("Job: the launcher could not fork");
        errno = EAGAIN;
        return -1;
    }
    if (world_is_stormy && chance_one_in(300)) {
        child = process_start(&unrunnable, self->host);
    } else {
        child = spawn_command(request->arguments, request->environment);
        child->prologue = exec;
    }
    if (child->program->is_real) {
        store_ad(request->scratch, SCRATCH_JOB_AD, request->job_ad);
        store_ad(request->scratch, SCRATCH_MACHINE_AD, request->machine_ad);
    }
    lead_session(child, request->uid);
    child->signal_at_parents_end = SIGKILL;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    descriptor_give(child, STDERR_FILENO, descriptor_find(ends[1], NULL));
    close(ends[1]);
    *report_fd = ends[0];
    promises_note_launch(child, request);
    return child->pid;
}

/* What the launcher reads in /proc. No process leaves its session, so that is its family. */

STAND_IN(pids_add_children);
void stand_in_pids_add_children(struct pids *pids, pid_t parent)
{
    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];

        if (process->parent && process->parent->pid == parent)
            pids_add(pids, process->pid);
    }
}

STAND_IN(pids_add_from);
void stand_in_pids_add_from(struct pids *pids, int fd UNUSED)
{
    stand_in_pids_add_children(pids, self->pid);
}

STAND_IN(process_family);
pid_t stand_in_process_family(pid_t pid)
{
    return getsid(pid);
}

STAND_IN(process_user);
uid_t stand_in_process_user(pid_t pid)
{
    return process_of(pid) ? process_of(pid)->uid : (uid_t)-1;
}

/* It is asked only to stop and to continue them, which ends none. */
STAND_IN(family_signal);
int stand_in_family_signal(const struct family *family, int signal)
{
    int count = 0;

    for (guint i = 0; i < processes->len; i++) {
        struct process *process = processes->pdata[i];

        if (process->session == family->head && ++count)
            process_signal(process, signal);
    }
    if (signal == SIGSTOP)
        TALLY("Machine: its owner suspended a job");
    return count;
}

STAND_IN(family_measure);
void stand_in_family_measure(struct family *family, int64_t limit_kib)
{
    family->usage.memory_kib = family->usage.peak_memory_kib = 4096;
    if (world_is_stormy && limit_kib < 200 << 10 && chance_one_in(100)) {
        family->usage.memory_kib = family->usage.peak_memory_kib = limit_kib + 1;
        TALLY("Job: it outgrew its memory");
    }
    family->usage.user_cpu_us += 1000;
}

/* A host has no cgroups, and a scratch folder is only a name. */

STAND_IN(cgroups_new);
struct cgroups *stand_in_cgroups_new(const char *root UNUSED, const char *pool_dir UNUSED)
{
    return NULL;
}

STAND_IN(spawn_new_ushers);
struct ushers *stand_in_spawn_new_ushers(void)
{
    return NULL;
}

STAND_IN(ushers_add_children);
void stand_in_ushers_add_children(const struct ushers *ushers UNUSED, struct pids *children UNUSED)
{
}

STAND_IN(spares_lend);
struct spare *stand_in_spares_lend(struct spares *spares UNUSED,
                                   const struct launch_request *request UNUSED)
{
    return NULL;
}

STAND_IN(scratch_make);
int stand_in_scratch_make(const struct launch_request *request UNUSED,
                          const struct powers *powers UNUSED)
{
    return 0;
}

static int delete_many_files(int argc UNUSED, char **argv UNUSED)
{
    process_sleep(chance_scaled(MILLISECOND, SECOND));
    return 0;
}

STAND_IN(scratch_delete);
pid_t stand_in_scratch_delete(const char *path UNUSED)
{
    static const struct program cleaner = { "rm", .main = delete_many_files };

    return chance_one_in(30) ? process_start(&cleaner, self->host)->pid : 0;
}

STAND_IN(scratch_delete_all);
void stand_in_scratch_delete_all(const char *pool_dir UNUSED)
{
}

STAND_IN(disk_count_begin);
void stand_in_disk_count_begin(struct disk_count *count UNUSED, const char *scratch UNUSED)
{
}
