/* members.h - the pool's hosts, and the invitations to become one.
 *
 * The head's list is the truth; a member keeps a copy of the part that it needs, so that it can
 * work with other members while the head is down. Every change is committed before it returns. */
#ifndef XP_RELAY_MEMBERS_H
#define XP_RELAY_MEMBERS_H

#include <glib.h>

#include "store/db.h"

/* A member's copy, beside where a head keeps MEMBERS_DATABASE. */
#define ROSTER_DATABASE "roster.db"

struct host {
    char *name;
    char *key;
    unsigned roles;
    char *domain;
    char *address; /* where it listens, or else last called from */
    int port;      /* 0 unless it is a submit host */
    bool is_revoked;
};

struct host *host_copy(const struct host *host);
void host_free(void *host);

struct members;

/* With no folder, it is kept in memory. */
struct members *members_open(const char *folder, const char *name, db_fail_fn *fail);
void members_close(struct members *members);

/* All are borrowed until the next change. By name, a revoked host is not found. */
const GPtrArray *members_all(const struct members *members);
const GPtrArray *members_submitters(const struct members *members);
const struct host *members_by_key(const struct members *members, const char *key);
const struct host *members_by_name(const struct members *members, const char *name);
/* Whether any host may still call, or join. */
bool members_expects_calls(const struct members *members, int64_t now_s);

struct invitation {
    const char *secret;
    unsigned roles;
    const char *domain; /* empty for one of the host's own */
    int64_t expires_s;
};

void members_invite(struct members *members, const struct invitation *invitation);

struct application {
    const char *secret;
    const char *key;
    const char *name;            /* which it gets unless that is taken */
    const char *const *reserved; /* the head's names, NULL-ended */
};

/* Uses up an invitation. The same key gets the same answer again, in case the first was lost. */
const struct host *members_enrol(struct members *members, const struct application *application,
                                 int64_t now_s, struct xp_error *err);
void members_revoke(struct members *members, const struct host *host);
/* Returns whether that is news. */
bool members_locate(struct members *members, const struct host *host, const char *address,
                    int port);
/* For a copy: adds the host, or takes its address and its revocation. Returns its own. */
const struct host *members_put(struct members *members, const struct host *host);
/* Takes over an array of hosts, which frees them. */
void members_replace(struct members *members, GPtrArray *hosts);

/* The port that this host picked for itself, or 0. */
int members_own_port(const struct members *members);
void members_set_own_port(struct members *members, int port);

#endif
