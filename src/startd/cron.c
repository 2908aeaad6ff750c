#include "startd/cron.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/log.h"
#include "config/value_text.h"
#include "startd/script.h"

enum {
    MOST_BYTES = 256 * 1024, /* in one report */
    PATIENCE_MS = 10 * 60 * 1000,
    LONGEST_PERIOD_S = 366 * 24 * 60 * 60,
};

enum mode { PERIODIC, WAIT_FOR_EXIT, ONE_SHOT, MODE_COUNT };

struct cron {
    struct loop *loop;
    struct task *changed;
    GPtrArray *jobs;
};

struct cron_job {
    struct cron *cron;
    char *name;
    char *prefix;
    struct script_command command;
    enum mode mode;
    int64_t period_ms;
    struct task *due;

    struct script *script;
    int64_t started_ms;
    struct classad *said; /* since its last report */
    size_t said_bytes;
    bool has_reported; /* in this run */
    struct classad *published;
    char *complaint; /* the last one, which is not repeated */
};

static void complain(struct cron_job *job, const char *text)
{
    if (g_strcmp0(text, job->complaint) == 0)
        return;
    g_free(job->complaint);
    job->complaint = g_strdup(text);
    xp_log("STARTD_CRON_%s: %s", job->name, text);
}

/* Output */

static void end_report(struct cron_job *job)
{
    g_autofree char *before = classad_to_text(job->published);
    g_autofree char *after = classad_to_text(job->said);

    classad_unref(job->published);
    job->published = job->said;
    job->said = classad_new();
    job->said_bytes = 0;
    job->has_reported = true;
    if (strcmp(before, after) != 0)
        task_by(job->cron->changed, 0);
}

static void read_attribute(struct cron_job *job, const char *line)
{
    /* Without the line's end, a CR within it would be taken for one. */
    g_autofree char *whole = g_strconcat(job->prefix, line, "\n", NULL);
    struct xp_error err;
    struct classad *ad = classad_parse(whole, CLASSAD_OLD, NULL);

    if (ad) {
        classad_update(job->said, ad);
    } else {
        xp_fail(&err, "'%.200s' is not of the form Name = value", line);
        complain(job, err.text);
    }
    classad_unref(ad);
}

/* A line that starts with a dash ends a report, so a script may run on and make many. */
static bool on_line(char *line, void *context)
{
    struct cron_job *job = context;

    if ((job->said_bytes += strlen(line) + 1) > MOST_BYTES)
        return false;
    if (g_str_has_prefix(line, "\xef\xbb\xbf"))
        line += strlen("\xef\xbb\xbf");
    if (*g_strstrip(line) == '-')
        end_report(job);
    else if (*line && *line != '#')
        read_attribute(job, line);
    return true;
}

static void forget_run(struct cron_job *job)
{
    job->script = NULL;
    classad_unref(job->said);
    job->said = classad_new();
    job->said_bytes = 0;
    job->has_reported = false;
    if (job->mode == WAIT_FOR_EXIT)
        task_after(job->due, MAX(job->period_ms, 1000));
}

/* Nothing is kept of a report that was cut short. */
static void on_ended(int status, void *context)
{
    struct cron_job *job = context;
    struct xp_error err;

    if (WIFSIGNALED(status))
        xp_fail(&err, "it was killed by signal %d%s", WTERMSIG(status),
                WTERMSIG(status) == SIGKILL ? ", as it is if it prints too much" : "");
    else
        xp_fail(&err, "it exited with status %d", WEXITSTATUS(status));
    if (status != 0)
        complain(job, err.text);
    if (classad_count(job->said) > 0 ? WIFEXITED(status) : status == 0 && !job->has_reported)
        end_report(job);
    forget_run(job);
}

static void run(void *context)
{
    static const struct script_handler handler = { on_line, on_ended };
    struct cron_job *job = context;
    struct xp_error err;

    if (job->mode == PERIODIC)
        task_after(job->due, job->period_ms);
    if (job->script && xp_boot_ms() < job->started_ms + PATIENCE_MS)
        return;
    if (job->script) {
        complain(job, "it did not end, and was killed");
        script_abandon(job->script);
        forget_run(job);
    }
    job->started_ms = xp_boot_ms();
    if (!(job->script = script_start(job->cron->loop, &job->command, &handler, job, &err))) {
        complain(job, err.text);
        forget_run(job);
    }
}

/* Settings */

static const char *setting(const struct cron_job *job, const struct config *config,
                           const char *suffix)
{
    g_autofree char *name = g_strconcat("STARTD_CRON_", job->name, "_", suffix, NULL);
    const char *value = config_string(config, name);

    return value ? value : "";
}

static int read_mode(struct cron_job *job, const char *text, struct xp_error *err)
{
    static const char *const names[MODE_COUNT] = { "Periodic", "WaitForExit", "OneShot" };

    while (*text && job->mode < MODE_COUNT && g_ascii_strcasecmp(text, names[job->mode]) != 0)
        job->mode++;
    return job->mode < MODE_COUNT
               ? 0
               : xp_fail(err, "its MODE must be Periodic, WaitForExit or OneShot, not '%.200s'",
                         text);
}

static int read_period(struct cron_job *job, const char *text, struct xp_error *err)
{
    char *rest;
    int64_t count = g_ascii_strtoll(text, &rest, 10);
    char unit = g_ascii_tolower(*(rest += strspn(rest, " \t")));

    if (count < (job->mode == PERIODIC) || count > LONGEST_PERIOD_S ||
        (unit && (rest[1] || !strchr("smh", unit))))
        return xp_fail(err, "its PERIOD must be a time such as 30, 30s, 5m or 1h, not '%.200s'",
                       text);
    job->period_ms = count * 1000 * (unit == 'h' ? 3600 : unit == 'm' ? 60 : 1);
    return 0;
}

/* HTCondor's double quotes around the whole are dropped. */
static char **words_of(const char *text, struct xp_error *err)
{
    size_t length = strlen(text);
    bool is_quoted = length > 1 && text[0] == '"' && strchr(text + 1, '"') == text + length - 1;
    g_autofree char *bare = is_quoted ? g_strndup(text + 1, length - 2) : g_strdup(text);
    char **words = NULL;

    if (!*g_strstrip(bare))
        return g_strsplit("", " ", 0);
    if (!g_shell_parse_argv(bare, NULL, &words, NULL))
        xp_fail(err, "the quotes in '%.200s' do not match", text);
    return words;
}

static int read_command(struct cron_job *job, const struct config *config, struct xp_error *err)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_auto(GStrv) words = words_of(setting(job, config, "ARGS"), err);
    g_auto(GStrv) variables = words_of(setting(job, config, "ENV"), err);
    const char *directory = setting(job, config, "CWD");

    if (!words || !variables)
        return -1;
    if (!*setting(job, config, "EXECUTABLE"))
        return xp_fail(err, "it has no EXECUTABLE");
    g_strv_builder_add(arguments, setting(job, config, "EXECUTABLE"));
    g_strv_builder_addv(arguments, (const char **)words);
    job->command = (struct script_command){ g_strv_builder_end(arguments), g_get_environ(),
                                            g_strdup(*directory ? directory : "/"), true };
    for (char **variable = variables; *variable; variable++) {
        char *value = strchr(*variable, '=');

        if (!value || value == *variable)
            return xp_fail(err, "'%.200s' in its ENV is not of the form NAME=VALUE", *variable);
        *value++ = '\0';
        job->command.environment =
            g_environ_setenv(job->command.environment, *variable, value, TRUE);
    }
    return 0;
}

static void job_free(void *data)
{
    struct cron_job *job = data;

    script_abandon(job->script);
    task_free(job->due);
    classad_unref(job->said);
    classad_unref(job->published);
    g_strfreev(job->command.arguments);
    g_strfreev(job->command.environment);
    g_free((char *)job->command.directory);
    g_free(job->complaint);
    g_free(job->prefix);
    g_free(job->name);
    g_free(job);
}

static const struct cron_job *find_job(const GPtrArray *jobs, const char *name)
{
    for (guint i = 0; i < jobs->len; i++) {
        if (g_ascii_strcasecmp(((struct cron_job *)jobs->pdata[i])->name, name) == 0)
            return jobs->pdata[i];
    }
    return NULL;
}

static void add_job(struct cron *cron, const char *name, const struct config *config,
                    const struct cron_job *earlier)
{
    struct cron_job *job = g_new(struct cron_job, 1);
    struct xp_error err;

    *job = (struct cron_job){
        .cron = cron,
        .name = g_strdup(name),
        .due = task_new(cron->loop, run, job),
        .said = classad_new(),
        .published = earlier ? classad_ref(earlier->published) : classad_new(),
    };
    job->prefix = g_strdup(setting(job, config, "PREFIX"));
    if (read_mode(job, setting(job, config, "MODE"), &err) < 0 ||
        read_period(job, setting(job, config, "PERIOD"), &err) < 0 ||
        read_command(job, config, &err) < 0) {
        complain(job, err.text);
        job_free(job);
        return;
    }
    task_after(job->due, 0);
    g_ptr_array_add(cron->jobs, job);
}

void cron_configure(struct cron *cron, const struct config *config)
{
    g_auto(GStrv) names = config_list(config, "STARTD_CRON_JOBLIST");
    g_autoptr(GPtrArray) earlier = cron->jobs;

    cron->jobs = g_ptr_array_new_with_free_func(job_free);
    for (char **name = names; *name; name++) {
        if (!find_job(cron->jobs, *name))
            add_job(cron, *name, config, find_job(earlier, *name));
    }
}

void cron_publish(const struct cron *cron, struct classad *ad)
{
    for (guint i = 0; i < cron->jobs->len; i++)
        classad_update(ad, ((struct cron_job *)cron->jobs->pdata[i])->published);
}

struct cron *cron_new(struct loop *loop, struct task *changed)
{
    struct cron *cron = g_new(struct cron, 1);

    *cron = (struct cron){ loop, changed, g_ptr_array_new() };
    return cron;
}
