/* charter.h - all that a workflow has beside its nodes: where it runs, its limits and its files.
 *
 * It is stored, so new members go at the end of their enums. */
#ifndef XP_WORKFLOW_CHARTER_H
#define XP_WORKFLOW_CHARTER_H

#include "workflow/engine.h"
#include "workflow/record.h"

/* Paths are absolute. One that is not wanted is empty. */
enum charter_text {
    CHARTER_DIRECTORY,
    CHARTER_IDENTITY, /* the real path of its first file; only one with that may run */
    CHARTER_STEM,     /* of the names of its logs and rescue files */
    CHARTER_JOURNAL,  /* FILE.dagman.out */
    CHARTER_BATCH_NAME,
    CHARTER_STATUS_FILE,
    CHARTER_DOT_FILE,
    CHARTER_DOT_HEADER,
    CHARTER_FLOW_PARAMETERS, /* an ad of the constants that replace a flow's `param`s */
    CHARTER_REQUIREMENTS,    /* what a flow requires of each job of the DAG that it calls */
    CHARTER_FLOW_FOLDER,     /* that DAG's $(FLOW_DIR) */
    CHARTER_TEXTS,
};

enum charter_list {
    CHARTER_FILES, /* as they were given */
    CHARTER_ENVIRONMENT,
    CHARTER_DEFINITIONS,  /* for every node's submit file */
    CHARTER_FLOW_SOURCES, /* each file's name and then its text; empty unless it is a flow */
    CHARTER_ARGUMENTS,    /* of a DAG that a flow calls, as in struct call_recipe */
    CHARTER_LISTS,
};

enum charter_number {
    /* Settings, which a CONFIG file or an option may give */
    CHARTER_MAX_JOBS,
    CHARTER_MAX_IDLE,
    CHARTER_MAX_PRE,
    CHARTER_MAX_POST,
    CHARTER_MAX_HOLD,
    CHARTER_ALWAYS_RUN_POST,
    CHARTER_APPENDS_VARS,
    CHARTER_AUTO_RESCUE,
    CHARTER_MAX_RESCUE,
    CHARTER_RESETS_RETRIES,
    /* Options */
    CHARTER_PRIORITY,
    CHARTER_FORCE,
    CHARTER_USE_DAG_DIR,
    CHARTER_RESCUE_FROM, /* the number of the file, or 0 */
    CHARTER_OPTION_BITS, /* which of the settings were options */
    /* From its files */
    CHARTER_NEXT_RESCUE,
    CHARTER_RETIRES_RESCUES,   /* those from the next on */
    CHARTER_REPORT_INTERVAL_S, /* 0 if its status and DOT files need no renewing */
    CHARTER_ALWAYS_REPORTS,
    CHARTER_DOT_UPDATES,
    CHARTER_DOT_IS_NUMBERED,
    /* An option */
    CHARTER_PLANNING,
    CHARTER_NUMBERS,
};

enum planning { PLANNING_NONE = 0, PLANNING_IN_ROUNDS = 1, PLANNING_FIXED = 2 };

#define NODES_LOG_SUFFIX ".nodes.log"

/* It owns all, and no pointer is NULL. */
struct charter {
    char *text[CHARTER_TEXTS];
    char **list[CHARTER_LISTS];
    int number[CHARTER_NUMBERS];
};

void charter_init(struct charter *charter);
/* Accepts one that is zeroed. */
void charter_clear(struct charter *charter);
/* These two take over what they are given. */
void charter_set_text(struct charter *charter, enum charter_text which, char *text);
void charter_set_list(struct charter *charter, enum charter_list which, char **list);
void charter_append(struct charter *charter, enum charter_list which, const char *item);
/* Adds to its environment from "A=1;B=2", or from words in double quotes. */
int charter_set_variables(struct charter *charter, const char *text, struct xp_error *err);

static inline bool charter_is_flow(const struct charter *charter)
{
    return charter->list[CHARTER_FLOW_SOURCES][0];
}

/* As one field of bytes. */
void charter_put(struct frame_buffer *out, const struct charter *charter);
/* Fills an initialised one. */
int charter_read(struct charter *charter, struct fields fields, struct xp_error *err);
struct throttles charter_throttles(const struct charter *charter);

#endif
