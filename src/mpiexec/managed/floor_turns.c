/* floor_turns.c - the part of floor.h that decides who runs.
 *
 * A rank that has what it waited for goes first, so few are alive at a time. After those, pollers
 * and new ranks alternate: either may be what the other needs. */
#include <string.h>

#include "mpiexec/managed/floor_internal.h"

/* Ranks that keep waking each other keep the rest out until both of these are past. */
enum { UNFAIR_US = 20 * 1000, FEWEST_UNFAIR_TURNS = 64 };
/* Creating goes on in the next turn after so many, for the sake of the heartbeat. */
enum { MOST_CREATED_IN_A_TURN = 16 };

static bool waits(enum tenant_state state)
{
    return state != TENANT_RUNNING && state != TENANT_ENDED;
}

void floor_move(struct floor *floor, struct tenant *tenant, enum tenant_state state)
{
    int64_t now_us = floor_now_us(floor);

    if (tenant->state == TENANT_RUNNING)
        tenant->active_us += now_us - tenant->state_us;
    floor->waiting_cost += (waits(state) - waits(tenant->state)) * tenant->cost;
    g_queue_unlink(&floor->by_state[tenant->state], &tenant->link);
    g_queue_push_tail_link(&floor->by_state[state], &tenant->link);
    tenant->state = state;
    tenant->state_us = now_us;
}

int floor_blocked(const struct floor *floor)
{
    return floor_count(floor, TENANT_BLOCKED) + floor_count(floor, TENANT_POLLING) +
           floor_count(floor, TENANT_WOKEN);
}

bool floor_is_full(const struct floor *floor)
{
    return floor_blocked(floor) >= floor->terms.most_blocked;
}

static void answer(struct floor *floor, struct tenant *tenant)
{
    if (tenant->state != TENANT_RUNNING)
        floor_move(floor, tenant, TENANT_RUNNING);
    tenant_answer(tenant, floor_now_us(floor));
    floor->activity += !tenant->is_spinning;
    floor->world->speak(tenant, floor->context);
}

void floor_attend(struct floor *floor, struct tenant *tenant)
{
    bool is_satisfied = tenant_is_satisfied(tenant);

    if (tenant->state == TENANT_RUNNING && is_satisfied)
        answer(floor, tenant);
    else if (tenant->state == TENANT_RUNNING)
        floor_move(floor, tenant, tenant->question.blocks ? TENANT_BLOCKED : TENANT_POLLING);
    else if (is_satisfied)
        floor_move(floor, tenant, TENANT_WOKEN);
}

static int take_lane(GArray *lanes)
{
    const char *free_lane = lanes->len ? memchr(lanes->data, false, lanes->len) : NULL;
    guint lane = free_lane ? (guint)(free_lane - lanes->data) : lanes->len;

    g_array_set_size(lanes, MAX(lanes->len, lane + 1));
    g_array_index(lanes, bool, lane) = true;
    return (int)lane;
}

static void create(struct floor *floor, struct guest *guest)
{
    struct tenant *tenant =
        tenant_new(guest, floor->spool, floor->logs, &floor_tenant_world, floor);

    tenant->created_us = tenant->state_us = floor_now_us(floor);
    if (floor->world->create(tenant, ticket_dossier(&guest->ticket).memory, floor->context) < 0) {
        floor->has_failed = true;
        tenant_free(tenant);
        return;
    }
    tenant->lane = take_lane(floor->lanes);
    g_hash_table_insert(floor->tenants, GINT_TO_POINTER(tenant->rank), tenant);
    g_queue_push_tail_link(&floor->by_state[TENANT_RUNNING], &tenant->link);
    lobby_remove(floor->lobby, guest);
    floor->activity++;
}

struct guest *floor_next_guest(const struct floor *floor)
{
    struct guest *guest = lobby_next(floor->lobby);

    if (!guest || floor->is_retiring || floor->is_stopped || floor->has_failed)
        return NULL;
    if (guest->ticket.is_urgent)
        return floor_blocked(floor) < floor->terms.most_with_urgent ? guest : NULL;
    return floor_is_full(floor) ? NULL : guest;
}

static bool may_be_unfair(struct floor *floor)
{
    if (floor->unfair_turns++ == 0)
        floor->unfair_us = floor_now_us(floor);
    return floor->unfair_turns <= FEWEST_UNFAIR_TURNS ||
           floor_now_us(floor) < floor->unfair_us + UNFAIR_US;
}

bool floor_give_turns(struct floor *floor, bool may_create)
{
    for (int created = 0; floor_count(floor, TENANT_RUNNING) < floor->terms.turns;) {
        struct tenant *woken = g_queue_peek_head(&floor->by_state[TENANT_WOKEN]);
        struct tenant *poller = g_queue_peek_head(&floor->by_state[TENANT_POLLING]);
        struct guest *guest = may_create ? floor_next_guest(floor) : NULL;

        if (woken && (poller || guest) && may_be_unfair(floor)) {
            answer(floor, woken);
            continue;
        }
        floor->unfair_turns = 0;
        if (guest && !(poller && floor->owes_poller)) {
            if (created++ == MOST_CREATED_IN_A_TURN)
                return true;
            floor->owes_poller = poller;
            create(floor, guest);
        } else if (poller || woken) {
            floor->owes_poller = false;
            answer(floor, poller ? poller : woken);
        } else {
            break;
        }
    }
    return false;
}
