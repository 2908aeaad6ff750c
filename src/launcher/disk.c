#include "launcher/disk.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

/* du follows no link, and stays on the folder's file system. */
void disk_count_begin(struct disk_count *count, const char *scratch)
{
    char *arguments[] = { "sh", "-c", "exec du -skx -- \"$0\" 2>/dev/null", (char *)scratch, NULL };
    posix_spawn_file_actions_t actions;
    int answer[2];

    if (pipe2(answer, O_CLOEXEC | O_NONBLOCK) < 0)
        return;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, answer[1], STDOUT_FILENO);
    count->fd = answer[0];
    if (posix_spawn(&count->pid, "/bin/sh", &actions, NULL, arguments,
                    (char *[]){ "PATH=/usr/bin:/bin", NULL }) != 0) {
        count->pid = 0;
        close(answer[0]);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(answer[1]);
}

int64_t disk_count_end(struct disk_count *count)
{
    char text[16] = "";
    ssize_t size = read(count->fd, text, sizeof text - 1);

    close(count->fd);
    count->pid = 0;
    return size > 0 ? strtoll(text, NULL, 10) : 0;
}
