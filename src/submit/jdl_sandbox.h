/* jdl_sandbox.h - a JDL job's files: its executable, its streams and its two sandboxes. */
#ifndef XP_SUBMIT_JDL_SANDBOX_H
#define XP_SUBMIT_JDL_SANDBOX_H

#include "submit/jdl_ad.h"

/* Gives the job their commands. An input must exist, unless it is among a DAG's outputs. */
void jdl_sandbox_translate(struct jdl_ad *job);
/* Adds what the job writes to the description's outputs. */
void jdl_sandbox_note_outputs(struct jdl_ad *job);

#endif
