/* machine.h - what the parts of flow.h share.
 *
 * A statement that is under way is an *instance*, and they form a tree. A *move* looks at one, does
 * the next thing that its state calls for, and returns the instance to move next, or NULL if it
 * must wait. A move of one that has nothing to do is harmless, so all are moved once after a load.
 * Moves follow each other until one returns NULL, which makes that stretch atomic. */
#ifndef XP_FLOW_MACHINE_H
#define XP_FLOW_MACHINE_H

#include "classad/values.h"
#include "flow/flow.h"

/* The numbers of the enums here are stored. */
enum ending {
    ENDS_WELL = 0,
    ENDS_BY_BREAK = 1,
    ENDS_BY_CONTINUE = 2,
    ENDS_BY_RETURN = 3,
    ENDS_BY_THROW = 4,
    ENDS_STOPPED = 5,
};

enum stop {
    STOP_NONE = 0,
    STOP_GENTLY = 1, /* jobs that have started run to their end */
    STOP_NOW = 2,
    STOP_BY_FORCE = 3, /* and without finally blocks */
};

enum phase {
    PHASE_FRESH = 0,
    PHASE_UNDER_WAY = 1,
    PHASE_ANSWERED = 2, /* a call whose end has not been taken yet */
    PHASE_LEAVING = 3,  /* it ends once its children have */
};

/* A run of a value's text in one row. A list that grows has several. */
struct stored_part {
    int row;
    size_t first_item;
};

struct cell {
    struct classad_expr *value; /* NULL is undefined */
    size_t bytes;
    struct instance *owner;
    struct cell *alias; /* for a shared parameter */
    GQueue watchers;    /* instances whose condition reads it */
    GArray *parts;      /* NULL until it is stored */
    size_t stored_items;
    enum { CELL_STORED, CELL_EXTENDED, CELL_REPLACED } change;
};

/* An instance's cells. Those of its statement's variables follow. */
enum {
    /* A loop's list, a switch's subject, a call's result so far, or what has stopped the top block
     */
    CELL_HELD,
    CELL_OUTCOME, /* what it throws or returns, or the first failure below it */
    CELL_VARIABLES,
};

struct watch {
    struct cell *cell;
    GList link;
};

/* What is stored of an instance, beside its place in the tree and its cells. */
struct progress {
    enum phase phase;
    enum ending ending;
    enum stop stop;       /* that it is told from above */
    int64_t doubt;        /* of the answers below it */
    int64_t ending_doubt; /* of its exception, or of the one that stops it */
    int64_t begun;        /* children */
    int64_t ended;
    int64_t cursor; /* the next case of a switch, or the latest child of a try */
    int64_t width;  /* or 0 */
    /* For a range or a list */
    int64_t total;
    int64_t first;
    int64_t stride;
    /* For a call of an activity */
    int64_t ticket;
    int64_t ordinal;
    int64_t urgency;
    int64_t serial;        /* of its answer */
    int64_t request_bytes; /* that its world keeps, beside its arguments */
};

struct instance {
    struct flow *flow;
    const struct flow_statement *statement;
    struct instance *parent;
    int64_t number; /* a parent's is lower */
    int position;   /* of its statement among the parent's children */
    struct progress progress;
    char *arguments; /* of a call of an activity, as text */

    /* These follow from its ancestors. */
    int level;
    int depth;       /* in calls of processes */
    bool is_guarded; /* something above it may deal with an exception */
    double later_work_s;

    GQueue children;
    GList sibling;
    GList due; /* the data of these two is NULL unless it is in that queue */
    GList dirty;
    GSequenceIter *place; /* in one of its flow's sequences */
    enum stop passed;     /* what its children, or its world, have been told */
    bool may_branch;
    GSList *watches;
    int row; /* 0 until it is stored */
    struct cell cells[];
};

/* What is stored of a flow, beside its instances. */
struct ledger {
    int64_t last_number;
    int64_t last_serial;
    int64_t last_ordinal;
    int64_t doubts;
    int64_t calls;
    int64_t done;
    int64_t failed;
    int64_t recalled;
    int64_t unrecalled;
    int64_t breaches; /* of limits */
    int64_t has_ended;
};

struct flow {
    const struct flow_program *program;
    const struct flow_world *world;
    void *context;
    struct ledger ledger;
    struct instance *top; /* it stays after its end, with its variables */

    /* What is to be moved, in this order */
    struct instance *current;
    GQueue due;
    GSequence *wanting;  /* parallel controllers that could make a branch, most urgent first */
    GSequence *hungry;   /* the same for those that need room */
    GSequence *answered; /* calls, by serial */

    GHashTable *tickets;
    int room;
    int64_t foreseen;
    int64_t under_way;
    int64_t bytes;
    int64_t *owners_bytes;
    int64_t idle_statements;
    int64_t idle_steps;
    guint most_tickets;    /* at once, since the last answer */
    int64_t move_began_at; /* by classad_work() */

    bool has_changed;
    GQueue dirty;
    GArray *freed_rows; /* that are still to be erased */
    GArray *vacant_rows;
    int last_row;
};

/* That of an activity's failure is its answer's serial, so these are negative. */
static inline int64_t flow_new_doubt(struct flow *flow)
{
    return -++flow->ledger.doubts;
}

typedef struct instance *move_fn(struct instance *self);

/* instance.c */

/* With no parent, the top block. */
struct instance *instance_new(struct flow *flow, struct instance *parent, int position);
/* The same for the parent's next child, which begins to run. */
struct instance *instance_begin(struct instance *parent, int position);
/* NULL if its statement has no child there. */
const struct flow_statement *instance_child_statement(const struct instance *parent, int position);
/* For one that has no children. */
void instance_free(struct instance *self);
int instance_count_cells(const struct instance *self);
void instance_touch(struct instance *self);
/* Has it moved before any other that is due. */
void instance_wake(struct instance *self);
void instance_leave_place(struct instance *self);
/* Decides how it ends, and takes over the value, which may be NULL. */
void instance_conclude(struct instance *self, enum ending ending, struct classad_expr *value);
/* Frees one that has no children, after its parent has learnt how it ended. Returns the parent. */
struct instance *instance_finish(struct instance *self);
/* Gives the parent the child's ending, its value and its doubt. */
void instance_pass_up(struct instance *child, enum ending ending);
/* Tells its children that they are to stop, unless they know. */
void instance_pass_stop(struct instance *self, enum stop stop);

static inline bool instance_is_leaving(const struct instance *self)
{
    return self->progress.phase == PHASE_LEAVING || self->progress.stop != STOP_NONE;
}

/* cells.c */

struct cell *cell_of(struct instance *self, const struct flow_variable *variable);
/* Takes over the value, which may be NULL. */
void cell_set(struct cell *cell, struct classad_expr *value);
/* For a cell that has a list. */
void cell_extend(struct cell *cell, const struct classad_expr *more);
/* Leaves it undefined. The value may be NULL. */
struct classad_expr *cell_take(struct cell *cell);
void cell_clear(struct cell *cell);
/* Wakes the instance whenever a variable of the expression changes. Accepts NULL. */
void cells_watch(struct instance *self, const struct flow_expr *expr);
void cells_unwatch(struct instance *self);
void flow_count_bytes(struct flow *flow, int64_t change);
/* For work in proportion to so much memory. */
void flow_charge_bytes(size_t bytes);

/* evaluate.c. What fails has made the instance throw. */

void throw_value(struct instance *self, struct flow_place place, const struct classad *record);
void throw_message(struct instance *self, struct flow_place place, const char *format, ...)
    XP_PRINTF(3, 4);
/* A record with that message and place. */
struct classad *exception_new(struct flow_place place, const char *message);
/* Never fails, and gives error instead. */
struct classad_expr *evaluate_in(const struct classad_expr *expr, const struct classad *scope);
/* The values of the variables that the expression uses. In these, `arguments` is NULL unless it is
 * in an activity's declaration. */
struct classad *scope_of(struct instance *self, const struct flow_expr *expr,
                         const struct classad *arguments);
struct classad_expr *evaluate(struct instance *self, const struct flow_expr *expr,
                              const struct classad *arguments);
/* Also fails on undefined. */
struct classad_expr *evaluate_defined(struct instance *self, const struct flow_expr *expr,
                                      const struct classad *arguments);
bool evaluate_int(struct instance *self, const struct flow_expr *expr,
                  const struct classad *arguments, int64_t least, int64_t most, int64_t *number);
/* False if it fails, too. */
bool evaluate_condition(struct instance *self, const struct flow_expr *expr);
/* Throws that the expression has that value, and not what is wanted. */
void throw_unsuited(struct instance *self, const struct flow_expr *expr,
                    const struct classad_expr *value, const char *wanted);
/* Whether this move may work out another expression. */
bool check_steps(struct instance *self, const struct flow_expr *expr);
/* Whether a variable may hold so much. */
bool check_value_size(struct instance *self, struct flow_place place, size_t bytes, int depth);
/* Its text, cut short. Accepts NULL. Free it with g_free(). */
char *value_brief(const struct classad_expr *value);

/* controllers.c */

struct instance *controller_move(struct instance *self);
void controller_take_end(struct instance *child, enum ending ending);
/* Sets up what is not stored of one that is under way. */
void controller_resume(struct instance *self);
/* How many calls its remaining items foretell. */
int64_t controller_foresee(const struct instance *self);

/* handlers.c */

struct instance *try_move(struct instance *self);
void try_take_end(struct instance *child, enum ending ending);
int try_count_catches(const struct flow_statement *statement);

/* calls.c */

/* For a statement that has a call. */
struct instance *call_move(struct instance *self);
void call_take_end(struct instance *child, enum ending ending);
void call_resume(struct instance *self);
/* Binds the shared parameters of a process's body. */
void call_bind(struct instance *body);
/* Takes over the text, which may be NULL. */
void call_set_arguments(struct instance *self, char *text);

/* terms.c. These fail as those of evaluate.c do. */

/* A value for each parameter that is not shared. */
struct classad *terms_arguments(struct instance *self);
/* Completes a request that has its activity and its arguments. It borrows the text. */
bool terms_options(struct instance *self, struct flow_request *request, GString *requirements);

/* effects.c */

struct instance *effect_move(struct instance *self);
/* Sets, returns, throws or prints the value, which it takes over and which may be NULL. */
void effect_apply(struct instance *self, struct classad_expr *value);

/* rows.c */

/* Has the row erased, if it is not 0. */
void rows_release(struct flow *flow, int row);

#endif
