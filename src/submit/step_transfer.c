/* step_transfer.c - whether files are sent to the job's machine, which ones, and when. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "config/value_text.h"
#include "submit/steps.h"
#include "transfer/names.h"
#include "transfer/sandbox.h"

enum should { SHOULD_YES, SHOULD_NO, SHOULD_IF_NEEDED, SHOULD_TRUE, SHOULD_FALSE };
static command_names should_words = { "YES", "NO", "IF_NEEDED", "TRUE", "FALSE", NULL };

enum when { WHEN_ON_EXIT, WHEN_ON_EXIT_OR_EVICT, WHEN_ON_SUCCESS, WHEN_NEVER };
static command_names when_words = { "ON_EXIT", "ON_EXIT_OR_EVICT", "ON_SUCCESS", "NEVER", NULL };

struct transfer {
    struct draft *draft;
    bool is_off;
    GPtrArray *schemes; /* of the URLs met */
};

static void refuse_if_off(const struct transfer *transfer)
{
    if (transfer->is_off)
        draft_fail(transfer->draft, "%s needs file transfer, but should_transfer_files is NO",
                   transfer->draft->command);
}

static void set_mode(struct transfer *transfer)
{
    struct draft *draft = transfer->draft;
    const struct submit_activity *activity = draft->options->activity;
    int should =
        draft_choice(draft, NAMES("should_transfer_files", "ShouldTransferFiles"), should_words);
    int when =
        draft_choice(draft, NAMES("when_to_transfer_output", "WhenToTransferOutput"), when_words);

    if (should < 0)
        should = when == WHEN_ON_EXIT_OR_EVICT ? SHOULD_YES : SHOULD_IF_NEEDED;
    else if (should >= SHOULD_TRUE)
        should -= SHOULD_TRUE;
    if (should == SHOULD_IF_NEEDED && activity && activity->is_replica)
        should = SHOULD_YES;
    transfer->is_off = should == SHOULD_NO;
    if (when >= 0)
        refuse_if_off(transfer);
    if (when == WHEN_ON_EXIT_OR_EVICT && should == SHOULD_IF_NEEDED)
        draft_fail(draft, "ON_EXIT_OR_EVICT needs should_transfer_files = YES, not IF_NEEDED");
    draft_set_string(draft, "ShouldTransferFiles", should_words[should]);
    if (!transfer->is_off)
        draft_set_string(draft, "WhenToTransferOutput",
                         when_words[when < 0 || when == WHEN_NEVER ? WHEN_ON_EXIT : when]);
}

static void note_scheme(struct transfer *transfer, const char *name)
{
    const char *scheme = strstr(name, "://") ? g_uri_peek_scheme(name) : NULL;
    struct draft *draft = transfer->draft;

    if (!scheme || g_ptr_array_find(transfer->schemes, scheme, NULL))
        return;
    g_ptr_array_add(transfer->schemes, (char *)scheme);
    if (!strstr("," SANDBOX_URL_SCHEMES ",", draft_format(draft, ",%s,", scheme)))
        draft_warn(draft, "machines take only URLs of the kinds %s, not %s; the job will stay idle",
                   SANDBOX_URL_SCHEMES, scheme);
}

static void check_input(struct draft *draft, const char *name)
{
    const char *path = draft_job_path(draft, name);

    if (!name_is_url(name) && draft_is_final(draft, path) && access(path, R_OK) < 0)
        draft_fail(draft,
                   "cannot read %.200s of %s: %s; if it will be made before the job starts, add "
                   "skip_filechecks = true",
                   name, draft->command, g_strerror(errno));
}

/* Returns the list without blanks around its commas, or NULL if it is not given. */
static const char *file_list(struct transfer *transfer, command_names names, bool must_exist)
{
    struct draft *draft = transfer->draft;
    const char *text = draft_unquoted(draft, names);
    g_auto(GStrv) files = text ? value_text_list(text, ",") : NULL;

    if (!files)
        return NULL;
    for (char **file = files; *file; file++) {
        refuse_if_off(transfer);
        note_scheme(transfer, *file);
        if (must_exist)
            check_input(draft, *file);
    }
    return draft_keep(draft, g_strjoinv(",", files));
}

/* A job may be submitted on hold so that its inputs can be made first. */
static bool inputs_must_exist(struct draft *draft)
{
    return draft->options->is_for_real && !draft->options->skips_file_checks &&
           !draft_flag(draft, NAMES("skip_filechecks")) && !draft_flag(draft, NAMES("hold"));
}

static void set_inputs(struct transfer *transfer)
{
    struct draft *draft = transfer->draft;
    const char *image = draft_string(draft, "ContainerImageFullPath");
    const char *files = file_list(transfer, NAMES("transfer_input_files", "TransferInputFiles"),
                                  inputs_must_exist(draft));

    if (image && transfer->is_off)
        draft_fail(draft, "the container's image is sent to the job, but should_transfer_files is "
                          "NO; add transfer_container = false");
    if (image)
        note_scheme(transfer, image);
    if (files && *files && image)
        files = draft_format(draft, "%s,%s", files, image);
    draft_set_string(draft, "TransferInput", files && *files ? files : image);
}

static void check_remaps(struct transfer *transfer, const char *remaps)
{
    struct xp_error err = { "" };
    g_auto(GStrv) sides = name_split_remaps(remaps, &err);

    for (char **side = sides; *side; side++)
        note_scheme(transfer, *side);
    if (*err.text && transfer->draft->options->is_for_real)
        draft_fail(transfer->draft, "%s", err.text);
}

static void set_outputs(struct transfer *transfer)
{
    struct draft *draft = transfer->draft;
    const char *files =
        file_list(transfer, NAMES("transfer_output_files", "TransferOutputFiles"), false);
    const char *remaps =
        draft_unquoted(draft, NAMES("transfer_output_remaps", "TransferOutputRemaps"));
    const char *destination;

    if (remaps)
        check_remaps(transfer, remaps);
    if ((destination = draft_text(draft, NAMES("output_destination", "OutputDestination"))))
        note_scheme(transfer, destination);
    draft_set_string(draft, "TransferOutput", files);
    draft_check_managed_urls(draft, remaps, destination);
    draft_set_string(draft, "TransferOutputRemaps", remaps);
    draft_set_string(draft, "OutputDestination", destination);
}

void step_transfer(struct draft *draft)
{
    struct transfer transfer = { .draft = draft, .schemes = g_ptr_array_new() };

    set_mode(&transfer);
    if (transfer.is_off && draft_int_or(draft, "TransferExecutable", false))
        draft_fail(draft, "transfer_executable is true, but should_transfer_files is NO");
    set_inputs(&transfer);
    set_outputs(&transfer);
    if (transfer.schemes->len > 0) {
        value_text_sort((char **)transfer.schemes->pdata, transfer.schemes->len, true);
        g_ptr_array_add(transfer.schemes, NULL);
        draft_set_string(draft, "WantTransferPluginMethods",
                         draft_keep(draft, g_strjoinv(",", (char **)transfer.schemes->pdata)));
    }
    g_ptr_array_unref(transfer.schemes);
}
