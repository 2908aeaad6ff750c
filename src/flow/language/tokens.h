/* tokens.h - the scanner's tokens as the grammar takes them. Their context decides which words are
 * keywords, which line ends end a statement, and whether a brace opens a body, a list or a
 * description. */
#ifndef XP_FLOW_LANGUAGE_TOKENS_H
#define XP_FLOW_LANGUAGE_TOKENS_H

#include "flow/language/file.h"
#include "flow/language/keywords.h"
#include "flow/language/scanner.h"

struct fl_opener {
    int token;
    int indent; /* the column at which the line of its statement begins */
};

struct fl_tokens {
    struct fl_file *file;
    struct fl_scanner scanner;
    const char *fault; /* as the scanner's */
    GArray *openers;   /* those that are not closed yet, the innermost last */
    /* The first brace that was closed to the left of its statement, as if by another's; or -1. */
    int suspect_brace;

    int previous; /* the kind of the latest token */
    enum fl_position position;
    bool awaits_description;
    int indent;
    int held; /* the kind of a token that was scanned to judge the line end before it, or -1 */

    /* How far lines and columns are counted. */
    int offset;
    int line;
    int column;
};

void fl_tokens_init(struct fl_tokens *tokens, struct fl_file *file);
void fl_tokens_clear(struct fl_tokens *tokens);
/* Appends the next token to the file's, and returns its kind. */
int fl_tokens_next(struct fl_tokens *tokens);
/* The kind of token that closes this kind; T_END if it opens nothing. */
int fl_closer_of(int kind);

#endif
