/* step_files.c - the job's directory, its standard streams and its event log.
 *
 * A stream that cannot be opened now only earns a warning: its file may appear before the job
 * starts, and if not, the job is held. Nothing would tell of a log that cannot be written, so
 * that is refused, as is a file that the job would overwrite while it needs it. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job/managed.h"
#include "job/match_macros.h"
#include "job/parallel.h"
#include "submit/steps.h"
#include "transfer/names.h"

#define NO_FILE "/dev/null"

struct stream {
    const char *attribute;
    const char *names[3];
    const char *transfer_names[3]; /* the second is the attribute */
    const char *stream_names[3];
    void (*check)(struct draft *draft, const char *name, char *path);
};

void step_directory(struct draft *draft)
{
    const char *directory = draft->options->around.directory;
    const char *name;

    draft_set_directory(draft, NULL);
    if ((name = draft_path_text(draft, NAMES("initialdir", "initial_dir", "job_iwd", "Iwd")))) {
        directory = draft_submit_path(draft, name);
        if (draft_is_final(draft, directory) && !g_file_test(directory, G_FILE_TEST_IS_DIR))
            draft_fail(draft, "there is no directory %s; make it first", name);
    }
    draft_set_directory(draft, directory);
    draft_set_string(draft, "Iwd", directory);
}

bool draft_checks_files(struct draft *draft)
{
    return !draft_flag(draft, NAMES("skip_filechecks")) && !draft->options->skips_file_checks;
}

static void check_readable(struct draft *draft, const char *name, char *path)
{
    if (access(path, R_OK) < 0)
        draft_warn(draft, "cannot read the input %s: %s; the job will be held unless that changes",
                   name, g_strerror(errno));
}

static void check_folder(struct draft *draft, const char *name, char *path)
{
    char *slash = strrchr(name, '/') ? strrchr(path, '/') : NULL;

    if (!slash)
        return;
    slash[1] = '\0';
    if (access(path, X_OK) < 0)
        draft_warn(draft,
                   "cannot reach the folder of %s: %s; unless that changes, the job will be held "
                   "where it runs without a sandbox",
                   name, g_strerror(errno));
}

/* A parallel job's streams are opened on the submit host, and for all its machines. */
static void check_local(struct draft *draft, const char *name)
{
    if ((name_is_url(name) || strstr(name, MATCH_MACRO_START)) &&
        draft_in_universe(draft, UNIVERSE_PARALLEL))
        draft_fail(draft, "the %s of a parallel job is a file on this host, so it cannot %s",
                   draft->command,
                   name_is_url(name) ? "be a URL" : "have $$(); $(Node) tells the nodes apart");
}

static void set_stream(struct draft *draft, const struct stream *stream)
{
    bool transferred = true;
    bool streamed = draft_flag(draft, stream->stream_names);
    bool is_checked = draft_checks_files(draft);
    const char *name;

    draft_bool(draft, stream->transfer_names, &transferred);
    name = draft_path_text(draft, stream->names);
    if (name && draft->options->command)
        draft_fail(draft,
                   "the job's streams are this command's own; redirect them with <, > and 2>");
    if (name)
        check_local(draft, name);
    draft_set_string(draft, stream->attribute, name ? name : NO_FILE);
    if (!name || strcmp(name, NO_FILE) == 0 || !transferred) {
        draft_set_bool(draft, stream->transfer_names[1], false);
        return;
    }
    draft_set_bool(draft, stream->stream_names[1], streamed);
    if (is_checked && !name_is_url(name)) {
        char *path = (char *)draft_job_path(draft, name);

        if (draft_is_final(draft, path))
            stream->check(draft, name, path);
    }
}

void step_input(struct draft *draft)
{
    static const struct stream input = {
        "In",
        { "input", "stdin" },
        { "transfer_input", "TransferIn" },
        { "stream_input", "StreamIn" },
        check_readable,
    };

    set_stream(draft, &input);
}

void step_output(struct draft *draft)
{
    static const struct stream output = {
        "Out",
        { "output", "stdout" },
        { "transfer_output", "TransferOut" },
        { "stream_output", "StreamOut" },
        check_folder,
    };

    set_stream(draft, &output);
}

void step_error(struct draft *draft)
{
    static const struct stream error = {
        "Err",
        { "error", "stderr" },
        { "transfer_error", "TransferErr" },
        { "stream_error", "StreamErr" },
        check_folder,
    };

    set_stream(draft, &error);
}

void draft_check_new_file(struct draft *draft, const char *what, const char *name, const char *path)
{
    const char *folder = draft_keep(draft, g_path_get_dirname(path));

    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        draft_fail(draft, "the %s %s is a folder; name a file", what, name);
    else if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        draft_fail(draft, "there is no folder %s for the %s; make it first",
                   draft_keep(draft, g_path_get_dirname(name)), what);
}

void step_log(struct draft *draft)
{
    bool is_checked = draft_checks_files(draft) && draft->options->is_for_real;
    const char *name = draft_path_text(draft, NAMES("log", "UserLog"));
    const char *path = name ? draft_job_path(draft, name) : NULL;

    if (path && strstr(path, PARALLEL_NODE_MARK)) {
        draft_warn(draft, "a job has one log for all its nodes, so $(Node) is 0 in its name");
        path = draft_keep(draft, parallel_for_node(path, 0));
    }
    if (path && is_checked && draft_is_final(draft, path))
        draft_check_new_file(draft, "log", name, path);
    draft_set_string(draft, "UserLog", draft_never_filled(draft, path));
}

/* Overwrites */

/* Each from LOG on is written to, and must be none of those before it, but see may_share(). */
enum role { EXECUTABLE, INPUT, GRAPH, LOG, OUTPUT, ERROR, TRACE, NEW_GRAPH, RESCUE, ROLE_COUNT };

static bool may_share(enum role written, enum role earlier)
{
    return (written == ERROR && earlier == OUTPUT) || (written == NEW_GRAPH && earlier == GRAPH);
}

struct job_file {
    const char *command;
    struct place place;
    const char *name;
    const char *path;   /* NULL if the job has no such file */
    struct stat status; /* zeroed if it does not exist, or was not looked for */
};

static struct job_file find_file(struct draft *draft, enum role role)
{
    static const char *const names[ROLE_COUNT][3] = {
        { "executable", "Cmd" },      { "input", "stdin" },
        { "mpi_graph", MPI_GRAPH },   { "log", "UserLog" },
        { "output", "stdout" },       { "error", "stderr" },
        { "mpi_trace", MPI_TRACE },   { "mpi_record_graph", MPI_RECORD_GRAPH },
        { "mpi_rescue", MPI_RESCUE },
    };
    struct job_file file = { .name = draft_text(draft, names[role]) };
    const char *path;

    if (!file.name || g_str_has_prefix(file.name, "/dev/"))
        return file;
    file.command = draft->command;
    file.place = draft->place;
    path =
        role == EXECUTABLE ? draft_submit_path(draft, file.name) : draft_job_path(draft, file.name);
    file.path = strstr(path, "/.") ? draft_keep(draft, g_canonicalize_filename(path, NULL)) : path;
    return file;
}

/* Only a file that exists can have a second name, so most jobs need few looks at the disk. */
static bool is_same_file(const struct job_file *written, const struct job_file *other)
{
    struct stat status;

    if (!other->path)
        return false;
    if (!written->status.st_mode)
        return strcmp(written->path, other->path) == 0;
    return S_ISREG(written->status.st_mode) && stat(other->path, &status) == 0 &&
           status.st_dev == written->status.st_dev && status.st_ino == written->status.st_ino;
}

static void check_written(struct draft *draft, const struct job_file *files, enum role role)
{
    const struct job_file *file = &files[role];

    draft->command = file->command;
    draft->place = file->place;
    if (role != LOG && S_ISDIR(file->status.st_mode))
        draft_warn(draft, "the %s %s is a folder; the job will be held unless that changes",
                   file->command, file->name);
    for (enum role other = EXECUTABLE; other < role; other++) {
        if (!may_share(role, other) && is_same_file(file, &files[other]))
            draft_fail(draft,
                       "%s and %s both name %s, which would be %s; give each a file of its own",
                       files[other].command, file->command, file->name,
                       role == LOG ? "spoilt" : "overwritten");
    }
}

/* It reads the commands again: looking at the attributes would make other steps run for each job.
 */
void step_overwrites(struct draft *draft)
{
    /* Jobs after a statement's first are judged by names alone: a stat() would triple their cost.
     */
    bool is_checked = draft_checks_files(draft) && draft->written;
    struct job_file files[ROLE_COUNT];

    for (enum role role = EXECUTABLE; role < ROLE_COUNT; role++) {
        struct job_file *file = &files[role];

        *file = find_file(draft, role);
        if (file->path && strstr(file->path, PARALLEL_NODE_MARK)) /* one node stands for all */
            file->path = draft_keep(draft, parallel_for_node(file->path, 0));
        if (role < LOG || !file->path || !draft_is_final(draft, file->path))
            continue;
        if (is_checked && stat(file->path, &file->status) < 0)
            file->status.st_mode = 0;
        check_written(draft, files, role);
    }
}
