/* ledger.h - accounts.db: what the next matchmaker must know, and who used how much in which hour.
 * Times are in seconds since the epoch. */
#ifndef XP_MATCHMAKER_LEDGER_H
#define XP_MATCHMAKER_LEDGER_H

#include "match/usage_query.h"
#include "matchmaker/negotiator.h"
#include "store/db.h"

/* Makes or upgrades the tables, and gives the negotiator all that they hold. */
void ledger_load(struct db *db, struct negotiator *negotiator, int64_t now_s);
/* Writes what has changed, but does not commit. */
void ledger_save(struct db *db, struct accounts *accounts, int64_t now_s);
void ledger_keep_claim(struct db *db, const char *host, const struct claim_report *claim);
void ledger_forget_claim(struct db *db, const char *host, int64_t claim);

/* Slot weight times seconds, in all time. */
double ledger_total(struct db *db, const char *account);
/* Adds an ad for each account and period that has usage. */
void ledger_list_usage(struct db *db, const struct usage_query *query, GPtrArray *ads);

#endif
