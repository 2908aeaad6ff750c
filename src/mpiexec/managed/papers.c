#include "mpiexec/managed/papers.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "job/job_command.h"
#include "job/managed.h"
#include "job/parallel.h"
#include "mpiexec/streams.h"

enum { TRACE_PIECE = 64 << 10, TRACE_PERIOD_US = 1000 * 1000 };

static const struct classad *job_of(const struct papers *papers)
{
    return papers->blueprint->jobs->pdata[0];
}

static char *path_of(const struct papers *papers, const char *attribute)
{
    return streams_file(job_of(papers), attribute);
}

/* Opening */

static int read_graph(struct papers *papers, const char *path, struct xp_error *err)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *json = NULL;
    int ranks = papers->blueprint->layout->ranks;
    gsize size;

    if (!g_file_get_contents(path, &json, &size, &error))
        return xp_fail(err, "cannot read the graph: %s", error->message);
    if (!(papers->graph = task_graph_read(json, size, err)))
        return xp_wrap(err, "%s", path);
    task_graph_take_slots_for_hosts(papers->graph);
    if (task_graph_size(papers->graph) == ranks)
        return 0;
    xp_fail(err, "%s has %d tasks, but the job has %d ranks", path, task_graph_size(papers->graph),
            ranks);
    task_graph_free(g_steal_pointer(&papers->graph));
    return -1;
}

static int open_journal_at(struct papers *papers, const char *path, const struct journal_job *job,
                           struct xp_error *err)
{
    papers->journal = journal_open(path, job);
    if (!journal_failure(papers->journal))
        return 0;
    xp_fail(err, "cannot use the rescue file: %s", journal_failure(papers->journal)->text);
    papers_close(papers, true);
    return -1;
}

/* A job of another pool, or submit host, may have the same id, and even the same date. */
static int open_own_journal(struct papers *papers, const struct manager *manager,
                            struct journal_job job, struct xp_error *err)
{
    int64_t date = classad_int_or(job_of(papers), "QDate", 0);
    g_autofree char *folder = classad_eval_string(job_of(papers), "Iwd", NULL);
    g_autofree char *owner = g_strdup_printf("%s %" PRId64, manager->pool_dir, date);
    g_autofree char *stem = g_strdup_printf("%s/xpool-mpi." JOB_ID_FORMAT, folder ? folder : "",
                                            JOB_ID_PARTS(manager->run.job));
    g_autofree char *plain = g_strconcat(stem, ".rescue", NULL);
    g_autofree char *dated = g_strdup_printf("%s.%" PRId64 ".rescue", stem, date);
    g_autofree char *passing = g_build_filename(manager->scratch, "log", NULL);
    bool is_dated_first;

    job.owner = owner;
    if (!folder || access(folder, W_OK) < 0)
        return open_journal_at(papers, passing, &job, err);
    /* A file that is there may be this job's, so it goes first; but either may be another's. */
    is_dated_first = access(dated, F_OK) == 0 && access(plain, F_OK) < 0;
    papers->rescue_path = g_strdup(is_dated_first ? dated : plain);
    if (open_journal_at(papers, papers->rescue_path, &job, err) == 0)
        return 0;
    g_free(papers->rescue_path);
    papers->rescue_path = g_strdup(is_dated_first ? plain : dated);
    return open_journal_at(papers, papers->rescue_path, &job, err);
}

static int open_journal(struct papers *papers, const struct manager *manager, struct xp_error *err)
{
    g_auto(GStrv) words = job_command_line(job_of(papers), NULL);
    g_autoptr(GString) command = g_string_new(NULL);
    struct journal_job job = { .ranks = papers->blueprint->layout->ranks };

    for (char **word = words; word && *word; word++)
        job_words_append(command, *word);
    job.command = command->str;
    papers->rescue_path = path_of(papers, MPI_RESCUE);
    return papers->rescue_path ? open_journal_at(papers, papers->rescue_path, &job, err)
                               : open_own_journal(papers, manager, job, err);
}

enum obstacle papers_open(struct papers *papers, const struct manager *manager,
                          const struct blueprint *blueprint, struct xp_error *err)
{
    g_autofree char *graph_path = NULL;

    papers->blueprint = blueprint;
    if ((graph_path = path_of(papers, MPI_GRAPH)) && read_graph(papers, graph_path, err) < 0)
        return OBSTACLE_INPUT;
    if (!managed_terms_of(job_of(papers)).recovers)
        return OBSTACLE_NONE;
    if (open_journal(papers, manager, err) < 0)
        return OBSTACLE_OUTPUT;
    for (int stream = 0; stream < 2 && !classad_lookup(job_of(papers), MPI_CONSOLE); stream++) {
        if ((papers->stream_paths[stream] = streams_path(blueprint, 0, 1 + stream)))
            papers->stream_sizes[stream] =
                journal_file_size(papers->journal, stream, papers->stream_paths[stream]);
    }
    return OBSTACLE_NONE;
}

/* While the job runs */

static void write_trace(struct papers *papers)
{
    if (papers->trace_text->len > 0)
        sinks_append(papers->sinks, papers->trace_path, papers->trace_text->str,
                     papers->trace_text->len);
    g_string_truncate(papers->trace_text, 0);
}

void papers_begin(struct papers *papers, struct sinks *sinks)
{
    papers->sinks = sinks;
    if ((papers->trace_path = path_of(papers, MPI_TRACE))) {
        papers->trace = trace_begin(papers->trace_text = g_string_new(NULL));
        write_trace(papers);
    }
    if (classad_lookup(job_of(papers), MPI_RECORD_GRAPH))
        papers->recorder = recorder_new(papers->blueprint->layout->ranks);
}

void papers_name_member(struct papers *papers, int member)
{
    const struct layout_member *place = layout_member(papers->blueprint->layout, member);

    if (papers->trace)
        trace_name_member(papers->trace, member, place->machine, place->site);
}

void papers_record(struct papers *papers, const struct record *record)
{
    if (papers->trace)
        trace_add(papers->trace, record);
    if (papers->recorder)
        recorder_add(papers->recorder, record);
}

/* Until the files are open, their sizes are not known. */
void papers_advance(struct papers *papers, int64_t now_us)
{
    for (int stream = 0; stream < 2 && papers->journal; stream++) {
        int64_t size = sinks_size(papers->sinks, stream);

        if (papers->stream_paths[stream] && size >= 0 && size != papers->stream_sizes[stream])
            journal_set_file_size(papers->journal, stream, papers->stream_paths[stream],
                                  papers->stream_sizes[stream] = size);
    }
    if (papers->trace &&
        (papers->trace_text->len >= TRACE_PIECE || now_us >= papers->trace_due_us)) {
        papers->trace_due_us = now_us + TRACE_PERIOD_US;
        write_trace(papers);
    }
}

/* Ending */

static void write_graph(const struct papers *papers)
{
    g_autofree char *path = path_of(papers, MPI_RECORD_GRAPH);
    g_autoptr(GString) json = g_string_new(NULL);
    struct task_graph *graph = recorder_graph(papers->recorder);

    task_graph_write(graph, json);
    task_graph_free(graph);
    if (path)
        sinks_append(papers->sinks, path, json->str, json->len);
}

void papers_end(struct papers *papers, bool is_whole)
{
    if (papers->trace) {
        trace_end(g_steal_pointer(&papers->trace));
        write_trace(papers);
    }
    if (papers->recorder && is_whole)
        write_graph(papers);
}

void papers_close(struct papers *papers, bool keeps_rescue)
{
    if (papers->journal)
        journal_close(g_steal_pointer(&papers->journal), keeps_rescue);
}
