#include "startd/command.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "job/job_attributes.h"
#include "job/job_command.h"
#include "job/job_summary.h"
#include "job/manager.h"
#include "job/match_macros.h"
#include "job/search_path.h"
#include "match/surroundings.h"
#include "transfer/sandbox.h"

/* A job that has run this often starts at most once a second, in case it never ends. */
enum { QUICK_RETRIES = 10 };
enum { LARGEST_REQUEST = FRAME_MAX_BODY - (1 << 20) };
enum { LONGEST_DELAY_S = 366 * 24 * 60 * 60 };

static char *stream_path(const struct classad *job, const char *name)
{
    char *path = classad_eval_string(job, name, NULL);

    if (path && *path)
        return path;
    g_free(path);
    return g_strdup("/dev/null");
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
                  strlen(request->directory) + strlen(request->program) + strlen(request->job_ad) +
                  strlen(request->machine_ad);

    for (int fd = 0; fd < 3; fd++)
        size += strlen(request->streams[fd]);
    if (size > LARGEST_REQUEST)
        return xp_fail(err,
                       "its attributes, arguments and environment are over the limit of %d MiB",
                       LARGEST_REQUEST >> 20);
    return 0;
}

static char *old_text(const struct classad *ad)
{
    GString *text = g_string_sized_new(2048);

    classad_print(text, ad, CLASSAD_OLD);
    return g_string_free(text, FALSE);
}

static int fill_request(struct classad *job, const struct command_slot *slot,
                        struct launch_request *request, struct xp_error *err)
{
    bool has_macros;

    request->job_ad = old_text(job);
    has_macros = strstr(request->job_ad, MATCH_MACRO_START);
    if (has_macros && match_macros_fill(job, slot->ad, err) < 0)
        return -1;
    if (slot->is_sandbox)
        sandbox_localize(job, request->scratch);
    if (has_macros || slot->is_sandbox) {
        g_free((char *)request->job_ad);
        request->job_ad = old_text(job);
    }
    request->directory = classad_eval_string(job, "Iwd", NULL);
    request->program = classad_eval_string(job, "Cmd", NULL);
    request->streams[0] = stream_path(job, "In");
    request->streams[1] = stream_path(job, "Out");
    request->streams[2] = stream_path(job, "Err");
    if (!request->directory)
        return xp_fail(err, "its attribute Iwd is not a string");
    if (!(request->arguments = job_command_line(job, err)) ||
        !(request->environment = job_environment(job, err)))
        return -1;
    request->environment = surroundings_add(
        request->environment,
        &(struct surroundings){ slot->pool_dir, request->scratch, request->directory, slot->ad });
    request->environment = search_path_extend(request->environment, job, slot->commands_dir);
    return check_size(request, err);
}

static struct launch_request *request_new(const struct classad *job,
                                          const struct command_slot *slot)
{
    struct launch_request *request = g_new(struct launch_request, 1);
    int signal = job_signal(job, "KillSig");

    /* The name is short, since programs put sockets there, whose paths must be. */
    *request = (struct launch_request){
        .end_signal = signal ? signal : SIGTERM,
        .scratch = g_strdup_printf("%s/" SCRATCH_FOLDER "/" SCRATCH_PREFIX "%08x%02x",
                                   slot->pool_dir, g_random_int(), g_random_int() & 0xff),
        .machine_ad = slot->ad_text,
    };
    return request;
}

struct launch_request *command_of_job(const struct classad *job, const struct command_slot *slot,
                                      struct xp_error *err)
{
    struct launch_request *request = request_new(job, slot);
    struct classad *whole = classad_flatten(job);

    classad_set_int(whole, "JobStatus", JOB_STATUS_RUNNING);
    if (fill_request(whole, slot, request, err) < 0)
        command_free(g_steal_pointer(&request));
    classad_unref(whole);
    return request;
}

/* None of the job's variables reach it: they may be meant for other libraries than its own. */
struct launch_request *command_of_manager(const struct classad *job, struct run_id run,
                                          const struct command_slot *slot, struct xp_error *err)
{
    char *program = process_path_beside(run.node ? MACHINE_MANAGER : GLOBAL_MANAGER, err);
    struct launch_request *request = request_new(job, slot);
    struct classad *whole = classad_flatten(job);
    g_autofree char *id = g_strdup_printf("%" PRId64, run.job);
    g_autofree char *attempt = g_strdup_printf("%d", run.attempt);
    g_autofree char *node = g_strdup_printf("%d", run.node);

    classad_set_int(whole, "JobStatus", JOB_STATUS_RUNNING);
    if (slot->is_sandbox)
        sandbox_localize(whole, request->scratch);
    request->job_ad = old_text(whole);
    request->directory = g_strdup(slot->is_sandbox ? request->scratch : "/");
    request->program = g_strdup(program);
    for (int fd = 0; fd < 3; fd++)
        request->streams[fd] = g_strdup("/dev/null");
    request->arguments =
        g_strdupv((char *[]){ program, (char *)slot->pool_dir, id, attempt, node, NULL });
    request->environment =
        surroundings_add(NULL, &(struct surroundings){ slot->pool_dir, request->scratch,
                                                       request->directory, slot->ad });
    if (!program || check_size(request, err) < 0)
        command_free(g_steal_pointer(&request));
    classad_unref(whole);
    free(program);
    return request;
}

int64_t command_delay_ms(const struct classad *job, int64_t wall_ms)
{
    int64_t start_s = classad_int_or(job, "DeferralTime", 0);

    if (classad_int_or(job, "NumJobCompletions", 0) >= QUICK_RETRIES)
        start_s =
            MAX(start_s, MIN(classad_int_or(job, "JobCurrentStartDate", 0), wall_ms / 1000) + 1);
    return start_s <= wall_ms / 1000
               ? 0
               : MIN(start_s, wall_ms / 1000 + LONGEST_DELAY_S) * 1000 - wall_ms + 1;
}

void command_free(struct launch_request *request)
{
    if (!request)
        return;
    g_free((char *)request->directory);
    for (int fd = 0; fd < 3; fd++)
        g_free((char *)request->streams[fd]);
    g_free((char *)request->program);
    g_free((char *)request->scratch);
    g_free((char *)request->job_ad);
    g_strfreev(request->arguments);
    g_strfreev(request->environment);
    g_free(request);
}
