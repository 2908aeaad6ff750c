/* workflow.h - reads a workflow's files, in any syntax, and makes the frames that submit it. */
#ifndef XP_WORKFLOW_WORKFLOW_H
#define XP_WORKFLOW_WORKFLOW_H

#include "classad/classad.h"
#include "config/config.h"
#include "flow/program.h"
#include "workflow/charter.h"

/* In the charter, for a setting that no option gives. */
enum { SETTING_NOT_GIVEN = -1 };

struct workflow {
    struct charter charter;
    struct graph *graph;
    struct classad *ad;      /* of the job that stands for it in the queue */
    const char *config_path; /* these two are options, and may be NULL */
    const char *journal_folder;
    /* For a flow, whose graph stays empty */
    GPtrArray *assignments; /* the options "NAME=VALUE" for its `param`s, which are borrowed */
    struct flow_program *program;
    struct frame_buffer answers; /* from its rescue file, until they are sent */
    /* Given a sentence that starts with its place. */
    void (*warn)(void *context, const char *text);
    void *context;
};

/* The caller then gives the charter its directory, files, environment and options. */
void workflow_init(struct workflow *workflow, void (*warn)(void *context, const char *text),
                   void *context);
void workflow_clear(struct workflow *workflow);

/* Reads the files into a finished graph or a program, and completes the charter. A mistake reads
 * "FILE:LINE: cause". */
int workflow_read(struct workflow *workflow, const struct config *config, struct xp_error *err);
/* Appends all that follows the reservation of its cluster. */
int workflow_put(struct frame_buffer *out, struct workflow *workflow, int cluster,
                 struct xp_error *err);

/* What stands for the file in a charter's CHARTER_IDENTITY. Free it with g_free(). */
char *workflow_identity(const char *directory, const char *file);

#endif
