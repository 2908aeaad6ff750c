/* step_transfer.c - whether files are sent to the job's machine, which ones, and when. */
#include <string.h>

#include "config/value_text.h"
#include "submit/steps.h"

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
    int should =
        draft_choice(draft, NAMES("should_transfer_files", "ShouldTransferFiles"), should_words);
    int when =
        draft_choice(draft, NAMES("when_to_transfer_output", "WhenToTransferOutput"), when_words);

    if (should < 0)
        should = when == WHEN_ON_EXIT_OR_EVICT ? SHOULD_YES : SHOULD_IF_NEEDED;
    else if (should >= SHOULD_TRUE)
        should -= SHOULD_TRUE;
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

    if (scheme && !g_ptr_array_find(transfer->schemes, scheme, NULL))
        g_ptr_array_add(transfer->schemes, (char *)scheme);
}

/* Returns the list without blanks around its commas, or NULL if it is not given. */
static const char *file_list(struct transfer *transfer, command_names names)
{
    struct draft *draft = transfer->draft;
    const char *text = draft_unquoted(draft, names);
    g_auto(GStrv) files = text ? value_text_list(text, ",") : NULL;

    if (!files)
        return NULL;
    for (char **file = files; *file; file++) {
        refuse_if_off(transfer);
        note_scheme(transfer, *file);
        if (strchr(*file + (g_str_has_prefix(*file, "./") ? 2 : 0), '/'))
            draft_warn(draft,
                       "files are not transferred yet: the job runs in its initialdir, and "
                       "%.200s is not copied there",
                       *file);
    }
    return draft_keep(draft, g_strjoinv(",", files));
}

static void set_inputs(struct transfer *transfer)
{
    struct draft *draft = transfer->draft;
    const char *image = draft_string(draft, "ContainerImageFullPath");
    const char *files = file_list(transfer, NAMES("transfer_input_files", "TransferInputFiles"));

    if (image && transfer->is_off)
        draft_fail(draft, "the container's image is sent to the job, but should_transfer_files is "
                          "NO; add transfer_container = false");
    if (image)
        note_scheme(transfer, image);
    if (files && *files && image)
        files = draft_format(draft, "%s,%s", files, image);
    draft_set_string(draft, "TransferInput", files && *files ? files : image);
}

static void set_outputs(struct transfer *transfer)
{
    struct draft *draft = transfer->draft;
    const char *files = file_list(transfer, NAMES("transfer_output_files", "TransferOutputFiles"));
    const char *remaps =
        draft_unquoted(draft, NAMES("transfer_output_remaps", "TransferOutputRemaps"));
    const char *destination;

    if (remaps && *remaps) {
        g_auto(GStrv) sides = value_text_list(remaps, "=;");

        for (char **side = sides; *side; side++)
            note_scheme(transfer, *side);
        draft_warn(draft, "%s is not honoured yet: outputs keep the names that the job gives them",
                   draft->command);
    }
    if ((destination = draft_text(draft, NAMES("output_destination", "OutputDestination"))))
        note_scheme(transfer, destination);
    draft_set_string(draft, "TransferOutput", files);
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
