/* xwait - waits for jobs to end. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/cli.h"
#include "tools/compat.h"
#include "tools/log_wait.h"
#include "tools/progress.h"

enum { OPTION_WAIT = 1, OPTION_NUM, OPTION_STATUS };

static const struct cli_option options[] = {
    { OPTION_WAIT, "wait", "SECONDS", "give up after this long, with exit status 1" },
    { OPTION_NUM, "num", "N", "with a log: return once N jobs have ended" },
    { OPTION_NUM, "number", "N", NULL },
    { 0 },
};

static const struct cli_option compat_options[] = {
    { OPTION_STATUS, "status", NULL, "print a line as each job is submitted, starts and ends" },
    { 0 },
};

static const struct cli_command command = {
    .usage = "[-wait SECONDS] CLUSTER[.PROC]...\n[-wait SECONDS] [-num N] LOG [CLUSTER[.PROC]]...",
    .summary = "Waits until jobs have ended, whether they succeeded, failed or were removed.\n"
               "It asks the pool, or follows a job event log, which needs no pool.",
    .options = options,
    .compat_options = compat_options,
    .examples = "xwait 12                  # a cluster, with a progress bar\n"
                "xwait sweep.log           # every job in the log\n"
                "xwait -wait 3600 sweep.log 12.3\n",
};

static void take_operand(struct log_wait *wait, GArray *ranges, const char *word)
{
    bool must_be_log = !wait->path && compat_is_caller();
    struct job_range range;

    if (!must_be_log && job_range_parse(word, &range))
        g_array_append_val(ranges, range);
    else if (!wait->path && ranges->len == 0)
        wait->path = word;
    else
        cli_usage_error("'%s' is not a job id such as 12 or 12.3", word);
}

static struct log_wait read_arguments(GArray *ranges, char **argv)
{
    struct log_wait wait = { .ranges = ranges, .timeout_ms = -1 };
    struct cli cli = cli_begin(&command, argv);

    for (int option; (option = cli_next(&cli)) != CLI_END;) {
        if (option == CLI_OPERAND)
            take_operand(&wait, ranges, cli.value);
        else if (option == OPTION_WAIT)
            wait.timeout_ms = cli_int(&cli, 0, INT32_MAX) * 1000;
        else if (option == OPTION_STATUS)
            wait.narrates = true;
        else
            wait.enough = cli_int(&cli, 1, INT32_MAX);
    }
    if (!wait.path && ranges->len == 0)
        cli_usage_error("name a job event log, or the ids of jobs");
    if (!wait.path && wait.enough)
        cli_usage_error("-num needs a job event log");
    return wait;
}

static int wait_by_log(const struct log_wait *wait)
{
    struct xp_error err;

    if (log_wait_run(wait, &err) < 0)
        return cli_fail(&err);
    if (wait->enough)
        printf("Specified number of jobs (%" PRId64 ") done.\n", wait->enough);
    else
        puts("All jobs done.");
    return EXIT_SUCCESS;
}

static int wait_by_pool(const GArray *ranges, int64_t timeout_ms)
{
    struct client *client = client_new(CLIENT_START_IF_USED);
    struct job_counts counts;
    struct xp_error err;
    int rc = progress_wait(client, &g_array_index(ranges, struct job_range, 0), ranges->len,
                           timeout_ms, &counts, &err);

    client_free(client);
    if (rc < 0)
        return cli_fail(&err);
    return rc == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    GArray *ranges = g_array_sized_new(FALSE, FALSE, sizeof(struct job_range), argc);
    struct log_wait wait = read_arguments(ranges, argv);
    int status = wait.path ? wait_by_log(&wait) : wait_by_pool(ranges, wait.timeout_ms);

    g_array_unref(ranges);
    return cli_finish(status);
}
