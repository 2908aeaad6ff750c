/* job_command.h - the arguments and environment that a job ad asks for. */
#ifndef XP_JOB_JOB_COMMAND_H
#define XP_JOB_JOB_COMMAND_H

#include "classad/classad.h"

/* From Arguments, else Args; without the program's name. Free with g_strfreev(). */
char **job_arguments(const struct classad *job, struct xp_error *err);
/* From Environment, else Env, as "NAME=VALUE" with no name twice. Free with g_strfreev(). */
char **job_environment(const struct classad *job, struct xp_error *err);

#endif
