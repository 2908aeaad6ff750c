/* floor_internal.h - what the parts of a floor share. */
#ifndef XP_MPIEXEC_MANAGED_FLOOR_INTERNAL_H
#define XP_MPIEXEC_MANAGED_FLOOR_INTERNAL_H

#include "mpiexec/managed/floor.h"
#include "mpiexec/managed/load.h"
#include "mpiexec/managed/porter.h"

struct floor {
    struct floor_terms terms;
    struct spool *spool;
    struct lobby *lobby;
    struct porter porter;
    GHashTable *tenants;
    const struct floor_world *world;
    void *context;

    bool has_begun;
    bool logs;
    bool is_retiring;
    bool is_stopped;
    bool has_failed;
    int64_t evict_us; /* when a retiring floor kills what is left */
    int64_t notes;    /* sent to the log, and known to be in it */
    int64_t logged_notes;

    GQueue by_state[TENANT_STATE_COUNT];
    int64_t waiting_cost; /* of the tenants that have no turn and have not ended */
    GArray *lanes;        /* whether each is taken */
    bool owes_poller;     /* a rank was created while one that polls waited */
    int64_t unfair_turns; /* that woken ranks have had in a row while others waited */
    int64_t unfair_us;    /* when the first of those began */

    double measured_cost; /* of the ranks that have finished, the later ones weighing more */
    double measured_us;
    int64_t tickets;
    int64_t activity; /* counts all that could end a deadlock */
    struct load_teller teller;
    struct frame_buffer records; /* a draft, or empty */
};

static inline int64_t floor_now_us(const struct floor *floor)
{
    return floor->world->now_us(floor->context);
}

static inline void floor_send(const struct floor *floor, struct frame_buffer draft)
{
    floor->world->send(draft, floor->context);
}

static inline int floor_count(const struct floor *floor, enum tenant_state state)
{
    return (int)floor->by_state[state].length;
}

/* floor.c */
extern const struct tenant_world floor_tenant_world;

/* floor_turns.c */
void floor_move(struct floor *floor, struct tenant *tenant, enum tenant_state state);
/* For a tenant that has just asked, or may now have what it asked for. */
void floor_attend(struct floor *floor, struct tenant *tenant);
/* Returns whether it left some for the next turn of the loop. */
bool floor_give_turns(struct floor *floor, bool may_create);
/* The rank that it would create if it had a turn for it, or NULL. */
struct guest *floor_next_guest(const struct floor *floor);
/* Tenants that have no turn. */
int floor_blocked(const struct floor *floor);
bool floor_is_full(const struct floor *floor);

/* floor_reports.c */
struct load floor_load(const struct floor *floor);
void floor_tell_load(struct floor *floor, bool must);
void floor_answer_call(struct floor *floor, int64_t wave);
/* Fills in where it was. The tenant may be NULL. */
void floor_record(struct floor *floor, const struct tenant *tenant, struct record record);
void floor_send_records(struct floor *floor);

#endif
