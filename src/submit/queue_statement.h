/* queue_statement.h - what follows the word `queue`:
 *
 *     [COUNT] [[VARIABLE,...] in|from|matching [files|dirs] [[START:END:STEP]] ITEMS] */
#ifndef XP_SUBMIT_QUEUE_STATEMENT_H
#define XP_SUBMIT_QUEUE_STATEMENT_H

#include <glib.h>
#include <stdint.h>

#include "config/lines.h"

enum queue_form { QUEUE_PLAIN, QUEUE_IN, QUEUE_FROM, QUEUE_MATCHING };
enum queue_match { MATCH_DEFAULT, MATCH_ANY, MATCH_FILES, MATCH_DIRECTORIES };

/* As in Python: a negative bound counts from the end. */
struct queue_slice {
    int64_t start;
    int64_t end;
    int64_t step;
};

struct queue_line {
    char *text;
    struct place place;
};

struct queue_statement {
    struct place place;
    int64_t count;    /* of jobs for each item */
    char **variables; /* at least one */
    enum queue_form form;
    enum queue_match match;
    struct queue_slice slice;
    char *source; /* the file or "COMMAND |" after `from`, or NULL */
    GArray *list; /* else the struct queue_line that hold the items */
};

/* Fills a statement that has only its place, from text whose macros are expanded. A list that stays
 * open is read on from lines, which may be NULL. Clear the statement even after a failure. */
int queue_statement_parse(struct queue_statement *statement, char *text, struct lines *lines,
                          struct xp_error *err);
void queue_statement_clear(struct queue_statement *statement);

/* An array of struct queue_line that frees their texts. */
GArray *queue_lines_new(void);
/* Copies text. */
void queue_lines_add(GArray *list, const char *text, struct place place);

#endif
