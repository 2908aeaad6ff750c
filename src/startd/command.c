#include "startd/command.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "job/job_attributes.h"
#include "job/job_command.h"
#include "job/job_summary.h"
#include "job/match_macros.h"
#include "startd/assets.h"
#include "transfer/sandbox.h"

/* A job that has run this often starts at most once a second, in case it never ends. */
enum { QUICK_RETRIES = 10 };
enum { LARGEST_REQUEST = FRAME_MAX_BODY - (1 << 20) };
enum { LONGEST_DELAY_S = 366 * 24 * 60 * 60 };

/* Without these, libraries start a thread for each of the machine's processors. */
static const char *const thread_counts[] = {
    "CUBACORES",
    "GOMAXPROCS",
    "JULIA_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "PYTHON_CPU_COUNT",
    "ROOT_MAX_THREADS",
    "TF_LOOP_PARALLEL_ITERATIONS",
    "TF_NUM_THREADS",
};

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

/* A socket's path has at most 107 bytes, of which Python's multiprocessing needs 32. */
enum { LONGEST_TMPDIR = 75 };

/* What describes this run replaces what the job has; the rest only fills gaps. */
static char **with_surroundings(char **environment, const struct launch_request *request,
                                const struct command_slot *slot)
{
    g_autofree char *job_ad = g_strconcat(request->scratch, "/" SCRATCH_JOB_AD, NULL);
    g_autofree char *machine_ad = g_strconcat(request->scratch, "/" SCRATCH_MACHINE_AD, NULL);
    g_autofree char *name = classad_eval_string(slot->ad, "Name", NULL);
    g_autofree char *short_name = g_strndup(name, strcspn(name, "@"));
    static const char *const temporaries[] = { "TMPDIR", "TMP", "TEMP" };
    bool holds_sockets = strlen(request->scratch) <= LONGEST_TMPDIR;
    int64_t cpus = classad_int_or(slot->ad, "Cpus", 0);
    g_autofree char *threads = g_strdup_printf("%" PRId64, cpus);
    const struct {
        const char *name;
        const char *value;
        bool replaces;
    } variables[] = {
        { "_CONDOR_SCRATCH_DIR", request->scratch, true },
        { "_CONDOR_JOB_AD", job_ad, true },
        { "_CONDOR_MACHINE_AD", machine_ad, true },
        { "_CONDOR_JOB_IWD", request->directory, true },
        { "_CONDOR_SLOT", short_name, true },
        { "XPOOL_DIR", slot->pool_dir, false },
        { "BATCH_SYSTEM", "HTCondor", false },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        environment = g_environ_setenv(environment, variables[i].name, variables[i].value,
                                       variables[i].replaces);
    for (size_t i = 0; holds_sockets && i < G_N_ELEMENTS(temporaries); i++)
        environment = g_environ_setenv(environment, temporaries[i], request->scratch, FALSE);
    for (size_t i = 0; cpus > 0 && i < G_N_ELEMENTS(thread_counts); i++)
        environment = g_environ_setenv(environment, thread_counts[i], threads, FALSE);
    return assets_exist(slot->ad) ? assets_environment(environment, slot->ad) : environment;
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
    if (!request->program || !request->directory)
        return xp_fail(err, "its attribute %s is not a string", request->program ? "Iwd" : "Cmd");
    if (!(request->arguments = job_arguments(job, err)) ||
        !(request->environment = job_environment(job, err)))
        return -1;
    request->arguments = with_program_first(request->program, request->arguments);
    request->environment = with_surroundings(request->environment, request, slot);
    return check_size(request, err);
}

struct launch_request *command_of_job(const struct classad *job, const struct command_slot *slot,
                                      struct xp_error *err)
{
    struct launch_request *request = g_new(struct launch_request, 1);
    struct classad *whole = classad_flatten(job);
    int signal = job_signal(job, "KillSig");

    /* The name is short, since programs put sockets there, whose paths must be. */
    *request = (struct launch_request){
        .end_signal = signal ? signal : SIGTERM,
        .scratch = g_strdup_printf("%s/" SCRATCH_FOLDER "/" SCRATCH_PREFIX "%08x%02x",
                                   slot->pool_dir, g_random_int(), g_random_int() & 0xff),
        .machine_ad = slot->ad_text,
    };
    classad_set_int(whole, "JobStatus", JOB_STATUS_RUNNING);
    if (fill_request(whole, slot, request, err) < 0)
        command_free(g_steal_pointer(&request));
    classad_unref(whole);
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
