/* xmpiexec - runs an MPI program on the pool, as if it ran here. */
#include <stdlib.h>
#include <string.h>

#include "job/managed.h"
#include "job/parallel.h"
#include "tools/mpi_report.h"
#include "tools/mpi_run.h"

enum {
    OPTION_RANKS = 1,
    OPTION_SLOTS,
    OPTION_CPUS,
    OPTION_MEMORY,
    OPTION_SITES,
    OPTION_TAG,
    OPTION_RETRIES,
    OPTION_INPUT_FILES,
    OPTION_REQUIREMENTS,
    OPTION_RANK,
    OPTION_APPEND,
    OPTION_DRY,
    OPTION_TREE,
    OPTION_MANAGED,
    OPTION_GRAPH, /* this and those after it need -managed */
    OPTION_TRACE,
    OPTION_RECORD_GRAPH,
    OPTION_BALANCE,
    OPTION_RESCUE,
    OPTION_BACKUPS,
};

static const struct cli_option options[] = {
    { OPTION_RANKS, "n", "RANKS", "how many processes to run" },
    { OPTION_RANKS, "np", "RANKS", NULL },
    { OPTION_SLOTS, "slots", "N", "spread them over this many slots; with -managed, at most" },
    { OPTION_CPUS, "cpus", "N", "each slot's processors; by default, one for each rank" },
    { OPTION_MEMORY, "memory", "SIZE", "each slot's memory, as in 512MB or 4GB" },
    { OPTION_SITES, "sites", "one|many", "whether the slots may be in several sites" },
    { OPTION_TAG, "tag", NULL, "start each line of output with [RANK]" },
    { OPTION_TAG, "tag-output", NULL, NULL },
    { OPTION_RETRIES, "retries", "N", "run it again up to this often if it fails" },
    { OPTION_INPUT_FILES, "input-files", "A,B", "send these to hosts that do not share our files" },
    { OPTION_REQUIREMENTS, "requirements", "EXPR", "which machines will do" },
    { OPTION_RANK, "rank", "EXPR", "which machines are best; higher wins" },
    { OPTION_APPEND, "append", "NAME=VALUE", "any other command of a submit file" },
    { OPTION_DRY, "dry-run", NULL, "queue nothing, and print the job's ad" },
    { AD_OPTION_JSON, "json", NULL, "print that ad as JSON" },
    { OPTION_TREE, "tree", "JOB", "show a running job's managers, hosts and ranks" },
    { OPTION_MANAGED, "managed", NULL, "create ranks on demand, on slots that come and go" },
    { OPTION_GRAPH, "graph", "FILE", "with -managed: create each rank once its inputs are there" },
    { OPTION_TRACE, "trace", "FILE", "with -managed: write a trace that Perfetto opens" },
    { OPTION_RECORD_GRAPH, "record-graph", "FILE", "with -managed: write this run's task graph" },
    { OPTION_BALANCE, "balance", "POLICY",
      "with -managed: static, steal, on-demand or predictive" },
    { OPTION_RESCUE, "rescue", "FILE",
      "with -managed: keep what is done there, and resume from it" },
    { OPTION_BACKUPS, "backups", NULL, "with -graph: plan where a lost host's ranks go" },
    { 0 },
};

static const char *const managed_commands[] = {
    [OPTION_GRAPH] = "mpi_graph",
    [OPTION_TRACE] = "mpi_trace",
    [OPTION_RECORD_GRAPH] = "mpi_record_graph",
    [OPTION_BALANCE] = "mpi_balance",
    [OPTION_RESCUE] = "mpi_rescue",
    [OPTION_BACKUPS] = "mpi_backups",
};

static const struct cli_command command = {
    .usage = "-n RANKS [OPTION]... PROGRAM [ARGUMENT]...\n-tree JOB",
    .summary =
        "Runs an MPI program as a job, with this command's folder, environment and streams,\n"
        "and exits with its status. Ctrl-C removes the job. Options end at PROGRAM.",
    .options = options,
    .examples = "xmpiexec -n 8 ./solver -steps 100 <mesh.txt >result.txt\n"
                "xmpiexec -n 4 -tag python3 fit.py         # each line says whose it is\n"
                "xmpiexec -n 30 -slots 6 -memory 8GB ./solver  # 6 slots of 5 processors\n"
                "xmpiexec -n 64 -sites many -retries 2 -input-files mesh.dat ./solver\n"
                "xmpiexec -n 100000 -managed -trace run.json ./search\n"
                "xmpiexec -managed -graph gauss.json -backups ./gauss\n"
                "xmpiexec -tree 12\n",
};

struct arguments {
    struct mpi_request request;
    GString *input_files;
    struct ad_output *output;
    const char *tree;
    const char *needs_managed; /* the name of such an option, or NULL */
    const char *rescue;
    bool has_graph;
    bool has_backups;
    bool dry;
};

static void take_count(struct mpi_request *request, const struct cli *cli, const char *name,
                       int least)
{
    g_autofree char *digits = g_strdup_printf("%d", (int)cli_int(cli, least, INT32_MAX));

    mpi_request_set(request, name, digits);
}

static void take_sites(struct mpi_request *request, const char *word)
{
    if (g_ascii_strcasecmp(word, "one") != 0 && g_ascii_strcasecmp(word, "many") != 0)
        cli_usage_error("-sites takes one or many, not '%s'", word);
    mpi_request_set(request, "mpi_sites", word);
}

static void take_input_files(struct arguments *arguments, const char *list)
{
    GString *all = arguments->input_files;

    g_string_append_printf(all, "%s%s", all->len > 0 ? "," : "", list);
    mpi_request_set(&arguments->request, "transfer_input_files", all->str);
}

static const char *option_name(int id)
{
    const struct cli_option *option = options;

    while (option->id != id)
        option++;
    return option->name;
}

static void take_managed_option(struct arguments *arguments, int option, const char *value)
{
    g_autofree char *word = g_ascii_strdown(value, -1);

    if (option == OPTION_BALANCE && !g_strv_contains(balance_words, word))
        cli_usage_error("-balance takes static, steal, on-demand or predictive, not '%s'", value);
    arguments->needs_managed = option_name(option);
    mpi_request_set(&arguments->request, managed_commands[option], value);
}

static void take_option(struct arguments *arguments, struct cli *cli, int option)
{
    struct mpi_request *request = &arguments->request;

    if (option == OPTION_RANKS)
        request->ranks = (int)cli_int(cli, 1, MANAGED_MOST_RANKS);
    else if (option == OPTION_SLOTS)
        request->slots = (int)cli_int(cli, 1, PARALLEL_MOST_NODES);
    else if (option == OPTION_CPUS)
        take_count(request, cli, "request_cpus", 1);
    else if (option == OPTION_MEMORY)
        mpi_request_set(request, "request_memory", cli->value);
    else if (option == OPTION_SITES)
        take_sites(request, cli->value);
    else if (option == OPTION_TAG)
        mpi_request_set(request, "mpi_tag_output", "true");
    else if (option == OPTION_RETRIES)
        take_count(request, cli, "max_retries", 0);
    else if (option == OPTION_INPUT_FILES)
        take_input_files(arguments, cli->value);
    else if (option == OPTION_REQUIREMENTS)
        mpi_request_set(request, "requirements", cli->value);
    else if (option == OPTION_RANK)
        mpi_request_set(request, "rank", cli->value);
    else if (option == OPTION_APPEND)
        g_ptr_array_add(request->commands, g_strdup(cli->value));
    else if (option == OPTION_TREE)
        arguments->tree = cli->value;
    else if (option >= OPTION_GRAPH && option <= OPTION_BACKUPS)
        take_managed_option(arguments, option, option == OPTION_BACKUPS ? "true" : cli->value);
    request->is_managed |= option == OPTION_MANAGED;
    if (option == OPTION_RESCUE)
        arguments->rescue = cli->value;
    arguments->has_graph |= option == OPTION_GRAPH;
    arguments->has_backups |= option == OPTION_BACKUPS;
    arguments->dry |= option == OPTION_DRY;
    ad_output_take_option(arguments->output, cli, option);
}

/* As in mpirun's "-n 1 ./a : -n 2 ./b", which would run only the first and seem to succeed. */
static bool names_another_program(char **words)
{
    for (; words[0] && words[1] && words[2]; words++) {
        if (strcmp(words[0], ":") == 0 && g_ascii_isdigit(*words[2]) &&
            g_strv_contains((const char *[]){ "-n", "-np", "--n", "--np", NULL }, words[1]))
            return true;
    }
    return false;
}

static void check_request(const struct arguments *arguments)
{
    const struct mpi_request *request = &arguments->request;

    if (!request->command)
        cli_usage_error("name the program to run");
    if (names_another_program(request->command))
        cli_usage_error("all ranks run one program; for several, use a script that chooses by "
                        "$OMPI_COMM_WORLD_RANK");
    if (g_strv_contains((const char *const *)request->command, ":"))
        xp_note("all ranks run one program, which gets the ':' and what follows as arguments");
    if (!request->ranks && !arguments->has_graph)
        cli_usage_error("say how many ranks to run, with -n before the program");
    if (arguments->needs_managed && !request->is_managed)
        cli_usage_error("-%s needs -managed", arguments->needs_managed);
    if (arguments->has_backups && !arguments->has_graph)
        cli_usage_error("-backups needs a -graph to plan them for");
    if (request->ranks > PARALLEL_MOST_RANKS && !request->is_managed)
        cli_usage_error("more than %d ranks need -managed", PARALLEL_MOST_RANKS);
    if (request->slots > request->ranks && !request->is_managed)
        cli_usage_error("-slots %d leaves some without a rank, as -n is %d", request->slots,
                        request->ranks);
    if (!arguments->dry && ad_output_format(arguments->output) != AD_FORMAT_NONE)
        cli_usage_error("-json goes only with -dry-run");
}

static void read_arguments(struct arguments *arguments, char **argv)
{
    struct cli cli = cli_begin(&command, argv);
    int option;

    while ((option = cli_next(&cli)) != CLI_END && option != CLI_OPERAND)
        take_option(arguments, &cli, option);
    if (option == CLI_OPERAND)
        arguments->request.command = cli.rest - 1;
    if (!arguments->tree)
        check_request(arguments);
    else if (arguments->request.command || arguments->request.ranks)
        cli_usage_error("-tree shows a job that is running, so it takes nothing else");
    if (ad_output_format(arguments->output) == AD_FORMAT_NONE)
        ad_output_take_option(arguments->output, &cli, AD_OPTION_LONG);
}

static int show_tree(const char *id)
{
    struct job_range range;
    struct client *client;
    int status;

    if (!job_range_parse(id, &range))
        cli_usage_error("'%s' is not a job's id, such as 12 or 12.3", id);
    client = client_new(CLIENT_START_IF_USED);
    status = mpi_report_tree(client, range);
    client_free(client);
    return status;
}

static int run(const struct arguments *arguments)
{
    struct xp_error err;

    if (arguments->tree)
        return show_tree(arguments->tree);
    if (!arguments->dry && arguments->rescue && !g_file_test(arguments->rescue, G_FILE_TEST_EXISTS))
        xp_note("there is no rescue file %s yet, so the job starts afresh", arguments->rescue);
    if (!arguments->dry)
        return mpi_run(&arguments->request);
    return mpi_submit_dry(&arguments->request, arguments->output, &err) < 0 ? cli_fail(&err)
                                                                            : EXIT_SUCCESS;
}

int main(int argc XP_UNUSED, char **argv)
{
    struct arguments arguments = {
        .request.commands = g_ptr_array_new_with_free_func(g_free),
        .input_files = g_string_new(NULL),
        .output = ad_output_new(stdout, AD_FORMAT_NONE),
    };
    int status;

    read_arguments(&arguments, argv);
    status = run(&arguments);
    ad_output_free(arguments.output);
    g_string_free(arguments.input_files, TRUE);
    g_ptr_array_unref(arguments.request.commands);
    return cli_finish(status);
}
