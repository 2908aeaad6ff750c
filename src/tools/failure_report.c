#include "tools/failure_report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "job/job_command.h"
#include "job/match_macros.h"
#include "job/parallel.h"
#include "tools/job_failure.h"
#include "tools/phrase.h"

enum { IDS_SHOWN = 5, TAIL_BYTES = 4096, TAIL_LINES = 5, LONGEST_LINE = 200, LONGEST_PROGRAM = 60 };

struct group {
    char *program; /* of ids[0] */
    bool programs_differ;
    char *cause;
    bool has_run;      /* ids[0] */
    bool had_console;  /* ids[0] */
    char *reason;      /* of ids[0], or NULL */
    char *stderr_path; /* of ids[0], or NULL */
    job_id ids[IDS_SHOWN];
    int64_t count;
};

struct failure_report {
    GPtrArray *groups;
    GHashTable *by_key;
};

static void free_group(void *element)
{
    struct group *group = element;

    g_free(group->program);
    g_free(group->cause);
    g_free(group->reason);
    g_free(group->stderr_path);
    g_free(group);
}

struct failure_report *failure_report_new(void)
{
    struct failure_report *report = g_new(struct failure_report, 1);

    report->groups = g_ptr_array_new_with_free_func(free_group);
    report->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return report;
}

void failure_report_free(struct failure_report *report)
{
    g_hash_table_unref(report->by_key);
    g_ptr_array_unref(report->groups);
    g_free(report);
}

/* Its name tells nothing of the job. */
static bool is_interpreter(const char *name)
{
    static const char *const patterns[] = { "sh",      "bash",    "dash", "zsh",   "tcsh", "env",
                                            "python*", "Rscript", "perl", "julia", "ruby", "node" };

    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (g_pattern_match_simple(patterns[i], name))
            return true;
    }
    return false;
}

/* Returns what to call the job's program, and appends to key what tells it from others. The jobs
 * of an interpreter go together if they are of one cluster and their commands start alike. */
static char *name_program(const struct classad *job, GString *key)
{
    g_autofree char *command = classad_eval_string(job, "Cmd", NULL);
    g_autofree char *name = g_path_get_basename(command ? command : "");
    g_auto(GStrv) words = is_interpreter(name) ? job_arguments(job, NULL) : NULL;
    g_autofree char *line = NULL;
    bool is_shell_line;

    g_string_append_printf(key, "\n%s", command ? command : "");
    if (!words || !*words)
        return g_steal_pointer(&name);
    is_shell_line = g_str_has_suffix(name, "sh") && strcmp(*words, "-c") == 0;
    line = g_strjoinv(" ", words + is_shell_line);
    g_string_append_printf(key, "\n%d %.*s", job_id_cluster(job_id_of(job)),
                           (int)strcspn(line, " "), line);
    return is_shell_line ? g_strdup_printf("`%s`", line) : g_strdup_printf("`%s %s`", name, line);
}

void failure_report_add(struct failure_report *report, const struct classad *job)
{
    g_autofree char *cause = job_failure_cause(job);
    g_autoptr(GString) key = g_string_new(cause);
    g_autofree char *program = name_program(job, key);
    struct group *group = g_hash_table_lookup(report->by_key, key->str);

    if (!group) {
        group = g_new0(struct group, 1);
        group->program = g_strdup(program);
        group->cause = g_steal_pointer(&cause);
        group->has_run = classad_int_or(job, "NumJobStarts", 0) > 0;
        group->had_console = classad_lookup(job, MPI_CONSOLE);
        group->reason = job_failure_reason(job);
        group->stderr_path = job_failure_stderr(job);
        g_ptr_array_add(report->groups, group);
        g_hash_table_insert(report->by_key, g_strdup(key->str), group);
    }
    group->programs_differ |= strcmp(program, group->program) != 0;
    if (group->count < IDS_SHOWN)
        group->ids[group->count] = job_id_of(job);
    group->count++;
}

/* The end of a file */

/* Returns why it cannot be read, or NULL. The job chose the path, so it may be a pipe or a device,
 * which must not even be opened. */
static const char *read_tail(const char *path, char tail[TAIL_BYTES + 1])
{
    struct stat status;
    ssize_t size;
    int file;

    if (stat(path, &status) < 0)
        return g_strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "it is not a regular file";
    if ((file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) < 0)
        return g_strerror(errno);
    size = pread(file, tail, TAIL_BYTES, MAX(status.st_size - TAIL_BYTES, 0));
    close(file);
    if (size < 0)
        return g_strerror(errno);
    tail[size] = '\0';
    while (size-- > 0) {
        if (!tail[size])
            tail[size] = ' ';
    }
    return NULL;
}

/* Those that are not blank. A progress bar's carriage returns end lines too. */
static GPtrArray *lines_of(const char *tail)
{
    g_auto(GStrv) all = g_strsplit_set(tail, "\r\n", -1);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (char **line = all; *line; line++) {
        if (*g_strchomp(*line))
            g_ptr_array_add(lines, phrase_shown(*line, LONGEST_LINE));
    }
    return lines;
}

static void print_stderr(const struct group *group, FILE *out)
{
    g_autofree char *path = xp_shown_line(group->stderr_path);
    char tail[TAIL_BYTES + 1] = "";
    const char *fault = read_tail(group->stderr_path, tail);
    g_autoptr(GPtrArray) lines = lines_of(tail);

    fprintf(out, "  The stderr of " JOB_ID_FORMAT ", %s, ", JOB_ID_PARTS(group->ids[0]), path);
    if (fault && strstr(path, MATCH_MACRO_START))
        fputs("was named by its machine, and no single file fits\n", out);
    else if (fault)
        fprintf(out, "cannot be read: %s\n", fault);
    else
        fputs(lines->len > 0 ? "ends with:\n" : "is empty\n", out);
    for (guint i = MAX(lines->len, TAIL_LINES) - TAIL_LINES; i < lines->len; i++)
        fprintf(out, "  | %s\n", (char *)lines->pdata[i]);
}

/* Printing */

static void print_group(const struct group *group, FILE *out)
{
    g_autofree char *program = phrase_shown(group->program, LONGEST_PROGRAM);
    g_autofree char *cause = xp_shown_line(group->cause);

    fprintf(out, "%s of %s%s %s:", phrase_jobs(group->count).text, program,
            group->programs_differ ? " and the like" : "", cause);
    for (int i = 0; i < MIN(group->count, IDS_SHOWN); i++)
        fprintf(out, " " JOB_ID_FORMAT, JOB_ID_PARTS(group->ids[i]));
    fputs(group->count > IDS_SHOWN ? " ...\n" : "\n", out);
    if (group->reason)
        fprintf(out, "  In " JOB_ID_FORMAT ", %s\n", JOB_ID_PARTS(group->ids[0]), group->reason);
    if (!group->has_run)
        fprintf(out, "  Job " JOB_ID_FORMAT " never ran\n", JOB_ID_PARTS(group->ids[0]));
    else if (group->had_console)
        fputs("  Its stderr was that of xmpiexec\n", out);
    else if (group->stderr_path)
        print_stderr(group, out);
    else
        fputs("  No stderr was kept; `error = FILE` in the submit file keeps it\n", out);
}

static int compare_groups(const void *a, const void *b)
{
    int64_t left = (*(struct group *const *)a)->count;
    int64_t right = (*(struct group *const *)b)->count;

    return (left < right) - (left > right);
}

void failure_report_print(struct failure_report *report, FILE *out)
{
    g_ptr_array_sort(report->groups, compare_groups);
    for (guint i = 0; i < report->groups->len; i++) {
        fputs(i > 0 ? "\n" : "", out);
        print_group(report->groups->pdata[i], out);
    }
    if (report->groups->len == 0)
        fputs("No job has failed\n", out);
}
