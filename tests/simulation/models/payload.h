/* payload.h - the users' own programs. Each takes some time, may fail, and tells promises.h.
 *
 * Their first argument is the work's number, and the second that of a workflow's node or of a
 * catalogue's entry. */
#ifndef XP_SIMULATION_MODELS_PAYLOAD_H
#define XP_SIMULATION_MODELS_PAYLOAD_H

#include "simulation/os/program.h"

#define JOB_FILE "job.exe"
#define RANK_FILE "rank.exe"
/* It is also given HOLD, PRE, or POST and $RETURN. */
#define SCRIPT_FILE "script.exe"

extern const struct program job_program, rank_program, script_program;

#endif
