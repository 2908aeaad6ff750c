#include "mpiexec/node_command.h"

#include <stdlib.h>

#include "config/value_text.h"
#include "job/job_command.h"
#include "job/match_macros.h"
#include "job/parallel.h"
#include "job/search_path.h"
#include "match/surroundings.h"
#include "transfer/sandbox.h"

/* Takes the next of the claim's GPUs, or other things that have names. */
static void deal(struct classad *slot, const char *kind, int64_t *dealt, int64_t count)
{
    g_autofree char *name = g_strconcat("Assigned", kind, NULL);
    g_autofree char *all = classad_eval_string(slot, name, NULL);
    g_auto(GStrv) items = value_text_list(all ? all : "", COMMAS_AND_BLANKS);
    g_autoptr(GString) own = g_string_new(NULL);

    for (int64_t end = MIN(*dealt + count, g_strv_length(items)); *dealt < end; ++*dealt)
        g_string_append_printf(own, "%s%s", own->len ? "," : "", items[*dealt]);
    if (all)
        classad_set_string(slot, name, own->str);
}

/* The ranks of an MPI job choose among all of their host's GPUs, as they do under mpirun. */
static struct classad *slot_of(struct node_host *host, const struct classad *job, int ranks)
{
    struct classad *slot = classad_copy(host->claim);
    g_auto(GStrv) kinds = resource_names(slot);
    struct share share;

    if (!share_requested(job, host->claim, &share))
        return slot;
    for (int i = RESOURCE_GPUS; kinds[i] && !classad_lookup(job, MPI_RANKS); i++)
        deal(slot, kinds[i], &host->dealt[i], share.of[i]);
    share.of[RESOURCE_CPUS] = MAX(host->turns ? classad_int_or(host->claim, "Cpus", 1) / host->turns
                                              : share.of[RESOURCE_CPUS] / ranks,
                                  1);
    share_publish(&share, slot);
    return slot;
}

static char **with_node(char **environment, const struct layout *layout, int node)
{
    g_autofree char *number = g_strdup_printf("%d", node);
    g_autofree char *count = g_strdup_printf("%d", layout_node_count(layout));

    environment = g_environ_setenv(environment, "_CONDOR_PROCNO", number, TRUE);
    return g_environ_setenv(environment, "_CONDOR_NPROCS", count, TRUE);
}

static int fill(struct node_command *command, const struct node_host *host, struct classad *job,
                const struct classad *slot, struct xp_error *err)
{
    char *commands_dir;

    if (match_macros_fill(job, slot, err) < 0)
        return -1;
    if (host->is_sandbox)
        sandbox_localize(job, host->scratch);
    if (!(command->directory = classad_eval_string(job, "Iwd", NULL)))
        return xp_fail(err, "its attribute Iwd is not a string");
    if (!(command->arguments = job_command_line(job, err)) ||
        !(command->environment = job_environment(job, err)))
        return -1;
    command->environment = surroundings_add(
        command->environment,
        &(struct surroundings){ host->pool_dir, host->scratch, command->directory, slot });
    commands_dir = search_path_folder();
    command->environment = search_path_extend(command->environment, job, commands_dir);
    free(commands_dir);
    return 0;
}

int node_command_make(struct node_command *command, struct node_host *host, int node,
                      struct xp_error *err)
{
    const struct layout *layout = host->blueprint->layout;
    struct classad *job = blueprint_node_ad(host->blueprint, node);
    struct classad *slot =
        slot_of(host, job, layout_first_rank(layout, node + 1) - layout_first_rank(layout, node));
    int rc;

    *command = (struct node_command){ 0 };
    if ((rc = fill(command, host, job, slot, err)) == 0)
        command->environment = with_node(command->environment, layout, node);
    classad_unref(slot);
    classad_unref(job);
    return rc;
}

void node_command_clear(struct node_command *command)
{
    g_free(command->directory);
    g_strfreev(command->arguments);
    g_strfreev(command->environment);
}
