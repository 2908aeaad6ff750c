/* floor.c - the part of floor.h that routes pieces, and takes ranks in and out. */
#include <errno.h>
#include <sys/wait.h>

#include "mpiexec/managed/floor_internal.h"

enum {
    /* Unmatched messages that a receive has had to look past. Each takes about 200 bytes. */
    MOST_PARCELS = 2 * 1000 * 1000,
    BYTES_PER_US = 100, /* what a move is taken to carry */
};

static const double forgetting = 0.875;

static struct frame_buffer draft_of(const struct floor *floor, int to, enum post_kind kind,
                                    int64_t number)
{
    return post_draft_of(to, floor->terms.member, kind, number);
}

/* Pieces */

/* False if its rank is not here. */
static bool deliver(struct floor *floor, const struct piece *piece)
{
    struct tenant *tenant = g_hash_table_lookup(floor->tenants, GINT_TO_POINTER(piece->to));

    floor->activity++;
    if (!tenant)
        return lobby_keep(floor->lobby, piece);
    if (tenant->state == TENANT_ENDED)
        return true;
    mailbox_deliver(tenant->mailbox, piece);
    if (tenant->state == TENANT_BLOCKED || tenant->state == TENANT_POLLING)
        floor_attend(floor, tenant);
    return true;
}

static void route(const struct piece *piece, void *context)
{
    struct floor *floor = context;

    if (!deliver(floor, piece) && !piece->is_logged)
        floor_send(floor, piece_draft(floor->terms.member, piece, NULL));
}

/* It goes to the log before what its delivery sets off. */
static void on_send(struct piece *piece, const struct progress *progress, void *context)
{
    struct floor *floor = context;
    struct errand errand = {
        .needs_delivery = !g_hash_table_contains(floor->tenants, GINT_TO_POINTER(piece->to)) &&
                          !lobby_has(floor->lobby, piece->to),
        .needs_logging = floor->logs,
        .is_settled = !floor->logs || floor->logged_notes == floor->notes,
        .progress = progress && floor->logs ? *progress : (struct progress){ 0 },
    };

    piece->is_logged = floor->logs;
    if (errand.needs_delivery || errand.needs_logging)
        floor_send(floor, piece_draft(floor->terms.member, piece, &errand));
    if (!errand.needs_delivery)
        deliver(floor, piece);
}

/* What else tenants say */

static void note(struct floor *floor, const struct tenant *tenant, struct frame fates,
                 struct frame memory)
{
    struct frame_buffer draft;

    if (!floor->logs)
        return;
    draft = draft_of(floor, TO_GLOBAL, POST_NOTE, tenant->rank);
    frame_put_bytes(&draft, fates.at, fields_size(&fates));
    frame_put_bytes(&draft, memory.at, fields_size(&memory));
    floor_send(floor, draft);
    floor->notes++;
}

static void on_fate(const struct tenant *tenant, int64_t request, int fate, void *floor)
{
    struct frame_buffer fields = { 0 };

    frame_begin(&fields, 0);
    frame_put_int(&fields, request);
    frame_put_int(&fields, fate);
    note(floor, tenant, frame_open(fields.data, fields.size), fields_in(NULL, 0));
    frame_buffer_clear(&fields);
}

static void on_remember(const struct tenant *tenant, const void *bytes, size_t size, void *floor)
{
    note(floor, tenant, fields_in(NULL, 0), fields_in(bytes, size));
}

static void on_record(const struct tenant *tenant, struct record record, void *context)
{
    struct floor *floor = context;

    if (floor->terms.job.monitor >= MONITOR_RANKS)
        floor_record(floor, tenant, record);
}

static void on_abort(const struct tenant *tenant, int code, void *floor)
{
    struct frame_buffer draft = draft_of(floor, TO_GLOBAL, POST_ABORT, tenant->rank);

    frame_put_int(&draft, code);
    floor_send(floor, draft);
}

static void on_fault(const struct tenant *tenant, enum rank_fault fault, int code, const char *deed,
                     void *context)
{
    struct floor *floor = context;
    struct frame_buffer draft = draft_of(floor, TO_GLOBAL, POST_FAULT, tenant->rank);

    frame_put_int(&draft, fault);
    frame_put_int(&draft, code);
    frame_put_string(&draft, deed);
    floor_send(floor, draft);
    floor->has_failed = true;
}

const struct tenant_world floor_tenant_world = { on_send,   on_fate,  on_remember,
                                                 on_record, on_abort, on_fault };

bool floor_take_frame(struct floor *floor, struct tenant *tenant, struct frame *in)
{
    /* A signal handler's calls are no part of the run that a replay repeats. */
    if (floor->is_stopped && floor->logs) {
        if (in->type != RANK_FINALIZE && in->type != RANK_REMEMBER)
            floor->world->kill(tenant, floor->context);
        return !in->bad;
    }
    if (in->bad || tenant_take_frame(tenant, in, floor->terms.ranks, floor_now_us(floor)) < 0) {
        on_fault(tenant, RANK_FAULT_UNSUPPORTED, 1,
                 "called MPI from two threads or processes at once, or wrote to its descriptor 3",
                 floor);
        return false;
    }
    floor->activity += !tenant->is_spinning;
    if (tenant->state == TENANT_RUNNING && tenant->question.is_open)
        floor_attend(floor, tenant);
    return true;
}

/* Ends */

/* A program that never calls MPI_Init may be a rank too. */
static bool has_finished(const struct tenant *tenant)
{
    return !tenant->is_blameless && !WIFSIGNALED(tenant->status) &&
           (tenant->stage == RANK_FINALIZED ||
            (tenant->stage == RANK_UNCONNECTED && tenant->status == 0));
}

bool floor_note_end(struct floor *floor, struct tenant *tenant, int status, int64_t cpu_us)
{
    int64_t span_us;

    floor_move(floor, tenant, TENANT_ENDED);
    span_us = tenant->state_us - tenant->created_us;
    g_array_index(floor->lanes, bool, tenant->lane) = false;
    tenant->status = status;
    tenant->is_blameless = floor->is_stopped || (tenant->is_blameless && WIFSIGNALED(status));
    floor_record(floor, tenant,
                 (struct record){ RECORD_END, .tag = has_finished(tenant), .size = status,
                                  .time_us = tenant->state_us, .span_us = span_us, .cpu_us = cpu_us,
                                  .waited_us = span_us - tenant->active_us });
    if (!has_finished(tenant))
        return false;
    floor->measured_cost = floor->measured_cost * forgetting + (double)tenant->cost;
    floor->measured_us = floor->measured_us * forgetting + (double)MAX(tenant->active_us, 1);
    return true;
}

void floor_dismiss(struct floor *floor, struct tenant *tenant)
{
    struct frame_buffer draft = draft_of(
        floor, TO_NEIGHBOUR, has_finished(tenant) ? POST_FINISHED : POST_DIED, tenant->rank);

    frame_put_int(&draft, tenant->status);
    frame_put_int(&draft, tenant->stage);
    frame_put_int(&draft, tenant->is_blameless);
    floor_send_records(floor);
    floor_send(floor, draft);
    floor->activity++;
    g_queue_unlink(&floor->by_state[tenant->state], &tenant->link);
    g_hash_table_remove(floor->tenants, GINT_TO_POINTER(tenant->rank));
}

/* Giving ranks away */

static void release(struct floor *floor, struct guest *guest)
{
    struct ticket ticket = guest_ticket(guest, true);

    floor_send(floor, ticket_draft(floor->terms.member, POST_RELEASE, &ticket));
    porter_add(&floor->porter, &guest->pieces);
    lobby_remove(floor->lobby, guest);
}

/* A rank stays if a turn is free for it, or if its messages would take longer to move than it has
 * to wait. */
static struct guest *spare(const struct floor *floor)
{
    struct load load = floor_load(floor);
    double wait_us = ((double)load.backlog.due_cost + (double)load.running_cost) /
                     (load.rate ? (double)load.rate / G_USEC_PER_SEC : floor->terms.turns);

    if (floor_next_guest(floor) && load.backlog.due_count + floor_count(floor, TENANT_RUNNING) +
                                           floor_count(floor, TENANT_WOKEN) <=
                                       floor->terms.turns)
        return NULL;
    return lobby_spare(floor->lobby, (int64_t)MIN(wait_us * BYTES_PER_US, 1e18));
}

static void on_ask(struct floor *floor, struct frame *in)
{
    int64_t cost = frame_get_range(in, 1, INT64_MAX);
    bool takes_any = frame_get_int(in);
    bool is_first = true;

    for (struct guest *guest; (guest = takes_any ? lobby_last(floor->lobby) : spare(floor)) &&
                              (is_first || cost > guest->ticket.cost / 2);
         is_first = false) {
        cost -= guest->ticket.cost;
        release(floor, guest);
    }
    floor_tell_load(floor, true);
    floor_send(floor, post_draft(TO_NEIGHBOUR, floor->terms.member, POST_GIVEN));
}

static void retire(struct floor *floor)
{
    for (struct guest *guest; (guest = lobby_last(floor->lobby));)
        release(floor, guest);
    if (floor_now_us(floor) < floor->evict_us)
        return;
    floor->evict_us = floor_now_us(floor) + G_USEC_PER_SEC;
    for (int state = 0; state < TENANT_ENDED; state++) {
        for (const GList *link = floor->by_state[state].head; link; link = link->next) {
            ((struct tenant *)link->data)->is_blameless = true;
            floor->world->kill(link->data, floor->context);
        }
    }
}

void floor_stop(struct floor *floor)
{
    floor->is_stopped = true;
}

/* From above */

static int on_ticket(struct floor *floor, struct frame *in)
{
    struct ticket ticket = ticket_get(in, floor->terms.ranks);

    floor->tickets++;
    floor->activity++;
    return in->bad || g_hash_table_contains(floor->tenants, GINT_TO_POINTER(ticket.rank)) ||
                   !lobby_admit(floor->lobby, &ticket)
               ? -1
               : 0;
}

static void on_piece(struct floor *floor, struct frame *in)
{
    struct piece piece = piece_get(in, floor->terms.ranks);

    if (!in->bad)
        route(&piece, floor);
}

static void on_retire(struct floor *floor, struct frame *in)
{
    int64_t grace_ms = frame_get_range(in, -1, INT32_MAX);

    floor->is_retiring = true;
    floor_tell_load(floor, false);
    if (grace_ms >= 0)
        floor->evict_us = MIN(floor->evict_us, floor_now_us(floor) + 1000 * grace_ms);
}

int floor_take_post(struct floor *floor, struct post *post)
{
    struct frame *in = &post->fields;

    switch (post->kind) {
    case POST_TICKET:
        return on_ticket(floor, in);
    case POST_PIECE:
        on_piece(floor, in);
        break;
    case POST_ASK:
        on_ask(floor, in);
        break;
    case POST_LOGGING:
        floor->has_begun = true;
        floor->logs = frame_get_int(in);
        break;
    case POST_LOGGED:
        floor->logged_notes = frame_get_range(in, 0, floor->notes);
        break;
    case POST_WAIVE:
        lobby_waive_inputs(floor->lobby);
        break;
    case POST_CALL:
        floor_answer_call(floor, frame_get_int(in));
        break;
    case POST_RETIRE:
        on_retire(floor, in);
        break;
    default:
        return -1;
    }
    return in->bad ? -1 : 0;
}

/* As a whole */

static void check_store(struct floor *floor)
{
    struct xp_error err;

    if ((errno = spool_failure(floor->spool))) {
        xp_fail_errno(&err, SPOOL_FAILURE);
    } else if (spool_parcels(floor->spool) > MOST_PARCELS) {
        errno = ENOBUFS;
        xp_fail(&err, "the ranks' receives have passed over more than %d messages", MOST_PARCELS);
    } else {
        return;
    }
    floor->has_failed = true;
    floor_send(floor, post_failure(floor->terms.member, OBSTACLE_PROGRAM, &err));
}

int64_t floor_advance(struct floor *floor, bool may_create)
{
    bool has_more;

    if (floor->is_retiring)
        retire(floor);
    porter_work(&floor->porter);
    if (!floor->has_failed)
        check_store(floor);
    has_more = floor_give_turns(floor, may_create && floor->has_begun);
    floor_tell_load(floor, false);
    return has_more ? 0 : MIN(floor->teller.next_us, floor->evict_us);
}

bool floor_logs(const struct floor *floor)
{
    return floor->logs;
}

static bool has_room(void *context)
{
    const struct floor *floor = context;

    return floor->world->has_room(floor->context);
}

struct floor *floor_new(const struct floor_terms *terms, struct spool *spool,
                        const struct floor_world *world, void *context)
{
    struct floor *floor = g_new(struct floor, 1);

    *floor = (struct floor){
        .terms = *terms,
        .spool = spool,
        .lobby = lobby_new(spool, terms->job.order),
        .porter = { spool, has_room, route, .context = floor },
        .tenants = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)tenant_free),
        .world = world,
        .context = context,
        .evict_us = INT64_MAX,
        .lanes = g_array_new(FALSE, TRUE, sizeof(bool)),
    };
    floor_tell_load(floor, true);
    return floor;
}

void floor_free(struct floor *floor)
{
    g_hash_table_unref(floor->tenants);
    porter_clear(&floor->porter);
    lobby_free(floor->lobby);
    g_array_unref(floor->lanes);
    frame_buffer_clear(&floor->records);
    g_free(floor);
}
