#include "schedd/schema.h"

#include <glib.h>

/* "xpoQ" */
enum { APPLICATION_ID = 0x78706f51 };

/* A change is a new step, since a database that has had a step never gets it again. */
static const char *const steps[] = {
    /* A cluster is reserved under its submitter's key, and nobody sees its jobs until it is
     * published. AUTOINCREMENT keeps an id from being given twice. A node's has no key, but the
     * four columns of a cluster_tie. */
    "CREATE TABLE clusters ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " uid INTEGER NOT NULL, owner TEXT NOT NULL,"
    " submit_key TEXT, ordinal INTEGER,"
    " published INTEGER NOT NULL DEFAULT 0, submitted INTEGER NOT NULL,"
    " batch_name TEXT NOT NULL DEFAULT '', command TEXT NOT NULL DEFAULT '',"
    " size INTEGER NOT NULL DEFAULT 0, succeeded INTEGER NOT NULL DEFAULT 0,"
    " failed INTEGER NOT NULL DEFAULT 0, removed INTEGER NOT NULL DEFAULT 0,"
    " last_ended INTEGER NOT NULL DEFAULT 0,"
    " workflow INTEGER NOT NULL DEFAULT 0, node INTEGER NOT NULL DEFAULT 0,"
    " root INTEGER NOT NULL DEFAULT 0, height INTEGER NOT NULL DEFAULT 0);"
    "CREATE UNIQUE INDEX clusters_by_key ON clusters (owner, submit_key, ordinal)"
    " WHERE submit_key IS NOT NULL;"
    "CREATE INDEX unpublished_clusters ON clusters (id) WHERE NOT published;"
    /* Apart from the counters, which change with every job. */
    "CREATE TABLE cluster_ads (id INTEGER PRIMARY KEY, ad TEXT NOT NULL);"

    /* The id is a job_id, the state a job_state, and the ad what differs from the cluster's. */
    "CREATE TABLE jobs ("
    " id INTEGER PRIMARY KEY, state INTEGER NOT NULL, attempt INTEGER NOT NULL, ad TEXT NOT NULL);"
    /* Where a job's current attempt is: a row for each claim that it holds. */
    "CREATE TABLE runs ("
    " job INTEGER NOT NULL, node INTEGER NOT NULL, host TEXT NOT NULL, claim INTEGER NOT NULL,"
    " lease_ms INTEGER NOT NULL, PRIMARY KEY (job, node)) WITHOUT ROWID;"
    /* An attempt of parallel jobs, under the first one's id. The plan is a layout, their ids and
     * any roll, and the ending what src/schedd/ending.c writes. */
    "CREATE TABLE gangs (job INTEGER PRIMARY KEY, plan BLOB NOT NULL, ending BLOB NOT NULL);"
    /* In the order in which jobs ended. The result is a job_result. */
    "CREATE TABLE history ("
    " seq INTEGER PRIMARY KEY, id INTEGER NOT NULL UNIQUE, result INTEGER NOT NULL,"
    " ad TEXT NOT NULL);"

    /* The id is its cluster's. The charter, and a node's definition and recipe, are the fields that
     * src/workflow/charter.c and record.c write. */
    "CREATE TABLE workflows ("
    " id INTEGER PRIMARY KEY, uid INTEGER NOT NULL, identity TEXT NOT NULL,"
    " ended INTEGER NOT NULL DEFAULT 0, halt INTEGER NOT NULL DEFAULT 0,"
    " exit_code INTEGER NOT NULL DEFAULT 0, charter BLOB NOT NULL);"
    "CREATE INDEX workflows_by_identity ON workflows (uid, identity);"
    /* The id packs the workflow and the node's number as a job_id does. A node_progress follows. */
    "CREATE TABLE nodes ("
    " id INTEGER PRIMARY KEY, stage INTEGER NOT NULL DEFAULT 0, try INTEGER NOT NULL DEFAULT 0,"
    " cluster INTEGER NOT NULL DEFAULT 0, pre_result INTEGER NOT NULL DEFAULT 0,"
    " job_result INTEGER NOT NULL DEFAULT 0, failed_proc INTEGER NOT NULL DEFAULT 0,"
    " post_result INTEGER NOT NULL DEFAULT 0, is_void INTEGER NOT NULL DEFAULT 0,"
    " is_stale INTEGER NOT NULL DEFAULT 0, complaint TEXT NOT NULL DEFAULT '',"
    " definition BLOB NOT NULL);"
    /* Apart, since they are dropped when the workflow ends. */
    "CREATE TABLE recipes (id INTEGER PRIMARY KEY, recipe BLOB NOT NULL);"

    /* A log has all events that have left the outbox, before the confirmed offset. */
    "CREATE TABLE logs ("
    " id INTEGER PRIMARY KEY, uid INTEGER NOT NULL, path TEXT NOT NULL,"
    " confirmed INTEGER NOT NULL DEFAULT 0, UNIQUE (uid, path));"
    /* A row is a log_entry. */
    "CREATE TABLE outbox ("
    " log INTEGER NOT NULL, seq INTEGER NOT NULL, job INTEGER NOT NULL, count INTEGER NOT NULL,"
    " code INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (log, seq)) WITHOUT ROWID;"
    "CREATE INDEX outbox_by_job ON outbox (job);",

    "CREATE INDEX clusters_by_batch ON clusters (batch_name) WHERE batch_name != '';"
    /* See variety.h. The id is its cluster's. */
    "CREATE TABLE varieties (id INTEGER PRIMARY KEY, ad TEXT NOT NULL);"
    /* Since it was submitted, which any job from before this step may have. */
    "ALTER TABLE jobs ADD COLUMN has_changed INTEGER NOT NULL DEFAULT 1;",

    /* The id packs the workflow and a row's number. src/flow/rows.c writes the bytes. */
    "CREATE TABLE flow_rows (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);"
    /* A row is a flow_memo, and its id has the serial. One from a rescue file has a digest of its
     * call until it is recalled. */
    "CREATE TABLE answers ("
    " id INTEGER PRIMARY KEY, doubt INTEGER NOT NULL, digest INTEGER NOT NULL,"
    " ordinal INTEGER NOT NULL, is_failure INTEGER NOT NULL, activity TEXT NOT NULL,"
    " arguments TEXT NOT NULL, value TEXT NOT NULL);"
    "CREATE INDEX unused_answers ON answers (digest) WHERE digest != 0;"
    "CREATE INDEX doubtful_answers ON answers (doubt) WHERE doubt != 0;"
    /* Of a flow that has ended */
    "CREATE TABLE outlines (id INTEGER PRIMARY KEY, ad TEXT NOT NULL);",
};

void schema_migrate(struct db *db)
{
    db_migrate(db, &(struct db_schema){ "queue", APPLICATION_ID, steps, G_N_ELEMENTS(steps) });
}
