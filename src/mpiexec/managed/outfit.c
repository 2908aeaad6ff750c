#include "mpiexec/managed/outfit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/process.h"

#define RANK_VARIABLE "OMPI_COMM_WORLD_RANK"

enum {
    BLOCKED_PER_MIB = 2, /* a small program takes about 0.3 MiB, with the kernel's part */
    FDS_PER_RANK = 3,
    OWN_FDS = 64,
};

struct floor_terms outfit_terms(const struct machine *machine)
{
    struct floor_terms terms = { managed_terms_of(machine->uplink.blueprint.jobs->pdata[0]),
                                 machine->manager.member, .ranks = machine_layout(machine)->ranks };
    int64_t turns =
        terms.job.max_running ? terms.job.max_running : classad_int_or(machine->slot, "Cpus", 1);
    int64_t blocked =
        terms.job.max_blocked
            ? terms.job.max_blocked
            : MIN(classad_int_or(machine->slot, "Memory", 1), INT32_MAX) * BLOCKED_PER_MIB;
    struct rlimit files;
    int64_t most;

    getrlimit(RLIMIT_NOFILE, &files);
    most = MAX(((int64_t)MIN(files.rlim_cur, INT32_MAX) - OWN_FDS) / FDS_PER_RANK, 2);
    terms.turns = (int)CLAMP(turns, 1, most / 2);
    most -= terms.turns;
    terms.most_blocked = (int)CLAMP(blocked, 1, most - most / 8);
    terms.most_with_urgent = (int)MIN(2 * (int64_t)terms.most_blocked + terms.turns, most);
    return terms;
}

/* LD_PRELOAD cannot hold a path with a blank or a colon. */
static char *preloadable(const char *path, const char *folder, struct xp_error *err)
{
    g_autofree char *link = g_build_filename(folder, RANK_LIBRARY, NULL);

    if (access(path, R_OK) < 0)
        xp_fail_errno(err, "managed mode needs xpool to be built with Open MPI's headers: %s",
                      path);
    else if (!strpbrk(path, " :"))
        return g_strdup(path);
    else if (symlink(path, link) == 0)
        return g_steal_pointer(&link);
    else
        xp_fail_errno(err, "cannot make the link %s", link);
    return NULL;
}

/* The job's own come first, as a profiler or a sanitizer must. */
static char **with_library(char **environment, const char *library)
{
    const char *others = g_environ_getenv(environment, "LD_PRELOAD");
    g_autofree char *all = g_strconcat(others ? others : "", others ? ":" : "", library, NULL);

    return g_environ_setenv(environment, "LD_PRELOAD", all, TRUE);
}

int outfit_init(struct outfit *outfit, const struct machine *machine, int turns,
                struct xp_error *err)
{
    g_autofree char *size = g_strdup_printf("%d", machine_layout(machine)->ranks);
    g_autofree char *path = process_path_beside(RANK_LIBRARY, err);
    g_autofree char *library = path ? preloadable(path, machine->shared_memory, err) : NULL;
    struct node_host host = rank_host(machine);
    char **environment;

    host.turns = turns;
    if (!library)
        return -1;
    if (node_command_make(&outfit->command, &host, 0, err) < 0) {
        errno = EINVAL;
        return -1;
    }
    environment = with_library(outfit->command.environment, library);
    environment = g_environ_setenv(environment, "OMPI_COMM_WORLD_SIZE", size, TRUE);
    environment = g_environ_unsetenv(environment, RANK_VARIABLE);
    environment = g_environ_unsetenv(environment, RANK_SOCKET_VARIABLE);
    outfit->own_variables = g_strv_length(environment);
    outfit->command.environment = g_renew(char *, environment, outfit->own_variables + 3);
    return 0;
}

int outfit_start(struct outfit *outfit, struct rank *rank, int socket_fd)
{
    char **own = outfit->command.environment + outfit->own_variables;
    struct stat status = { 0 };
    int rc;

    fstat(socket_fd, &status);
    own[0] = g_strdup_printf(RANK_VARIABLE "=%d", rank->number);
    own[1] = g_strdup_printf(RANK_SOCKET_VARIABLE "=%ju", (uintmax_t)status.st_ino);
    own[2] = NULL;
    rc = rank_start(rank, &outfit->command, outfit->command.environment, socket_fd);
    g_clear_pointer(&own[0], g_free);
    g_free(own[1]);
    return rc;
}
