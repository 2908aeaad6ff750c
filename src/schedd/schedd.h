/* schedd.h - the schedd's parts, and the little that they know of the world.
 *
 * The parts change memory and the database together, within a turn of the loop. Whoever drives
 * them commits after schedd_end_turn(), and sends nothing that they wrote until it has. They reach
 * clocks and connections only through struct schedd_world, so a test can stand in for both. */
#ifndef XP_SCHEDD_SCHEDD_H
#define XP_SCHEDD_SCHEDD_H

#include <glib.h>
#include <sys/types.h>

#include "classad/classad.h"
#include "store/db.h"
#include "wire/conn.h"

struct schedd_world {
    int64_t (*boot_ms)(void);
    int64_t (*wall_ms)(void);
    struct frame_buffer *(*begin)(struct conn *conn, int type);
    bool (*has_room)(struct conn *conn); /* as conn_has_room() */
    void (*close)(struct conn *conn);
    /* The request may be lost; it is repeated until the agent connects. */
    void (*start_agent)(uid_t uid, void *context);
    /* Asks for a turn no later than this boot time. */
    void (*wake)(int64_t at_ms, void *context);
    void (*send_early)(struct conn *conn); /* as conn_send_early(): before the commit */
};

/* Borrowed from whoever drives it, who may replace them between any two calls. */
struct schedd_settings {
    int64_t default_lease_ms;
    int64_t policy_interval_ms;
    int64_t heartbeat_limit_ms;
    const char *pool_host; /* what the pool calls this host */
    const char *uid_domain;
    const char *mail_command;
    struct classad_expr *start_local;
    struct classad_expr *start_scheduler;
    struct admission *admission;
    int64_t request_bytes; /* this and the next are for each user; 0 is no limit */
    int64_t view_bytes;
    int64_t history_jobs; /* with this or the next, 0 is no limit */
    int64_t history_s;
    int64_t reserve_bytes;
    const char *spool_dir;
};

struct schedd {
    const struct schedd_world *world;
    void *context;
    const char *host_name;
    struct schedd_settings settings;
    int64_t next_serial; /* for the ids of classes and of local claims */
    struct db *db;

    struct queue *queue;       /* the jobs that have not ended */
    struct budgets *budgets;   /* what each user may cost */
    struct classes *classes;   /* the idle ones, by what matching sees of them */
    struct policy *policy;     /* those with periodic expressions, by what these read */
    struct demands *demands;   /* what the matchmaker is told */
    struct dispatch *dispatch; /* claims, and the attempts on them */
    struct agents *agents;     /* who do all work on users' files */
    struct outbox *outbox;     /* events on their way to users' logs */
    struct sessions *sessions; /* clients */
    struct workflows *workflows;
    struct {
        int64_t due_ms;     /* when the oldest job is to be forgotten */
        int64_t look_ms;    /* from when on any turn sees whether that has changed */
        int64_t spared;     /* the last row of the history that had to be passed over */
        int64_t respare_ms; /* when those rows are looked at again */
    } retention;
    /* Kept by room.c */
    struct disk_room room;
    int64_t room_look_ms;
    int64_t writes_since_look;
    char *refusal; /* why it takes no new work, or NULL */
    int wait_count;
};

/* The caller has filled in the fields down to db. Takes up the queue as it was last committed. */
void schedd_open(struct schedd *schedd);
/* All peers must have been told that their connections closed. Leaves db open. */
void schedd_close(struct schedd *schedd);
/* Does what this turn's messages, and the time, call for. */
void schedd_end_turn(struct schedd *schedd);

static inline int64_t schedd_now_ms(const struct schedd *schedd)
{
    return schedd->world->boot_ms();
}

static inline int64_t schedd_wall_s(const struct schedd *schedd)
{
    return schedd->world->wall_ms() / 1000;
}

/* Whether the time has come; if not, there will be a turn when it has. */
static inline bool schedd_is_due(const struct schedd *schedd, int64_t at_ms)
{
    if (schedd_now_ms(schedd) >= at_ms)
        return true;
    if (at_ms != INT64_MAX)
        schedd->world->wake(at_ms, schedd->context);
    return false;
}

#endif
