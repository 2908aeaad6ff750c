/* sessions.h - the schedd's clients. Each has at most one request open. */
#ifndef XP_SCHEDD_SESSIONS_H
#define XP_SCHEDD_SESSIONS_H

#include "schedd/schedd.h"

/* An answer that cannot be given yet. */
struct later {
    /* Called at the end of each turn until it has answered, and returns true. */
    bool (*answer)(void *state);
    GDestroyNotify free;
    void *state;
};

/* How much work is left for a page. */
struct allowance {
    int looks_left; /* each is at one job or cluster */
    int64_t until_ms;
};

static inline bool allowance_lasts(const struct allowance *allowance, const struct schedd *schedd)
{
    return allowance->looks_left > 0 && schedd_now_ms(schedd) < allowance->until_ms;
}

struct session {
    struct schedd *schedd;
    struct conn *conn;
    uid_t uid;
    const char *owner; /* interned */
    bool is_administrator;
    bool may_submit;
    bool is_copying; /* the database */
    struct intake *intake;

    struct budget *budget;
    struct later later;
    int64_t later_bytes; /* that it counts for in the budget */
    int sleeps_on;       /* a cluster, or 0 */
    GList link;
};

struct sessions *sessions_new(void);
void sessions_free(struct sessions *sessions);
/* Returns the context for sessions_client_handler. */
struct session *sessions_welcome(struct schedd *schedd, struct conn *conn, uid_t uid,
                                 const char *owner);
extern const struct conn_handler sessions_client_handler;
void sessions_answer(struct sessions *sessions);
/* False if another session is sending the submission with this key, which is borrowed. */
bool sessions_take_key(struct sessions *sessions, const char *key);
void sessions_drop_key(struct sessions *sessions, const char *key);

/* Whether that user's jobs are its to change, and to see whole. */
bool session_speaks_for(const struct session *session, const char *owner);
struct frame_buffer *session_begin(const struct session *session, int type);
/* Answers with the error, and returns 0, since the client did nothing out of place. */
int session_refuse(const struct session *session, const struct xp_error *err);
void session_answer_later(struct session *session, struct later later);

/* These two are for a later answer. */
/* What is left of the one allowance that all of a turn's listings share. NULL if the session must
 * wait for another turn, or until its client has read on. */
struct allowance *session_allowance(struct session *session);
/* It is not asked again until a job of that cluster changes. */
void session_sleep(struct session *session, int cluster);
void sessions_note_change(struct sessions *sessions, int cluster);

#endif
