/* step_files.c - the job's directory, its standard streams and its event log.
 *
 * A stream that cannot be opened now only earns a warning: its file may appear before the job
 * starts, and if not, the job is held. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "submit/steps.h"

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
    if ((name = draft_text(draft, NAMES("initialdir", "initial_dir", "job_iwd", "Iwd")))) {
        directory = draft_submit_path(draft, name);
        if (draft_is_final(draft, directory) && !g_file_test(directory, G_FILE_TEST_IS_DIR))
            draft_fail(draft, "there is no directory %s; make it first", name);
    }
    draft_set_directory(draft, directory);
    draft_set_string(draft, "Iwd", directory);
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
                   "cannot reach the folder of %s: %s; the job will be held unless that "
                   "changes",
                   name, g_strerror(errno));
}

static void set_stream(struct draft *draft, const struct stream *stream)
{
    bool transferred = true;
    bool streamed = draft_flag(draft, stream->stream_names);
    bool is_checked = !draft_flag(draft, NAMES("skip_filechecks"));
    const char *name;

    draft_bool(draft, stream->transfer_names, &transferred);
    name = draft_text(draft, stream->names);
    draft_set_string(draft, stream->attribute, name ? name : NO_FILE);
    if (!name || strcmp(name, NO_FILE) == 0 || !transferred) {
        draft_set_bool(draft, stream->transfer_names[1], false);
        return;
    }
    draft_set_bool(draft, stream->stream_names[1], streamed);
    if (is_checked) {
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

void step_log(struct draft *draft)
{
    const char *name = draft_text(draft, NAMES("log", "UserLog"));

    if (name)
        draft_set_string(draft, "UserLog", draft_job_path(draft, name));
}
