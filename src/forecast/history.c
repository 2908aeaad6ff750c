#include "forecast/history.h"

#include <string.h>

#include "job/job_attributes.h"
#include "job/job_summary.h"

/* More seconds or bytes than any job has, and little enough to add up. */
static const double largest_amount = 1e18;

void history_init(struct history *history)
{
    *history = (struct history){ g_array_new(FALSE, FALSE, sizeof(struct past_run)),
                                 g_hash_table_new(NULL, NULL), g_string_chunk_new(4096) };
}

void history_clear(struct history *history)
{
    g_array_unref(history->runs);
    g_hash_table_unref(history->latest);
    g_string_chunk_free(history->texts);
}

bool job_takes_a_slot(const struct classad *job)
{
    return !job_is_local(job) && classad_int_or(job, "JobUniverse", 0) != JOB_UNIVERSE_PARALLEL;
}

char *job_work_key(const struct classad *job)
{
    static const char *const names[] = { "Cmd", "Arguments",     "Args",        "Iwd",
                                         "In",  "TransferInput", "Environment", "RequestCpus" };
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct classad_expr *expr = classad_lookup(job, names[i]);

        if (expr)
            classad_expr_print(text, expr, CLASSAD_NEW);
        g_string_append_c(text, '\n');
    }
    return g_compute_checksum_for_string(G_CHECKSUM_MD5, text->str, (gssize)text->len);
}

double job_amount(const struct classad *job, const char *name)
{
    double amount = -1;

    classad_eval_real(job, name, NULL, &amount);
    return amount >= 0 && amount <= largest_amount ? amount : -1;
}

static const char *keep(struct history *history, const char *text)
{
    return g_string_chunk_insert_const(history->texts, text ? text : "");
}

static const char *machine_of(struct history *history, const struct classad *job)
{
    g_autofree char *slot = classad_eval_string(job, "LastRemoteHost", NULL);
    const char *at = slot ? strchr(slot, '@') : NULL;

    return at && job_takes_a_slot(job) ? keep(history, at + 1) : NULL;
}

/* Workflows, and jobs from before there was RunSeconds, have only the second. */
static double seconds_of(const struct classad *job)
{
    double seconds = job_amount(job, "RunSeconds");

    return seconds >= 0 ? seconds : job_amount(job, "LastRemoteWallClockTime");
}

static void note_latest(struct history *history, const struct past_run *run)
{
    const struct past_run *latest = history_latest(history, run->node);

    if (run->node != NO_NODE && (!latest || latest->ended_s < run->ended_s))
        g_hash_table_insert(history->latest, GINT_TO_POINTER(run->node),
                            GUINT_TO_POINTER(history->runs->len));
}

void history_add(struct history *history, const struct classad *job, int node, bool is_current)
{
    g_autofree char *program = classad_eval_string(job, "Cmd", NULL);
    g_autofree char *work = job_work_key(job);
    struct past_run run = {
        .node = node,
        .is_current = is_current,
        .program = keep(history, program),
        .work = keep(history, work),
        .machine = machine_of(history, job),
        .seconds = seconds_of(job),
        .estimate_s = job_amount(job, ESTIMATED_SECONDS),
        .input_bytes = job_amount(job, "RunInputBytes"),
        .output_bytes = job_amount(job, "RunOutputBytes"),
        .queued_s = classad_int_or(job, "QDate", 0),
        .ended_s = classad_int_or(job, "EnteredCurrentStatus", 0),
    };

    if (classad_int_or(job, "JobStatus", 0) != JOB_STATUS_COMPLETED || !job_succeeded(job) ||
        run.seconds < 0 || classad_int_or(job, "CumulativeSuspensionTime", 0) > 0)
        return;
    g_array_append_val(history->runs, run);
    note_latest(history, &run);
}

const struct past_run *history_latest(const struct history *history, int node)
{
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(history->latest, GINT_TO_POINTER(node)));

    return found ? history_run(history, found - 1) : NULL;
}
