#include "mpiexec/pmix_host.h"

#include <errno.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/job_command.h"
#include "mpiexec/pmix_calls.h"

static int check(pmix_status_t status, const char *what, struct xp_error *err)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return 0;
    errno = EIO;
    return xp_fail(err, "libpmix cannot %s: %s", what, PMIx_Error_string(status));
}

static void add(GArray *infos, const char *key, const void *value, pmix_data_type_t type)
{
    g_array_set_size(infos, infos->len + 1);
    PMIx_Info_load(&g_array_index(infos, pmix_info_t, infos->len - 1), key, value, type);
}

/* It is kept, since libpmix may go on reading it. */
static GArray *infos_new(void)
{
    return g_array_new(FALSE, TRUE, sizeof(pmix_info_t));
}

/* Not the machine's own, which two members may share. */
static char *name_of(int member)
{
    return g_strdup_printf("member%d", member);
}

/* The server looks at the hardware for its ranks, so it takes their settings for that. */
static void take_hwloc_settings(const struct config *config)
{
    g_auto(GStrv) defaults =
        job_variables_split(config_string(config, "MPI_ENVIRONMENT"), false, NULL);

    for (char **each = defaults; each && *each; each++) {
        if (g_str_has_prefix(*each, "HWLOC_"))
            putenv(g_strdup(*each));
    }
}

int pmix_host_start(struct machine *machine, struct xp_error *err)
{
    g_autofree char *name = name_of(machine->manager.member);
    GArray *infos = infos_new();

    take_hwloc_settings(machine->manager.config);
    setenv("PMIX_MCA_gds", "hash", 1);   /* the other store keeps files and locks */
    setenv("HOME", machine->session, 1); /* it crashes if a uid has neither this nor an account */
    add(infos, PMIX_SERVER_TMPDIR, machine->session, PMIX_STRING);
    add(infos, PMIX_SYSTEM_TMPDIR, machine->session, PMIX_STRING);
    add(infos, PMIX_HOSTNAME, name, PMIX_STRING);
    add(infos, PMIX_SERVER_SHARE_TOPOLOGY, &(bool){ true }, PMIX_BOOL);
    return check(PMIx_server_init(pmix_calls_for(machine), (pmix_info_t *)infos->data, infos->len),
                 "start", err);
}

/* "0,1;2,3" */
static char *ranks_by_member(const struct layout *layout)
{
    GString *text = g_string_new(NULL);

    for (int member = 0; member < layout_member_count(layout); member++) {
        const char *separator = member ? ";" : "";

        for (int node = 0; node < layout_node_count(layout); node++) {
            if (layout_node(layout, node).member != member)
                continue;
            for (int rank = layout_first_rank(layout, node);
                 rank < layout_first_rank(layout, node + 1); rank++, separator = ",")
                g_string_append_printf(text, "%s%d", separator, rank);
        }
    }
    return g_string_free(text, FALSE);
}

static int add_maps(GArray *infos, const struct layout *layout, struct xp_error *err)
{
    g_auto(GStrv) names = g_new0(char *, layout_member_count(layout) + 1);
    g_autofree char *ranks = ranks_by_member(layout);
    g_autofree char *members = NULL;
    char *node_map;
    char *proc_map;

    for (int member = 0; member < layout_member_count(layout); member++)
        names[member] = name_of(member);
    members = g_strjoinv(",", names);
    if (check(PMIx_generate_regex(members, &node_map), "list the hosts", err) < 0 ||
        check(PMIx_generate_ppn(ranks, &proc_map), "list the ranks", err) < 0)
        return -1;
    add(infos, PMIX_NODE_MAP, node_map, PMIX_REGEX);
    add(infos, PMIX_PROC_MAP, proc_map, PMIX_REGEX);
    return 0;
}

int pmix_host_register(struct machine *machine, struct xp_error *err)
{
    const struct layout *layout = machine_layout(machine);
    pmix_proc_t job = pmix_calls_proc(machine, PMIX_RANK_WILDCARD);
    uint32_t size = layout->ranks;
    GArray *infos = infos_new();

    add(infos, PMIX_JOB_SIZE, &size, PMIX_UINT32);
    add(infos, PMIX_UNIV_SIZE, &size, PMIX_UINT32);
    add(infos, PMIX_MAX_PROCS, &size, PMIX_UINT32);
    add(infos, PMIX_TMPDIR, machine->session, PMIX_STRING);
    add(infos, PMIX_NSDIR, machine->session, PMIX_STRING);
    add(infos, PMIX_TDIR_RMCLEAN, &(bool){ true }, PMIX_BOOL);
    if (add_maps(infos, layout, err) < 0 ||
        check(PMIx_server_register_nspace(job.nspace, machine->rank_count,
                                          (pmix_info_t *)infos->data, infos->len, NULL, NULL),
              "take the job", err) < 0)
        return -1;
    for (struct rank *rank = machine->ranks; rank < machine->ranks + machine->rank_count; rank++) {
        pmix_proc_t proc = pmix_calls_proc(machine, rank->number);

        if (check(PMIx_server_register_client(&proc, geteuid(), getegid(), rank, NULL, NULL),
                  "take a rank", err) < 0)
            return -1;
    }
    return 0;
}

/* Both libraries take their vectors from malloc(). */
int pmix_host_environment(char ***environment, const struct rank *rank, struct xp_error *err)
{
    pmix_proc_t proc = pmix_calls_proc(rank->machine, rank->number);

    return check(PMIx_server_setup_fork(&proc, environment), "lead a rank to its server", err);
}
