/* steps.h - the steps that turn commands into attributes. job_builder.c has their order. */
#ifndef XP_SUBMIT_STEPS_H
#define XP_SUBMIT_STEPS_H

#include "submit/draft.h"

/* The values of JobUniverse. Container jobs are vanilla ones. */
enum universe {
    UNIVERSE_VANILLA = 5,
    UNIVERSE_SCHEDULER = 7,
    UNIVERSE_GRID = 9,
    UNIVERSE_JAVA = 10,
    UNIVERSE_PARALLEL = 11,
    UNIVERSE_LOCAL = 12,
};

/* step_universe.c */
void step_universe(struct draft *draft);
void step_container(struct draft *draft);
bool draft_in_universe(struct draft *draft, enum universe universe);
bool draft_in_container(struct draft *draft);

/* step_parallel.c */
void step_mpi_mode(struct draft *draft);
void step_machine_count(struct draft *draft);
void step_mpi(struct draft *draft);

/* step_managed.c */
void step_mpi_graph(struct draft *draft);
void step_managed(struct draft *draft);
/* Either text may be NULL. */
void draft_check_managed_urls(struct draft *draft, const char *remaps, const char *destination);
/* The number of mpi_graph's tasks, which must agree with `ranks` unless that is 0; or else `ranks`.
 */
int64_t draft_ranks_by_graph(struct draft *draft, int64_t ranks);

/* step_program.c */
void step_executable(struct draft *draft);
void step_arguments(struct draft *draft);
void step_environment(struct draft *draft);

/* step_files.c */
void step_directory(struct draft *draft);
void step_input(struct draft *draft);
void step_output(struct draft *draft);
void step_error(struct draft *draft);
void step_log(struct draft *draft);
void step_overwrites(struct draft *draft);
bool draft_checks_files(struct draft *draft);
/* Fails if there is no place for a file at that path. `what` is its name in the message. */
void draft_check_new_file(struct draft *draft, const char *what, const char *name,
                          const char *path);

/* step_transfer.c */
void step_transfer(struct draft *draft);

/* step_resources.c */
void step_cpus(struct draft *draft);
void step_memory(struct draft *draft);
void step_disk(struct draft *draft);
void step_gpus(struct draft *draft);
void step_custom_resources(struct draft *draft);
/* GPUs, and the site's own resources that commands or +Attr lines ask for, sorted. The array
 * borrows the names. */
GPtrArray *draft_special_resources(const struct draft *draft);

/* step_policy.c */
void step_hold(struct draft *draft);
void step_retries(struct draft *draft);
void step_signals(struct draft *draft);
void step_deferral(struct draft *draft);
void step_accounting(struct draft *draft);
void step_limits(struct draft *draft);
void step_notification(struct draft *draft);

/* step_plain.c: a command that sets one attribute, whose name is another spelling of it. */
struct plain_command {
    const char *command;
    const char *attribute;
    enum { PLAIN_EXPR, PLAIN_STRING_EXPR, PLAIN_STRING, PLAIN_LIST, PLAIN_INT, PLAIN_BOOL } kind;
    const char *fallback; /* an expression, or NULL */
    const char *old_name; /* or NULL */
};
/* Ended by a zeroed row. */
extern const struct plain_command plain_commands[];
void step_plain(struct draft *draft, const void *row);
void step_constants(struct draft *draft);
void step_lease(struct draft *draft);
void step_batch_name(struct draft *draft);

void step_rivals(struct draft *draft);
void step_requirements(struct draft *draft);
void step_unhonoured(struct draft *draft);

#endif
