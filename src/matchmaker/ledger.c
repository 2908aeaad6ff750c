#include "matchmaker/ledger.h"

#include <math.h>

/* "xpoA" */
enum { APPLICATION_ID = 0x78706f41 };
enum { HOUR_S = 3600, MILLION = 1000 * 1000 };

static const char *const steps[] = {
    /* Usage, as of `saved`, and factor are in millionths; a factor of 0 is the default. What is
     * charged is slot weight times milliseconds. */
    "CREATE TABLE accounts ("
    " name TEXT PRIMARY KEY, usage INTEGER NOT NULL, saved INTEGER NOT NULL,"
    " factor INTEGER NOT NULL, charged INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE hours ("
    " began INTEGER NOT NULL, name TEXT NOT NULL, charged INTEGER NOT NULL,"
    " PRIMARY KEY (began, name)) WITHOUT ROWID;"
    /* Those that count against a cap. Each is committed before it is granted. */
    "CREATE TABLE claims ("
    " host TEXT NOT NULL, id INTEGER NOT NULL, owner TEXT NOT NULL, terms TEXT NOT NULL,"
    " PRIMARY KEY (host, id)) WITHOUT ROWID;",
};

static int64_t scaled(double value, double scale)
{
    return llround(fmin(value * scale, 0x1p60));
}

/* Loading */

static void load_accounts(struct db *db, struct accounts *accounts, int64_t now_s)
{
    sqlite3_stmt *rows = db_read(db, "SELECT name, usage, factor, saved FROM accounts", NULL);

    while (db_next(db, rows)) {
        struct account_record record = {
            .name = (char *)db_text(rows, 0),
            .usage = sqlite3_column_double(rows, 1) / MILLION,
            .factor = sqlite3_column_double(rows, 2) / MILLION,
        };

        accounts_restore(accounts, &record, (now_s - sqlite3_column_int64(rows, 3)) * 1000);
    }
}

/* The negotiator has each written again, if it still counts against a cap. */
static void load_claims(struct db *db, struct negotiator *negotiator)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
    sqlite3_stmt *rows = db_read(db, "SELECT host, id, owner, terms FROM claims", NULL);

    g_array_set_clear_func(claims, claim_report_clear);
    while (db_next(db, rows)) {
        struct claim_report claim =
            claim_report_copy(&(struct claim_report){ .id = sqlite3_column_int64(rows, 1),
                                                      .owner = db_text(rows, 2),
                                                      .terms = db_text(rows, 3) });

        g_ptr_array_add(hosts, g_strdup(db_text(rows, 0)));
        g_array_append_val(claims, claim);
    }
    if (claims->len > 0)
        db_write(db, "DELETE FROM claims", NULL);
    for (guint i = 0; i < claims->len; i++)
        negotiator_restore_claim(negotiator, hosts->pdata[i],
                                 &g_array_index(claims, struct claim_report, i));
}

void ledger_load(struct db *db, struct negotiator *negotiator, int64_t now_s)
{
    db_migrate(db, &(struct db_schema){ "ledger", APPLICATION_ID, steps, G_N_ELEMENTS(steps) });
    load_accounts(db, negotiator_accounts(negotiator), now_s);
    load_claims(db, negotiator);
}

/* Storing */

void ledger_save(struct db *db, struct accounts *accounts, int64_t now_s)
{
    g_autoptr(GArray) records = accounts_take_changes(accounts);

    for (guint i = 0; i < records->len; i++) {
        const struct account_record *record = &g_array_index(records, struct account_record, i);
        int64_t charged = scaled(record->charged_s, 1000);

        db_write(db,
                 "INSERT INTO accounts VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE"
                 " SET usage = ?2, saved = ?3, factor = ?4, charged = charged + ?5",
                 DB_VALUES(DB_TEXT(record->name), DB_INT(scaled(record->usage, MILLION)),
                           DB_INT(now_s), DB_INT(scaled(record->factor, MILLION)),
                           DB_INT(charged)));
        if (charged > 0)
            db_write(
                db,
                "INSERT INTO hours VALUES (?1, ?2, ?3)"
                " ON CONFLICT DO UPDATE SET charged = charged + ?3",
                DB_VALUES(DB_INT(now_s - now_s % HOUR_S), DB_TEXT(record->name), DB_INT(charged)));
    }
}

void ledger_keep_claim(struct db *db, const char *host, const struct claim_report *claim)
{
    db_write(
        db, "INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)",
        DB_VALUES(DB_TEXT(host), DB_INT(claim->id), DB_TEXT(claim->owner), DB_TEXT(claim->terms)));
}

void ledger_forget_claim(struct db *db, const char *host, int64_t claim)
{
    db_write(db, "DELETE FROM claims WHERE host = ? AND id = ?",
             DB_VALUES(DB_TEXT(host), DB_INT(claim)));
}

/* Reporting */

double ledger_total(struct db *db, const char *account)
{
    return (double)db_read_int(db, "SELECT charged FROM accounts WHERE name = ?",
                               DB_VALUES(DB_TEXT(account)), 0) /
           1000;
}

void ledger_list_usage(struct db *db, const struct usage_query *query, GPtrArray *ads)
{
    /* How SQLite names the period of a local time: a format, after a move to a week's Monday. */
    static const char *const periods[USAGE_PERIOD_COUNT][3] = {
        [USAGE_IN_ALL] = { "all", "0 days", "0 days" },
        [USAGE_BY_HOUR] = { "%Y-%m-%d %H:%M", "0 days", "0 days" },
        [USAGE_BY_DAY] = { "%Y-%m-%d", "0 days", "0 days" },
        [USAGE_BY_WEEK] = { "%Y-%m-%d", "weekday 0", "-6 days" },
        [USAGE_BY_MONTH] = { "%Y-%m", "0 days", "0 days" },
        [USAGE_BY_YEAR] = { "%Y", "0 days", "0 days" },
    };
    const char *const *period = periods[query->period];
    sqlite3_stmt *rows = db_read(
        db,
        "SELECT strftime(?, began, 'unixepoch', 'localtime', ?, ?), name, total(charged) FROM hours"
        " WHERE began >= ? AND began < ? GROUP BY 1, 2 ORDER BY 1, 3 DESC",
        DB_VALUES(DB_TEXT(period[0]), DB_TEXT(period[1]), DB_TEXT(period[2]),
                  DB_INT(query->since - query->since % HOUR_S), DB_INT(query->until)));

    while (db_next(db, rows)) {
        struct classad *ad = classad_new();

        classad_set_string(ad, "Period", db_text(rows, 0));
        classad_set_string(ad, "Name", db_text(rows, 1));
        classad_set_real(ad, "WeightedAccumulatedUsage", sqlite3_column_double(rows, 2) / 1000);
        g_ptr_array_add(ads, ad);
    }
}
