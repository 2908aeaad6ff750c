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

struct session {
    struct schedd *schedd;
    struct conn *conn;
    uid_t uid;
    const char *owner; /* interned */
    bool is_administrator;
    bool may_submit;
    struct intake *intake;

    struct later later;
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

#endif
