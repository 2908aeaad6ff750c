/* protocol.h - what passes between the agent of an execute host and that of a job's owner.
 *
 * After the greeting, the execute side asks and the submit side answers. Requests are about the run
 * of the latest OPEN, or the one of a CONVOY whose TURN it is. A file's "content" is any number of
 * DATAs and an END. */
#ifndef XP_TRANSFER_PROTOCOL_H
#define XP_TRANSFER_PROTOCOL_H

enum {
    /* From the submit side */
    TALK_GREETING = 140,
    TALK_REFUSED = 141, /* mishap_kind, code, reason: at any time, and the last that it sends */
    TALK_PLAN = 142,    /* plan */
    TALK_INPUT = 143,   /* name, mode, whether kept from an eviction; unless it is a folder, also
                         * size, mtime in s, and a version, or "" if the content follows */
    TALK_DONE = 144,

    /* From the execute side */
    TALK_BID = 149,    /* a replica's bid, before it sends any output -> DONE: the bid_answer */
    TALK_OPEN = 150,   /* run, the slot's ad in old syntax -> PLAN */
    TALK_LIST = 151,   /* -> INPUTs, then DONE */
    TALK_WANT = 152,   /* which of the inputs that have a version, from 0 -> content */
    TALK_FOLLOW = 153, /* stream, offset; content -> DONE */
    TALK_OUTPUT = 154, /* plan's item, path within it, mode; unless it is a folder, also a label for
                        * its receipt or 0, and then content */
    TALK_COMMIT = 155, /* for each open run, whether its job will start again -> DONE, once all
                        * OUTPUTs are synced: how many us that took, then the label and the version
                        * of each that gets a receipt */
    TALK_CONVOY = 156, /* count, that many runs of one slot, the slot's ad -> a PLAN for each */
    TALK_TURN = 157,   /* which of them, from 0; at first it is that one's */

    /* From either */
    TALK_DATA = 158, /* size: that many bytes follow the frame, as they are */
    TALK_END = 159,  /* whether the file stayed the version that was listed */
};

enum {
    /* Long, since the peer may be syncing a large output, or waiting for another run to cache a
     * large input. */
    TALK_PATIENCE_MS = 5 * 60 * 1000,
    TALK_LARGEST_DATA = 4 << 20,
    TALK_LEAST_VERSIONED_BYTES = 64 << 10, /* a smaller input may come without a version */
    TALK_LARGEST_SLOT_AD = 100 << 10,
    /* For each direction of one run, since an agent remembers their names. */
    TALK_MOST_FILES = 100000,
    TALK_MOST_NAME_BYTES = 12 << 20,
    TALK_LARGEST_CONVOY = 32,
    TALK_MOST_CONVOY_OUTPUTS = 64, /* of each run, for the same reason */
};

/* Outputs that leave while their job runs go in crates instead. A crate is any number of these,
 * each with its fields, and a file may go on in the next. */
enum crate_entry {
    CRATE_FOLDER, /* plan's item, path within it, mode */
    CRATE_GONE,   /* the same */
    CRATE_FILE,   /* the same; then BYTES, and WHOLE or TORN */
    CRATE_BYTES,  /* bytes */
    CRATE_WHOLE,
    CRATE_TORN, /* it changed while it was read */
};

enum { CRATE_SIZE = 512 << 10 }; /* roughly */

#endif
