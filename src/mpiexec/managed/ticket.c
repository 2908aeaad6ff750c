#include "mpiexec/managed/ticket.h"

#include "job/parallel.h"

/* A million of them must add up without overflow. */
static const int64_t most_cost = INT64_MAX >> 21;

int64_t ticket_cost(double seconds)
{
    return (int64_t)CLAMP(seconds * G_USEC_PER_SEC, 1, (double)most_cost);
}

struct frame_buffer ticket_draft(int member, enum post_kind kind, const struct ticket *ticket)
{
    struct frame_buffer draft = post_draft_of(TO_NEIGHBOUR, member, kind, ticket->rank);

    frame_put_int(&draft, ticket->order);
    frame_put_int(&draft, ticket->cost);
    frame_put_int(&draft, ticket->home);
    frame_put_int(&draft, MIN(ticket->moves, TICKET_MOST_MOVES));
    frame_put_int(&draft, ticket->was_ready);
    frame_put_int(&draft, ticket->is_urgent);
    frame_put_bytes(&draft, ticket->dossier, ticket->dossier_size);
    return draft;
}

struct ticket ticket_get(struct frame *in, int ranks)
{
    struct ticket ticket = { .rank = (int)frame_get_range(in, 0, ranks - 1) };

    ticket.order = (int)frame_get_range(in, 0, 2 * ranks - 1); /* backups count too */
    ticket.cost = frame_get_range(in, 1, most_cost);
    ticket.home = (int)frame_get_range(in, -1, PARALLEL_MOST_NODES - 1);
    ticket.moves = (int)frame_get_range(in, 0, TICKET_MOST_MOVES);
    ticket.was_ready = frame_get_int(in);
    ticket.is_urgent = frame_get_int(in);
    ticket.dossier = frame_get_bytes(in, &ticket.dossier_size);
    return ticket;
}

struct frame fields_get(struct frame *in)
{
    size_t size;
    const void *bytes = frame_get_bytes(in, &size);

    return fields_in(bytes, size);
}

/* What is missing reads as empty. */
struct dossier ticket_dossier(const struct ticket *ticket)
{
    struct frame in = fields_in(ticket->dossier, ticket->dossier_size);
    struct dossier dossier = { .inputs = fields_get(&in) };

    dossier.progress.pieces = frame_get_int(&in);
    dossier.progress.digest = frame_get_int(&in);
    dossier.fates = fields_get(&in);
    dossier.memory = fields_get(&in);
    return dossier;
}

void ticket_set_dossier(struct ticket *ticket, const struct dossier *dossier,
                        struct frame_buffer *buffer)
{
    frame_begin(buffer, 0);
    frame_put_bytes(buffer, dossier->inputs.at, fields_size(&dossier->inputs));
    frame_put_int(buffer, dossier->progress.pieces);
    frame_put_int(buffer, (int64_t)dossier->progress.digest);
    frame_put_bytes(buffer, dossier->fates.at, fields_size(&dossier->fates));
    frame_put_bytes(buffer, dossier->memory.at, fields_size(&dossier->memory));
    ticket->dossier = buffer->data + FRAME_HEADER_SIZE;
    ticket->dossier_size = buffer->size - FRAME_HEADER_SIZE;
}
