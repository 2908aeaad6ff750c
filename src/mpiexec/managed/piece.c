#include "mpiexec/managed/piece.h"

#include <endian.h>
#include <glib.h>
#include <string.h>

#include "base/rank_wire.h"

enum { LAST = 1, SYNCHRONOUS = 2, RECEIPT = 4, LOGGED = 8 };
enum { DELIVER = 1, LOG = 2, SETTLED = 4 };

void piece_put(struct frame_buffer *out, const struct piece *piece)
{
    frame_put_int(out, piece->from);
    frame_put_int(out, piece->to);
    frame_put_int(out, piece->number);
    frame_put_int(out, piece->context);
    frame_put_int(out, piece->tag);
    frame_put_int(out, piece->is_last * LAST | piece->is_synchronous * SYNCHRONOUS |
                           piece->is_receipt * RECEIPT | piece->is_logged * LOGGED);
    frame_put_bytes(out, piece->bytes, piece->size);
}

struct piece piece_get(struct frame *in, int ranks)
{
    struct piece piece = { .from = (int)frame_get_range(in, 0, ranks - 1) };
    int64_t marks;

    piece.to = (int)frame_get_range(in, 0, ranks - 1);
    piece.number = frame_get_range(in, 0, INT64_MAX / ranks - 1);
    piece.context = frame_get_int(in);
    piece.tag = (int)frame_get_range(in, INT32_MIN, INT32_MAX);
    marks = frame_get_int(in);
    piece.is_last = marks & LAST;
    piece.is_synchronous = marks & SYNCHRONOUS;
    piece.is_receipt = marks & RECEIPT;
    piece.is_logged = marks & LOGGED;
    piece.bytes = frame_get_bytes(in, &piece.size);
    in->bad |= piece.size > RANK_PIECE_SIZE;
    return piece;
}

struct frame_buffer piece_draft(int member, const struct piece *piece, const struct errand *errand)
{
    static const struct errand delivery = { .needs_delivery = true, .is_settled = true };
    struct frame_buffer draft = post_draft(TO_NEIGHBOUR, member, POST_PIECE);

    errand = errand ? errand : &delivery;
    piece_put(&draft, piece);
    frame_put_int(&draft, errand->needs_delivery * DELIVER | errand->needs_logging * LOG |
                              errand->is_settled * SETTLED);
    frame_put_int(&draft, errand->progress.pieces);
    frame_put_int(&draft, (int64_t)errand->progress.digest);
    return draft;
}

struct errand errand_get(struct frame *in)
{
    int64_t marks = frame_get_int(in);
    struct errand errand = { marks & DELIVER, marks & LOG, marks & SETTLED,
                             .progress.pieces = frame_get_range(in, 0, INT64_MAX) };

    errand.progress.digest = frame_get_int(in);
    return errand;
}

/* Each step is one-to-one, so a change of a single word always shows. A rank's every byte passes
 * here, and GLib's fastest checksum would take longer than the rest of its way. */
static uint64_t mix(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 29;
}

void progress_add(struct progress *progress, const struct piece *piece)
{
    const int64_t envelope[] = { piece->to, piece->context, piece->tag, (int64_t)piece->size };
    const char *bytes = piece->bytes;
    uint64_t digest = progress->digest;
    uint64_t word;
    size_t done = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(envelope); i++)
        digest = mix(digest, envelope[i]);
    for (; done + sizeof word <= piece->size; done += sizeof word) {
        memcpy(&word, bytes + done, sizeof word);
        digest = mix(digest, le64toh(word));
    }
    for (; done < piece->size; done++)
        digest = mix(digest, (unsigned char)bytes[done]);
    *progress = (struct progress){ progress->pieces + 1, digest };
}
