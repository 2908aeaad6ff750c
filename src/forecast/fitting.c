#include "forecast/fitting.h"

#include <string.h>

#include "base/order.h"
#include "classad/meter.h"
#include "match/vacancy.h"
#include "transfer/sandbox.h"

enum {
    MOST_LANES = 4096,
    ENOUGH_MACHINES = 8, /* for a kind, once the usual number are chosen */
    STEPS_A_PAIR = 200000,
    STEPS_IN_ALL = 500 * CLASSAD_STEPS_PER_MS,
};

/* Kinds */

static void clear_machine(void *machine)
{
    g_free(((struct fitted_machine *)machine)->fits);
}

void fitting_init(struct fitting *fitting, const GPtrArray *hosts, const struct classad *plain_job)
{
    *fitting = (struct fitting){
        .kinds = g_array_new(FALSE, FALSE, sizeof(struct kind)),
        .machines = g_array_new(FALSE, FALSE, sizeof(struct fitted_machine)),
        .hosts = hosts,
        .kinds_by_class = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_array_set_clear_func(fitting->machines, clear_machine);
    machine_reads_init(&fitting->reads);
    for (guint i = 0; i < hosts->len; i++)
        machine_reads_add_ad(&fitting->reads, ((struct host *)hosts->pdata[i])->ad,
                             &(bool){ false });
    fitting_add_job(fitting, plain_job);
}

void fitting_clear(struct fitting *fitting)
{
    g_array_unref(fitting->kinds);
    g_array_unref(fitting->machines);
    machine_reads_clear(&fitting->reads);
    g_hash_table_unref(fitting->kinds_by_class);
}

/* All that matching sees of it, and when it gets a sandbox. */
static char *class_text(const struct fitting *fitting, const struct classad *job)
{
    GString *text = g_string_new(NULL);
    struct classad_reads reads;
    struct classad *class;

    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, "FileSystemDomain", job);
    class = class_ad_make(job, &fitting->reads, &reads);
    g_string_printf(text, "%d%d", sandbox_is_wanted(job, true), sandbox_is_wanted(job, false));
    classad_print(text, class, CLASSAD_NEW);
    classad_unref(class);
    classad_reads_clear(&reads);
    return g_string_free(text, FALSE);
}

int fitting_add_job(struct fitting *fitting, const struct classad *job)
{
    g_autofree char *class = class_text(fitting, job);
    void *found;

    if (g_hash_table_lookup_extended(fitting->kinds_by_class, class, NULL, &found))
        return GPOINTER_TO_INT(found);
    if (fitting->kinds->len == FITTING_MOST_KINDS || classad_lookup(job, "ScheddInterval"))
        return -1;
    g_hash_table_insert(fitting->kinds_by_class, g_steal_pointer(&class),
                        GUINT_TO_POINTER(fitting->kinds->len));
    g_array_append_vals(fitting->kinds, &(struct kind){ .job = job }, 1);
    return (int)fitting->kinds->len - 1;
}

/* One kind on one host */

static guint16 count_slots(const struct classad *job, const struct host *host,
                           const struct share *room)
{
    struct set_part part = { (struct classad *)job, MOST_LANES };
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof part);
    struct set set = { .parts = g_array_append_val(parts, part) };

    return vacancy_take(&(struct vacancy){ .ad = host->ad }, room, &set, 0, MOST_LANES).slots;
}

static bool shares_files(const struct classad *job, const struct host *host)
{
    g_autofree char *ours = classad_eval_string(job, "FileSystemDomain", NULL);
    g_autofree char *theirs = classad_eval_string(host->ad, "FileSystemDomain", NULL);

    return !ours || (theirs && g_ascii_strcasecmp(ours, theirs) == 0);
}

static struct fit judge(struct kind *kind, const struct host *host)
{
    bool is_empty = memcmp(&host->room, &host->total, sizeof host->room) == 0;
    int64_t outer;
    struct fit fit = { 0 };

    if (kind->is_in_doubt)
        return fit;
    outer = classad_ration_begin(STEPS_A_PAIR);
    if ((fit.if_empty = count_slots(kind->job, host, &host->total)) > 0) {
        fit.now = is_empty ? fit.if_empty : count_slots(kind->job, host, &host->room);
        fit.is_sent_files = sandbox_is_wanted(kind->job, shares_files(kind->job, host));
    }
    kind->is_in_doubt = classad_ration_end(outer) < 0;
    return kind->is_in_doubt ? (struct fit){ 0 } : fit;
}

/* Machines */

/* Without a host, it takes any job. */
static struct fit *judge_all(const struct fitting *fitting, const struct host *host)
{
    struct fit *fits = g_new(struct fit, fitting->kinds->len);

    for (int i = 0; i < (int)fitting->kinds->len; i++) {
        struct kind *kind = fitting_kind(fitting, i);

        fits[i] =
            host ? judge(kind, host) : (struct fit){ 1, 1, sandbox_is_wanted(kind->job, false) };
    }
    return fits;
}

static void add_machine(struct fitting *fitting, struct fitted_machine machine)
{
    for (int i = 0; i < (int)fitting->kinds->len; i++)
        fitting_kind(fitting, i)->machines += machine.fits[i].if_empty > 0;
    g_array_append_val(fitting->machines, machine);
}

static bool is_wanted(const struct fitting *fitting, const struct host *host)
{
    for (int i = 0; i < (int)fitting->kinds->len; i++) {
        struct kind *kind = fitting_kind(fitting, i);
        bool wants_more =
            fitting->machines->len < FITTING_USUAL_MACHINES || kind->machines < ENOUGH_MACHINES;

        if (kind->is_used && wants_more && judge(kind, host).if_empty > 0)
            return true;
    }
    return false;
}

static int compare(double a, double b)
{
    return XP_ORDER(a, b);
}

/* The best first. Those that are in use stay, so that a plan keeps its machines. */
static int compare_hosts(const void *one, const void *other)
{
    const struct host *a = *(struct host *const *)one;
    const struct host *b = *(struct host *const *)other;
    const int orders[] = {
        compare(b->runs_planned_jobs, a->runs_planned_jobs),
        compare(b->room.of[RESOURCE_CPUS] > 0, a->room.of[RESOURCE_CPUS] > 0),
        compare(b->speed, a->speed),
        compare((double)b->room.of[RESOURCE_CPUS], (double)a->room.of[RESOURCE_CPUS]),
    };

    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        if (orders[i] != 0)
            return orders[i];
    }
    return 0;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(((const struct fitted_machine *)one)->host->name,
                  ((const struct fitted_machine *)other)->host->name);
}

/* Returns whether it looked at all of them. */
static bool choose_among(struct fitting *fitting, const GPtrArray *hosts)
{
    int64_t stop_at = classad_work() + STEPS_IN_ALL;
    guint next = 0;

    for (; next < hosts->len && fitting->machines->len < FITTING_MOST_MACHINES &&
           classad_work() < stop_at;
         next++) {
        const struct host *host = hosts->pdata[next];

        if (is_wanted(fitting, host))
            add_machine(fitting, (struct fitted_machine){ host, judge_all(fitting, host) });
    }
    return next == hosts->len;
}

/* A pool that suits no node must not look like one with no hosts. */
void fitting_choose_hosts(struct fitting *fitting)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();

    g_ptr_array_extend(hosts, (GPtrArray *)fitting->hosts, NULL, NULL);
    g_ptr_array_sort(hosts, compare_hosts);
    fitting->saw_all = choose_among(fitting, hosts);
    if (fitting->machines->len == 0 && !fitting_kind(fitting, PLAIN_KIND)->is_used) {
        fitting_kind(fitting, PLAIN_KIND)->is_used = true;
        choose_among(fitting, hosts);
    }
    g_array_sort(fitting->machines, compare_names);
}

void fitting_take_machines(struct fitting *fitting, const struct plan_machine *machines, int count)
{
    int64_t stop_at = classad_work() + STEPS_IN_ALL;

    for (int i = 0; i < count; i++) {
        const struct host *host = hosts_find(fitting->hosts, machines[i].name);
        struct fit *fits;

        for (int each = 0; host && each < (int)fitting->kinds->len; each++)
            fitting_kind(fitting, each)->is_in_doubt |= classad_work() >= stop_at;
        fits = judge_all(fitting, host);
        for (guint each = 0; each < fitting->kinds->len; each++)
            fits[each].now = fits[each].if_empty =
                fits[each].if_empty > 0 ? MIN(machines[i].lanes, MOST_LANES) : 0;
        add_machine(fitting, (struct fitted_machine){ host, fits });
    }
    fitting->saw_all = true;
}
