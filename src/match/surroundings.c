#include "match/surroundings.h"

#include <inttypes.h>
#include <string.h>

#include "base/launch.h"
#include "config/value_text.h"
#include "match/share.h"

/* Without these, libraries start a thread for each of the machine's processors. */
static const char *const thread_counts[] = {
    "CUBACORES",
    "GOMAXPROCS",
    "JULIA_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "PYTHON_CPU_COUNT",
    "ROOT_MAX_THREADS",
    "TF_LOOP_PARALLEL_ITERATIONS",
    "TF_NUM_THREADS",
};

/* With none of a kind its variables are empty, which to CUDA means none. */
static char **with_assets(char **environment, const struct classad *slot)
{
    g_auto(GStrv) kinds = resource_names(slot);

    for (int i = RESOURCE_GPUS; kinds[i]; i++) {
        g_autofree char *standard = g_strconcat("_CONDOR_Assigned", kinds[i], NULL);
        g_autofree char *assigned = classad_eval_string(slot, standard + strlen("_CONDOR_"), NULL);
        g_autofree char *listing = g_strconcat("VariablesFor", kinds[i], NULL);
        g_autofree char *listed = classad_eval_string(slot, listing, NULL);
        g_auto(GStrv) others = value_text_list(listed ? listed : "", COMMAS_AND_BLANKS);

        if (!assigned)
            continue;
        if (i == RESOURCE_GPUS) /* so that an index means what it does to nvidia-smi */
            environment = g_environ_setenv(environment, "CUDA_DEVICE_ORDER", "PCI_BUS_ID", FALSE);
        environment = g_environ_setenv(environment, standard, assigned, TRUE);
        for (char **name = others; *name; name++)
            environment = g_environ_setenv(environment, *name, assigned, TRUE);
    }
    return environment;
}

/* A socket's path has at most 107 bytes, of which Python's multiprocessing needs 32. */
enum { LONGEST_TMPDIR = 75 };

char **surroundings_add(char **environment, const struct surroundings *run)
{
    g_autofree char *job_ad = g_strconcat(run->scratch, "/" SCRATCH_JOB_AD, NULL);
    g_autofree char *machine_ad = g_strconcat(run->scratch, "/" SCRATCH_MACHINE_AD, NULL);
    g_autofree char *name = classad_eval_string(run->slot, "Name", NULL);
    g_autofree char *short_name = g_strndup(name, strcspn(name, "@"));
    static const char *const temporaries[] = { "TMPDIR", "TMP", "TEMP" };
    bool holds_sockets = strlen(run->scratch) <= LONGEST_TMPDIR;
    int64_t cpus = classad_int_or(run->slot, "Cpus", 0);
    g_autofree char *threads = g_strdup_printf("%" PRId64, cpus);
    const struct {
        const char *name;
        const char *value;
        bool replaces;
    } variables[] = {
        { "_CONDOR_SCRATCH_DIR", run->scratch, true }, { "_CONDOR_JOB_AD", job_ad, true },
        { "_CONDOR_MACHINE_AD", machine_ad, true },    { "_CONDOR_JOB_IWD", run->directory, true },
        { "_CONDOR_SLOT", short_name, true },          { "XPOOL_DIR", run->pool_dir, false },
        { "BATCH_SYSTEM", "HTCondor", false },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        environment = g_environ_setenv(environment, variables[i].name, variables[i].value,
                                       variables[i].replaces);
    for (size_t i = 0; holds_sockets && i < G_N_ELEMENTS(temporaries); i++)
        environment = g_environ_setenv(environment, temporaries[i], run->scratch, FALSE);
    for (size_t i = 0; cpus > 0 && i < G_N_ELEMENTS(thread_counts); i++)
        environment = g_environ_setenv(environment, thread_counts[i], threads, FALSE);
    return with_assets(environment, run->slot);
}
