/* dag_reader.h - what the parts of dag_file.h share: the state of reading, and a line's words.
 *
 * The first failure is kept and later ones are dropped, so a command need not stop at one. */
#ifndef XP_WORKFLOW_DAG_READER_H
#define XP_WORKFLOW_DAG_READER_H

#include "workflow/dag_file.h"

/* A node by which CONNECT joins one splice to another. */
struct dag_pin {
    bool is_out;
    int number;
    int node;
};

/* One file with its includes. A splice is a scope within another. */
struct dag_scope {
    const char *prefix;        /* of its nodes' names, such as "outer+inner+" */
    const char *directory;     /* from the workflow's; may be empty */
    GArray *pins;              /* struct dag_pin; only in a splice */
    struct node_numbers nodes; /* its own, not its splices' */
    GHashTable *splices;       /* by name */
    GHashTable *descriptions;  /* by name: a struct recipe with the text */
    GArray *put_off;           /* lines that name nodes, which may be declared after them */
};

/* Where a dependency on a splice begins and ends. */
struct dag_splice {
    struct node_numbers first;
    struct node_numbers last;
    GArray *pins;
};

struct dag_reader {
    struct workflow *workflow;
    struct graph *graph;
    struct dag_settings *settings;
    struct dag_scope *scope;
    GHashTable *numbers;    /* of nodes, plus one, by their whole names */
    GHashTable *categories; /* their numbers by their whole names */
    GArray *category_limits;
    GPtrArray *chain; /* the files that are being read, outermost first */
    int files_read;
    struct lines_allowance text;
    int64_t settings_made; /* of a node by a line, which ALL_NODES multiplies */
    const char *config_path;
    bool has_final;
    bool has_provisioner;
    bool is_rescue;

    struct lines *lines;
    struct place place;
    const char *command;
    char *rest; /* of the line */
    bool failed;
    struct xp_error error;
};

/* dag_words.c. Words last as long as the line. After a failure there are no more. */
void dag_fail(struct dag_reader *reader, const char *format, ...) XP_PRINTF(2, 3);
void dag_warn(struct dag_reader *reader, const char *format, ...) XP_PRINTF(2, 3);
/* NULL at the end. Quotes of either kind group. */
char *dag_word(struct dag_reader *reader);
/* Empty after failing with "COMMAND needs WHAT". */
const char *dag_need(struct dag_reader *reader, const char *what);
int dag_need_int(struct dag_reader *reader, const char *what, int least, int most);
/* Takes the next word only if it is this one, in any case. */
bool dag_keyword(struct dag_reader *reader, const char *keyword);
const char *dag_take_rest(struct dag_reader *reader);
void dag_expect_end(struct dag_reader *reader);
/* From the scope's directory, as the graph keeps it. */
const char *dag_scoped_path(struct dag_reader *reader, const char *path);

/* dag_nodes.c: the commands that make nodes and join them */
/* -1 if the scope has no such node. */
int dag_node_number(struct dag_reader *reader, const char *name);
void dag_refuse_unknown(struct dag_reader *reader, const char *name);
void dag_check_new_name(struct dag_reader *reader, const char *name);
void dag_mark_done(struct dag_reader *reader, struct node *node);
void dag_job(struct dag_reader *reader);
void dag_subdag(struct dag_reader *reader);
void dag_final(struct dag_reader *reader);
void dag_service(struct dag_reader *reader);
void dag_provisioner(struct dag_reader *reader);
void dag_description(struct dag_reader *reader);
void dag_parent(struct dag_reader *reader);
/* Gives the scope's nodes the descriptions that they name. */
void dag_apply_descriptions(struct dag_reader *reader);

/* dag_rules.c: the commands that say how nodes run */
void dag_vars(struct dag_reader *reader);
void dag_retry(struct dag_reader *reader);
void dag_script(struct dag_reader *reader);
void dag_pre_skip(struct dag_reader *reader);
void dag_abort(struct dag_reader *reader);
void dag_priority(struct dag_reader *reader);
void dag_estimate(struct dag_reader *reader);
void dag_category(struct dag_reader *reader);
void dag_max_jobs(struct dag_reader *reader);
void dag_done(struct dag_reader *reader);
void dag_save_point(struct dag_reader *reader);
void dag_apply_categories(struct dag_reader *reader);

/* dag_pins.c */
void dag_pin_in(struct dag_reader *reader);
void dag_pin_out(struct dag_reader *reader);
void dag_connect(struct dag_reader *reader);

/* dag_whole.c: the commands about the whole workflow */
void dag_config(struct dag_reader *reader);
void dag_set_job_attr(struct dag_reader *reader);
void dag_env(struct dag_reader *reader);
void dag_dot(struct dag_reader *reader);
void dag_status_file(struct dag_reader *reader);
void dag_jobstate_log(struct dag_reader *reader);
void dag_reject(struct dag_reader *reader);

#endif
