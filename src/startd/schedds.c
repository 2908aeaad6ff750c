#include "startd/schedds.h"

#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "startd/sampler.h"

enum { LONGEST_REFUSAL = 4096 };

struct schedds {
    struct startd *startd;
    GHashTable *by_name;
};

struct schedd {
    struct startd *startd;
    char *name;
    struct link link;
    int64_t beat_us; /* when the heartbeat that is being timed left, or 0 */
};

static struct slots *slots_of(void *schedd)
{
    return ((struct schedd *)schedd)->startd->slots;
}

static const char *name_of(void *schedd)
{
    return ((struct schedd *)schedd)->name;
}

static bool is_far(const struct schedd *schedd)
{
    return strcmp(schedd->name, schedd->startd->daemon.trust.membership.name) != 0;
}

static int on_run(struct frame *in, void *context)
{
    struct run_order order = { .claim = frame_get_int(in), .wall_ms = xp_wall_ms() };
    struct classad *cluster;

    order.id = run_id_get(in);
    order.lease_ms = frame_get_range(in, 1, INT64_MAX / 4);
    order.cluster = cluster = frame_get_ad(in);
    order.job = frame_get_ad(in);
    in->bad |= !order.job;
    if (!in->bad)
        slots_run(slots_of(context), name_of(context), &order, xp_boot_ms());
    classad_unref(cluster);
    classad_unref(order.job);
    return in->bad ? -1 : 0;
}

static int on_contact(struct frame *in, void *context)
{
    struct run_id id = run_id_get(in);
    const char *contact = frame_get_string(in);

    if (in->bad)
        return -1;
    slots_contact(slots_of(context), name_of(context), id, contact, xp_boot_ms());
    return 0;
}

static int on_kill(struct frame *in, void *context)
{
    struct run_id id = run_id_get(in);
    int signal = (int)frame_get_range(in, 0, NSIG - 1);
    int64_t grace_ms = frame_get_range(in, -1, INT64_MAX);
    bool is_unwanted = frame_get_int(in);

    if (in->bad)
        return -1;
    if (is_unwanted)
        slots_discard(slots_of(context), name_of(context), id, xp_boot_ms());
    slots_kill(slots_of(context), name_of(context), id, signal, grace_ms);
    return 0;
}

static int on_recall_or_recorded(struct frame *in, void *context)
{
    struct slots *slots = slots_of(context);
    struct run_id id = run_id_get(in);

    if (in->bad)
        return -1;
    (in->type == MSG_RECALL ? slots_recall : slots_recorded)(slots, name_of(context), id);
    return 0;
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

static int on_values_taken(struct frame *in, void *context)
{
    struct run_id id = run_id_get(in);
    struct job_answer answer = { .refusal = unless_empty(frame_get_string(in)) };
    int64_t rest_ms;

    answer.value = unless_empty(frame_get_string(in));
    rest_ms = frame_get_range(in, 0, INT32_MAX);
    if (in->bad || (answer.refusal && strlen(answer.refusal) > LONGEST_REFUSAL))
        return -1;
    slots_values_taken(slots_of(context), name_of(context), id, &answer, rest_ms, xp_boot_ms());
    return 0;
}

static int on_release(struct frame *in, void *context)
{
    int64_t claim = frame_get_int(in);

    if (in->bad)
        return -1;
    slots_release(slots_of(context), name_of(context), claim);
    return 0;
}

static int on_suspect(struct frame *in, void *context)
{
    const char *user = frame_get_string(in);
    int64_t jobs = frame_get_range(in, 1, INT32_MAX);

    if (in->bad)
        return -1;
    xp_log("the schedd of %s suspects this machine: %d jobs failed here that others ran well",
           name_of(context), (int)jobs);
    slots_suspect(slots_of(context), user, jobs, xp_boot_ms());
    return 0;
}

/* A renewal cannot be timed itself: it may wait for a handshake, or for the commit of the offer
 * that it goes with. */
static void beat_if_due(struct schedd *schedd)
{
    int64_t now_us = xp_boot_us();

    if (schedd->beat_us || !gauge_wants_beat(&schedd->startd->gauge, is_far(schedd), now_us))
        return;
    schedd->beat_us = now_us;
    frame_put_int(conn_begin(schedd->link.conn, MSG_RENEW), 0);
}

static void end_beat(struct schedd *schedd)
{
    struct startd *startd = schedd->startd;

    if (schedd->beat_us &&
        gauge_note_beat(&startd->gauge, is_far(schedd), schedd->beat_us, xp_boot_us()))
        sampler_hurry(startd->sampler);
    schedd->beat_us = 0;
}

static int on_renewed(struct frame *in, void *context)
{
    int64_t asked_ms = frame_get_range(in, 0, INT64_MAX);

    if (in->bad)
        return -1;
    if (asked_ms == 0)
        end_beat(context);
    else
        slots_renewed(slots_of(context), name_of(context), asked_ms, xp_boot_ms());
    beat_if_due(context);
    return 0;
}

static void on_opened(void *context)
{
    slots_schedd_connected(slots_of(context), name_of(context), xp_boot_ms());
}

static void on_closed(void *context)
{
    struct schedd *schedd = context;
    const struct daemon *daemon = &schedd->startd->daemon;
    bool has_runs = slots_schedd_lost(slots_of(schedd), schedd->name);

    schedd->beat_us = 0;
    if (!daemon->supervisor) /* nobody will start another */
        schedd->startd->is_deserted = true;
    if (!has_runs && is_far(schedd))
        link_stop(&schedd->link);
}

void schedds_reach(struct schedds *schedds, const char *name)
{
    static const struct conn_route routes[] = {
        { MSG_RUN, on_run },
        { MSG_RECORDED, on_recall_or_recorded },
        { MSG_RECALL, on_recall_or_recorded },
        { MSG_KILL, on_kill },
        { MSG_RELEASE, on_release },
        { MSG_RENEWED, on_renewed },
        { MSG_SUSPECT, on_suspect },
        { MSG_CONTACT, on_contact },
        { MSG_VALUES_TAKEN, on_values_taken },
        { 0 },
    };
    static const struct link_handler handler = { routes, on_opened, on_closed };
    struct schedd *schedd = g_hash_table_lookup(schedds->by_name, name);

    if (!schedd) {
        schedd = g_new(struct schedd, 1);
        *schedd = (struct schedd){ .startd = schedds->startd, .name = g_strdup(name) };
        g_hash_table_insert(schedds->by_name, schedd->name, schedd);
    }
    if (!link_is_started(&schedd->link))
        link_start(&schedd->link, &schedds->startd->daemon, schedd->name, ROLE_SCHEDD, &handler,
                   schedd);
}

struct conn *schedds_conn(const struct schedds *schedds, const char *name)
{
    return ((struct schedd *)g_hash_table_lookup(schedds->by_name, name))->link.conn;
}

struct schedds *schedds_new(struct startd *startd)
{
    struct schedds *schedds = g_new(struct schedds, 1);

    *schedds = (struct schedds){ startd, g_hash_table_new(g_str_hash, g_str_equal) };
    return schedds;
}
