/* step_managed.c - the commands that only a managed MPI job has. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job/managed.h"
#include "job/match_macros.h"
#include "plan/task_graph.h"
#include "submit/size_text.h"
#include "submit/steps.h"
#include "transfer/names.h"

#define GRAPH_NAMES NAMES("mpi_graph", MPI_GRAPH)

/* The second of each row's names is its attribute. */
static const char *const written_files[][3] = {
    { "mpi_trace", MPI_TRACE },
    { "mpi_record_graph", MPI_RECORD_GRAPH },
    { "mpi_rescue", MPI_RESCUE },
};

static const struct count {
    const char *names[3];
    int least;
    int most;
} counts[] = {
    { { "mpi_levels", MPI_LEVELS }, 2, 3 },
    { { "mpi_max_running", MPI_MAX_RUNNING }, 1, MANAGED_MOST_RANKS },
    { { "mpi_max_blocked", MPI_MAX_BLOCKED }, 1, MANAGED_MOST_RANKS },
    { { "mpi_rank_tries", MPI_RANK_TRIES }, 1, INT32_MAX },
};

/* Of the command that was read last. */
static bool has_effect(struct draft *draft)
{
    bool is_managed = draft_is_managed(draft);

    if (!is_managed)
        draft_warn(draft, "%s counts only with mpi_mode = managed", draft->command);
    return is_managed;
}

/* Files */

/* NULL if it is not given. Whoever names a file expects it to be used, so a warning will not do. */
static const char *set_file(struct draft *draft, command_names names)
{
    const char *name = draft_path_text(draft, names);

    if (name && !draft_is_managed(draft))
        draft_fail(draft, "%s needs mpi_mode = managed", draft->command);
    if (name && (name_is_url(name) || strstr(name, MATCH_MACRO_START)))
        draft_fail(draft, "%s is a file on this host, so it cannot %s", draft->command,
                   name_is_url(name) ? "be a URL" : "have $$()");
    draft_set_string(draft, names[1], name);
    return name;
}

static int read_task_count(const char *path, struct xp_error *err)
{
    g_autoptr(GMappedFile) file = NULL;
    struct task_graph *graph;
    struct stat status;
    int count;

    if (stat(path, &status) < 0 || access(path, R_OK) < 0)
        return xp_fail(err, "%s", g_strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size == 0 ||
        !(file = g_mapped_file_new(path, FALSE, NULL)))
        return xp_fail(err, "it is empty, or no plain file");
    graph = task_graph_read(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), err);
    count = graph ? task_graph_size(graph) : -1;
    task_graph_free(graph);
    return count;
}

/* Many jobs may name one large graph. */
static int count_tasks(struct draft *draft, const char *name, const char *path)
{
    struct xp_error cause;

    if (g_strcmp0(path, draft->graph_path) == 0)
        return draft->graph_tasks;
    g_free(draft->graph_path);
    draft->graph_path = g_strdup(path);
    draft->graph_tasks = read_task_count(path, &cause);
    if (draft->graph_tasks < 0)
        draft_fail(draft, "cannot read the graph %s: %s", name, cause.text);
    if (draft->graph_tasks == 0 || draft->graph_tasks > MANAGED_MOST_RANKS)
        draft_fail(draft, "the graph %s has %d tasks, but a job has from 1 to %d ranks", name,
                   draft->graph_tasks, MANAGED_MOST_RANKS);
    return draft->graph_tasks;
}

int64_t draft_ranks_by_graph(struct draft *draft, int64_t ranks)
{
    bool is_checked = !ranks || draft_checks_files(draft);
    const char *name = draft_path_text(draft, GRAPH_NAMES);
    const char *path = name ? draft_job_path(draft, name) : NULL;
    int tasks;

    if (!path || !is_checked)
        return ranks;
    if (!draft_is_final(draft, path))
        return MAX(ranks, 1);
    tasks = count_tasks(draft, name, path);
    if (ranks && tasks != ranks)
        draft_fail(draft,
                   "the graph %s has %d tasks, but the job has %d ranks; leave their number out",
                   name, tasks, (int)ranks);
    return MAX(tasks, 1);
}

void step_mpi_graph(struct draft *draft)
{
    set_file(draft, GRAPH_NAMES);
}

static void set_written_files(struct draft *draft)
{
    bool is_checked = draft_checks_files(draft);

    for (size_t i = 0; i < G_N_ELEMENTS(written_files); i++) {
        const char *name = set_file(draft, written_files[i]);
        const char *path = name ? draft_job_path(draft, name) : NULL;

        if (path && is_checked && draft_is_final(draft, path))
            draft_check_new_file(draft, draft->command, name, path);
    }
}

/* The rest */

static int set_choice(struct draft *draft, command_names names, command_names words)
{
    int choice = draft_choice(draft, names, words);

    if (choice < 0 || !has_effect(draft))
        return -1;
    draft_set_string(draft, names[1], words[choice]);
    return choice;
}

static void set_monitor(struct draft *draft)
{
    int level = set_choice(draft, NAMES("mpi_monitor", MPI_MONITOR), monitor_words);
    bool records = draft_lookup(draft, MPI_RECORD_GRAPH);

    if (level == MONITOR_OFF && records)
        draft_fail(draft, "mpi_record_graph needs the ranks' messages, so %s must be ranks or all",
                   draft->command);
    if (level > MONITOR_OFF && !records && !draft_lookup(draft, MPI_TRACE))
        draft_warn(draft, "%s has no effect without mpi_trace or mpi_record_graph", draft->command);
}

static void set_log_limit(struct draft *draft)
{
    const char *text = draft_text(draft, NAMES("mpi_log_limit", MPI_LOG_LIMIT));
    int64_t mib = 0;

    if (text && (!size_text_parse(text, MIB, &mib) || mib < 1 || mib > INT32_MAX))
        draft_fail(draft, "%s must be a size such as 512 MB or 20 GB, not '%.200s'", draft->command,
                   text);
    if (text && has_effect(draft))
        draft_set_int(draft, MPI_LOG_LIMIT, mib);
}

/* Returns whether the job has it. */
static bool set_recovery(struct draft *draft)
{
    bool recovers;

    if (!draft_bool(draft, NAMES("mpi_recovery", MPI_RECOVERY), &recovers) || !has_effect(draft))
        return true;
    if (!recovers && draft_lookup(draft, MPI_RESCUE))
        draft_fail(draft, "mpi_rescue is the log of recovery, so %s must be true", draft->command);
    draft_set_bool(draft, MPI_RECOVERY, recovers);
    return recovers;
}

/* What keeps the job from having backups, or NULL. */
static const char *obstacle_to_backups(struct draft *draft, int balance, bool recovers)
{
    if (!draft_lookup(draft, MPI_GRAPH))
        return "needs an mpi_graph to plan them for";
    if (!recovers)
        return "needs mpi_recovery, whose log gives a backup its messages";
    if (draft_int_or(draft, "MaxHosts", 2) < 2)
        return "needs slots on two hosts, but the job takes only one slot";
    if (balance == BALANCE_ON_DEMAND)
        return "cannot go with mpi_balance = on-demand, which ignores the plan's hosts";
    if (draft_int_or(draft, MPI_LEVELS, 3) == 2)
        return "cannot go with mpi_levels = 2, which ignores the plan's hosts";
    return NULL;
}

static void set_backups(struct draft *draft, int balance, bool recovers)
{
    const char *obstacle;

    if (!draft_flag(draft, NAMES("mpi_backups", MPI_BACKUPS)) || !has_effect(draft))
        return;
    if ((obstacle = obstacle_to_backups(draft, balance, recovers)))
        draft_fail(draft, "%s %s", draft->command, obstacle);
    draft_set_bool(draft, MPI_BACKUPS, true);
}

/* They leave only when a host's run ends, so those of finished ranks would be lost with the host.
 */
void draft_check_managed_urls(struct draft *draft, const char *remaps, const char *destination)
{
    const char *folder;
    bool recovers = true;

    if (!draft_is_managed(draft))
        return;
    folder = draft_text(draft, NAMES("output_directory", "OutputDirectory"));
    if (!destination && !(remaps && strstr(remaps, "://")) && !(folder && name_is_url(folder)))
        return;
    draft_bool(draft, NAMES("mpi_recovery", MPI_RECOVERY), &recovers);
    if (recovers)
        draft_fail(draft, "a managed job can send outputs to URLs only with mpi_recovery = false");
}

void step_managed(struct draft *draft)
{
    int balance;

    set_written_files(draft);
    set_monitor(draft);
    balance = set_choice(draft, NAMES("mpi_balance", MPI_BALANCE), balance_words);
    set_choice(draft, NAMES("mpi_order", MPI_ORDER), order_words);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        int64_t count = draft_count(draft, counts[i].names, counts[i].least, counts[i].most);

        if (count && has_effect(draft))
            draft_set_int(draft, counts[i].names[1], count);
    }
    set_backups(draft, balance, set_recovery(draft));
    set_log_limit(draft);
}
