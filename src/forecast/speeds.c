/* speeds.c - a host's ad gives a first figure. Runs of the same work on several hosts correct it,
 * by a least-squares fit of log(seconds * speed) = the work's level - the host's correction. */
#include "forecast/speeds.h"

#include <math.h>

#include "plan/samples.h"

enum { FITTING_ROUNDS = 100 };

static const double benchmark_noise = 1.3; /* the ratio within which two KFlops say nothing */
static const double least_correction = 0.1;
static const double shortest_telling_s = 0.1;
static const double weight_of_ad = 0.1; /* beside that of one run */
static const double most_speed = 1e6;

struct pace {
    double speed;
    /* For the fit */
    double correction;
    double sum;
    int count;
};

static double bounded(double speed)
{
    return CLAMP(speed, 1 / most_speed, most_speed);
}

static struct pace *pace_of(GHashTable *speeds, const char *machine)
{
    struct pace *pace = g_hash_table_lookup(speeds, machine);

    if (!pace) {
        pace = g_memdup2(&(struct pace){ .speed = 1 }, sizeof *pace);
        g_hash_table_insert(speeds, (char *)machine, pace);
    }
    return pace;
}

double speeds_of(GHashTable *speeds, const char *machine)
{
    const struct pace *pace = machine ? g_hash_table_lookup(speeds, machine) : NULL;

    return pace ? pace->speed : 1;
}

/* By the ads */

static double kflops_of(const struct host *host)
{
    return job_amount(host->ad, "KFlops");
}

static bool is_near(double kflops, double other)
{
    return kflops <= other * benchmark_noise && other <= kflops * benchmark_noise;
}

/* The figures are cut into bands as wide as the noise, and each stands for its band's middle. */
static double middle_of_band(const GArray *bands, double kflops)
{
    const double *at = (const double *)bands->data;
    guint i = 0;

    while (at[i + 1] < kflops)
        i += 2;
    return at[i];
}

/* Each band's middle, and then its top. */
static GArray *bands_of(GArray *figures)
{
    const double *at = (const double *)figures->data;
    GArray *bands = samples_new();

    samples_sort(figures);
    for (guint first = 0, end = 0; first < figures->len; first = end) {
        while (end < figures->len && is_near(at[first], at[end]))
            end++;
        samples_add(bands, samples_middle(figures, first, end));
        samples_add(bands, at[end - 1]);
    }
    return bands;
}

/* Should the submit host not be among them, a middling host stands in. */
static double standard_kflops(const GPtrArray *hosts, const struct host *home)
{
    g_autoptr(GArray) figures = samples_new();

    if (home && kflops_of(home) > 0)
        return kflops_of(home);
    for (guint i = 0; i < hosts->len; i++) {
        if (kflops_of(hosts->pdata[i]) > 0)
            samples_add(figures, kflops_of(hosts->pdata[i]));
    }
    return samples_median(figures, 1);
}

static bool stands_out(const struct host *host, double standard)
{
    return kflops_of(host) > 0 && !is_near(kflops_of(host), standard);
}

static void read_ads(GHashTable *speeds, const GPtrArray *hosts, const struct host *home)
{
    double standard = standard_kflops(hosts, home);
    double stated_at_home = home ? job_amount(home->ad, "Speed") : 0;
    double unit = stated_at_home > 0 ? stated_at_home : 1;
    g_autoptr(GArray) figures = samples_new();
    g_autoptr(GArray) bands = NULL;

    for (guint i = 0; i < hosts->len; i++) {
        if (stands_out(hosts->pdata[i], standard))
            samples_add(figures, kflops_of(hosts->pdata[i]));
    }
    bands = bands_of(figures);
    for (guint i = 0; i < hosts->len; i++) {
        const struct host *host = hosts->pdata[i];
        double stated = job_amount(host->ad, "Speed");
        double ratio =
            stands_out(host, standard) ? middle_of_band(bands, kflops_of(host)) / standard : 1;

        pace_of(speeds, host->name)->speed = bounded(stated > 0 ? stated : ratio * unit);
    }
}

/* By the history */

/* Runs that should take equally long. */
struct trial {
    const struct pace *first_host;
    bool spans_hosts;
    double level;
    int count;
};

struct timing {
    struct trial *trial;
    struct pace *host;
    double value;
};

struct fit {
    GHashTable *speeds;
    GHashTable *trials;
    GArray *timings;
};

static struct timing *timing_at(const struct fit *fit, guint index)
{
    return &g_array_index(fit->timings, struct timing, index);
}

static void add_timing(struct fit *fit, const char *key, const char *machine, double seconds)
{
    struct timing timing = { g_hash_table_lookup(fit->trials, key),
                             .host = pace_of(fit->speeds, machine) };

    if (!timing.trial) {
        timing.trial =
            g_memdup2(&(struct trial){ .first_host = timing.host }, sizeof *timing.trial);
        g_hash_table_insert(fit->trials, (char *)key, timing.trial);
    }
    timing.trial->spans_hosts |= timing.host != timing.trial->first_host;
    timing.trial->count++;
    timing.value = log(seconds * timing.host->speed);
    g_array_append_val(fit->timings, timing);
}

static double estimate_of(const struct past_run *run, const struct graph *graph)
{
    const struct recipe *recipe =
        run->node == NO_NODE ? NULL : graph_node(graph, run->node)->recipe;

    return recipe && recipe->estimate.has_time ? (double)recipe->estimate.ms / 1000
                                               : run->estimate_s;
}

/* Estimates may be all too high, but they make one program's runs comparable. */
static void gather_timings(struct fit *fit, const struct history *history,
                           const struct graph *graph)
{
    for (guint i = 0; i < history->runs->len; i++) {
        const struct past_run *run = history_run(history, i);

        if (!run->machine || run->is_current || run->seconds < shortest_telling_s)
            continue;
        add_timing(fit, run->work, run->machine, run->seconds);
        if (estimate_of(run, graph) >= shortest_telling_s)
            add_timing(fit, run->program, run->machine, run->seconds / estimate_of(run, graph));
    }
    for (guint i = fit->timings->len; i-- > 0;) {
        if (timing_at(fit, i)->trial->spans_hosts)
            timing_at(fit, i)->host->count++;
        else
            g_array_remove_index_fast(fit->timings, i);
    }
}

static void refine(const struct fit *fit)
{
    const struct timing *first = (const struct timing *)fit->timings->data;
    const struct timing *end = first + fit->timings->len;

    for (const struct timing *at = first; at < end; at++)
        at->trial->level = at->host->sum = 0;
    for (const struct timing *at = first; at < end; at++)
        at->trial->level += (at->value + at->host->correction) / at->trial->count;
    for (const struct timing *at = first; at < end; at++)
        at->host->sum += at->trial->level - at->value;
    for (const struct timing *at = first; at < end; at++)
        at->host->correction = at->host->sum / (at->host->count + weight_of_ad);
}

/* The standard deviation of one run; 0 if the runs are too few to show it. */
static double scatter_of(const struct fit *fit)
{
    double freedom = 1;
    double squares = 0;

    for (guint i = 0; i < fit->timings->len; i++) {
        const struct timing *at = timing_at(fit, i);

        squares += pow(at->value + at->host->correction - at->trial->level, 2);
        freedom += 1 - 1.0 / at->trial->count - 1.0 / at->host->count;
    }
    return freedom > 0.5 ? sqrt(squares / freedom) : 0;
}

/* 0 where chance would explain it. */
static double sure_correction(const struct pace *pace, double scatter)
{
    return pace && fabs(pace->correction) * sqrt(pace->count) > 2 * scatter ? pace->correction : 0;
}

static void correct(GHashTable *speeds, const char *home, const struct history *history,
                    const struct graph *graph)
{
    g_autoptr(GHashTable) trials = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GArray) timings = g_array_new(FALSE, FALSE, sizeof(struct timing));
    struct fit fit = { speeds, trials, timings };
    GHashTableIter each;
    double scatter;
    double at_home;

    gather_timings(&fit, history, graph);
    if (timings->len == 0)
        return;
    for (int i = 0; i < FITTING_ROUNDS; i++)
        refine(&fit);
    scatter = scatter_of(&fit);
    at_home = sure_correction(g_hash_table_lookup(speeds, home), scatter);
    g_hash_table_iter_init(&each, speeds);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct pace *pace = value;
        double correction = sure_correction(pace, scatter) - at_home;

        if (pace->count > 0 && fabs(correction) >= least_correction)
            pace->speed = bounded(pace->speed * exp(correction));
    }
}

GHashTable *speeds_new(GPtrArray *hosts, const char *submit_host, const struct history *history,
                       const struct graph *graph)
{
    GHashTable *speeds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    read_ads(speeds, hosts, hosts_find(hosts, submit_host));
    correct(speeds, submit_host, history, graph);
    for (guint i = 0; i < hosts->len; i++) {
        struct host *host = hosts->pdata[i];

        host->speed = speeds_of(speeds, host->name);
    }
    return speeds;
}
