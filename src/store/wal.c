/* The layout is that of https://sqlite.org/fileformat.html#the_write_ahead_log */
#include "store/wal.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum { ORDER_AT = 3, SALT_AT = 16, SUM_AT = 24 }; /* in the log's header */
enum { FRAME_COMMIT_AT = 4, FRAME_SALT_AT = 8, FRAME_SUM_AT = 16, FRAME_PAGE_AT = 24 };
enum { SALT_SIZE = 8 };

struct sum {
    uint32_t first;
    uint32_t second;
};

static uint32_t word_at(const unsigned char *bytes, bool is_big_endian)
{
    uint32_t word;

    memcpy(&word, bytes, sizeof word);
    return is_big_endian ? GUINT32_FROM_BE(word) : GUINT32_FROM_LE(word);
}

static struct sum sum_at(const unsigned char *bytes)
{
    return (struct sum){ word_at(bytes, true), word_at(bytes + 4, true) };
}

static struct sum add_up(struct sum sum, const unsigned char *bytes, size_t size,
                         bool is_big_endian)
{
    for (size_t at = 0; at < size; at += 8) {
        sum.first += word_at(bytes + at, is_big_endian) + sum.second;
        sum.second += word_at(bytes + at + 4, is_big_endian) + sum.first;
    }
    return sum;
}

static bool is_stored_at(struct sum sum, const unsigned char *bytes)
{
    return sum.first == sum_at(bytes).first && sum.second == sum_at(bytes).second;
}

static bool follows(const unsigned char *frame, size_t page_size, struct sum before,
                    bool is_big_endian)
{
    struct sum sum = add_up(before, frame, FRAME_SALT_AT, is_big_endian);

    sum = add_up(sum, frame + FRAME_PAGE_AT, page_size, is_big_endian);
    return is_stored_at(sum, frame + FRAME_SUM_AT);
}

bool wal_is_damaged(const unsigned char *log, size_t size, size_t page_size)
{
    size_t frame_size = FRAME_PAGE_AT + page_size;
    bool has_header, is_big_endian, is_broken;
    bool follows_commit = false;
    struct sum before;

    if (size < WAL_HEADER_SIZE)
        return false;
    has_header =
        is_stored_at(add_up((struct sum){ 0 }, log, SUM_AT, log[ORDER_AT] & 1), log + SUM_AT) &&
        word_at(log, true) != 0;
    is_big_endian = has_header ? log[ORDER_AT] & 1 : G_BYTE_ORDER == G_BIG_ENDIAN;
    is_broken = !has_header;
    before = sum_at(log + SUM_AT);
    for (size_t at = WAL_HEADER_SIZE; at + frame_size <= size; at += frame_size) {
        const unsigned char *frame = log + at;
        /* Frames with another salt are from before the log started over. */
        bool is_sound =
            (!has_header || memcmp(frame + FRAME_SALT_AT, log + SALT_AT, SALT_SIZE) == 0) &&
            follows(frame, page_size, before, is_big_endian);

        if (is_broken && follows_commit && is_sound)
            return true;
        is_broken |= !is_sound;
        follows_commit = word_at(frame + FRAME_COMMIT_AT, true) != 0;
        before = sum_at(frame + FRAME_SUM_AT);
    }
    return false;
}
