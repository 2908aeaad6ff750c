#include "mpiexec/managed/hosts.h"

#include "base/hash.h"

struct seat {
    int member;
    int lanes;
};

struct host {
    GArray *seats;
    int64_t awaited_until_us;
};

struct hosts {
    GArray *machines; /* struct plan_machine */
    GPtrArray *all;   /* in the same order */
    GStringChunk *names;
    GHashTable *by_name; /* in lower case, to its index plus 1 */
    GHashTable *by_member;
};

static void host_free(void *data)
{
    struct host *host = data;

    g_array_unref(host->seats);
    g_free(host);
}

/* -1 if there is none. */
static int index_of(const struct hosts *hosts, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);

    return GPOINTER_TO_INT(g_hash_table_lookup(hosts->by_name, key)) - 1;
}

static int add_host(struct hosts *hosts, const struct task_graph *graph,
                    struct plan_machine machine)
{
    const struct graph_machine *listed = task_graph_machine(graph, machine.name);
    struct host host = { .seats = g_array_new(FALSE, FALSE, sizeof(struct seat)) };

    machine.name = g_string_chunk_insert(hosts->names, machine.name);
    machine.site = machine.site ? g_string_chunk_insert_const(hosts->names, machine.site) : NULL;
    machine.lanes = 0;
    if (listed) {
        machine.speed = listed->speed;
        machine.failure_rate = listed->failure_rate;
    }
    g_array_append_val(hosts->machines, machine);
    g_ptr_array_add(hosts->all, g_memdup2(&host, sizeof host));
    g_hash_table_insert(hosts->by_name, g_ascii_strdown(machine.name, -1),
                        GINT_TO_POINTER(hosts->all->len));
    return (int)hosts->all->len - 1;
}

static void add_seat(struct hosts *hosts, int index, struct seat seat)
{
    struct host *host = hosts->all->pdata[index];

    g_array_append_val(host->seats, seat);
    g_hash_table_insert(hosts->by_member, GINT_TO_POINTER(seat.member), host);
}

struct hosts *hosts_new(const struct task_graph *graph, const struct plan_machine *machines,
                        const int *members, int count)
{
    struct hosts *hosts = g_new(struct hosts, 1);

    *hosts = (struct hosts){
        .machines = g_array_new(FALSE, FALSE, sizeof(struct plan_machine)),
        .all = g_ptr_array_new_with_free_func(host_free),
        .names = g_string_chunk_new(256),
        .by_name = g_hash_table_new_full(xp_hash_text, g_str_equal, g_free, NULL),
        .by_member = g_hash_table_new(NULL, NULL),
    };
    for (int i = 0; i < count; i++) {
        int index = index_of(hosts, machines[i].name);
        int *lanes;

        if (index < 0)
            index = add_host(hosts, graph, machines[i]);
        lanes = &g_array_index(hosts->machines, struct plan_machine, index).lanes;
        *lanes = (int)MIN((int64_t)*lanes + machines[i].lanes, MAX(task_graph_size(graph), 1));
        add_seat(hosts, index, (struct seat){ members[i], machines[i].lanes });
    }
    return hosts;
}

void hosts_free(struct hosts *hosts)
{
    g_array_unref(hosts->machines);
    g_ptr_array_unref(hosts->all);
    g_string_chunk_free(hosts->names);
    g_hash_table_unref(hosts->by_name);
    g_hash_table_unref(hosts->by_member);
    g_free(hosts);
}

const struct plan_machine *hosts_machines(const struct hosts *hosts, int *count)
{
    *count = (int)hosts->machines->len;
    return (const struct plan_machine *)hosts->machines->data;
}

static bool is_stranger(const struct hosts *hosts, const struct task_graph *graph,
                        const struct task *task)
{
    for (int i = task->first_time; i < task->first_time + task->time_count; i++) {
        if (index_of(hosts, g_array_index(graph->times, struct machine_time, i).machine) >= 0)
            return false;
    }
    return task->time_count > 0;
}

static bool lists_only_others(const struct hosts *hosts, const struct task_graph *graph)
{
    for (guint i = 0; i < graph->machines->len; i++) {
        if (index_of(hosts, g_array_index(graph->machines, struct graph_machine, i).name) >= 0)
            return false;
    }
    return graph->machines->len > 0;
}

char *hosts_misfit(const struct hosts *hosts, const struct task_graph *graph)
{
    const char *host = g_array_index(hosts->machines, struct plan_machine, 0).name;

    for (int i = 0; i < task_graph_size(graph); i++) {
        if (is_stranger(hosts, graph, task_graph_task(graph, i)))
            return g_strdup_printf(
                "the cost of task \"%.200s\" names none of the job's hosts, such as %s; "
                "such tasks run on any",
                task_graph_task(graph, i)->name, host);
    }
    if (lists_only_others(hosts, graph))
        return g_strdup_printf("the graph lists none of the job's hosts, such as %s; "
                               "its machines count for nothing",
                               host);
    return NULL;
}

bool hosts_join(struct hosts *hosts, int member, const struct plan_machine *machine, int64_t now_us)
{
    int index = index_of(hosts, machine->name);
    bool was_awaited = index >= 0 && hosts_awaits(hosts, index, now_us);

    if (index >= 0)
        add_seat(hosts, index, (struct seat){ member, machine->lanes });
    return was_awaited;
}

void hosts_leave(struct hosts *hosts, int member, int cause, int64_t now_us)
{
    struct host *host = g_hash_table_lookup(hosts->by_member, GINT_TO_POINTER(member));
    bool is_at_fault = host == g_hash_table_lookup(hosts->by_member, GINT_TO_POINTER(cause));

    for (guint i = 0; host && i < host->seats->len; i++) {
        if (g_array_index(host->seats, struct seat, i).member == member) {
            g_array_remove_index(host->seats, i);
            host->awaited_until_us = is_at_fault ? INT64_MIN : now_us + HOSTS_PATIENCE_US;
        }
    }
}

/* A host may have returned with fewer lanes. */
int hosts_member(const struct hosts *hosts, struct placement at)
{
    const GArray *seats = ((const struct host *)hosts->all->pdata[at.machine])->seats;
    int lane = at.lane;

    for (guint i = 0; i < seats->len; i++) {
        const struct seat *seat = &g_array_index(seats, struct seat, i);

        if (lane < seat->lanes)
            return seat->member;
        lane -= seat->lanes;
    }
    return seats->len > 0 ? g_array_index(seats, struct seat, lane % seats->len).member : -1;
}

bool hosts_awaits(const struct hosts *hosts, int host, int64_t now_us)
{
    const struct host *awaited = hosts->all->pdata[host];

    return awaited->seats->len == 0 && now_us < awaited->awaited_until_us;
}
