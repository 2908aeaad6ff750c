/* mpi_environment.c - the start and end of a rank, and what it can learn of its surroundings. */
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "mpirank/attributes.h"
#include "mpirank/fault.h"
#include "mpirank/link.h"

static int thread_level;
static pthread_t main_thread;

/* Open MPI's own library is never loaded, since this one answers to its name. Another MPI's is, and
 * the program would hand us handles that mean nothing here. */
static int find_other_mpi(struct dl_phdr_info *object, XP_UNUSED size_t size, void *found)
{
    const char *name = basename(object->dlpi_name);

    if (strncmp(name, "libmpich", strlen("libmpich")) != 0 &&
        (strncmp(name, "libmpi.so.", strlen("libmpi.so.")) != 0 ||
         strcmp(name, "libmpi.so.40") == 0))
        return 0;
    *(const char **)found = name;
    return 1;
}

/* Under mpirun the output is a terminal, so programs expect lines to leave at once. A buffer that
 * exists and is empty was most likely the program's own choice. */
static void buffer_output_by_line(void)
{
    if (__fbufsize(stdout) == 0 || __fpending(stdout) > 0) {
        setvbuf(stdout, NULL, _IOLBF, 0);
        fflush(stdout);
    }
}

static void begin(const char *name, int wanted_level)
{
    const struct link_facts *facts = link_open();
    const char *other_mpi;

    if (call_phase != PHASE_BEFORE_INIT)
        fault_raise(RANK_FAULT_ERROR, MPI_ERR_OTHER, "called %s a second time", name);
    if (dl_iterate_phdr(find_other_mpi, &other_mpi))
        fault_raise(RANK_FAULT_UNSUPPORTED, EXIT_FAILURE,
                    "is linked with %s, and managed mode runs only programs built with Open MPI",
                    other_mpi);
    buffer_output_by_line();
    comm_begin(facts->rank, facts->size);
    thread_level = wanted_level < MPI_THREAD_SERIALIZED ? wanted_level : MPI_THREAD_SERIALIZED;
    main_thread = pthread_self();
    call_phase = PHASE_RUNNING;
}

int MPI_Init(XP_UNUSED int *argc, XP_UNUSED char ***argv)
{
    begin(__func__, MPI_THREAD_SINGLE);
    return MPI_SUCCESS;
}

int MPI_Init_thread(XP_UNUSED int *argc, XP_UNUSED char ***argv, int required, int *provided)
{
    begin(__func__, required);
    *provided = thread_level;
    return MPI_SUCCESS;
}

int MPI_Finalize(void)
{
    struct call call = call_begin(__func__, MPI_COMM_SELF);

    attributes_delete(&call);
    call_phase = PHASE_FINALIZED;
    link_begin(RANK_FINALIZE);
    link_flush();
    return call_end(&call);
}

int MPI_Abort(XP_UNUSED MPI_Comm comm, int errorcode)
{
    fault_abort(errorcode);
}

int MPI_Initialized(int *flag)
{
    *flag = call_phase != PHASE_BEFORE_INIT;
    return MPI_SUCCESS;
}

int MPI_Finalized(int *flag)
{
    *flag = call_phase == PHASE_FINALIZED;
    return MPI_SUCCESS;
}

int MPI_Query_thread(int *provided)
{
    *provided = thread_level;
    return MPI_SUCCESS;
}

int MPI_Is_thread_main(int *flag)
{
    *flag = pthread_equal(pthread_self(), main_thread) != 0;
    return MPI_SUCCESS;
}

int MPI_Get_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

int MPI_Get_library_version(char *version, int *resultlen)
{
    *resultlen =
        snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s, managed mode", PACKAGE_STRING);
    return MPI_SUCCESS;
}

/* Programs time their OpenMP threads with MPI_Wtime, many at once, whatever their level allows. */
static bool is_side_thread(void)
{
    return call_phase == PHASE_RUNNING && !pthread_equal(pthread_self(), main_thread);
}

/* After MPI_Finalize nothing that a rank does can reach another. */
static struct history *current_history(void)
{
    return call_phase == PHASE_FINALIZED ? NULL : link_open()->history;
}

double MPI_Wtime(void)
{
    struct history *history = is_side_thread() ? NULL : current_history();
    int64_t time_us = link_now_us();
    enum history_answer answer = history ? history_recall_clock(history, &time_us) : HISTORY_KNOWN;

    if (answer == HISTORY_DIVERGED)
        fault_diverged(__func__);
    if (answer == HISTORY_OPEN) {
        time_us = history_note_clock(history, time_us);
        if (history_is_full(history))
            link_remember();
    }
    return (double)time_us / 1e6;
}

double MPI_Wtick(void)
{
    return 1e-6;
}

static const char *first_host_name(void)
{
    struct history *history = current_history();
    const char *name = history ? history_recall_name(history) : NULL;

    if (history && !name)
        history_note_name(history, link_open()->host_name);
    return name ? name : link_open()->host_name;
}

int MPI_Get_processor_name(char *name, int *resultlen)
{
    static const char *host_name;

    if (!host_name)
        host_name = first_host_name();
    snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", host_name);
    *resultlen = (int)strlen(name);
    return MPI_SUCCESS;
}

int MPI_Alloc_mem(MPI_Aint size, XP_UNUSED MPI_Info info, void *baseptr)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (call_check(&call, size >= 0, MPI_ERR_ARG, "a negative size")) {
        *(void **)baseptr = malloc(size ? size : 1);
        call_check(&call, *(void **)baseptr, MPI_ERR_NO_MEM, "a size that is more than there is");
    }
    return call_end(&call);
}

int MPI_Free_mem(void *base)
{
    free(base);
    return MPI_SUCCESS;
}

/* It is there for profilers to replace. */
int MPI_Pcontrol(XP_UNUSED const int level, ...)
{
    return MPI_SUCCESS;
}
