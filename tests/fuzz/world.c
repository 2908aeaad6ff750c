#include "fuzz/world.h"

#include <errno.h>
#include <glib.h>
#include <grp.h>
#include <netdb.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "fuzz/wrap.h"

/* The clock */

#define WALL_AT_BOOT_S 1700000000
enum { FIRST_BOOT_MS = 1000000 };

static int64_t boot_ms;

void world_reset(void)
{
    boot_ms = FIRST_BOOT_MS;
    g_random_set_seed(1);
}

void world_pass_time(int64_t ms)
{
    boot_ms += ms;
}

WRAP(int, clock_gettime)(clockid_t clock, struct timespec *now)
{
    *now = (struct timespec){ boot_ms / 1000 + (clock == CLOCK_REALTIME ? WALL_AT_BOOT_S : 0),
                              boot_ms % 1000 * 1000000 };
    return 0;
}

WRAP(time_t, time)(time_t *copy)
{
    time_t now = WALL_AT_BOOT_S + boot_ms / 1000;

    if (copy)
        *copy = now;
    return now;
}

WRAP(void, g_usleep)(gulong us)
{
    world_pass_time((int64_t)us / 1000);
}

WRAP(void, xp_log)(const char *format, ...)
{
    g_autofree char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_getenv("XP_FUZZ_LOG"))
        fprintf(stderr, "%s\n", text);
}

/* Names */

static struct passwd accounts[] = {
    { "root", "x", 0, 0, "", "/root", "/bin/sh" },
    { "xpool", "x", WORLD_DAEMON_UID, WORLD_DAEMON_UID, "", "/pool", "/bin/sh" },
    { "ann", "x", WORLD_ANN_UID, WORLD_ANN_UID, "", "/home/ann", "/bin/sh" },
    { "bob", "x", WORLD_BOB_UID, WORLD_BOB_UID, "", "/home/bob", "/bin/sh" },
};

WRAP(struct passwd *, getpwuid)(uid_t uid)
{
    for (size_t i = 0; i < G_N_ELEMENTS(accounts); i++) {
        if (accounts[i].pw_uid == uid)
            return &accounts[i];
    }
    return NULL;
}

WRAP(struct passwd *, getpwnam)(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(accounts); i++) {
        if (strcmp(accounts[i].pw_name, name) == 0)
            return &accounts[i];
    }
    return NULL;
}

WRAP(int, getpwnam_r)
(const char *name, struct passwd *account XP_UNUSED, char *buffer XP_UNUSED, size_t size XP_UNUSED,
 struct passwd **found)
{
    *found = wrapped_getpwnam(name);
    return 0;
}

WRAP(struct group *, getgrnam)(const char *name XP_UNUSED)
{
    return NULL;
}

WRAP(uid_t, geteuid)(void)
{
    return WORLD_DAEMON_UID;
}

WRAP(const char *, g_get_user_name)(void)
{
    return "ann";
}

WRAP(const char *, g_get_host_name)(void)
{
    return "host.example";
}

WRAP(int, getaddrinfo)
(const char *name XP_UNUSED, const char *service XP_UNUSED, const struct addrinfo *hints XP_UNUSED,
 struct addrinfo **found XP_UNUSED)
{
    return EAI_NONAME;
}

/* Processes. The other ways to start or signal one have no stand-in, so a harness that has them
 * will not link: see local.mk. */

static gboolean start_nothing(GError **error)
{
    g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT, "there is no such program");
    return FALSE;
}

WRAP(gboolean, g_spawn_async_with_pipes)
(const char *directory XP_UNUSED, char **words XP_UNUSED, char **environment XP_UNUSED,
 GSpawnFlags flags XP_UNUSED, GSpawnChildSetupFunc set_up XP_UNUSED, void *context XP_UNUSED,
 GPid *pid XP_UNUSED, int *in XP_UNUSED, int *out XP_UNUSED, int *errors XP_UNUSED, GError **error)
{
    return start_nothing(error);
}

WRAP(gboolean, g_spawn_async_with_fds)
(const char *directory XP_UNUSED, char **words XP_UNUSED, char **environment XP_UNUSED,
 GSpawnFlags flags XP_UNUSED, GSpawnChildSetupFunc set_up XP_UNUSED, void *context XP_UNUSED,
 GPid *pid XP_UNUSED, int in XP_UNUSED, int out XP_UNUSED, int errors XP_UNUSED, GError **error)
{
    return start_nothing(error);
}

WRAP(gboolean, g_spawn_async_with_pipes_and_fds)
(const char *directory XP_UNUSED, const char *const *words XP_UNUSED,
 const char *const *environment XP_UNUSED, GSpawnFlags flags XP_UNUSED,
 GSpawnChildSetupFunc set_up XP_UNUSED, void *context XP_UNUSED, int in XP_UNUSED,
 int out XP_UNUSED, int errors XP_UNUSED, const int *sources XP_UNUSED,
 const int *targets XP_UNUSED, gsize count XP_UNUSED, GPid *pid XP_UNUSED, int *in_pipe XP_UNUSED,
 int *out_pipe XP_UNUSED, int *error_pipe XP_UNUSED, GError **error)
{
    return start_nothing(error);
}

WRAP(int, posix_spawn)
(pid_t *pid XP_UNUSED, const char *path XP_UNUSED,
 const posix_spawn_file_actions_t *actions XP_UNUSED, const posix_spawnattr_t *attributes XP_UNUSED,
 char *const words[] XP_UNUSED, char *const environment[] XP_UNUSED)
{
    return ENOENT;
}

WRAP(char *, g_find_program_in_path)(const char *name XP_UNUSED)
{
    return NULL;
}

WRAP(int, kill)(pid_t pid XP_UNUSED, int number XP_UNUSED)
{
    errno = ESRCH;
    return -1;
}

WRAP(int, pidfd_open)(pid_t pid XP_UNUSED, unsigned flags XP_UNUSED)
{
    errno = ESRCH;
    return -1;
}

WRAP(int, pidfd_send_signal)
(int fd XP_UNUSED, int number XP_UNUSED, siginfo_t *details XP_UNUSED, unsigned flags XP_UNUSED)
{
    errno = ESRCH;
    return -1;
}
