/* journal.h - a managed job's log of messages and outcomes, which is also its rescue file.
 *
 * It is an SQLite database. What is committed is all that the managers had sent up by some moment,
 * and so a state from which every unfinished rank can be replayed. After a failure, it does
 * nothing.
 */
#ifndef XP_MPIEXEC_MANAGED_JOURNAL_H
#define XP_MPIEXEC_MANAGED_JOURNAL_H

#include <glib.h>

#include "mpiexec/managed/echo.h"
#include "mpiexec/managed/ticket.h"

struct journal;

struct journal_job {
    int ranks;
    const char *command;
    /* NULL if the user has named the file, and so any job of that command may resume from it.
     * Otherwise only this job may use it, and empties it if its command has changed. */
    const char *owner;
};

/* With no path, it is kept in memory. Check journal_failure(). */
struct journal *journal_open(const char *path, const struct journal_job *job);
/* Drops what is not committed, and deletes the file unless it is to be kept. */
void journal_close(struct journal *journal, bool keeps_file);
/* NULL unless something has failed. */
const struct xp_error *journal_failure(const struct journal *journal);
void journal_commit(struct journal *journal);
bool journal_has_changes(const struct journal *journal);
/* Of the messages and outcomes of the ranks that have not finished. */
int64_t journal_bytes(const struct journal *journal);
/* Says that it will lack things from now on, so that no job resumes from it. */
void journal_void(struct journal *journal);
/* Whether resuming from it would differ from starting afresh. */
bool journal_is_of_use(const struct journal *journal);

void journal_add_piece(struct journal *journal, const struct piece *piece);
void journal_add_progress(struct journal *journal, int rank, struct progress progress);
/* Returns the size of all the rank's notes. */
int64_t journal_add_note(struct journal *journal, int rank, struct frame fates,
                         struct frame memory);
void journal_add_shown(struct journal *journal, int rank, int stream, struct text_place place);
/* Drops all else that it has of the rank. */
void journal_add_finish(struct journal *journal, int rank, int status);
/* How much of the file for stdout or stderr holds what is shown. */
void journal_set_file_size(struct journal *journal, int stream, const char *path, int64_t size);

/* Its wait status, or -1 if it has not finished. */
int journal_status(const struct journal *journal, int rank);
struct text_place journal_shown(struct journal *journal, int rank, int stream);
/* 0 for another path than was set. */
int64_t journal_file_size(struct journal *journal, int stream, const char *path);
/* Fills in all but the inputs. It borrows from the journal until the next call. */
void journal_read_dossier(struct journal *journal, int rank, struct dossier *dossier);

/* Goes through the pieces that a rank has at the time of journal_begin_feed(). */
struct feed {
    int64_t next;
    int64_t end;
};

/* False if it has none. */
bool journal_begin_feed(const struct journal *journal, int rank, struct feed *feed);
/* False after the last. The piece borrows from the journal until the next call. */
bool journal_feed(struct journal *journal, struct feed *feed, struct piece *piece);

#endif
