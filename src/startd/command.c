#include "startd/command.h"

#include <signal.h>
#include <string.h>

#include "job/job_command.h"

static int end_signal(const struct classad *job)
{
    char *name = classad_eval_string(job, "KillSig", NULL);
    int64_t number = classad_int_or(job, "KillSig", SIGTERM);

    for (int each = 1; name && each < NSIG; each++) {
        const char *known = sigabbrev_np(each);

        if (known && g_ascii_strncasecmp(name, "SIG", 3) == 0 &&
            g_ascii_strcasecmp(name + 3, known) == 0)
            number = each;
    }
    g_free(name);
    return number > 0 && number < NSIG ? (int)number : SIGTERM;
}

static char *stream_path(const struct classad *job, const char *name)
{
    char *path = classad_eval_string(job, name, NULL);

    if (path && *path)
        return path;
    g_free(path);
    return g_strdup("/dev/null");
}

static char **with_program_first(const char *program, char **arguments)
{
    guint count = g_strv_length(arguments);

    arguments = g_renew(char *, arguments, count + 2);
    memmove(arguments + 1, arguments, (count + 1) * sizeof *arguments);
    arguments[0] = g_strdup(program);
    return arguments;
}

static size_t vector_size(char *const *strings)
{
    size_t size = 0;

    for (; *strings; strings++)
        size += strlen(*strings) + 1 + sizeof *strings;
    return size;
}

/* The request has to fit in a frame, and the kernel would refuse more in any case. */
static int check_size(const struct launch_request *request, struct xp_error *err)
{
    size_t size = vector_size(request->arguments) + vector_size(request->environment) +
                  strlen(request->directory) + strlen(request->program);

    for (int fd = 0; fd < 3; fd++)
        size += strlen(request->streams[fd]);
    if (size > FRAME_MAX_BODY / 2)
        return xp_fail(err, "its arguments and environment are over the limit of %d MiB",
                       FRAME_MAX_BODY / 2 >> 20);
    return 0;
}

int command_of_job(const struct classad *job, const char *pool_dir, struct launch_request *request,
                   struct xp_error *err)
{
    *request = (struct launch_request){
        .end_signal = end_signal(job),
        .directory = classad_eval_string(job, "Iwd", NULL),
        .streams = { stream_path(job, "In"), stream_path(job, "Out"), stream_path(job, "Err") },
        .program = classad_eval_string(job, "Cmd", NULL),
    };
    if (!request->program || !request->directory)
        return xp_fail(err, "its attribute %s is not a string", request->program ? "Iwd" : "Cmd");
    if (!(request->arguments = job_arguments(job, err)) ||
        !(request->environment = job_environment(job, err)))
        return -1;
    request->arguments = with_program_first(request->program, request->arguments);
    request->environment = g_environ_setenv(request->environment, "XPOOL_DIR", pool_dir, FALSE);
    return check_size(request, err);
}

void command_clear(struct launch_request *request)
{
    g_free((char *)request->directory);
    for (int fd = 0; fd < 3; fd++)
        g_free((char *)request->streams[fd]);
    g_free((char *)request->program);
    g_strfreev(request->arguments);
    g_strfreev(request->environment);
}
