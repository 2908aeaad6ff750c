/* step_parallel.c - how many slots a parallel job has, and how MPI ranks run on them. */
#include <inttypes.h>

#include "job/managed.h"
#include "job/parallel.h"
#include "submit/steps.h"

#define COUNT_NAMES NAMES("machine_count", "MachineCount", "node_count", "NodeCount")
#define RANKS_NAMES NAMES("mpi_ranks", MPI_RANKS)

enum mode { MODE_NATIVE, MODE_MANAGED };
static command_names mode_words = { "native", "managed", NULL };
static command_names sites_words = { "one", "many", NULL };

static void set_nodes(struct draft *draft, int64_t nodes)
{
    draft_set_int(draft, "MinHosts", nodes);
    draft_set_int(draft, "MaxHosts", nodes);
}

/* An MPI program would run all the same, as one rank, so mpi_ranks earns more than a warning. */
static void set_lone_node(struct draft *draft)
{
    int64_t nodes = 1;

    if (draft_text(draft, RANKS_NAMES))
        draft_fail(draft, "%s needs universe = parallel", draft->command);
    if (draft_int(draft, COUNT_NAMES, &nodes) && nodes != 1)
        draft_warn(draft, "%s counts only in the parallel universe; each job gets one machine",
                   draft->command);
    set_nodes(draft, 1);
}

/* One slot will do, and more than it has ranks would be of no use. */
static void set_managed_size(struct draft *draft)
{
    int64_t slots = draft_count(draft, COUNT_NAMES, 1, PARALLEL_MOST_NODES);
    int64_t ranks =
        draft_ranks_by_graph(draft, draft_count(draft, RANKS_NAMES, 1, MANAGED_MOST_RANKS));

    if (!slots && !ranks)
        draft_fail(draft, "a managed job needs mpi_ranks, mpi_graph or machine_count");
    ranks = ranks ? ranks : slots;
    draft_set_int(draft, MPI_RANKS, ranks);
    draft_set_int(draft, "MinHosts", 1);
    draft_set_int(draft, "MaxHosts", MIN(ranks, slots ? slots : PARALLEL_MOST_NODES));
}

void step_machine_count(struct draft *draft)
{
    int64_t nodes;
    int64_t ranks;

    if (!draft_in_universe(draft, UNIVERSE_PARALLEL)) {
        set_lone_node(draft);
        return;
    }
    if (draft_is_managed(draft)) {
        set_managed_size(draft);
        return;
    }
    nodes = draft_count(draft, COUNT_NAMES, 1, PARALLEL_MOST_NODES);
    ranks = draft_count(draft, RANKS_NAMES, 1, PARALLEL_MOST_RANKS);
    if (!nodes && !ranks)
        draft_fail(draft, "the parallel universe needs a machine_count of 1 or more, or mpi_ranks");
    if (ranks && ranks < nodes)
        draft_fail(draft,
                   "%s = %" PRId64 " leaves some of the %" PRId64
                   " slots without a rank; raise it, or lower machine_count",
                   draft->command, ranks, nodes);
    if (ranks)
        draft_set_int(draft, MPI_RANKS, ranks);
    set_nodes(draft, nodes ? nodes : ranks);
}

/* Of the command that was read last. */
static bool has_effect(struct draft *draft)
{
    bool is_parallel = draft_in_universe(draft, UNIVERSE_PARALLEL);

    if (!is_parallel)
        draft_warn(draft, "%s counts only in the parallel universe", draft->command);
    return is_parallel;
}

void step_mpi_mode(struct draft *draft)
{
    int choice = draft_choice(draft, NAMES("mpi_mode", MPI_MODE), mode_words);

    if (choice == MODE_MANAGED && !draft_in_universe(draft, UNIVERSE_PARALLEL))
        draft_fail(draft, "%s = managed needs universe = parallel", draft->command);
    if (choice >= 0 && has_effect(draft))
        draft_set_string(draft, MPI_MODE, mode_words[choice]);
}

void step_mpi(struct draft *draft)
{
    int choice = draft_choice(draft, NAMES("mpi_sites", MPI_SITES), sites_words);
    bool is_tagged;

    if (choice < 0 && draft_is_managed(draft))
        draft_set_string(draft, MPI_SITES, "many");
    if (choice >= 0 && has_effect(draft))
        draft_set_string(draft, MPI_SITES, sites_words[choice]);
    if (draft_bool(draft, NAMES("mpi_tag_output", MPI_TAG_OUTPUT), &is_tagged) && has_effect(draft))
        draft_set_bool(draft, MPI_TAG_OUTPUT, is_tagged);
}
