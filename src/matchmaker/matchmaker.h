/* matchmaker.h - what the program's two files share: main.c serves daemons, and clients.c people.
 */
#ifndef XP_MATCHMAKER_MATCHMAKER_H
#define XP_MATCHMAKER_MATCHMAKER_H

#include "matchmaker/ledger.h"
#include "wire/daemon.h"
#include "wire/server.h"

struct matchmaker {
    struct daemon daemon;
    struct server *server;
    struct negotiator *negotiator;
    struct task *alarm;
    int64_t epoch;       /* counts the changes of what machines read */
    int64_t lifetime_ms; /* of a silent machine */
    GHashTable *startds; /* host -> struct peer */
    GHashTable *schedds;

    struct db *db;
    struct task *save;
    bool must_commit; /* before this turn's output is sent */
};

struct peer {
    struct matchmaker *matchmaker;
    struct conn *conn;
    char *host;
    char *domain;
    bool is_local;
    GHashTable *summoned; /* the hosts that a schedd has jobs on, and no connection with */
    struct task *silence; /* a startd's */
};

struct peer *peer_new(struct matchmaker *matchmaker, struct conn *conn, const struct identity *who);
void peer_free(void *context);
/* They are committed soon. */
void matchmaker_write_accounts(struct matchmaker *matchmaker);

void clients_welcome(struct conn *conn, const struct identity *who, void *context);

#endif
