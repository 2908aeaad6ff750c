#include "agent/mail.h"

#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/job_attributes.h"

enum { PATIENCE_MS = 60 * 1000 };

static int await(pid_t pid, const char *command, struct xp_error *err)
{
    struct pollfd child = { .fd = pidfd_open(pid, 0), .events = POLLIN };
    int status = 0;

    if (child.fd >= 0) {
        if (TEMP_FAILURE_RETRY(poll(&child, 1, PATIENCE_MS)) == 0)
            kill(pid, SIGKILL);
        close(child.fd);
    }
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status == 0 ? 0 : xp_fail(err, "the mail command %s failed or hung", command);
}

static int run(GPtrArray *words, const char *input, struct xp_error *err)
{
    int fd = memfd_create("mail", MFD_CLOEXEC);
    int said = memfd_create("stderr", MFD_CLOEXEC);
    g_autoptr(GError) error = NULL;
    GPid pid;
    int rc;

    if (fd < 0 || said < 0 || pwrite(fd, input, strlen(input), 0) < 0)
        rc = xp_fail_errno(err, "cannot store a mail");
    else if (!g_spawn_async_with_fds(NULL, (char **)words->pdata, NULL,
                                     G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                     &pid, fd, said, said, &error))
        rc = xp_fail(err, "cannot send mail: %s", error->message);
    else
        rc = await(pid, words->pdata[0], err) < 0 ? xp_add_stderr(err, said) : 0;
    if (fd >= 0)
        close(fd);
    if (said >= 0)
        close(said);
    return rc;
}

int mail_send(const char *command, const char *addresses, const char *text, struct xp_error *err)
{
    g_autofree char *subject = g_strndup(text, strcspn(text, "\n"));
    g_auto(GStrv) list = job_mail_addresses(addresses, err);
    g_autoptr(GPtrArray) words = g_ptr_array_new();

    if (!list)
        return -1;
    g_ptr_array_add(words, (char *)command);
    g_ptr_array_add(words, "-s");
    g_ptr_array_add(words, subject);
    for (char **address = list; *address; address++)
        g_ptr_array_add(words, *address);
    g_ptr_array_add(words, NULL);
    return run(words, text + strlen(subject) + (text[strlen(subject)] == '\n'), err);
}
