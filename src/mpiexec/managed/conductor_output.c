/* conductor_output.c - the part of conductor.h that shows each line of the ranks' output once.
 *
 * A line is written after the outcomes that led to it are in the journal, and is entered there
 * after it is written. */
#include "mpiexec/managed/conductor_internal.h"

enum { FINISH = -1 };

/* An entry for the journal that waits for output to be written. */
struct unwritten {
    int64_t mark;
    int rank;
    int stream; /* or FINISH */
    struct text_place place;
    int status;
};

static struct echo *echoes_of(struct conductor *conductor, int rank)
{
    struct echo *echoes = g_hash_table_lookup(conductor->echoes, GINT_TO_POINTER(rank));

    if (echoes)
        return echoes;
    echoes = g_new0(struct echo, 2);
    for (int stream = 0; stream < 2; stream++)
        echoes[stream].shown = journal_shown(conductor->stage.journal, rank, stream);
    g_hash_table_insert(conductor->echoes, GINT_TO_POINTER(rank), echoes);
    return echoes;
}

static void await_writing(struct conductor *conductor, struct unwritten entry)
{
    entry.mark = conductor->last_mark;
    g_queue_push_tail(&conductor->unwritten, g_memdup2(&entry, sizeof entry));
}

void conductor_on_output(struct conductor *conductor, struct post *post)
{
    int rank = conductor_get_rank(conductor, post);
    int stream = (int)frame_get_range(&post->fields, 0, 1);
    size_t size;
    const char *bytes = frame_get_bytes(&post->fields, &size);
    struct echo *echo = conductor->stage.journal ? &echoes_of(conductor, rank)[stream] : NULL;
    size_t skipped = echo ? echo_skip(echo, bytes, size) : 0;

    if (skipped > 0)
        conductor->world->send(post_draft_of(post->from, 0, POST_CREDIT, (int64_t)skipped),
                               conductor->context);
    if (skipped == size)
        return;
    if (conductor->has_fresh_notes)
        conductor_commit(conductor);
    conductor->last_mark = conductor->world->write(post->from, rank, stream, bytes + skipped,
                                                   size - skipped, conductor->context);
    if (echo)
        await_writing(conductor,
                      (struct unwritten){ .rank = rank, .stream = stream, .place = echo->shown });
}

void conductor_rewind_output(struct conductor *conductor, int rank)
{
    struct echo *echoes = g_hash_table_lookup(conductor->echoes, GINT_TO_POINTER(rank));

    if (echoes)
        echoes[0].seen = echoes[1].seen = (struct text_place){ 0 };
}

void conductor_close_output(struct conductor *conductor, int rank, int status)
{
    g_hash_table_remove(conductor->echoes, GINT_TO_POINTER(rank));
    if (conductor->stage.journal)
        await_writing(conductor,
                      (struct unwritten){ .rank = rank, .stream = FINISH, .status = status });
}

void conductor_note_written(struct conductor *conductor, int64_t mark)
{
    struct unwritten *entry;

    while ((entry = g_queue_peek_head(&conductor->unwritten)) && entry->mark <= mark) {
        if (entry->stream == FINISH)
            journal_add_finish(conductor->stage.journal, entry->rank, entry->status);
        else
            journal_add_shown(conductor->stage.journal, entry->rank, entry->stream, entry->place);
        conductor->must_commit |= entry->stream != FINISH;
        g_free(g_queue_pop_head(&conductor->unwritten));
    }
}
