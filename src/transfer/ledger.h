/* ledger.h - what need not leave a sandbox at the end of a run whose outputs leave as they are
 * made.
 *
 * It lists versions of outputs: those that were inputs, and those that the submit host has. Another
 * host may have made a later one, which they must not replace. It is a file in the sandbox, so that
 * the agent and the run's own process can share it. */
#ifndef XP_TRANSFER_LEDGER_H
#define XP_TRANSFER_LEDGER_H

#include "transfer/outputs.h"

/* What tells the states of a file or a folder apart. */
struct version {
    int64_t inode;
    int64_t mode;
    int64_t size;
    int64_t modified_s;
    int64_t modified_ns;
};

struct version version_of_output(const struct stat *status);
bool version_equals(struct version one, struct version other);

/* Enters the outputs that are there before the run starts. */
int ledger_begin(const struct plan *plan, const char *scratch, struct mishap *mishap);

/* Each of these three adds to the lines for ledger_append(). */
void ledger_enter(GString *lines, const struct output *output);
/* Some host has made that listed output. */
void ledger_enter_made(GString *lines, int item);
/* All else is of work that other hosts will do again. */
void ledger_enter_rest(GString *lines);
int ledger_append(const char *scratch, const GString *lines, struct mishap *mishap);

/* A set, which is empty if there is no ledger, or NULL. The caller unrefs it. */
GHashTable *ledger_read(const char *scratch, struct mishap *mishap);
bool ledger_has(GHashTable *ledger, const struct output *output);
bool ledger_has_made(GHashTable *ledger, int item);

#endif
