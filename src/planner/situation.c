#include "planner/situation.h"

#include "base/clock.h"
#include "client/jobs.h"
#include "job/job_attributes.h"
#include "plan/rounds.h"

enum { EARLIER_JOBS = 300 };

void situation_clear(struct situation *situation)
{
    snapshot_clear(&situation->snapshot);
    itinerary_free(situation->own);
    g_clear_pointer(&situation->others, g_ptr_array_unref);
    forecast_free(situation->forecast);
    g_clear_pointer(&situation->machines, g_hash_table_unref);
    g_free(situation->first_rounds);
}

int situation_machine(const struct situation *situation, const char *host)
{
    return host ? GPOINTER_TO_INT(g_hash_table_lookup(situation->machines, host)) - 1 : NO_MACHINE;
}

static int fetch_itineraries(struct situation *situation, struct client *client,
                             struct xp_error *err)
{
    situation->others = g_ptr_array_new_with_free_func((GDestroyNotify)itinerary_free);
    situation->now_ms = xp_boot_ms();
    if (!(situation->own = itinerary_fetch(client, situation->snapshot.id, err)))
        return -1;
    for (guint i = 0; i < situation->own->others->len; i++) {
        struct itinerary *other =
            itinerary_fetch(client, g_array_index(situation->own->others, int, i), err);

        if (!other)
            return -1;
        g_ptr_array_add(situation->others, other);
    }
    return 0;
}

static int fetch_forecast(struct situation *situation, struct client *client, struct xp_error *err)
{
    const GArray *others = situation->own->others;
    struct config *config = config_load(client_pool_dir(client), err);

    if (!config)
        return -1;
    situation->forecast = forecast_new(
        &(struct forecast_request){
            config, situation->snapshot.graph, &situation->snapshot.charter, situation->snapshot.id,
            .engine = situation->snapshot.engine, .counts_load = true,
            .planned_workflows = (const int *)others->data, .planned_count = (int)others->len,
            .shunned_hosts = situation->own->shunned },
        client, err);
    config_free(config);
    if (!situation->forecast)
        return -1;
    situation->machines = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < situation->forecast->problem.machine_count; i++) {
        if (i != situation->forecast->unsteered)
            g_hash_table_insert(situation->machines,
                                (char *)situation->forecast->hosts[i].pool_host,
                                GINT_TO_POINTER(i + 1));
    }
    return 0;
}

/* The first rounds */

struct earlier_runs {
    const struct situation *situation;
    GArray *samples; /* newest first */
};

static void take_earlier_run(const struct classad *job, void *context)
{
    struct earlier_runs *runs = context;
    g_autofree char *host = classad_eval_string(job, JOB_PLANNED_MACHINE, NULL);
    struct round_sample sample = {
        .machine = situation_machine(runs->situation, host),
    };

    if (sample.machine != NO_MACHINE && job_succeeded(job) &&
        classad_int_or(job, "DAGManJobId", 0) != runs->situation->snapshot.id &&
        classad_eval_real(job, JOB_PLANNED_SECONDS, NULL, &sample.promised) &&
        classad_eval_real(job, "RunSeconds", NULL, &sample.measured))
        g_array_append_val(runs->samples, sample);
}

static int learn_first_rounds(struct situation *situation, struct client *client,
                              struct xp_error *err)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct round_sample));
    struct job_selection selection;
    int rc;

    job_selection_init(&selection);
    g_ptr_array_add(selection.owners, g_strdup(g_get_user_name()));
    rc = client_list_jobs(client, JOB_SOURCE_HISTORY, &selection, EARLIER_JOBS, take_earlier_run,
                          &(struct earlier_runs){ situation, samples }, err);
    job_selection_clear(&selection);
    for (guint i = samples->len; i-- > 0;) {
        const struct round_sample *sample = &g_array_index(samples, struct round_sample, i);
        int *size = &situation->first_rounds[sample->machine];

        *size = rounds_resize(*size, sample);
    }
    return rc;
}

/* The schedd keeps them after the first round. A machine that comes later gets the usual size. */
static int fetch_first_rounds(struct situation *situation, struct client *client,
                              struct xp_error *err)
{
    const GArray *hosts = situation->own->hosts;
    int count = situation->forecast->problem.machine_count;

    situation->first_rounds = g_new(int, MAX(count, 1));
    for (int i = 0; i < count; i++)
        situation->first_rounds[i] = ROUND_USUAL_SIZE;
    for (guint i = 0; i < hosts->len; i++) {
        const struct itinerary_host *host = &g_array_index(hosts, struct itinerary_host, i);
        int machine = situation_machine(situation, host->name);

        if (machine != NO_MACHINE && host->first_round > 0)
            situation->first_rounds[machine] = host->first_round;
    }
    return situation->own->round == 0 ? learn_first_rounds(situation, client, err) : 0;
}

int situation_fetch(struct situation *situation, struct client *client, int id,
                    struct xp_error *err)
{
    int found = snapshot_find(&situation->snapshot, client, id, NULL, err);

    if (found <= 0 || situation->snapshot.has_ended)
        return MIN(found, 0);
    if (snapshot_fetch_recipes(&situation->snapshot, client, err) < 0 ||
        fetch_itineraries(situation, client, err) < 0 ||
        fetch_forecast(situation, client, err) < 0 ||
        fetch_first_rounds(situation, client, err) < 0)
        return -1;
    return 1;
}
