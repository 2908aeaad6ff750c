/* file.h - one file of a flow while it is read: its text, its tokens and what it declares. */
#ifndef XP_FLOW_LANGUAGE_FILE_H
#define XP_FLOW_LANGUAGE_FILE_H

#include "flow/language/arena.h"
#include "flow/program.h"

/* What the grammar has found a token to be within an expression. */
enum fl_role {
    FL_PLAIN,
    FL_REFERENCE,
    FL_FUNCTION,     /* `partner` is the last token of its first argument */
    FL_RECORD_START, /* `partner` is its end */
    FL_RECORD_END,   /* `partner` is its start */
    FL_MEMBER, /* of a record, where it is defined; `partner` is the last token of its value */
};

struct fl_token {
    short kind; /* as in grammar.h */
    short role;
    int partner;
    int offset;
    int length;
    int line;
    int column;
    union {
        int argument_count; /* of a function */
        int hidden_member;  /* the one of the same name in a record around it, or 0 */
    };
    int compiled_offset; /* in the text that ClassAds parse */
    const char *text;    /* of a name without its quotes, or the lines of a description */
};

/* Indexes of tokens. `last` is less than `first` if there are none. */
struct fl_span {
    int first;
    int last;
};

/* A name and where it stands. */
struct fl_name {
    const char *text;
    struct flow_place place;
};

struct fl_file {
    struct flow_arena *arena;
    const char *name;
    const char *text; /* its lines end in LF */
    GArray *tokens;

    GArray *imports; /* an fl_name for each path, from the flow's directory */
    GArray *parameters;
    GPtrArray *activities;
    GPtrArray *catalogues;
    GPtrArray *processes;
    struct flow_statement *top;
};

/* Both texts must last as long as the arena, and so does all that the file declares. */
struct fl_file *fl_file_new(struct flow_arena *arena, const char *name, const char *text);
void fl_file_free(struct fl_file *file);

static inline struct fl_token *fl_token_at(const struct fl_file *file, int index)
{
    return &g_array_index(file->tokens, struct fl_token, index);
}

struct flow_place fl_place_at(const struct fl_file *file, int index);
struct fl_name fl_name_at(const struct fl_file *file, int index);
/* Whether blanks or comments stand between the token and the one before. */
bool fl_follows_gap(const struct fl_file *file, int index);
/* The tokens for people to read: on one line, and cut short. It lasts as long as the arena. */
const char *fl_shown_text(const struct fl_file *file, struct fl_span span);

#endif
