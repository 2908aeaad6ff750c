#include "tools/schedd_table.h"

#include <inttypes.h>

#include "tools/table.h"

static void count_batch(const struct job_batch *batch, void *totals)
{
    job_counts_add(totals, &batch->counts);
}

struct classad *schedd_table_ad(struct client *client, struct xp_error *err)
{
    struct job_counts totals = { 0 };
    struct job_selection all;
    struct classad *ad;
    int rc;

    job_selection_init(&all);
    rc = client_list_batches(client, JOB_SOURCE_QUEUE, &all, -1, count_batch, &totals, err);
    job_selection_clear(&all);
    if (rc < 0)
        return NULL;
    ad = classad_new();
    classad_set_string(ad, "MyType", "Scheduler");
    classad_set_string(ad, "Name", g_get_host_name());
    classad_set_string(ad, "Machine", g_get_host_name());
    classad_set_int(ad, "TotalRunningJobs", totals.running);
    classad_set_int(ad, "TotalIdleJobs", totals.idle);
    classad_set_int(ad, "TotalHeldJobs", totals.held);
    return ad;
}

void schedd_table_print(FILE *stream, const GPtrArray *schedds)
{
    static const char *const counts[] = { "RunningJobs", "IdleJobs", "HeldJobs" };
    struct table *table = table_new(stream, 2);

    table_add_column(table, "Name", TABLE_LEFT, 0);
    table_add_column(table, "Machine", TABLE_LEFT, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        table_add_column(table, counts[i], TABLE_RIGHT, 0);
    for (guint row = 0; row < schedds->len; row++) {
        g_autofree char *name = classad_eval_string(schedds->pdata[row], "Name", NULL);
        g_autofree char *machine = classad_eval_string(schedds->pdata[row], "Machine", NULL);

        table_add_text(table, name);
        table_add_text(table, machine);
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
            g_autofree char *attribute = g_strconcat("Total", counts[i], NULL);

            table_add_cell(table, "%" PRId64, classad_int_or(schedds->pdata[row], attribute, 0));
        }
    }
    table_flush(table);
    table_free(table);
}
