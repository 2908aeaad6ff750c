/* board.h - the machines that have a free CPU, in the order in which they last changed.
 *
 * A *listing* is one state of one machine. A change ends it and adds another at the end, so
 * whatever was worked out from a listing is true while it stands, and whoever remembers a number
 * finds all later changes after it. */
#ifndef XP_MATCHMAKER_BOARD_H
#define XP_MATCHMAKER_BOARD_H

#include "matchmaker/machine.h"

/* The part of a share that most often rules a machine out, in few bytes. */
struct room {
    int32_t cpus;
    int32_t memory;
};

/* It has all that most judgments need, so that a pass over the board leaves the machines alone. */
struct listing {
    struct machine *machine; /* NULL once it has ended */
    const char *host;        /* lasts until the board is tidied */
    struct room room;        /* that is free */
    struct classad_compiled ad;
    bool refuses_all;
};

struct board {
    GArray *listings;
    GStringChunk *hosts;
    GArray *serials; /* of the listings. They rise from 1, and outlast a tidying */
    int64_t next_serial;
    guint open;        /* listings that stand */
    guint first_fresh; /* those from here on came since board_mark_seen(), */
    guint fresh;       /* and so many of them stand and might accept somebody */
};

void board_init(struct board *board);
void board_clear(struct board *board);
/* Due whenever the machine has changed. It is listed anew if it has a free CPU. If it has told a
 * new ad, it must be removed first. */
void board_post(struct board *board, struct machine *machine);
void board_remove(struct board *board, struct machine *machine);
void board_mark_seen(struct board *board);
/* Drops the listings that have ended, if they are most. Returns whether it did, in which case all
 * numbers have changed. None may be fresh. */
bool board_tidy(struct board *board);

/* The number may be that of the next listing to come. */
int64_t board_serial_at(const struct board *board, guint number);
/* The first listing with that serial or a later one. */
guint board_number_from(const struct board *board, int64_t serial);

static inline struct room room_of(struct share share)
{
    return (struct room){ (int32_t)CLAMP(share.of[RESOURCE_CPUS], 0, INT32_MAX),
                          (int32_t)CLAMP(share.of[RESOURCE_MEMORY], 0, INT32_MAX) };
}

static inline bool room_covers(struct room room, struct room need)
{
    return room.cpus >= need.cpus && room.memory >= need.memory;
}

/* It moves with the next post. */
static inline struct listing *listing_at(const struct board *board, guint number)
{
    return &g_array_index(board->listings, struct listing, number);
}

#endif
