/* draft.h - a job's ad while steps fill it in from the submit file's commands.
 *
 * A step reads only through these functions, which note what it depends on, so that it is run again
 * for a later job only if it could give another result. The first failure is kept and later ones
 * are dropped, so a step need not stop at one. Text that it is given lasts until it returns. */
#ifndef XP_SUBMIT_DRAFT_H
#define XP_SUBMIT_DRAFT_H

#include "submit/submit.h"

/* A command's spellings, of which the first that is defined counts. */
typedef const char *const command_names[];
#define NAMES(...) ((command_names){ __VA_ARGS__, NULL })

#define REQUEST_COMMAND_PREFIX "request_"

struct draft {
    /* For steps to read */
    const struct submit_options *options;
    const char *path;           /* of the submit file */
    const char *command;        /* the latest one that was given, as it was spelt */
    struct place place;         /* of that command, or else of the queue statement */
    enum classad_syntax syntax; /* of that command's expression */
    struct macros *macros;
    bool is_only_shown; /* a real submit would refuse the job, as the user has been told */

    /* The macros that give an attribute or ask for a resource, among the first so many. A file may
     * have a macro of its own for each of its jobs. */
    guint names_seen;
    GPtrArray *giving_names;

    /* For step_managed.c: the graph that it read last */
    char *graph_path;
    int graph_tasks;

    /* For job_builder.c */
    const struct submit_sink *sink;
    struct classad *ad;
    struct classad_expr *absent; /* hides what the first job has and this one lacks */
    char *directory;
    GPtrArray *written;     /* the step's attributes; NULL unless this is a first job */
    bool read_ad;           /* the step looked at an attribute */
    GHashTable *watched;    /* the attributes that steps looked at */
    GHashTable *overridden; /* the attributes that a +Attr line gives */
    GHashTable *guessed;    /* in a trial, the attributes that follow from an argument; else NULL */
    GHashTable *commands;   /* for draft_commands() */
    GPtrArray *asked;       /* and those that are not in it yet */
    GHashTable *parsed[CLASSAD_OLD + 1]; /* recent expressions by their syntax and text */
    GHashTable *warned;
    GPtrArray *scratch;
    const char *undefined;    /* a macro that is not defined, interned */
    const char *undefined_in; /* the command whose value names it */
    bool failed;
    struct xp_error error;
};

void draft_init(struct draft *draft);
void draft_clear(struct draft *draft);
/* The names that steps have asked for, as a set. Only warnings need it. */
GHashTable *draft_commands(struct draft *draft);

/* Commands. One that is empty counts as not given: these then return NULL or false. */

const char *draft_text(struct draft *draft, command_names names);
/* Without any double quotes around it, so that "" is given, and empty. */
const char *draft_unquoted(struct draft *draft, command_names names);
/* The same as draft_text(), with a warning if a comment or quotes have become part of the path. */
const char *draft_path_text(struct draft *draft, command_names names);
/* The same for an expression, with a warning if quotes make a string of all of it. */
const char *draft_expr_text(struct draft *draft, command_names names);
bool draft_int(struct draft *draft, command_names names, int64_t *value);
/* 0 if it is not given. */
int64_t draft_count(struct draft *draft, command_names names, int least, int most);
bool draft_bool(struct draft *draft, command_names names, bool *value);
/* Whether it is given and true. */
bool draft_flag(struct draft *draft, command_names names);
/* Its index in a NULL-ended list of words, in any case, or -1. */
int draft_choice(struct draft *draft, command_names names, command_names words);
/* The same as draft_text(), for a macro whose name the user chose. */
const char *draft_macro_text(struct draft *draft, struct macro *macro);

/* Text, or NULL, for an attribute in which no machine fills in $$(), and so undoes no quoting. */
const char *draft_never_filled(struct draft *draft, const char *text);

/* Attributes. One that a +Attr line gives is not changed. */

/* Does nothing if value is NULL. */
void draft_set_string(struct draft *draft, const char *name, const char *value);
void draft_set_int(struct draft *draft, const char *name, int64_t value);
void draft_set_bool(struct draft *draft, const char *name, bool value);
/* Does nothing if text is NULL. */
void draft_set_expr(struct draft *draft, const char *name, const char *text);
/* For the +Attr line itself. */
void draft_override(struct draft *draft, const char *name, const char *text);

/* Expressions. These fail if text is none. */

/* Borrowed until the next is parsed, or NULL. */
const struct classad_expr *draft_parse(struct draft *draft, const char *text);
/* text as an operand of || or, if is_and, of &&: in parentheses only if it needs them. */
const char *draft_operand(struct draft *draft, const char *text, bool is_and);
/* The set of attributes that text, which may be NULL, names, in lower case. The caller unrefs it.
 */
GHashTable *draft_names_in(struct draft *draft, const char *text);

/* What earlier steps set. NULL or fallback if it is absent. */
const struct classad_expr *draft_lookup(struct draft *draft, const char *name);
const char *draft_string(struct draft *draft, const char *name);
int64_t draft_int_or(struct draft *draft, const char *name, int64_t fallback);
bool draft_is_managed(struct draft *draft);

/* Paths */

/* Absolute, without doubled slashes, but not otherwise normalised. */
const char *draft_submit_path(struct draft *draft, const char *path);
/* The same from the job's directory. */
const char *draft_job_path(struct draft *draft, const char *path);
void draft_set_directory(struct draft *draft, const char *directory);
/* Whether path, and all else that the step has read, is as it will be when the job runs. */
bool draft_is_final(const struct draft *draft, const char *path);

/* Frees text, which came from GLib, when the step returns. Returns text. */
char *draft_keep(struct draft *draft, char *text);
const char *draft_format(struct draft *draft, const char *format, ...) XP_PRINTF(2, 3);

/* These speak of draft->place. A warning is given once for each command, however many jobs earn it.
 */
void draft_fail(struct draft *draft, const char *format, ...) XP_PRINTF(2, 3);
void draft_warn(struct draft *draft, const char *format, ...) XP_PRINTF(2, 3);
void draft_vwarn(struct draft *draft, const char *format, va_list args) XP_PRINTF(2, 0);

#endif
