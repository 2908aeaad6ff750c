/* tenant.h - one living rank as its machine manager talks with it. It is handed the time.
 *
 * A rank that lives again repeats its sends. They are compared with the earlier ones, and dropped.
 */
#ifndef XP_MPIEXEC_MANAGED_TENANT_H
#define XP_MPIEXEC_MANAGED_TENANT_H

#include "mpiexec/managed/lobby.h"
#include "mpiexec/managed/mailbox.h"
#include "mpiexec/managed/record.h"

enum { TENANT_CALL_SIZE = 32 };

enum tenant_state {
    TENANT_RUNNING,
    TENANT_BLOCKED,
    TENANT_POLLING, /* it will be told no, once it has a turn */
    TENANT_WOKEN,   /* it has what it asked for, and needs a turn */
    TENANT_ENDED,
    TENANT_STATE_COUNT,
};

/* What a rank asks with AWAIT or PROBE. */
struct question {
    bool is_open;
    char call[TENANT_CALL_SIZE];
    bool blocks;
    bool is_probe;
    struct pattern pattern;
    enum rank_wish wish;
    GPtrArray *requests;
    guint complete;
    int64_t asked_us;
};

struct tenant {
    int rank;
    int64_t cost;
    enum rank_stage stage;
    struct mailbox *mailbox;
    struct question question;
    bool has_given_up; /* by an abort or a fault */
    bool is_spinning;  /* all that it has done since its last poll failed is to poll */

    /* For its floor */
    enum tenant_state state;
    GList link;
    int lane;
    int64_t created_us;
    int64_t state_us;  /* when it came into its state */
    int64_t active_us; /* with a turn, before that */
    int status;        /* once it has ended */
    bool is_blameless; /* for its end, which xpool brought about */
    void *body;        /* for whoever runs its process */

    /* Its own */
    const struct tenant_world *world;
    void *context;
    struct spool *spool;
    bool is_logged;
    struct progress progress;
    struct progress past;
    struct piece sending; /* the message that has bytes left to come */
    int64_t unsent;
    int64_t send_request;
    struct record stamp; /* as of its last frame */
    bool is_answering;
    bool is_met;
    bool may_report;
    guint next_report;
    struct request *reporting;
    const struct parcel *next_parcel;
};

struct tenant_world {
    /* Each of these three is for the log too. `progress` is NULL for a receipt. */
    void (*send)(struct piece *piece, const struct progress *progress, void *context);
    void (*note_fate)(const struct tenant *tenant, int64_t request, int fate, void *context);
    void (*remember)(const struct tenant *tenant, const void *bytes, size_t size, void *context);
    void (*record)(const struct tenant *tenant, struct record record, void *context);
    void (*abort)(const struct tenant *tenant, int code, void *context);
    void (*fault)(const struct tenant *tenant, enum rank_fault fault, int code, const char *deed,
                  void *context);
};

/* Takes over the guest's pieces. */
struct tenant *tenant_new(struct guest *guest, struct spool *spool, bool is_logged,
                          const struct tenant_world *world, void *context);
void tenant_free(struct tenant *tenant);
/* Fails if the frame is bad or out of place. A question is left open. */
int tenant_take_frame(struct tenant *tenant, struct frame *in, int ranks, int64_t now_us);
/* For an open question. */
bool tenant_is_satisfied(struct tenant *tenant);
/* A rank that it waits for, or RANK_ANY, and the tag. */
struct pattern tenant_awaited(const struct tenant *tenant);
bool tenant_is_replaying(const struct tenant *tenant);
/* Closes the question as things stand. tenant_speak() then has the frames. */
void tenant_answer(struct tenant *tenant, int64_t now_us);
/* Appends some of them, and returns whether more are left. */
bool tenant_speak(struct tenant *tenant, struct frame_buffer *out);

#endif
