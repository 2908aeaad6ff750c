#include "base/process_tree.h"

#include <dirent.h>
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

void pids_add_listed(struct pids *pids, const char *path)
{
    FILE *file = fopen(path, "re");
    char word[16];

    if (!file)
        return;
    while (pids->count < MOST_PIDS && fscanf(file, "%15s", word) == 1) {
        pid_t pid = (pid_t)strtol(word, NULL, 10);

        if (pid > 1)
            pids_add(pids, pid);
    }
    fclose(file);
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

/* The fields are counted from the end of the name, which may hold anything. */
static void add_cpu_time(struct cpu_time *sum, pid_t pid)
{
    enum { FIELDS_BEFORE_TIMES = 12 };
    int64_t tick_us = 1000000 / sysconf(_SC_CLK_TCK);
    char text[1024];
    FILE *file;
    char *at;

    snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    if (!(file = fopen(text, "re")))
        return;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    at = strrchr(text, ')');
    for (int field = 0; at && field < FIELDS_BEFORE_TIMES; field++)
        at = strchr(at + 1, ' ');
    for (int own_then_reaped = 0; at && own_then_reaped < 2; own_then_reaped++) {
        sum->user_us += strtoll(at, &at, 10) * tick_us;
        sum->system_us += strtoll(at, &at, 10) * tick_us;
    }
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
