/* conductor_log.c - the part of conductor.h that logs messages and outcomes, and feeds from the
 * log.
 */
#include <inttypes.h>

#include "mpiexec/managed/conductor_internal.h"

enum {
    COMMIT_US = 50 * 1000, /* for what nobody waits for */
    FED_IN_A_TURN = 4 << 20,
    PIECE_WEIGHT = 512,
};

struct note_count {
    int64_t logged;
    int64_t told;
};

/* Takes over the cause. What is in the log stays, for the pieces that managers drop on its word. */
static void stop_logging(struct conductor *conductor, char *cause)
{
    g_autofree char *sentence =
        g_strdup_printf("%s, so from now on a loss restarts the job", cause);

    g_free(cause);
    conductor->recovers = false;
    journal_void(conductor->stage.journal);
    conductor->world->send(post_draft_of(TO_MACHINES, 0, POST_LOGGING, false), conductor->context);
    conductor->world->say(sentence, conductor->context);
}

static void check_size(struct conductor *conductor)
{
    int64_t limit = conductor->stage.terms.log_limit;

    if (conductor->recovers && journal_bytes(conductor->stage.journal) > limit)
        stop_logging(conductor,
                     g_strdup_printf("the message log has outgrown mpi_log_limit (%" PRId64 " MiB)",
                                     limit >> 20));
}

/* Posts leave when the turn ends, and so after its commit. */
void conductor_on_piece(struct conductor *conductor, struct post *post)
{
    struct journal *journal = conductor->stage.journal;
    struct piece piece = piece_get(&post->fields, conductor->stage.ranks);
    struct errand errand = errand_get(&post->fields);

    if ((post->fields.bad |= errand.needs_logging && !journal))
        return;
    if (errand.needs_logging) {
        if (!conductor->of[piece.to].has_finished)
            journal_add_piece(journal, &piece);
        if (!piece.is_receipt) {
            journal_add_progress(journal, piece.from, errand.progress);
            conductor->fruitless_losses = 0;
        }
        check_size(conductor);
    }
    if (errand.needs_delivery) {
        dealer_route(conductor->dealer, &piece);
        conductor->must_commit |= !errand.is_settled && conductor->has_fresh_notes;
    }
}

void conductor_on_note(struct conductor *conductor, struct post *post)
{
    int rank = conductor_get_rank(conductor, post);
    struct frame fates = fields_get(&post->fields);
    struct frame memory = fields_get(&post->fields);
    struct note_count *count =
        g_hash_table_lookup(conductor->note_counts, GINT_TO_POINTER(post->from));

    if (post->fields.bad || !conductor->recovers)
        return;
    if (!count)
        g_hash_table_insert(conductor->note_counts, GINT_TO_POINTER(post->from),
                            count = g_new0(struct note_count, 1));
    count->logged++;
    conductor->has_fresh_notes = true;
    if (journal_add_note(conductor->stage.journal, rank, fates, memory) > TICKET_MOST_PAST)
        stop_logging(conductor,
                     g_strdup_printf("rank %d has logged more than %d MiB of outcomes and times",
                                     rank, TICKET_MOST_PAST >> 20));
    check_size(conductor);
}

static void tell_logged(void *member, void *data, void *context)
{
    const struct conductor *conductor = context;
    struct note_count *count = data;

    if (count->told < count->logged)
        conductor->world->send(
            post_draft_of(GPOINTER_TO_INT(member), 0, POST_LOGGED, count->logged),
            conductor->context);
    count->told = count->logged;
}

void conductor_commit(struct conductor *conductor)
{
    journal_commit(conductor->stage.journal);
    if (conductor->has_fresh_notes)
        g_hash_table_foreach(conductor->note_counts, tell_logged, conductor);
    conductor->has_fresh_notes = conductor->must_commit = false;
    conductor->commit_us = INT64_MAX;
}

/* Feeding */

void conductor_feed(struct conductor *conductor, int rank)
{
    struct feed feed;

    if (conductor->stage.journal && journal_begin_feed(conductor->stage.journal, rank, &feed))
        g_queue_push_tail(&conductor->feeds, g_memdup2(&feed, sizeof feed));
}

void conductor_on_feed(struct conductor *conductor, struct post *post)
{
    conductor_feed(conductor, conductor_get_rank(conductor, post));
}

static bool can_feed(const struct conductor *conductor)
{
    return conductor->feeds.length > 0 && !conductor_is_over(conductor) &&
           conductor->world->has_room(conductor->context);
}

bool conductor_work_log(struct conductor *conductor)
{
    struct journal *journal = conductor->stage.journal;
    int64_t now_us = conductor_now_us(conductor);

    if (!journal)
        return false;
    for (size_t fed = 0; fed < FED_IN_A_TURN && can_feed(conductor); fed += PIECE_WEIGHT) {
        struct piece piece;

        if (!journal_feed(journal, g_queue_peek_head(&conductor->feeds), &piece)) {
            g_free(g_queue_pop_head(&conductor->feeds));
            continue;
        }
        dealer_route(conductor->dealer, &piece);
        conductor->must_commit |= conductor->has_fresh_notes;
        fed += piece.size;
    }
    if (journal_has_changes(journal))
        conductor->commit_us = MIN(conductor->commit_us, now_us + COMMIT_US);
    if (conductor->must_commit || now_us >= conductor->commit_us)
        conductor_commit(conductor);
    return can_feed(conductor);
}
