#include "base/process_tree.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

/* A walk must end, even in a tree that grows as fast as it is read. */
enum { MOST_PIDS = 1 << 16 };

void pids_add(struct pids *pids, pid_t pid)
{
    if (pids->count == pids->capacity) {
        pids->capacity = 2 * pids->capacity + 16;
        pids->at = xp_realloc(pids->at, pids->capacity * sizeof *pids->at);
    }
    pids->at[pids->count++] = pid;
}

void pids_add_from(struct pids *pids, int fd)
{
    char text[4096];
    unsigned pid = 0;
    ssize_t size;

    for (off_t at = 0; pids->count < MOST_PIDS && (size = pread(fd, text, sizeof text, at)) > 0;
         at += size) {
        for (ssize_t i = 0; i < size; i++) {
            if (!isdigit((unsigned char)text[i]) && (pid_t)pid > 1)
                pids_add(pids, (pid_t)pid);
            pid = isdigit((unsigned char)text[i]) ? 10 * pid + (text[i] - '0') : 0;
        }
    }
}

void pids_add_listed(struct pids *pids, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return;
    pids_add_from(pids, fd);
    close(fd);
}

/* Each thread has children of its own. */
void pids_add_children(struct pids *pids, pid_t parent)
{
    const struct dirent *thread;
    char path[PATH_MAX];
    DIR *threads;

    snprintf(path, sizeof path, "/proc/%d/task", (int)parent);
    if (!(threads = opendir(path)))
        return;
    while ((thread = readdir(threads))) {
        snprintf(path, sizeof path, "/proc/%d/task/%s/children", (int)parent, thread->d_name);
        if (thread->d_name[0] != '.')
            pids_add_listed(pids, path);
    }
    closedir(threads);
}

void pids_add_descendants(struct pids *pids)
{
    for (size_t i = 0; i < pids->count; i++)
        pids_add_children(pids, pids->at[i]);
}

/* Numbered as in proc(5). */
enum stat_field { STAT_STATE = 3, STAT_TERMINAL = 7, STAT_USER_TIME = 14 };

struct stat_text {
    char text[1024];
};

/* Empty if the process is gone. Fields are counted from the end of its name, which may hold
 * anything. */
static char *read_stat_from(enum stat_field first, const char *path, struct stat_text *stat)
{
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(stat->text, 1, sizeof stat->text - 1, file) : 0;
    char *at;

    if (file)
        fclose(file);
    stat->text[size] = '\0';
    at = strrchr(stat->text, ')');
    for (int field = STAT_STATE; at && field <= (int)first; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : stat->text + size;
}

static char *read_process_stat_from(enum stat_field first, pid_t pid, struct stat_text *stat)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    return read_stat_from(first, path, stat);
}

static void add_cpu_time(struct cpu_time *sum, pid_t pid)
{
    int64_t tick_us = 1000000 / sysconf(_SC_CLK_TCK);
    struct stat_text stat;
    char *at = read_process_stat_from(STAT_USER_TIME, pid, &stat);

    for (int own_then_reaped = 0; own_then_reaped < 2; own_then_reaped++) {
        sum->user_us += strtoll(at, &at, 10) * tick_us;
        sum->system_us += strtoll(at, &at, 10) * tick_us;
    }
}

dev_t pid_terminal(pid_t pid)
{
    struct stat_text stat;

    return (uint32_t)strtol(read_process_stat_from(STAT_TERMINAL, pid, &stat), NULL, 10);
}

static int count_active_threads(pid_t pid)
{
    const struct dirent *thread;
    struct stat_text stat;
    char path[PATH_MAX];
    DIR *threads;
    int count = 0;

    snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
    if (!(threads = opendir(path)))
        return 0;
    while ((thread = readdir(threads))) {
        snprintf(path, sizeof path, "/proc/%d/task/%s/stat", (int)pid, thread->d_name);
        if (thread->d_name[0] != '.')
            count += strspn(read_stat_from(STAT_STATE, path, &stat), "RD") > 0;
    }
    closedir(threads);
    return count;
}

int pids_count_active(const struct pids *pids)
{
    int count = 0;

    for (size_t i = 0; i < pids->count; i++)
        count += count_active_threads(pids->at[i]);
    return count;
}

struct cpu_time pids_cpu_time(const struct pids *pids)
{
    struct cpu_time sum = { 0 };

    for (size_t i = 0; i < pids->count; i++)
        add_cpu_time(&sum, pids->at[i]);
    return sum;
}

int64_t sum_figures(const char *path, const char *const *labels)
{
    FILE *file = fopen(path, "re");
    int64_t sum = 0;
    char line[256];

    if (!file)
        return 0;
    while (fgets(line, sizeof line, file)) {
        for (const char *const *label = labels; *label; label++) {
            if (strncmp(line, *label, strlen(*label)) == 0)
                sum += strtoll(line + strlen(*label), NULL, 10);
        }
    }
    fclose(file);
    return sum;
}
