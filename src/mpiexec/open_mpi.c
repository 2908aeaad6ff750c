#include "mpiexec/open_mpi.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "job/job_command.h"
#include "mpiexec/strays.h"
#include "wire/addresses.h"

#define MCA "OMPI_MCA_"

static char **with_number(char **environment, const char *name, int64_t number, bool replaces)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, number);

    return g_environ_setenv(environment, name, text, replaces);
}

/* A job that was submitted from within another, with its environment, must not join that one. */
static char **without_another_jobs(char **environment)
{
    char **kept = environment;

    for (char **each = environment; *each; each++) {
        if ((g_str_has_prefix(*each, "PMIX_") && !g_str_has_prefix(*each, "PMIX_MCA_")) ||
            g_str_has_prefix(*each, "PMI_"))
            g_free(*each);
        else
            *kept++ = *each;
    }
    *kept = NULL;
    return environment;
}

/* Wrapper scripts read these, as mpirun sets them. */
static char **with_place(char **environment, const struct rank *rank)
{
    const struct machine *machine = rank->machine;
    const struct {
        const char *name;
        int64_t number;
    } numbers[] = {
        { "OMPI_COMM_WORLD_RANK", rank->number },
        { "OMPI_COMM_WORLD_SIZE", machine_layout(machine)->ranks },
        { "OMPI_COMM_WORLD_LOCAL_RANK", rank - machine->ranks },
        { "OMPI_COMM_WORLD_NODE_RANK", rank - machine->ranks },
        { "OMPI_COMM_WORLD_LOCAL_SIZE", machine->rank_count },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        environment = with_number(environment, numbers[i].name, numbers[i].number, true);
    /* Else MPICH stops at the sight of PMIx, under its own mpiexec too, and takes no bait. */
    environment = g_environ_setenv(environment, "MPIR_CVAR_PMI_VERSION", "1", FALSE);
    if (strays_bait(machine->strays) < 0)
        return environment;
    environment = with_number(environment, "PMI_FD", STRAYS_BAIT_FD, true);
    environment = with_number(environment, "PMI_RANK", rank->number, true);
    return with_number(environment, "PMI_SIZE", machine_layout(machine)->ranks, true);
}

/* Ranks that are all on one host need no port. */
static char **with_site_defaults(char **environment, const struct machine *machine)
{
    g_auto(GStrv) defaults =
        job_variables_split(config_string(machine->manager.config, "MPI_ENVIRONMENT"), false, NULL);

    for (char **each = defaults; each && *each; each++) {
        char *value = strchr(*each, '=');

        *value++ = '\0';
        if (layout_member_count(machine_layout(machine)) == 1 && strcmp(*each, MCA "btl") == 0 &&
            g_str_has_prefix(value, "self,") && g_str_has_suffix(value, ",vader,tcp"))
            value[strlen(value) - strlen(",tcp")] = '\0';
        environment = g_environ_setenv(environment, *each, value, FALSE);
    }
    return environment;
}

/* Left to itself, Open MPI uses every interface but the loopback. */
static char **with_network(char **environment, const struct config *config)
{
    const char *address = config_string(config, "NETWORK_INTERFACE");
    g_auto(GStrv) own = address_is_wildcard(address) ? addresses_of_host(1) : NULL;
    g_autofree char *interface = address_interface(own ? own[0] : address);
    int64_t first_port = config_int(config, "MPI_FIRST_PORT");

    if (interface && (!own || strcmp(interface, "lo") == 0) &&
        !g_environ_getenv(environment, MCA "btl_tcp_if_exclude"))
        environment = g_environ_setenv(environment, MCA "btl_tcp_if_include", interface, FALSE);
    if (!first_port)
        return environment;
    environment = with_number(environment, MCA "btl_tcp_port_min_v4", first_port, false);
    return with_number(environment, MCA "btl_tcp_port_range_v4",
                       config_int(config, "MPI_PORT_COUNT"), false);
}

/* A rank that waits spins, unless it is told that others need its processor. */
static bool is_crowded(const struct machine *machine, int crowd)
{
    int64_t processors = g_get_num_processors();

    return crowd > processors || machine->rank_count > classad_int_or(machine->slot, "Cpus", 1) ||
           config_int(machine->manager.config, "NUM_CPUS") > processors;
}

char **open_mpi_environment(char **environment, const struct rank *rank, int crowd)
{
    static const char *const segments[] = { MCA "btl_vader_backing_directory",
                                            MCA "osc_sm_backing_directory",
                                            MCA "osc_rdma_backing_directory" };
    const struct machine *machine = rank->machine;

    environment = with_place(without_another_jobs(environment), rank);
    /* Without it, each rank is a job of its own. */
    environment = g_environ_setenv(environment, MCA "schizo", "ompi", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(segments); i++)
        environment = g_environ_setenv(environment, segments[i], machine->shared_memory, TRUE);
    if (!getpwuid(geteuid())) /* as for the server */
        environment = g_environ_setenv(environment, "HOME", machine->manager.scratch, FALSE);
    environment = with_site_defaults(environment, machine);
    if (layout_member_count(machine_layout(machine)) > 1)
        environment = with_network(environment, machine->manager.config);
    return is_crowded(machine, crowd)
               ? g_environ_setenv(environment, MCA "mpi_oversubscribe", "1", FALSE)
               : environment;
}
