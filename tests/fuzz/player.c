#include "fuzz/player.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/launch.h"
#include "base/log.h"
#include "base/process.h"
#include "config/pool_dir.h"
#include "fuzz/fuzz.h"
#include "fuzz/jail.h"
#include "fuzz/life.h"
#include "fuzz/peers.h"
#include "fuzz/world.h"
#include "fuzz/wrap.h"
#include "mpiexec/manager.h"
#include "relay/keys.h"
#include "wire/addresses.h"
#include "wire/daemon.h"
#include "wire/private_socket.h"

#define SPOOL PLAYER_POOL "/" SPOOL_FOLDER

enum { MOST_LIVES = 3, MOST_TURNS = 30, MOST_ALARMS = 12, LONGEST_WAIT_MS = 1000000000 };

int daemon_main(int argc, char **argv) __asm__("__real_main");

static enum role role;
static char **lines;
static int lives_before;
static int alarm_fd = -1;
static int64_t alarm_ms = INT64_MAX;

/* What the daemon is given in place of the real thing */

WRAP(bool, pool_dir_is_system)(const char *pool_dir XP_UNUSED)
{
    return true;
}

WRAP(int64_t, daemon_first_serial)(void)
{
    return INT64_C(1) << 32;
}

WRAP(int, timerfd_create)(int clock XP_UNUSED, int flags XP_UNUSED)
{
    return alarm_fd = eventfd(0, EFD_NONBLOCK);
}

WRAP(void, xp_set_alarm)(int fd XP_UNUSED, int64_t at_ms)
{
    alarm_ms = at_ms;
}

/* Threads would make the order of things vary. */
WRAP(GThreadPool *, g_thread_pool_new)
(GFunc work, void *context, int most XP_UNUSED, gboolean is_exclusive XP_UNUSED,
 GError **error XP_UNUSED)
{
    return g_memdup2(&(GThreadPool){ work, context, false }, sizeof(GThreadPool));
}

WRAP(gboolean, g_thread_pool_push)(GThreadPool *threads, void *errand, GError **error XP_UNUSED)
{
    threads->func(errand, threads->user_data);
    return TRUE;
}

/* The room that a daemon sets aside would take longer to fill than a script to play. */
WRAP(int, fallocate)
(int fd XP_UNUSED, int mode XP_UNUSED, off_t start XP_UNUSED, off_t size XP_UNUSED)
{
    errno = EOPNOTSUPP;
    return -1;
}

WRAP(char *, process_path_beside)(const char *name, struct xp_error *err XP_UNUSED)
{
    return strdup(name);
}

/* Nobody calls there. */
WRAP(int, address_listen)
(const char *address XP_UNUSED, int port XP_UNUSED, struct xp_error *err XP_UNUSED)
{
    return eventfd(0, 0);
}

WRAP(int, address_port_of)(int fd XP_UNUSED)
{
    return 9628;
}

WRAP(int, private_socket_listen)(char **name, struct xp_error *err XP_UNUSED)
{
    *name = g_strdup("door");
    return LISTEN_FD;
}

WRAP(void, keys_make_secret)(char *text, size_t length)
{
    static int made;

    snprintf(text, length + 1, "%d%0*d", lives_before, (int)length - 1, made++);
}

/* A manager would block libFuzzer's alarm. */
WRAP(int, sigprocmask)(int how XP_UNUSED, const sigset_t *set XP_UNUSED, sigset_t *old XP_UNUSED)
{
    return 0;
}

WRAP(void, manager_exit)(int code XP_UNUSED)
{
    life_end();
}

WRAP(void, daemon_fail)(const struct xp_error *err)
{
    fuzz_fail("the daemon goes on", "%s", err->text);
}

WRAP(void, exit)(int status)
{
    if (!lines)
        real_exit(status); /* libFuzzer's, in the parent */
    FUZZ_REQUIRE(status == EXIT_SUCCESS, "the daemon exits with %d", status);
    life_end();
}

/* The script */

int real_event_base_loop(struct event_base *base, int flags) __asm__("__real_event_base_loop");

/* With a clock that stands still, a daemon may ask for turns for ever. */
static void settle(struct event_base *base)
{
    bool is_astir = true;

    for (int turns = 0; is_astir && turns < MOST_TURNS && !event_base_got_exit(base);) {
        if (alarm_ms <= xp_boot_ms()) {
            alarm_ms = INT64_MAX;
            turns++;
            eventfd_write(alarm_fd, 1);
        }
        real_event_base_loop(base, EVLOOP_NONBLOCK);
        is_astir = peers_listen() || alarm_ms <= xp_boot_ms();
    }
}

static void wait_for(struct event_base *base, int64_t span_ms)
{
    int64_t until_ms = xp_boot_ms() + CLAMP(span_ms, 0, LONGEST_WAIT_MS);

    for (int i = 0; i < MOST_ALARMS && alarm_ms < until_ms; i++) {
        world_pass_time(MAX(alarm_ms, xp_boot_ms()) - xp_boot_ms());
        settle(base);
    }
    world_pass_time(until_ms - xp_boot_ms());
}

static void play(struct event_base *base, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, "\t", -1);

    xp_log("> %.150s", line);
    if (!words[0] || !words[1])
        return;
    if (*line == 'o')
        peers_open(words[1], words[2] ? (uid_t)g_ascii_strtoll(words[2], NULL, 10) : 0);
    else if (*line == 's' || *line == 'a')
        peers_send(words[1], words + 2);
    else if (*line == 'c')
        peers_close(words[1]);
    else if (*line == 'w')
        wait_for(base, g_ascii_strtoll(words[1], NULL, 10));
    if (*line != 'a')
        settle(base);
}

WRAP(int, event_base_loop)(struct event_base *base, int flags XP_UNUSED)
{
    settle(base);
    for (char **line = lines; *line && !event_base_got_exit(base); line++)
        play(base, *line);
    if (!event_base_got_exit(base))
        life_end();
    return 0;
}

static void live(void *script)
{
    static char *words[] = { "xpool", PLAYER_POOL, "4294967296", "1", "0", NULL };

    lines = g_strsplit(script, "\n", -1);
    peers_set_up(role);
    wrapped_exit(daemon_main(role == ROLE_MANAGER ? G_N_ELEMENTS(words) - 1 : 1, words));
}

/* The pool's files */

/* What a first life leaves in the spool, which is quicker to copy than to make again. */
static GHashTable *first_files(void)
{
    GHashTable *files = g_hash_table_new(NULL, NULL);
    GDir *spool;

    jail_write(SPOOL "/speed.ad", "[ KFlops = 1000000; Mips = 10000 ]");
    life_run(live, "");
    spool = g_dir_open(SPOOL, 0, NULL);
    for (const char *name; (name = g_dir_read_name(spool));) {
        char *path = g_build_filename(SPOOL, name, NULL);
        char *bytes;
        gsize size;

        if (g_file_get_contents(path, &bytes, &size, NULL))
            g_hash_table_insert(files, path, g_bytes_new_take(bytes, size));
    }
    g_dir_close(spool);
    return files;
}

static void restore(void *path, void *bytes, void *context XP_UNUSED)
{
    g_file_set_contents(path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes), NULL);
}

void player_run(enum role daemon, const char *settings, const char *script)
{
    static GHashTable *files;
    g_auto(GStrv) lives = g_strsplit(script, "\nrestart\n", MOST_LIVES);

    if (!files) {
        role = daemon;
        setenv("XPOOL_DIR", PLAYER_POOL, true);
        setenv("_CONDOR_SCRATCH_DIR", PLAYER_SCRATCH, true);
        jail_write(PLAYER_POOL "/" CONFIG_FILE_NAME, settings);
        jail_empty(PLAYER_POOL "/" SCRATCH_FOLDER);
        files = first_files();
        world_reset();
    }
    jail_empty(SPOOL);
    g_hash_table_foreach(files, restore, NULL);
    for (lives_before = 0; lives[lives_before]; lives_before++)
        life_run(live, lives[lives_before]);
}
