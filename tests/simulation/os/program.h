/* program.h - what a process can run: one of xpool's programs, or a model. */
#ifndef XP_SIMULATION_OS_PROGRAM_H
#define XP_SIMULATION_OS_PROGRAM_H

#include <stdbool.h>

struct program {
    const char *name;
    int (*main)(int argc, char **argv);
    bool is_real;
    struct image *image; /* of a real one's static variables, which each process has its own of */
};

extern const struct program matchmaker_program, schedd_program, startd_program, launcher_program,
    agent_program, steward_program, planner_program, global_program, site_program, machine_program;

/* Both take any program. */
void *program_new_variables(const struct program *program);
/* Puts them in the place where the program's code finds them. */
void program_load_variables(const struct program *program, void *variables);

#endif
