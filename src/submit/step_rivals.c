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

/* Whether a policy gives that verdict on each good exit, as far as that can be told now. */
static bool judges_success_as(struct draft *draft, const char *attribute, bool wanted)
{
    const struct classad_expr *policy = draft_lookup(draft, attribute);
    struct classad *ended = classad_new();
    bool verdict = !wanted;

    classad_set_bool(ended, "ExitBySignal", false);
    classad_set_int(ended, "ExitCode", draft_int_or(draft, "JobSuccessExitCode", 0));
    classad_set_int(ended, "ExitStatus", classad_int_or(ended, "ExitCode", 0));
    classad_chain(ended, draft->ad);
    if (policy)
        classad_eval_bool(ended, attribute, NULL, &verdict);
    classad_unref(ended);
    return !policy || verdict == wanted;
}

/* Its files are in their places by the time that its exit is judged, and the next replica's would
 * join them. */
static void check_exit_policy(struct draft *draft)
{
    static const char cause[] = "a replica that exits well returns its files, so no policy may "
                                "then hold it or run it again; have the job itself fail instead";

    if (!judges_success_as(draft, "OnExitHold", false))
        refuse(draft, NAMES("on_exit_hold"), cause);
    if (!judges_success_as(draft, "OnExitRemove", true))
        refuse(draft, NAMES("on_exit_remove"), cause);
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
    check_exit_policy(draft);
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
