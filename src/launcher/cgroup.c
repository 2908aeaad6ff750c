#include "launcher/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"

/* In version 2, a group that hands controllers down may have no processes of its own. */
#define DAEMONS_GROUP "/xpool_daemons"

enum controller { MEMORY, CPU, CONTROLLER_COUNT };

static const struct version {
    const char *entrance; /* for version 1, the one that takes no lock on all of the host's forks */
    const char *memory_limit;
    const char *used_memory[4];
    const char *memory_events;
    const char *cpu_weight;
    int64_t weight_of_a_cpu;
    int64_t greatest_weight;
} versions[] = {
    { "tasks",
      "memory.limit_in_bytes",
      { "total_rss ", "total_shmem ", "total_swap " },
      "memory.oom_control",
      "cpu.shares",
      1024,
      262144 },
    { "cgroup.procs",
      "memory.max",
      { "anon ", "shmem " },
      "memory.events",
      "cpu.weight",
      100,
      10000 },
};

struct cgroups {
    const char *root;
    bool is_unified;
    char *homes[CONTROLLER_COUNT]; /* the folders in which groups are made; NULL if none can be */
    char *prefix;
    enum { UNTRIED, USABLE, UNUSABLE } state;
    LIST_HEAD(, cgroup) lingering;
};

struct cgroup {
    struct cgroups *cgroups;
    char *folders[CONTROLLER_COUNT]; /* that for CPU is NULL if it would be the same, or none */
    LIST_ENTRY(cgroup) link;
};

static XP_PRINTF(1, 2) char *format(const char *pattern, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, pattern);
    if (vasprintf(&text, pattern, arguments) < 0)
        abort();
    va_end(arguments);
    return text;
}

struct path {
    char text[PATH_MAX];
};

static struct path path_in(const char *folder, const char *name)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static bool write_text(const char *folder, const char *name, const char *text)
{
    int fd = open(path_in(folder, name).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    bool is_written = fd >= 0 && write(fd, text, strlen(text)) >= 0;

    if (fd >= 0)
        close(fd);
    return is_written;
}

static bool write_number(const char *folder, const char *name, int64_t number)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, number);
    return write_text(folder, name, digits);
}

static bool starts_with(const char *folder, const char *name, const char *start)
{
    FILE *file = fopen(path_in(folder, name).text, "re");
    char text[16];
    bool does = file && fgets(text, sizeof text, file) && strncmp(text, start, strlen(start)) == 0;

    if (file)
        fclose(file);
    return does;
}

static const struct version *version_of(const struct cgroups *cgroups)
{
    return &versions[cgroups->is_unified];
}

/* Visits a group after those below it, which a job that runs containers or a pool may have made. */
static void walk(const char *folder, void (*visit)(const char *folder, void *context),
                 void *context)
{
    struct dirent **names = NULL;
    struct stat status;
    int count = stat(folder, &status) == 0 && status.st_nlink != 2
                    ? scandir(folder, &names, NULL, NULL)
                    : 0;

    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;

        if (names[i]->d_type == DT_DIR && strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            char *inner = format("%s/%s", folder, name);

            walk(inner, visit, context);
            free(inner);
        }
        free(names[i]);
    }
    free(names);
    visit(folder, context);
}

static void add_members(const char *folder, void *members)
{
    pids_add_listed(members, path_in(folder, "cgroup.procs").text);
}

static void remove_folder(const char *folder, void *is_gone)
{
    *(bool *)is_gone &= rmdir(folder) == 0 || errno != EBUSY;
}

/* Where groups are made */

static void set_home(struct cgroups *cgroups, enum controller controller, const char *mount,
                     const char *group)
{
    free(cgroups->homes[controller]);
    cgroups->homes[controller] = format("%s/sys/fs/cgroup/%s%s", cgroups->root, mount, group);
}

/* The line is "ID:CONTROLLERS:GROUP", with no controllers for version 2. */
static void read_membership(struct cgroups *cgroups, char *line)
{
    const char *id = strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    char *last = group ? strrchr(group, '/') : NULL;

    if (!last || strncmp(group, "/..", 3) == 0) /* it is outside the namespace's mount */
        return;
    if (strcmp(last, DAEMONS_GROUP) == 0)
        *last = '\0';
    if (cgroups->is_unified ? strcmp(id, "0") == 0 : strcmp(controllers, "memory") == 0)
        set_home(cgroups, MEMORY, controllers, group);
    else if (strcmp(controllers, "cpu") == 0 || strcmp(controllers, "cpu,cpuacct") == 0)
        set_home(cgroups, CPU, controllers, group);
}

static void find_homes(struct cgroups *cgroups)
{
    FILE *file = fopen(path_in(cgroups->root, "proc/self/cgroup").text, "re");
    char line[PATH_MAX];

    cgroups->is_unified =
        access(path_in(cgroups->root, "sys/fs/cgroup/cgroup.controllers").text, F_OK) == 0;
    if (!file)
        return;
    while (fgets(line, sizeof line, file))
        read_membership(cgroups, line);
    fclose(file);
}

static bool are_all_xpools(const struct cgroups *cgroups, const struct pids *members)
{
    for (size_t i = 0; i < members->count; i++) {
        char name[32];

        snprintf(name, sizeof name, "proc/%d/comm", (int)members->at[i]);
        if (!starts_with(cgroups->root, name, "xpool"))
            return false;
    }
    return true;
}

/* Only a group that the pool has to itself is rearranged. */
static void move_daemons_aside(const struct cgroups *cgroups)
{
    char *leaf = format("%s" DAEMONS_GROUP, cgroups->homes[MEMORY]);
    struct pids members = { 0 };

    pids_add_listed(&members, path_in(cgroups->homes[MEMORY], "cgroup.procs").text);
    if (are_all_xpools(cgroups, &members) && (mkdir(leaf, 0755) == 0 || errno == EEXIST)) {
        for (size_t i = 0; i < members.count; i++)
            write_number(leaf, "cgroup.procs", members.at[i]);
    }
    free(members.at);
    free(leaf);
}

static bool hand_down_controllers(const struct cgroups *cgroups)
{
    const char *home = cgroups->homes[MEMORY];

    if (!write_text(home, "cgroup.subtree_control", "+memory")) {
        if (errno != EBUSY)
            return false;
        move_daemons_aside(cgroups);
        if (!write_text(home, "cgroup.subtree_control", "+memory"))
            return false;
    }
    write_text(home, "cgroup.subtree_control", "+cpu");
    return true;
}

/* A group that is busy is tried again, since the command that started the pool may yet leave it. */
static bool are_usable(struct cgroups *cgroups)
{
    const char *home = cgroups->homes[MEMORY];

    if (cgroups->state != UNTRIED)
        return cgroups->state == USABLE;
    if (home && access(home, W_OK) == 0 && (!cgroups->is_unified || hand_down_controllers(cgroups)))
        cgroups->state = USABLE;
    else if (!home || errno != EBUSY)
        cgroups->state = UNUSABLE;
    if (cgroups->state == USABLE)
        xp_log("jobs get control groups in %s", home);
    return cgroups->state == USABLE;
}

/* Their processes take a while to die. */
static void remove_leftovers(struct cgroups *cgroups, const char *home)
{
    struct dirent **names = NULL;
    int count = scandir(home, &names, NULL, NULL);

    for (int i = 0; i < count; i++) {
        if (strncmp(names[i]->d_name, cgroups->prefix, strlen(cgroups->prefix)) == 0) {
            struct cgroup *left = xp_alloc(sizeof *left);

            left->cgroups = cgroups;
            left->folders[MEMORY] = format("%s/%s", home, names[i]->d_name);
            cgroup_kill(left);
            cgroup_free(left);
        }
        free(names[i]);
    }
    free(names);
}

struct cgroups *cgroups_new(const char *root, const char *pool_dir)
{
    struct cgroups *cgroups = xp_alloc(sizeof *cgroups);
    struct stat pool = { 0 };

    stat(pool_dir, &pool);
    cgroups->root = root;
    cgroups->prefix = format("xpool_%jx_%jx_", (uintmax_t)pool.st_dev, (uintmax_t)pool.st_ino);
    find_homes(cgroups);
    for (int i = 0; i < CONTROLLER_COUNT; i++) {
        if (cgroups->homes[i])
            remove_leftovers(cgroups, cgroups->homes[i]);
    }
    return cgroups;
}

/* A job's group */

static char *make_folder(const struct cgroups *cgroups, enum controller controller, int64_t token)
{
    char *folder;

    if (!cgroups->homes[controller])
        return NULL;
    folder = format("%s/%s%" PRId64, cgroups->homes[controller], cgroups->prefix, token);
    if (mkdir(folder, 0755) == 0)
        return folder;
    free(folder);
    return NULL;
}

/* Swap counts too, or a job that outgrew its memory would only crawl. */
static void limit_memory(const struct cgroup *cgroup, int64_t bytes)
{
    const char *folder = cgroup->folders[MEMORY];

    write_number(folder, version_of(cgroup->cgroups)->memory_limit, bytes);
    if (cgroup->cgroups->is_unified) {
        write_number(folder, "memory.swap.max", 0);
        write_number(folder, "memory.oom.group", 1);
    } else {
        write_number(folder, "memory.memsw.limit_in_bytes", bytes);
    }
}

struct cgroup *cgroup_new(struct cgroups *cgroups, int64_t token, int64_t cpus, int64_t memory_kib)
{
    const struct version *version = version_of(cgroups);
    int64_t weight = cpus * version->weight_of_a_cpu;
    char *folder = are_usable(cgroups) ? make_folder(cgroups, MEMORY, token) : NULL;
    struct cgroup *cgroup;

    if (!folder)
        return NULL;
    cgroup = xp_alloc(sizeof *cgroup);
    cgroup->cgroups = cgroups;
    cgroup->folders[MEMORY] = folder;
    cgroup->folders[CPU] = make_folder(cgroups, CPU, token);
    if (memory_kib > 0)
        limit_memory(cgroup, memory_kib * 1024);
    write_number(cgroup->folders[CPU] ? cgroup->folders[CPU] : folder, version->cpu_weight,
                 weight < version->greatest_weight ? weight : version->greatest_weight);
    return cgroup;
}

static bool remove_folders(const struct cgroup *cgroup)
{
    bool is_gone = true;

    for (int i = 0; i < CONTROLLER_COUNT; i++) {
        if (cgroup->folders[i])
            walk(cgroup->folders[i], remove_folder, &is_gone);
    }
    return is_gone;
}

static void forget(struct cgroup *cgroup)
{
    LIST_REMOVE(cgroup, link);
    for (int i = 0; i < CONTROLLER_COUNT; i++)
        free(cgroup->folders[i]);
    free(cgroup);
}

/* One whose processes do not die is kept for another try, or else left to the next launcher. */
static void remove_lingering(struct cgroups *cgroups, bool is_last_try)
{
    for (struct cgroup *next = LIST_FIRST(&cgroups->lingering); next;) {
        struct cgroup *cgroup = next;
        bool is_gone = remove_folders(cgroup);

        next = LIST_NEXT(cgroup, link);
        if (!is_gone)
            cgroup_kill(cgroup);
        if (is_gone || is_last_try)
            forget(cgroup);
    }
}

void cgroup_free(struct cgroup *cgroup)
{
    if (!cgroup)
        return;
    LIST_INSERT_HEAD(&cgroup->cgroups->lingering, cgroup, link);
    remove_lingering(cgroup->cgroups, false);
}

void cgroups_free(struct cgroups *cgroups)
{
    remove_lingering(cgroups, true);
    for (int i = 0; i < CONTROLLER_COUNT; i++)
        free(cgroups->homes[i]);
    free(cgroups->prefix);
    free(cgroups);
}

void cgroup_enter(const struct cgroup *cgroup)
{
    for (int i = 0; cgroup && i < CONTROLLER_COUNT; i++) {
        if (cgroup->folders[i])
            write_number(cgroup->folders[i], version_of(cgroup->cgroups)->entrance, 0);
    }
}

void cgroup_add_members(const struct cgroup *cgroup, struct pids *members)
{
    if (cgroup)
        walk(cgroup->folders[MEMORY], add_members, members);
}

/* Since Linux 5.14, version 2 does it in one step, which no fork outruns. */
void cgroup_kill(const struct cgroup *cgroup)
{
    struct pids members = { 0 };

    if (!cgroup ||
        (cgroup->cgroups->is_unified && write_text(cgroup->folders[MEMORY], "cgroup.kill", "1")))
        return;
    cgroup_add_members(cgroup, &members);
    for (size_t i = 0; i < members.count; i++)
        kill(members.at[i], SIGKILL);
    free(members.at);
}

int64_t cgroup_memory_kib(const struct cgroup *cgroup)
{
    if (!cgroup)
        return 0;
    return sum_figures(path_in(cgroup->folders[MEMORY], "memory.stat").text,
                       version_of(cgroup->cgroups)->used_memory) /
           1024;
}

bool cgroup_ran_out(const struct cgroup *cgroup)
{
    return cgroup &&
           sum_figures(
               path_in(cgroup->folders[MEMORY], version_of(cgroup->cgroups)->memory_events).text,
               LABELS("oom_kill ")) > 0;
}

bool cgroup_met_limit(const struct cgroup *cgroup)
{
    const char *folder = cgroup ? cgroup->folders[MEMORY] : NULL;

    if (!folder)
        return false;
    if (cgroup->cgroups->is_unified)
        return sum_figures(path_in(folder, "memory.events").text, LABELS("oom ")) > 0;
    return sum_figures(path_in(folder, "memory.failcnt").text, LABELS("")) > 0 ||
           sum_figures(path_in(folder, "memory.memsw.failcnt").text, LABELS("")) > 0;
}
