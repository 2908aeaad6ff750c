/* step_rivals.c - refuses what a replica, or an entry of a catalogue, cannot do. */
#include "job/parallel.h"
#include "submit/steps.h"

/* At the line of the command, if the file has one by those names. */
static void refuse(struct draft *draft, command_names names, const char *cause)
{
    draft_text(draft, names);
    draft_fail(draft, "%s", cause);
}

static bool is(struct draft *draft, const char *attribute, const char *word)
{
    const char *text = draft_string(draft, attribute);

    return text && g_ascii_strcasecmp(text, word) == 0;
}

static void check_replica(struct draft *draft)
{
    if (draft_in_universe(draft, UNIVERSE_PARALLEL))
        refuse(draft, NAMES("universe"), "a parallel job cannot have replicas; use retry");
    if (draft_in_universe(draft, UNIVERSE_LOCAL) || draft_in_universe(draft, UNIVERSE_SCHEDULER))
        refuse(draft, NAMES("universe"),
               "replicas run on different machines, so they cannot be in this universe");
    if (!is(draft, "ShouldTransferFiles", "YES"))
        refuse(draft, NAMES("should_transfer_files"),
               "replicas run in sandboxes, so should_transfer_files must be YES");
    if (is(draft, "WhenToTransferOutput", "ON_EXIT_OR_EVICT"))
        refuse(draft, NAMES("when_to_transfer_output"),
               "only the first good replica returns files, so none can have ON_EXIT_OR_EVICT");
    if (draft_int_or(draft, "StreamOut", false) || draft_int_or(draft, "StreamErr", false))
        refuse(draft, NAMES("stream_output", "stream_error"),
               "only the first good replica returns its output and error, so none can stream them");
}

void step_rivals(struct draft *draft)
{
    const struct submit_activity *activity = draft->options->activity;

    if (!activity || !activity->has_rivals)
        return;
    if (activity->is_replica)
        check_replica(draft);
    else if (draft_in_universe(draft, UNIVERSE_PARALLEL) && !draft_lookup(draft, MPI_RANKS))
        refuse(draft, NAMES("universe"),
               "a parallel job in a catalogue needs mpi_ranks, or it would run as one with the "
               "other entries");
}
