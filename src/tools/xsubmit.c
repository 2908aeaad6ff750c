/* xsubmit - queues the jobs that submit files describe. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "config/pool_dir.h"
#include "config/value_text.h"
#include "tools/compat.h"
#include "tools/submit_run.h"

enum {
    OPTION_APPEND = 1,
    OPTION_QUEUE,
    OPTION_BATCH_NAME,
    OPTION_TERSE,
    OPTION_VERBOSE,
    OPTION_WAIT,
    OPTION_DISABLE,
    OPTION_DRY,
    OPTION_FILE,
    OPTION_MAX_JOBS,
    OPTION_SINGLE_CLUSTER,
};

static const struct cli_option options[] = {
    { OPTION_APPEND, "append", "NAME=VALUE", "set this just before each queue statement" },
    { OPTION_QUEUE, "queue", "TEXT", "the queue statement, for a file that has none" },
    { OPTION_BATCH_NAME, "batch-name", "NAME", "the name under which xqueue shows the jobs" },
    { OPTION_TERSE, "terse", NULL, "print only each cluster's first and last id" },
    { OPTION_VERBOSE, "verbose", NULL, "print each job's ad as well" },
    { OPTION_WAIT, "wait", NULL, "wait for the jobs; exit with 0 only if all of them did" },
    { OPTION_DISABLE, "disable", NULL, "do not look for the input, output and log files" },
    { OPTION_DRY, "dry-run", NULL, "queue nothing, and print the ads as the next options say" },
    AD_OUTPUT_OPTIONS,
    { 0 },
};

static const struct cli_option compat_options[] = {
    CLI_HOST_OPTIONS,
    { CLI_THIS_HOST, "remote", "HOST", NULL },
    { OPTION_DISABLE, "disable", NULL, "do not look for the input, output and log files" },
    { OPTION_DRY, "dry-run", "OUT", "queue nothing, and write the ads to OUT; - is stdout" },
    { OPTION_DRY, "dump", "OUT", NULL },
    { OPTION_FILE, "file", "FILE", "a submit file, whatever its name looks like" },
    { OPTION_MAX_JOBS, "maxjobs", "N", "queue nothing if there are more jobs than this" },
    { OPTION_SINGLE_CLUSTER, "single-cluster", NULL,
      "queue nothing if they need several clusters" },
    { CLI_IGNORED, "spool", NULL, NULL },
    { CLI_IGNORED, "unused", NULL, NULL },
    { 0 },
};

static const struct cli_command command = {
    .usage = "[OPTION]... [NAME=VALUE]... FILE...",
    .summary = "Queues the jobs of HTCondor submit files or JDL: all or, after a mistake, none.\n"
               "NAME=VALUE defines a macro before each file is read. A FILE of - is stdin.",
    .options = options,
    .compat_options = compat_options,
    .examples = "xsubmit sweep.sub\n"
                "xsubmit sweep.jdl                    # JDL is known by its content\n"
                "xsubmit -wait size=64 sweep.sub      # with $(size), and a progress bar\n"
                "xsubmit -append request_memory=4GB -queue 'f matching *.csv' one.sub\n"
                "xsubmit -dry-run sweep.sub -af Args  # what each job would be given\n",
};

struct request {
    GPtrArray *files; /* these three borrow their words */
    GPtrArray *definitions;
    GPtrArray *appendices;
    GString *queue;
    const char *batch_name;
    const char *dry_path; /* where condor_submit -dry-run writes */
    struct ad_output *output;
    int64_t max_jobs;
    bool single_cluster;
    bool terse;
    bool verbose;
    bool wait;
    bool unchecked;
    bool dry;
};

static void take_operand(struct request *request, const char *word)
{
    const char *name = word + (*word == '+');
    size_t length = macros_name_length(name);
    bool is_definition = length > 0 && name[length + strspn(name + length, " ")] == '=' &&
                         !g_file_test(word, G_FILE_TEST_IS_REGULAR);

    g_ptr_array_add(is_definition ? request->definitions : request->files, (char *)word);
}

/* NAME=VALUE is a macro, unless the statement cannot end here or its items look the same. */
static bool continues_statement(const char *statement, const char *word)
{
    return !strchr(word, '=') ||
           g_regex_match_simple("(^|\\s)(in|from|matching( files| dirs)?)( \\[.*\\])?$"
                                "|\\([^)]*$|=[^\\s)]*$",
                                statement, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* After the file's name the statement may be several words, as when the shell expands a pattern. */
static void take_queue(struct request *request, struct cli *cli, const char *text)
{
    const char *word;

    if (request->queue)
        cli_usage_error("give only one queue statement");
    request->queue = g_string_new(text);
    while (cli && request->files->len > 0 && (word = cli_next_word(cli))) {
        if (continues_statement(request->queue->str, word))
            g_string_append_printf(request->queue, " %s", word);
        else
            take_operand(request, word);
    }
}

static void take_option(struct request *request, struct cli *cli, int option)
{
    if (option == CLI_OPERAND)
        take_operand(request, cli->value);
    else if (option == OPTION_APPEND && value_text_after_word(cli->value, "queue"))
        take_queue(request, NULL, value_text_after_word(cli->value, "queue"));
    else if (option == OPTION_APPEND)
        g_ptr_array_add(request->appendices, (char *)cli->value);
    else if (option == OPTION_QUEUE)
        take_queue(request, cli, cli->value);
    else if (option == OPTION_BATCH_NAME)
        request->batch_name = cli->value;
    else if (option == OPTION_FILE)
        g_ptr_array_add(request->files, (char *)cli->value);
    else if (option == OPTION_MAX_JOBS)
        request->max_jobs = cli_int(cli, 0, INT64_MAX);
    else if (option == OPTION_DRY && g_strcmp0(cli->value, "-") != 0)
        request->dry_path = cli->value;
    request->single_cluster |= option == OPTION_SINGLE_CLUSTER;
    request->terse |= option == OPTION_TERSE;
    request->verbose |= option == OPTION_VERBOSE;
    request->unchecked |= option == OPTION_DISABLE;
    request->wait |= option == OPTION_WAIT;
    request->dry |= option == OPTION_DRY;
    ad_output_take_option(request->output, cli, option);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Whoever forgets that -dry-run takes a value must not lose the submit file by it. */
static void check_dry_path(const struct request *request)
{
    if (request->files->len == 0 && g_file_test(request->dry_path, G_FILE_TEST_IS_REGULAR))
        cli_usage_error("-dry-run would overwrite %s; write -dry-run OUT FILE", request->dry_path);
    for (guint i = 0; i < request->files->len; i++) {
        if (is_same_file(request->dry_path, request->files->pdata[i]))
            cli_usage_error("-dry-run would overwrite the submit file %s", request->dry_path);
    }
}

static void read_arguments(struct request *request, char **argv)
{
    struct cli cli = cli_begin(&command, argv);

    for (int option; (option = cli_next(&cli)) != CLI_END;)
        take_option(request, &cli, option);
    if (request->dry_path)
        check_dry_path(request);
    /* With -queue, the command line is the whole description. */
    if (request->files->len == 0 && compat_is_caller())
        g_ptr_array_add(request->files, request->queue ? "/dev/null" : "-");
    if (request->verbose && compat_is_caller())
        ad_output_title_jobs(request->output);
    if (request->files->len == 0)
        cli_usage_error("name a submit file, or - for the standard input");
    if (request->dry && request->wait)
        cli_usage_error("a dry run has no jobs to wait for");
    if (!request->dry && ad_output_format(request->output) != AD_FORMAT_NONE)
        cli_usage_error("-af, -attributes, -json and -long go only with -dry-run");
    if (ad_output_format(request->output) == AD_FORMAT_NONE &&
        (request->verbose || !request->terse))
        ad_output_take_option(request->output, &cli, AD_OPTION_LONG);
    g_ptr_array_add(request->files, NULL);
    g_ptr_array_add(request->definitions, NULL);
    g_ptr_array_add(request->appendices, NULL);
}

static int run_into_file(const struct submit_run *run, const char *path)
{
    FILE *file = fopen(path, "we");
    struct xp_error err;
    int status;

    if (!file) {
        xp_fail_errno(&err, "cannot write %s", path);
        return cli_fail(&err);
    }
    ad_output_redirect(run->ads, file);
    status = submit_run(run);
    if (ferror(file) | fclose(file)) {
        xp_fail_errno(&err, "cannot write %s", path);
        return cli_fail(&err);
    }
    return status;
}

static int run(const struct request *request, const struct config *config)
{
    g_autofree char *directory = g_get_current_dir();
    struct submit_run run = {
        .files = (char **)request->files->pdata,
        .options = { .around = { directory, environ },
                     .config = config,
                     .user = g_get_user_name(),
                     .definitions = (char **)request->definitions->pdata,
                     .appendices = (char **)request->appendices->pdata,
                     .queue = request->queue ? request->queue->str : NULL,
                     .batch_name = request->batch_name,
                     .skips_file_checks = request->unchecked,
                     .is_for_real = !request->dry,
                     .may_reserve_late =
                         !request->dry && !request->verbose && !request->files->pdata[1] },
        .ads = request->dry || request->verbose ? request->output : NULL,
        .max_jobs = request->max_jobs,
        .single_cluster = request->single_cluster,
        .dry = request->dry,
        .terse = request->terse,
        .wait = request->wait,
    };

    return request->dry_path ? run_into_file(&run, request->dry_path) : submit_run(&run);
}

int main(int argc, char **argv)
{
    struct request request = { .files = g_ptr_array_sized_new(argc),
                               .definitions = g_ptr_array_new(),
                               .appendices = g_ptr_array_new(),
                               .output = ad_output_new(stdout, AD_FORMAT_NONE) };
    g_autofree char *pool_dir = pool_dir_find();
    struct config *config;
    struct xp_error err;
    int status;

    read_arguments(&request, argv);
    config = config_load(pool_dir, &err);
    status = config ? run(&request, config) : cli_fail(&err);
    config_free(config);
    ad_output_free(request.output);
    if (request.queue)
        g_string_free(request.queue, TRUE);
    g_ptr_array_unref(request.appendices);
    g_ptr_array_unref(request.definitions);
    g_ptr_array_unref(request.files);
    return cli_finish(status);
}
