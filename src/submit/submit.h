/* submit.h - turns a submit file into clusters of job ads, as a stream.
 *
 * Memory does not grow with the number of jobs. A mistake may be found after some jobs were handed
 * on, so a sink must hold them back until submit_file() has succeeded. */
#ifndef XP_SUBMIT_SUBMIT_H
#define XP_SUBMIT_SUBMIT_H

#include "classad/classad.h"
#include "config/config.h"

enum { SUBMIT_MAX_JOBS = 10000000 }; /* in one cluster */

/* What a flow asks of the jobs of an activity. All is borrowed. */
struct submit_activity {
    const char *folder; /* for $(FLOW_DIR) */
    /* "NAME=VALUE", where a value is plain text. $(NAME) then always means that, in JDL too, and it
     * is never taken for a command. */
    char *const *arguments;
    const char *requirements; /* in the new syntax, and added to the job's own; may be empty */
    bool has_rivals;          /* it must be one job, which can share a cluster with others */
    bool is_replica;          /* and can run beside a copy of itself */
    /* For a preview: the arguments' values stand in for any, and so whatever follows from them, or
     * from the lack of a file, is neither a failure nor a warning. */
    bool is_trial;
};

/* All is borrowed. The pointers after `user` may be NULL. */
struct submit_options {
    struct surroundings around;
    const struct config *config;
    const char *user;
    char *const *definitions; /* "NAME=VALUE", read before the file */
    char *const *appendices;  /* the same, read before each queue statement */
    const char *queue;        /* what follows `queue`, for a file that has no such statement */
    /* The executable and its arguments, with no $(macros), of a job that is lent its streams. */
    char *const *command;
    const char *batch_name;
    const char *text; /* stands for the file, from after that line of it; it need not queue */
    int text_line;
    int cluster;            /* if its id is known beforehand; else 0 */
    bool are_presets;       /* the definitions and appendices earn no warnings */
    bool skips_file_checks; /* as if the file said skip_filechecks = true */
    bool is_for_real;       /* no dry run: what could not be logged or run is refused */
    /* A look ahead at a later submit: the job's files may be missing, and a file that needs a
     * command to be run fails. */
    bool is_preview;
    /* The first cluster and its first job may go to the sink before it is asked to reserve, which
     * it then is only if the id is used, or another job follows. */
    bool may_reserve_late;
    const struct submit_activity *activity;
};

static inline bool submit_is_trial(const struct submit_options *options)
{
    return options->activity && options->activity->is_trial;
}

/* Takes a JDL DAG. Its nodes count from 0, and all come before the dependencies. */
struct submit_dag_sink {
    int (*begin)(void *context, int most_running, struct xp_error *err);
    /* Its one job follows. */
    int (*add_node)(void *context, const char *name, int retries, struct xp_error *err);
    int (*add_dependency)(void *context, const GArray *parents, const GArray *children,
                          struct xp_error *err);
};

/* Ads are borrowed. ClusterId, ProcId, Owner and the times are the sink's to set. */
struct submit_sink {
    /* Starts a cluster and returns its id, or -1. Not called until its first job looks right. */
    int (*reserve)(void *context, struct xp_error *err);
    /* What that cluster's jobs share; once, before them. */
    int (*set_cluster)(void *context, const struct classad *shared, struct xp_error *err);
    /* The next job, as the attributes in which it differs; one that it lacks is undefined. */
    int (*add_job)(void *context, const struct classad *job, struct xp_error *err);
    /* A sentence that starts with its place. */
    void (*warn)(void *context, const char *text);
    void *context;
    /* If it is NULL, a dry run shows a DAG's nodes as jobs, and a real one refuses it. */
    const struct submit_dag_sink *dag;
};

/* A macro's value that reaches the job as exactly text. The caller frees it with g_free(). */
char *submit_quote(const char *text);

/* "-" is the standard input. A mistake reads "FILE:LINE: cause". */
int submit_file(const char *path, const struct submit_options *options,
                const struct submit_sink *sink, struct xp_error *err);

#endif
