/* node.h - one node of a workflow: its rules, how its work is made, and how far it has come. */
#ifndef XP_WORKFLOW_NODE_H
#define XP_WORKFLOW_NODE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The numbers of all enums here are stored. */
enum node_kind {
    NODE_JOB = 0,
    NODE_SUBDAG = 1,
    NODE_FINAL = 2,   /* runs when no other can, and decides the result */
    NODE_SERVICE = 3, /* runs beside the others, and is removed at the end */
    NODE_JOIN = 4,    /* stands between many parents and many children; users never see it */
};

enum script_kind { SCRIPT_PRE = 0, SCRIPT_POST = 1, SCRIPT_HOLD = 2, SCRIPT_KINDS };

/* A result is an exit code, the negative number of a signal, or one of DAGMan's codes. */
enum {
    RESULT_NOT_SUBMITTED = -1001,
    RESULT_REMOVED = -1002,
    RESULT_NOT_RUN = -1004,  /* since its PRE script failed */
    RESULT_NONE = INT32_MIN, /* in a rule that is not given */
};

struct script_rules {
    bool exists;
    int defer_on; /* a result after which it runs again */
    int defer_s;
};

enum { MOST_SUBDAGS_AT_ONCE = 200 }; /* unless they have a category; each has a process */

/* What the engine reads. */
struct node_rules {
    bool is_noop;
    int priority;
    int retries;
    int unless_exit;
    int pre_skip;
    int abort_on;
    int abort_with; /* the workflow's exit code */
    int category;   /* 0 for none */
    int category_limit;
    struct script_rules scripts[SCRIPT_KINDS];
};

enum recipe_form {
    RECIPE_FILE = 0, /* the source is the path of a submit file or a workflow */
    RECIPE_TEXT = 1, /* a submit file's text */
    RECIPE_AD = 2,   /* a finished job ad */
};

struct script_recipe {
    const char *program;
    const char *arguments;
    const char *debug_file;
    int debug_streams; /* 1 for stdout, and 2 for stderr */
};

/* What its user expects of each of its jobs, for planning. */
struct estimate {
    bool has_time;
    bool has_output;
    int64_t ms;           /* at speed 1 */
    int64_t output_bytes; /* that each child needs */
};

/* One of the descriptions of an activity. The first four are as in a recipe. */
struct call_entry {
    enum recipe_form form;
    const char *source;
    const char *file; /* the flow's file that has the text, or that names the source */
    int line;
    const char *condition; /* that a machine must meet, in the new syntax; may be empty */
};

/* What a flow's call of an activity adds to a recipe. */
struct call_recipe {
    GPtrArray *arguments;     /* "NAME=VALUE", and a value is plain text; as `definitions` */
    const char *requirements; /* in the new syntax */
    int replicas;
    const char *catalogue; /* its name, if the entries are those of one */
    int entry_count;
    struct call_entry entries[];
};

/* What only the owner's processes read. Strings are borrowed, and NULL is as good as empty. */
struct recipe {
    const char *directory;
    enum recipe_form form;
    const char *source;
    const char *file; /* where a text was written */
    int line;
    GPtrArray *definitions; /* "NAME=VALUE"; these two may be NULL, and else end with it */
    GPtrArray *appendices;
    struct script_recipe scripts[SCRIPT_KINDS];
    struct estimate estimate;
    struct call_recipe *call; /* NULL but in a flow, where it stands for the four from `form` on */
};

/* The step that is to be taken, or is being taken. */
enum node_stage {
    STAGE_FRESH = 0, /* nothing of this try is done */
    STAGE_SUBMIT = 1,
    STAGE_JOBS = 2,
    STAGE_POST = 3,
    STAGE_SUCCEEDED = 4,
    STAGE_FAILED = 5,
};

struct node_progress {
    enum node_stage stage;
    int try;     /* from 0 */
    int cluster; /* the latest that it has queued, or 0 */
    int pre_result;
    int job_result; /* of the first that failed */
    int failed_proc;
    int post_result;
    bool is_stale; /* what its sub-workflow has done so far must be done again */
    bool is_void;  /* the step under way is being cancelled, and will not count */
    bool is_busy;  /* a script or a submit is under way; the only field that is not stored */
};

struct node_numbers {
    int *at;
    int count;
};

struct node {
    const char *name;
    enum node_kind kind;
    struct node_rules rules;
    struct recipe *recipe; /* NULL in a join, and in the schedd */
    struct node_progress progress;
    const char *complaint; /* as in its record; only for one that is sent as failed */
    struct node_numbers children;
    /* From graph_finish() */
    struct node_numbers parents;
    int height; /* how many nodes the longest path below it has */
};

void node_init(struct node *node, const char *name, enum node_kind kind);
void node_clear(struct node *node);
void node_numbers_add(struct node_numbers *numbers, int number);
/* A sub-workflow resumes from its rescue file only if it has failed, and is the node that the user
 * named; one below that may get other inputs. */
void node_note_rerun(struct node *node, bool is_named);
/* Gives the recipe a call with that many empty entries, which node_clear() frees. */
struct call_recipe *recipe_add_call(struct recipe *recipe, int entry_count);
/* Borrows the assignment. */
void recipe_add(GPtrArray **list, const char *assignment);

const char *script_name(enum script_kind kind);
/* Why its try has failed, as in "its job 12.0 exited with 3". Free it with g_free(). */
char *node_failure(const struct node *node);

#endif
