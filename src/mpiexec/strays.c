#include "mpiexec/strays.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/process_tree.h"

enum { FIRST_LOOK_MS = 250, LONGEST_PAUSE_MS = 30 * 1000 };

struct strays {
    struct machine *machine;
    struct task *look;
    int64_t pause_ms;
    int bait_fd;
    struct event *bite;
};

static void report(const struct strays *strays, enum stray stray)
{
    machine_send(strays->machine, machine_draft(strays->machine, POST_STRAY, stray));
}

static void on_bite(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct strays *strays = context;

    event_del(strays->bite);
    report(strays, STRAY_MPICH);
}

static bool proc_file_has(pid_t pid, const char *name, const char *text)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)pid, name);
    g_autofree char *content = NULL;
    gsize size;

    return g_file_get_contents(path, &content, &size, NULL) &&
           memmem(content, size, text, strlen(text));
}

static bool serves_a_singleton(pid_t pid)
{
    return proc_file_has(pid, "cmdline", "--singleton-died-pipe");
}

/* Of one that has ended, only the name is left. One with other arguments is some mpirun's. */
void strays_inspect(struct strays *strays, pid_t pid)
{
    if (strays && proc_file_has(pid, "stat", "(orted)") &&
        (serves_a_singleton(pid) || !proc_file_has(pid, "cmdline", "orted")))
        report(strays, STRAY_SINGLETON);
}

void strays_inspect_orphans(struct strays *strays)
{
    struct pids pids = { 0 };

    pids_add_children(&pids, getpid());
    for (size_t i = 0; i < pids.count; i++)
        strays_inspect(strays, pids.at[i]);
    free(pids.at);
}

static void look(void *context)
{
    struct strays *strays = context;
    const struct machine *machine = strays->machine;
    struct pids pids = { 0 };

    for (int i = 0; i < machine->rank_count; i++) {
        if (machine->ranks[i].is_alive && machine->ranks[i].stage == RANK_UNCONNECTED)
            pids_add(&pids, machine->ranks[i].pid);
    }
    pids_add_descendants(&pids);
    for (size_t i = 0; i < pids.count; i++) {
        if (serves_a_singleton(pids.at[i]))
            strays_inspect(strays, pids.at[i]);
    }
    if (pids.count > 0 || !machine->ranks[machine->rank_count - 1].pid)
        task_after(strays->look, strays->pause_ms = MIN(2 * strays->pause_ms, LONGEST_PAUSE_MS));
    free(pids.at);
}

int strays_bait(const struct strays *strays)
{
    return strays ? strays->bait_fd : -1;
}

struct strays *strays_new(struct machine *machine)
{
    struct strays *strays;
    int ends[2];

    if (machine_layout(machine)->ranks == 1)
        return NULL;
    strays = g_new(struct strays, 1);
    *strays = (struct strays){ machine, task_new(machine->manager.loop, look, strays),
                               FIRST_LOOK_MS, .bait_fd = -1 };
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
        strays->bite = manager_watch(machine->manager.loop, ends[0], on_bite, strays);
        strays->bait_fd = ends[1];
    }
    task_after(strays->look, FIRST_LOOK_MS);
    return strays;
}
