#include "mpiexec/manager.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/launch.h"
#include "base/log.h"
#include "job/managed.h"
#include "transfer/files.h"

enum { POOL_DIR = 1, JOB, ATTEMPT, NODE, WORD_COUNT };

void manager_exit(int code)
{
    _exit(code);
}

void manager_count_time_from(struct manager *manager, int64_t wall_s)
{
    int64_t passed_ms = xp_wall_ms() - 1000 * wall_s;

    manager->clock_offset_us = MAX(passed_ms, 0) * 1000 - xp_boot_us();
}

int64_t manager_now_us(const struct manager *manager)
{
    return xp_boot_us() + manager->clock_offset_us;
}

void manager_task_by(const struct manager *manager, struct task *task, int64_t at_us)
{
    task_by(task, (at_us - manager->clock_offset_us) / 1000 + 1);
}

struct event *manager_watch(struct loop *loop, int fd, event_callback_fn ready, void *context)
{
    struct event *event = event_new(loop_base(loop), fd, EV_READ | EV_PERSIST, ready, context);

    event_add(event, NULL);
    return event;
}

static void on_signals(evutil_socket_t fd, short what XP_UNUSED, void *context)
{
    const struct manager *manager = context;
    struct signalfd_siginfo got;

    while (read(fd, &got, sizeof got) == sizeof got)
        manager->on_signal((int)got.ssi_signo, manager->context);
}

/* A job may name nearly any signal as the one that ends it. Later threads inherit the mask. */
static void take_signals(struct manager *manager)
{
    static const int others[] = { SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,   SIGABRT,
                                  SIGCONT, SIGPIPE, SIGXFSZ, SIGWINCH, SIGURG };
    sigset_t taken;

    sigfillset(&taken);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        sigdelset(&taken, others[i]);
    sigprocmask(SIG_SETMASK, &taken, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    manager_watch(manager->loop, signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK), on_signals,
                  manager);
}

/* Each rank takes a few descriptors, here and in its peers. */
static void allow_many_files(void)
{
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 1 << 18));
    setrlimit(RLIMIT_NOFILE, &files);
}

/* Left to itself, malloc gives back the memory of each large message, and faults it in again. */
static void keep_some_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

/* Its loop will use these, and once it is in the tree, to wait for a folder that hangs would cost
 * its heartbeat and the job a try. Until then, the others wait for it. */
static void await_users_files(const struct manager *manager)
{
    static const char *const of_global[] = { "Iwd", MPI_RESCUE, MPI_TRACE, MPI_GRAPH, NULL };
    static const char *const of_member[] = { "Iwd", "Cmd", NULL };
    g_autofree char *ad_path = g_build_filename(manager->scratch, SCRATCH_JOB_AD, NULL);
    g_autofree char *text = files_read(ad_path, FRAME_MAX_BODY);
    struct classad *job = classad_parse(text, CLASSAD_OLD, NULL);

    for (const char *const *name = manager->run.node ? of_member : of_global; job && *name;
         name++) {
        g_autofree char *path = classad_eval_string(job, *name, NULL);

        if (path && g_path_is_absolute(path))
            g_file_test(path, G_FILE_TEST_IS_DIR);
    }
    classad_unref(job);
}

void manager_init(struct manager *manager, int argc, char **argv,
                  void (*on_signal)(int number, void *context), void *context)
{
    if (argc != WORD_COUNT || !getenv("_CONDOR_SCRATCH_DIR")) {
        xp_note("this program is for xpool to start; see xmpiexec(1)");
        manager_exit(EX_USAGE);
    }
    *manager = (struct manager){
        .words = argv,
        .pool_dir = argv[POOL_DIR],
        .scratch = getenv("_CONDOR_SCRATCH_DIR"),
        .run = { g_ascii_strtoll(argv[JOB], NULL, 10),
                 (int)g_ascii_strtoll(argv[ATTEMPT], NULL, 10),
                 (int)g_ascii_strtoll(argv[NODE], NULL, 10) },
        .loop = loop_new(),
        .on_signal = on_signal,
        .context = context,
    };
    manager->member = manager->run.node - 1;
    await_users_files(manager);
    take_signals(manager);
    allow_many_files();
    keep_some_memory();
    if (!(manager->config = config_load(manager->pool_dir, NULL)))
        manager_exit(EX_CONFIG);
}
