/* gang_orders.c - the part of gang.h that lays a gang out on its claims, and says what runs on
 * each.
 */
#include <string.h>

#include "config/value_text.h"
#include "job/manager.h"
#include "job/parallel.h"
#include "schedd/gang.h"
#include "schedd/lifecycle.h"
#include "schedd/rivals.h"
#include "transfer/sandbox.h"

/* Laying out */

static bool suit_elastic(const GArray *berths, const struct set *set)
{
    int64_t slots = 0;

    for (guint i = 0; i < berths->len; i++)
        slots += set_member_slots(&berth_at(berths, i)->member);
    return slots <= set->most_slots;
}

static bool suit(const GArray *berths, const struct set *set)
{
    for (guint i = 0; i < berths->len; i++) {
        const struct set_member *member = &berth_at(berths, i)->member;

        if (member->index != (int)i || member->slots->len != set->parts->len)
            return false;
    }
    for (guint part = 0; part < set->parts->len; part++) {
        int64_t slots = 0;

        for (guint i = 0; i < berths->len; i++)
            slots += g_array_index(berth_at(berths, i)->member.slots, int, part);
        if (slots != set_part_at(set, part)->slots)
            return false;
    }
    return set->slots <= PARALLEL_MOST_NODES;
}

static void add_member(struct layout *layout, const struct berth *berth)
{
    g_autofree char *machine = classad_eval_string(berth->machine, "Machine", NULL);
    g_autofree char *site = classad_eval_string(berth->machine, "Site", NULL);

    layout_add_member(layout, berth->host->name, machine ? machine : berth->host->name,
                      site ? site : "");
}

/* Each job takes the first slots of its part that are left. It uses up the berths' counts. */
static struct layout *lay_out(const GArray *jobs, const GArray *berths)
{
    struct layout *layout = layout_new();

    for (guint i = 0; i < berths->len; i++)
        add_member(layout, berth_at(berths, i));
    for (guint i = 0; i < jobs->len; i++) {
        struct set_job job = g_array_index(jobs, struct set_job, i);

        for (int member = 0; job.nodes > 0; member++) {
            int *left = &g_array_index(berth_at(berths, member)->member.slots, int, job.part);

            for (; *left > 0 && job.nodes > 0; --*left, job.nodes--)
                layout_add_node(layout, member, (int)i);
        }
    }
    return layout;
}

static void add_elastic_member(struct layout *layout, const struct berth *berth)
{
    int member = layout_member_count(layout);

    add_member(layout, berth);
    if (member == 0)
        layout_add_node(layout, 0, 0);
    layout_member(layout, member)->nodes = set_member_slots(&berth->member);
}

static struct layout *lay_out_elastic(const GArray *berths)
{
    struct layout *layout = layout_new();

    for (guint i = 0; i < berths->len; i++)
        add_elastic_member(layout, berth_at(berths, i));
    return layout;
}

/* The ads of its runs */

/* Its managers and members see it in the mode in which it began, whatever xqedit has done since. */
static struct classad *ad_as_it_began(const struct gang *gang, guint index)
{
    struct classad *ad = queue_job_ad(gang->dispatch->schedd->queue, gang_job(gang, index));
    struct classad *copy;

    if (!gang->roll && !classad_lookup(ad, MPI_MODE))
        return ad;
    copy = classad_copy(ad);
    classad_unref(ad);
    classad_set_string(copy, MPI_MODE, gang->roll ? "managed" : "native");
    if (gang->roll)
        classad_set_int(copy, MPI_RANKS, gang->layout->ranks);
    return copy;
}

struct blueprint gang_blueprint(const struct gang *gang)
{
    GPtrArray *ads = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);

    for (guint i = 0; i < gang->jobs->len; i++)
        g_ptr_array_add(ads, ad_as_it_began(gang, i));
    return (struct blueprint){ gang->layout, ads };
}

/* Adds the items that the ad's list lacks. */
static void add_items(struct classad *ad, const char *name, const char *more, const char *separator)
{
    g_autofree char *had = classad_eval_string(ad, name, NULL);
    g_auto(GStrv) known = value_text_list(had ? had : "", separator);
    g_auto(GStrv) items = value_text_list(more ? more : "", separator);
    g_autoptr(GString) list = g_string_new(had);

    for (char **item = items; *item; item++) {
        if (!g_strv_contains((const char *const *)known, *item))
            g_string_append_printf(list, "%s%s", list->len ? separator : "", *item);
    }
    if (more)
        classad_set_string(ad, name, list->str);
}

/* The nodes of a host share one sandbox. */
static void add_files(struct classad *ad, const struct classad *node)
{
    static const char *const lists[][2] = { { "TransferInput", "," },
                                            { "TransferOutput", "," },
                                            { "TransferOutputRemaps", ";" } };
    g_autofree char *first_program = sandbox_moved_file(ad, "Cmd");
    g_autofree char *program = sandbox_moved_file(node, "Cmd");

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autofree char *first = classad_eval_string(ad, lists[i][0], NULL);
        g_autofree char *more = classad_eval_string(node, lists[i][0], NULL);

        if (g_strcmp0(first, more) != 0)
            add_items(ad, lists[i][0], more, lists[i][1]);
    }
    if (g_strcmp0(program, first_program) != 0)
        add_items(ad, "TransferInput", program, ",");
}

static struct classad *member_ad(const struct blueprint *blueprint, int member)
{
    struct classad *ad = NULL;

    for (int node = 0; node < layout_node_count(blueprint->layout); node++) {
        struct classad *next;

        if (layout_node(blueprint->layout, node).member != member)
            continue;
        next = blueprint_node_ad(blueprint, node);
        if (!ad)
            ad = classad_ref(next);
        add_files(ad, next);
        classad_unref(next);
    }
    return ad;
}

static bool keeps_evicted_files(const struct classad *ad)
{
    g_autofree char *when = classad_eval_string(ad, "WhenToTransferOutput", NULL);

    return when && g_ascii_strcasecmp(when, "ON_EXIT_OR_EVICT") == 0;
}

/* The exit code is a manager_exit. */
static struct classad *run_ad(const struct gang *gang, const struct blueprint *blueprint, int node)
{
    struct classad *ad =
        node && !gang->roll ? member_ad(blueprint, node - 1) : blueprint_node_ad(blueprint, 0);

    if (node && (gang->roll || layout_member_count(gang->layout) > 1))
        classad_set_int(ad, MANAGER_MEMBER, node - 1);
    parallel_drop_streams(ad);
    classad_set_int(ad, "JobUniverse", JOB_UNIVERSE_PARALLEL);
    classad_remove(ad, "JobSuccessExitCode");
    if (node > 1 && keeps_evicted_files(ad)) /* the next attempt may have fewer hosts */
        classad_set_string(ad, "WhenToTransferOutput", "ON_EXIT");
    return ad;
}

struct classad *gang_run_ad(const struct gang *gang, int node)
{
    struct blueprint blueprint = gang_blueprint(gang);
    struct classad *ad = run_ad(gang, &blueprint, node);

    g_ptr_array_unref(blueprint.jobs);
    return ad;
}

/* Beginning */

static void send_run(const struct gang *gang, const struct blueprint *blueprint, int node,
                     struct host *host, int64_t claim)
{
    struct classad *ad = run_ad(gang, blueprint, node);
    struct frame_buffer *out =
        attempt_order(attempt_begin_run(host, claim, gang_job(gang, 0), node));

    frame_put_ad(out, NULL);
    frame_put_ad(out, ad);
    classad_unref(ad);
}

static void send_runs(struct gang *gang, struct host *home, const GArray *berths)
{
    struct blueprint blueprint = gang_blueprint(gang);
    int64_t claim = -gang->dispatch->schedd->next_serial++;

    claims_make_up(home, claim);
    send_run(gang, &blueprint, 0, home, claim);
    for (guint i = 0; i < berths->len; i++)
        send_run(gang, &blueprint, (int)i + 1, berth_at(berths, i)->host,
                 berth_at(berths, i)->claim);
    g_ptr_array_unref(blueprint.jobs);
}

void gang_add_member(struct gang *gang, const struct berth *berth)
{
    struct blueprint blueprint = gang_blueprint(gang);
    int node = layout_member_count(gang->layout) + 1;

    add_elastic_member(gang->layout, berth);
    roll_extend(gang->roll);
    gang->runs = g_renew(struct attempt *, gang->runs, node + 1);
    send_run(gang, &blueprint, node, berth->host, berth->claim);
    g_ptr_array_unref(blueprint.jobs);
}

static struct gang *dispatch_jobs(struct dispatch *dispatch, const GArray *jobs,
                                  const GArray *berths, bool is_elastic)
{
    struct layout *layout = is_elastic ? lay_out_elastic(berths) : lay_out(jobs, berths);
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(job_id));

    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = g_array_index(jobs, struct set_job, i).job;

        lifecycle_move(dispatch->schedd, job, &(struct job_news){ .trigger = ON_DISPATCH });
        g_array_append_val(ids, job->id);
        if (jobs->len == 1) /* an expression may give fewer than it did for the nodes */
            layout->ranks = MAX(parallel_ranks(job->ad), layout_node_count(layout));
    }
    return gang_new(dispatch, ids, layout,
                    is_elastic ? roll_new(layout, berth_at(berths, 0)->member.set) : NULL);
}

bool gang_begin(struct host *home, struct job *first, const GArray *berths)
{
    struct set set = { 0 };
    g_autoptr(GArray) jobs = classes_read_set(home->dispatch->schedd->classes, first, &set);
    bool is_elastic = set.most_slots > 0;
    bool fits = is_elastic ? suit_elastic(berths, &set) : suit(berths, &set);

    if (fits) {
        send_runs(dispatch_jobs(home->dispatch, jobs, berths, is_elastic), home, berths);
        rivals_note_sent(home->dispatch->schedd, first, home->name);
    }
    set_clear(&set);
    return fits;
}
