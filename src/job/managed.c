#include "job/managed.h"

#include "job/parallel.h"

enum { DEFAULT_TRIES = 3, DEFAULT_LOG_LIMIT_MIB = 1024 };

const char *const monitor_words[] = { "off", "ranks", "all", NULL };
const char *const balance_words[] = { "static", "steal", "on-demand", "predictive", NULL };
const char *const order_words[] = { "strict", "ready", NULL };

static int choice_of(const struct classad *job, const char *name, const char *const *words,
                     int fallback)
{
    g_autofree char *word = classad_eval_string(job, name, NULL);

    for (int i = 0; word && words[i]; i++) {
        if (g_ascii_strcasecmp(word, words[i]) == 0)
            return i;
    }
    return fallback;
}

static int count_of(const struct classad *job, const char *name, int fallback, int least, int most)
{
    int64_t count = classad_int_or(job, name, fallback);

    return (int)CLAMP(count, least, most);
}

bool job_is_managed(const struct classad *job)
{
    return job_is_parallel(job) && classad_lookup(job, MPI_RANKS) &&
           choice_of(job, MPI_MODE, (const char *const[]){ "managed", NULL }, -1) == 0;
}

struct managed_terms managed_terms_of(const struct classad *job)
{
    bool has_reader = classad_lookup(job, MPI_TRACE) || classad_lookup(job, MPI_RECORD_GRAPH);

    return (struct managed_terms){
        .is_recorded = has_reader,
        .monitor =
            has_reader ? choice_of(job, MPI_MONITOR, monitor_words, MONITOR_RANKS) : MONITOR_OFF,
        .balance = choice_of(job, MPI_BALANCE, balance_words, BALANCE_PREDICTIVE),
        .order = choice_of(job, MPI_ORDER, order_words, ORDER_READY),
        .levels = count_of(job, MPI_LEVELS, 3, 2, 3),
        .max_running = count_of(job, MPI_MAX_RUNNING, 0, 0, MANAGED_MOST_RANKS),
        .max_blocked = count_of(job, MPI_MAX_BLOCKED, 0, 0, MANAGED_MOST_RANKS),
        .rank_tries = count_of(job, MPI_RANK_TRIES, DEFAULT_TRIES, 1, INT32_MAX),
        .recovers = classad_int_or(job, MPI_RECOVERY, true),
        .log_limit = (int64_t)count_of(job, MPI_LOG_LIMIT, DEFAULT_LOG_LIMIT_MIB, 1, INT32_MAX)
                     << 20,
        .has_backups =
            classad_int_or(job, MPI_BACKUPS, false) && classad_int_or(job, MPI_RECOVERY, true),
    };
}
