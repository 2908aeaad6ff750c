#include "relay/members.h"

#include <string.h>

#include "config/membership.h"

enum { LONGEST_NAME = 200 };

struct members {
    struct db *db;
    GPtrArray *hosts;
    GPtrArray *submitters;
    GHashTable *by_key;
    GHashTable *by_name;
};

static const char *const steps[] = {
    "CREATE TABLE hosts (name TEXT NOT NULL, key TEXT NOT NULL UNIQUE, roles INTEGER NOT NULL,"
    "  domain TEXT NOT NULL, address TEXT NOT NULL, port INTEGER NOT NULL,"
    "  revoked INTEGER NOT NULL);"
    "CREATE TABLE invitations (secret_hash TEXT PRIMARY KEY, roles INTEGER NOT NULL,"
    "  domain TEXT NOT NULL, expires INTEGER NOT NULL, used_by_key TEXT NOT NULL DEFAULT '');"
    "CREATE TABLE self (port INTEGER NOT NULL);"
    "INSERT INTO self VALUES (0);",
    "CREATE INDEX invitations_by_domain ON invitations (domain COLLATE NOCASE);",
};

struct host *host_copy(const struct host *host)
{
    struct host *copy = g_memdup2(host, sizeof *host);

    copy->name = g_strdup(host->name);
    copy->key = g_strdup(host->key);
    copy->domain = g_strdup(host->domain);
    copy->address = g_strdup(host->address);
    return copy;
}

void host_free(void *host)
{
    struct host *doomed = host;

    g_free(doomed->name);
    g_free(doomed->key);
    g_free(doomed->domain);
    g_free(doomed->address);
    g_free(doomed);
}

static const struct host *remember(struct members *members, const struct host *original)
{
    struct host *host = host_copy(original);

    g_ptr_array_add(members->hosts, host);
    if (host->roles & HOST_SUBMITS)
        g_ptr_array_add(members->submitters, host);
    g_hash_table_insert(members->by_key, host->key, host);
    if (!host->is_revoked)
        g_hash_table_insert(members->by_name, g_ascii_strdown(host->name, -1), host);
    return host;
}

static void store(const struct members *members, const struct host *host)
{
    db_write(members->db,
             "INSERT INTO hosts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET"
             " address = excluded.address, port = excluded.port, revoked = excluded.revoked",
             DB_VALUES(DB_TEXT(host->name), DB_TEXT(host->key), DB_INT(host->roles),
                       DB_TEXT(host->domain), DB_TEXT(host->address), DB_INT(host->port),
                       DB_INT(host->is_revoked)));
}

static void load(struct members *members)
{
    sqlite3_stmt *row = db_read(members->db, "SELECT * FROM hosts ORDER BY rowid", NULL);

    while (db_next(members->db, row))
        remember(members, &(struct host){ (char *)db_text(row, 0), (char *)db_text(row, 1),
                                          sqlite3_column_int(row, 2), (char *)db_text(row, 3),
                                          (char *)db_text(row, 4), sqlite3_column_int(row, 5),
                                          sqlite3_column_int(row, 6) });
}

struct members *members_open(const char *folder, const char *name, db_fail_fn *fail)
{
    static const struct db_schema schema = { "list of hosts", 0x78706d62, steps,
                                             G_N_ELEMENTS(steps) };
    struct members *members = g_new(struct members, 1);

    *members = (struct members){
        .db = db_open(folder, name, fail),
        .hosts = g_ptr_array_new_with_free_func(host_free),
        .submitters = g_ptr_array_new(),
        .by_key = g_hash_table_new(g_str_hash, g_str_equal),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    db_migrate(members->db, &schema);
    load(members);
    return members;
}

void members_close(struct members *members)
{
    db_close(members->db);
    g_hash_table_unref(members->by_key);
    g_hash_table_unref(members->by_name);
    g_ptr_array_unref(members->submitters);
    g_ptr_array_unref(members->hosts);
    g_free(members);
}

const GPtrArray *members_all(const struct members *members)
{
    return members->hosts;
}

const GPtrArray *members_submitters(const struct members *members)
{
    return members->submitters;
}

const struct host *members_by_key(const struct members *members, const char *key)
{
    return g_hash_table_lookup(members->by_key, key);
}

const struct host *members_by_name(const struct members *members, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    return g_hash_table_lookup(members->by_name, lower);
}

bool members_expects_calls(const struct members *members, int64_t now_s)
{
    return g_hash_table_size(members->by_name) > 0 ||
           db_read_int(members->db,
                       "SELECT 1 FROM invitations WHERE expires > ? AND used_by_key = ''",
                       DB_VALUES(DB_INT(now_s)), 0);
}

/* Joining */

/* Only this is stored, so that a copy of the database lets nobody join. */
static char *hash_of(const char *secret)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

void members_invite(struct members *members, const struct invitation *invitation)
{
    g_autofree char *hash = hash_of(invitation->secret);

    db_write(members->db,
             "INSERT INTO invitations (secret_hash, roles, domain, expires) VALUES (?, ?, ?, ?)",
             DB_VALUES(DB_TEXT(hash), DB_INT(invitation->roles), DB_TEXT(invitation->domain),
                       DB_INT(invitation->expires_s)));
    db_commit(members->db);
}

/* A name may become a domain, and then must not be one whose users it would pass for. */
static bool is_taken(const struct members *members, const char *const *reserved, const char *name)
{
    for (; *reserved; reserved++) {
        if (g_ascii_strcasecmp(*reserved, name) == 0)
            return true;
    }
    return members_by_name(members, name) ||
           db_read_int(members->db, "SELECT 1 FROM invitations WHERE domain = ? COLLATE NOCASE",
                       DB_VALUES(DB_TEXT(name)), 0);
}

static char *choose_name(const struct members *members, const struct application *application)
{
    g_autofree char *plain =
        g_strndup(*application->name ? application->name : "host", LONGEST_NAME);
    char *name;

    g_strcanon(plain, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '-');
    name = g_strdup(plain);
    for (int number = 2; is_taken(members, application->reserved, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s-%d", plain, number);
    }
    return name;
}

/* Fills in the host's roles and domain. */
static int read_invitation(const struct members *members, const char *hash, struct host *host,
                           int64_t now_s, struct xp_error *err)
{
    sqlite3_stmt *row =
        db_read(members->db,
                "SELECT roles, domain, expires, used_by_key FROM invitations WHERE secret_hash = ?",
                DB_VALUES(DB_TEXT(hash)));
    int rc = 0;

    if (!db_next(members->db, row))
        return xp_fail(err, "the token is not one of this pool's");
    if (*db_text(row, 3) && strcmp(db_text(row, 3), host->key) != 0)
        rc = xp_fail(err, "the token has been used");
    else if (!*db_text(row, 3) && now_s >= sqlite3_column_int64(row, 2))
        rc = xp_fail(err, "the token has expired");
    host->roles = sqlite3_column_int(row, 0);
    host->domain = g_strdup(db_text(row, 1));
    db_done(row);
    return rc;
}

const struct host *members_enrol(struct members *members, const struct application *application,
                                 int64_t now_s, struct xp_error *err)
{
    const struct host *known = members_by_key(members, application->key);
    g_autofree char *hash = hash_of(application->secret);
    struct host host = { .key = (char *)application->key, .address = "" };
    int rc = read_invitation(members, hash, &host, now_s, err);
    g_autofree char *domain = host.domain;
    g_autofree char *name = NULL;

    if (rc == 0 && known && known->is_revoked)
        rc = xp_fail(err, "this host's key has been revoked");
    if (rc < 0 || known)
        return rc < 0 ? NULL : known;
    host.name = name = choose_name(members, application);
    host.domain = domain && *domain ? domain : name;
    store(members, &host);
    db_write(members->db, "UPDATE invitations SET used_by_key = ? WHERE secret_hash = ?",
             DB_VALUES(DB_TEXT(host.key), DB_TEXT(hash)));
    db_commit(members->db);
    return remember(members, &host);
}

/* Changes */

void members_revoke(struct members *members, const struct host *host)
{
    struct host *own = g_hash_table_lookup(members->by_key, host->key);
    g_autofree char *lower = g_ascii_strdown(host->name, -1);

    own->is_revoked = true;
    g_hash_table_remove(members->by_name, lower);
    store(members, own);
    db_commit(members->db);
}

bool members_locate(struct members *members, const struct host *host, const char *address, int port)
{
    struct host *own = g_hash_table_lookup(members->by_key, host->key);

    if (own->port == port && strcmp(own->address, address) == 0)
        return false;
    g_free(own->address);
    own->address = g_strdup(address);
    own->port = port;
    store(members, own);
    db_commit(members->db);
    return true;
}

const struct host *members_put(struct members *members, const struct host *host)
{
    const struct host *known = members_by_key(members, host->key);

    if (!known) {
        store(members, host);
        db_commit(members->db);
        return remember(members, host);
    }
    members_locate(members, known, host->address, host->port);
    if (host->is_revoked && !known->is_revoked)
        members_revoke(members, known);
    return known;
}

void members_replace(struct members *members, GPtrArray *hosts)
{
    g_hash_table_remove_all(members->by_key);
    g_hash_table_remove_all(members->by_name);
    g_ptr_array_set_size(members->submitters, 0);
    g_ptr_array_set_size(members->hosts, 0);
    db_write(members->db, "DELETE FROM hosts", NULL);
    for (guint i = 0; i < hosts->len; i++)
        store(members, remember(members, hosts->pdata[i]));
    db_commit(members->db);
    g_ptr_array_unref(hosts);
}

int members_own_port(const struct members *members)
{
    return (int)db_read_int(members->db, "SELECT port FROM self", NULL, 0);
}

void members_set_own_port(struct members *members, int port)
{
    db_write(members->db, "UPDATE self SET port = ?", DB_VALUES(DB_INT(port)));
    db_commit(members->db);
}
