#include "tools/job_listing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "client/jobs.h"
#include "tools/batch_table.h"
#include "tools/compat.h"
#include "tools/failure_report.h"
#include "tools/job_failure.h"
#include "tools/job_table.h"
#include "tools/selection_option.h"
#include "tools/watch.h"
#include "tools/why.h"

enum layout { LAYOUT_BATCHES, LAYOUT_JOBS, LAYOUT_TOTALS, LAYOUT_ADS, LAYOUT_WHY, LAYOUT_FAILURES };

struct listing {
    /* What was asked for */
    enum job_source source;
    struct job_selection selection;
    int64_t limit;
    enum layout layout;
    enum job_view view;
    enum job_status status; /* the only one to show, or 0 */
    struct ad_output *ads;
    bool why;
    bool failures;
    bool watch;
    /* While listing */
    FILE *out;
    struct client *client;
    time_t now;
    struct table *jobs;
    struct batch_table *batches;
    struct failure_report *report;
    struct job_counts totals;
};

/* The command line */

static void choose_status(struct listing *listing, enum job_status status, enum job_view view)
{
    char *constraint;

    if (listing->status && listing->status != status)
        cli_usage_error("one of -hold, -idle and -run cannot go with another");
    listing->status = status;
    constraint = g_strdup_printf("JobStatus == %d", status);
    selection_option_constraint(&listing->selection.constraint, constraint);
    listing->view = view;
    if (listing->layout == LAYOUT_BATCHES)
        listing->layout = LAYOUT_JOBS;
    g_free(constraint);
}

static void choose_layout(struct listing *listing, enum layout layout)
{
    if (listing->layout != LAYOUT_TOTALS)
        listing->layout = layout;
}

static void choose_completed_since(struct listing *listing, int64_t when)
{
    g_autofree char *constraint = g_strdup_printf("CompletionDate >= %" PRId64, when);

    selection_option_constraint(&listing->selection.constraint, constraint);
}

static void choose_batch(struct listing *listing, const char *name)
{
    if (!*name || listing->selection.batch_name)
        cli_usage_error("-batch-name takes one name, which is not empty");
    listing->selection.batch_name = g_strdup(name);
}

static void take_option(struct listing *listing, struct cli *cli, int option)
{
    switch (option) {
    case CLI_OPERAND:
        selection_option_operand(&listing->selection, cli->value);
        break;
    case LISTING_OPTION_CONSTRAINT:
        selection_option_constraint(&listing->selection.constraint, cli->value);
        break;
    case LISTING_OPTION_BATCH_NAME:
        choose_batch(listing, cli->value);
        break;
    case LISTING_OPTION_SUBMITTER: /* perhaps USER@DOMAIN */
        g_ptr_array_add(listing->selection.owners, g_strndup(cli->value, strcspn(cli->value, "@")));
        break;
    case LISTING_OPTION_COMPLETED_SINCE:
        choose_completed_since(listing, cli_int(cli, 0, INT64_MAX));
        break;
    case LISTING_OPTION_LIMIT:
        listing->limit = cli_int(cli, 0, INT32_MAX);
        break;
    case LISTING_OPTION_BATCH:
        choose_layout(listing, LAYOUT_BATCHES);
        break;
    case LISTING_OPTION_NOBATCH:
        choose_layout(listing, LAYOUT_JOBS);
        break;
    case LISTING_OPTION_DAG:
        choose_layout(listing, LAYOUT_JOBS);
        if (listing->view == JOB_VIEW_QUEUE)
            listing->view = JOB_VIEW_NODES;
        break;
    case LISTING_OPTION_TOTALS:
        choose_layout(listing, LAYOUT_TOTALS);
        break;
    case LISTING_OPTION_HOLD:
        choose_status(listing, JOB_STATUS_HELD, JOB_VIEW_HELD);
        break;
    case LISTING_OPTION_RUN:
        choose_status(listing, JOB_STATUS_RUNNING, JOB_VIEW_RUNNING);
        break;
    case LISTING_OPTION_IDLE:
        choose_status(listing, JOB_STATUS_IDLE, JOB_VIEW_QUEUE);
        break;
    default:
        listing->why |= option == LISTING_OPTION_WHY;
        listing->watch |= option == LISTING_OPTION_WATCH;
        listing->failures |= option == LISTING_OPTION_FAILURES;
        ad_output_take_option(listing->ads, cli, option);
    }
}

static void read_arguments(struct listing *listing, const struct cli_command *command, char **argv)
{
    struct cli cli = cli_begin(command, argv);
    bool prints_ads;

    if (listing->source == JOB_SOURCE_HISTORY && compat_is_caller())
        listing->layout = LAYOUT_JOBS;
    for (int option; (option = cli_next(&cli)) != CLI_END;)
        take_option(listing, &cli, option);
    prints_ads = ad_output_format(listing->ads) != AD_FORMAT_NONE;
    if (prints_ads && (listing->layout == LAYOUT_TOTALS || listing->why || listing->watch))
        cli_usage_error("-%s cannot go with -af, -long or -json", listing->why     ? "why"
                                                                  : listing->watch ? "watch"
                                                                                   : "totals");
    if (listing->failures)
        selection_option_constraint(&listing->selection.constraint, JOB_FAILURE_CONSTRAINT);
    if (prints_ads)
        listing->layout = LAYOUT_ADS;
    else if (listing->why)
        listing->layout = LAYOUT_WHY;
    else if (listing->failures && listing->layout == LAYOUT_BATCHES)
        listing->layout = LAYOUT_FAILURES;
}

/* Asking */

static void on_job(const struct classad *job, void *context)
{
    struct listing *listing = context;
    struct job_counts counts = batch_table_count_job(job, listing->source);

    job_counts_add(&listing->totals, &counts);
    if (listing->layout == LAYOUT_ADS)
        ad_output_print(listing->ads, job);
    else if (listing->layout == LAYOUT_JOBS)
        job_table_add(listing->jobs, listing->view, job, listing->now);
    else if (listing->layout == LAYOUT_BATCHES)
        batch_table_add_job(listing->batches, job);
    else if (listing->layout == LAYOUT_FAILURES)
        failure_report_add(listing->report, job);
}

static void on_cluster(const struct job_batch *cluster, void *context)
{
    struct listing *listing = context;
    struct job_counts counts = cluster->counts;

    if (listing->source == JOB_SOURCE_QUEUE) { /* of the ended jobs, only those left in it count */
        counts.succeeded = counts.left_completed;
        counts.removing += counts.left_removed;
        counts.failed = counts.removed = 0;
    }
    job_counts_add(&listing->totals, &counts);
    if (listing->layout == LAYOUT_BATCHES)
        batch_table_add_cluster(listing->batches, cluster);
}

/* The schedd's counters answer at once, however many jobs there are. */
static bool counters_suffice(const struct listing *listing)
{
    GArray *ranges = listing->selection.ranges;

    for (guint i = 0; i < ranges->len; i++) {
        struct job_range range = g_array_index(ranges, struct job_range, i);

        if (range.first == range.last)
            return false;
    }
    return !listing->selection.constraint &&
           (listing->layout == LAYOUT_BATCHES || listing->layout == LAYOUT_TOTALS);
}

static int gather(struct listing *listing, struct xp_error *err)
{
    if (counters_suffice(listing))
        return client_list_batches(listing->client, listing->source, &listing->selection,
                                   listing->limit, on_cluster, listing, err);
    return client_list_jobs(listing->client, listing->source, &listing->selection, listing->limit,
                            on_job, listing, err);
}

/* Printing */

static void print_banner(const struct listing *listing)
{
    char *pool_dir = g_strdup(client_pool_dir(listing->client));
    char date[32] = "";
    struct tm local;

    if (localtime_r(&listing->now, &local))
        strftime(date, sizeof date, "%m/%d/%y %T", &local);
    fprintf(listing->out, "-- Schedd: %s : <%s> @ %s\n", g_get_host_name(), xp_one_line(pool_dir),
            date);
    g_free(pool_dir);
}

static int64_t jobs_listed(const struct listing *listing)
{
    return job_counts_ended(&listing->totals) +
           (listing->source == JOB_SOURCE_QUEUE ? job_counts_queued(&listing->totals) : 0);
}

static void print_totals(const struct listing *listing)
{
    const struct job_counts *totals = &listing->totals;

    fprintf(listing->out, "Total for query: %" PRId64 " jobs; ", jobs_listed(listing));
    if (listing->source == JOB_SOURCE_HISTORY)
        fprintf(listing->out, "%" PRId64 " succeeded, %" PRId64 " failed, %" PRId64 " removed\n",
                totals->succeeded, totals->failed, totals->removed);
    else
        fprintf(listing->out,
                "%" PRId64 " completed, %" PRId64 " removed, %" PRId64 " idle, %" PRId64
                " running, %" PRId64 " held, 0 suspended\n",
                totals->succeeded + totals->failed, totals->removing, totals->idle, totals->running,
                totals->held);
}

static void finish_batches(const struct listing *listing)
{
    if (listing->source == JOB_SOURCE_QUEUE)
        why_annotate(listing->client, listing->batches, listing->now);
    batch_table_print(listing->batches, listing->out);
    if (jobs_listed(listing) > 0)
        fputc('\n', listing->out);
    print_totals(listing);
    if (listing->source == JOB_SOURCE_QUEUE && listing->totals.held > 0 && !listing->watch)
        xp_note("'xqueue -hold' shows why jobs are held");
}

static void finish_jobs(const struct listing *listing)
{
    table_flush(listing->jobs);
    if (listing->view != JOB_VIEW_RUNNING && listing->view != JOB_VIEW_HISTORY) {
        fputc('\n', listing->out);
        print_totals(listing);
    }
}

static int list(struct listing *listing, struct xp_error *err)
{
    bool is_summary = listing->layout == LAYOUT_BATCHES || listing->layout == LAYOUT_TOTALS;

    if (listing->source == JOB_SOURCE_QUEUE &&
        (listing->layout == LAYOUT_JOBS || (is_summary && compat_is_caller())))
        print_banner(listing);
    if (gather(listing, err) < 0)
        return -1;
    if (listing->layout == LAYOUT_BATCHES)
        finish_batches(listing);
    else if (listing->layout == LAYOUT_JOBS)
        finish_jobs(listing);
    else if (listing->layout == LAYOUT_TOTALS)
        print_totals(listing);
    else if (listing->layout == LAYOUT_FAILURES)
        failure_report_print(listing->report, listing->out);
    else
        ad_output_finish(listing->ads);
    return 0;
}

/* Returns how many jobs there were, or -1. */
static int64_t list_once(struct listing *listing, FILE *out, struct xp_error *err)
{
    int rc;

    listing->now = xp_wall_ms() / 1000;
    if (listing->layout == LAYOUT_WHY)
        return why_print(listing->client, &listing->selection, listing->limit, listing->now, out,
                         err);
    listing->out = out;
    listing->totals = (struct job_counts){ 0 };
    listing->jobs = job_table_new(out, listing->view);
    listing->batches = batch_table_new(listing->source);
    listing->report = failure_report_new();
    rc = list(listing, err);
    failure_report_free(listing->report);
    batch_table_free(listing->batches);
    table_free(listing->jobs);
    return rc < 0 ? -1 : jobs_listed(listing);
}

/* Jobs that are named by id can end; a constraint or an owner may fit new ones at any time. */
static int take_picture(void *context, FILE *out, struct xp_error *err)
{
    struct listing *listing = context;
    const struct job_selection *selection = &listing->selection;
    int64_t jobs = list_once(listing, out, err);

    if (jobs < 0)
        return -1;
    return jobs > 0 || selection->ranges->len == 0 || selection->owners->len > 0 ||
           selection->constraint;
}

int job_listing_main(const struct cli_command *command, enum job_source source, char **argv)
{
    struct listing listing = {
        .source = source,
        .limit = -1,
        .view = source == JOB_SOURCE_QUEUE ? JOB_VIEW_QUEUE : JOB_VIEW_HISTORY,
        .ads = ad_output_new(stdout, AD_FORMAT_NONE),
    };
    struct xp_error err;
    int64_t rc;

    job_selection_init(&listing.selection);
    read_arguments(&listing, command, argv);
    listing.client = client_new(CLIENT_START_IF_USED);
    rc =
        listing.watch ? watch_run(take_picture, &listing, &err) : list_once(&listing, stdout, &err);
    client_free(listing.client);
    ad_output_free(listing.ads);
    job_selection_clear(&listing.selection);
    return cli_finish(rc < 0 ? cli_fail(&err) : EXIT_SUCCESS);
}
