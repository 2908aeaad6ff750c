/* parser.h - what the scanner, the grammar and their callers share. */
#ifndef XP_CLASSAD_PARSER_H
#define XP_CLASSAD_PARSER_H

#include "classad/ad.h"

enum ca_goal {
    CA_GOAL_EXPRESSION, /* all of the text, into expr */
    CA_GOAL_PREFIX,     /* the expression that the text starts with, into expr */
    CA_GOAL_OLD_LINE,   /* NAME = and the expression that follows, into ad */
    CA_GOAL_AD,         /* into ad */
    CA_GOAL_ADS,        /* onto ads */
    CA_GOAL_JDL,        /* one ad, with or without its brackets, into ad */
};

/* Offsets into the text. */
struct ca_span {
    size_t start;
    size_t end;
};

struct ca_parser {
    /* Set by the caller. */
    enum ca_goal goal;
    const char *text;
    size_t length;
    bool old_strings;
    bool computed; /* by an evaluation, which may not make up names without end */
    /* If set, it is told of each list member, and of each attribute's value along with the earlier
     * value that it replaces. */
    void (*note)(void *context, const struct classad_expr *value, struct ca_span span,
                 const struct classad_expr *replaced);
    void *context;

    /* Results, which are the caller's even after a failure. */
    struct classad_expr *expr;
    struct classad *ad;
    GPtrArray *ads;
    const char *cause; /* of a failure; NULL if the token at `place` is merely out of place */
    struct ca_span place;
    const char *missing; /* what could have stood there */

    /* The scanner's. */
    int token; /* the latest */
    struct ca_span span;
    struct ca_span previous_span;
    struct ca_span long_string; /* in JDL, the latest string of several lines */
    const char *token_fault;    /* what is wrong with a token that is no token */
};

/* Runs the scanner and the grammar. */
bool ca_parser_run(struct ca_parser *parser);
/* Words a failure, with its column, and returns its line. */
size_t ca_parser_explain(const struct ca_parser *parser, struct xp_error *err);

/* The cause for a tree that is deeper than CLASSAD_MAX_DEPTH. */
extern const char ca_too_deep[];

#endif
