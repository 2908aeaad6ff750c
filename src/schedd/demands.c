#include "schedd/demands.h"

#include <stdlib.h>

#include "schedd/classes.h"
#include "transfer/sandbox.h"

struct demands {
    struct schedd *schedd;
    struct conn *conn;
    int64_t epoch; /* negative until the matchmaker has said what machines read */
    GArray *offered;
    GHashTable *summoned;
};

static struct frame_buffer *begin(const struct demands *demands, int type)
{
    return demands->schedd->world->begin(demands->conn, type);
}

static void send_summons(const struct demands *demands, const char *host, bool wanted)
{
    struct frame_buffer *out;

    if (!demands->conn)
        return;
    out = begin(demands, MSG_SUMMON);
    frame_put_string(out, host);
    frame_put_int(out, wanted);
}

void demands_summon(struct demands *demands, const char *host, bool wanted)
{
    if (wanted ? g_hash_table_add(demands->summoned, g_strdup(host))
               : g_hash_table_remove(demands->summoned, host))
        send_summons(demands, host, wanted);
}

void demands_set_conn(struct demands *demands, struct conn *conn)
{
    GHashTableIter hosts;
    void *host;

    demands->conn = conn;
    demands->epoch = -1;
    g_hash_table_iter_init(&hosts, demands->summoned);
    while (g_hash_table_iter_next(&hosts, &host, NULL))
        send_summons(demands, host, true);
}

int demands_take_reads(struct demands *demands, struct frame *in)
{
    int64_t epoch = frame_get_range(in, 0, INT64_MAX);
    bool anything = frame_get_int(in);
    const char **names = frame_get_strings(in);

    if (!in->bad) {
        demands->epoch = epoch;
        classes_set_reads(demands->schedd->classes, names, anything);
        classes_change_all(demands->schedd->classes);
    }
    free(names);
    return in->bad ? -1 : 0;
}

void demands_note_offer(struct demands *demands, int64_t claim)
{
    g_array_append_val(demands->offered, claim);
}

static void learn_cluster(const struct demands *demands, struct demand *told, int cluster)
{
    const struct classad *ad = queue_cluster_ad(demands->schedd->queue, cluster);

    told->submitted = classad_int_or(ad, "QDate", 0);
    told->inputs.count = sandbox_input_marks(ad, told->inputs.marks, MOST_INPUT_MARKS);
}

static void send_demand(const struct demands *demands, struct job_class *class)
{
    const struct job *first = class->count > 0 ? job_class_first_job(class) : &(struct job){ 0 };
    int64_t count = MIN(class->count * MAX(class->lacking_slots, 1), LARGEST_DEMAND);
    struct demand *told = &class->told;
    bool same_cluster = job_id_cluster(first->id) == job_id_cluster(told->first);
    struct frame_buffer *out;

    if (demands->epoch < 0 || class->is_local ||
        (count == told->count &&
         (count == 0 || (first->priority == told->priority && same_cluster))))
        return;
    if (count > 0 && !same_cluster)
        learn_cluster(demands, told, job_id_cluster(first->id));
    told->class_id = class->id;
    told->owner = class->owner;
    told->ad = told->count == 0 ? class->ad : NULL;
    told->count = count;
    told->priority = first->priority;
    told->first = first->id;
    out = begin(demands, MSG_DEMAND);
    frame_put_int(out, demands->epoch);
    demand_put(out, told);
}

/* Lowered demands go before offers, or the matchmaker would grant again for jobs that have a claim.
 */
void demands_send(struct demands *demands)
{
    struct classes *classes = demands->schedd->classes;

    for (struct job_class *class; (class = classes_next_change(classes));
         classes_end_change(classes)) {
        if (demands->conn && !demands->schedd->world->has_room(demands->conn))
            return;
        send_demand(demands, class);
    }
    for (guint i = 0; demands->conn && i < demands->offered->len; i++)
        frame_put_int(begin(demands, MSG_OFFERED), g_array_index(demands->offered, int64_t, i));
    g_array_set_size(demands->offered, 0);
}

struct demands *demands_new(struct schedd *schedd)
{
    struct demands *demands = g_new(struct demands, 1);

    *demands = (struct demands){
        .schedd = schedd,
        .epoch = -1,
        .offered = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .summoned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return demands;
}

void demands_free(struct demands *demands)
{
    g_array_unref(demands->offered);
    g_hash_table_unref(demands->summoned);
    g_free(demands);
}
