/* jdl_job.h - the submit commands for one job of a JDL description. */
#ifndef XP_SUBMIT_JDL_JOB_H
#define XP_SUBMIT_JDL_JOB_H

#include "submit/jdl_ad.h"

/* A job may be of several at once, and a Normal one is of none. */
enum jdl_job_type {
    JDL_PARAMETRIC = 1 << 0,
    JDL_MPICH = 1 << 1,
    JDL_INTERACTIVE = 1 << 2,
    JDL_MANY_SITES = 1 << 3,
};

unsigned jdl_job_types(struct jdl_ad *job);
void jdl_job_translate(struct jdl_ad *job, unsigned types);

/* Gives a node those attributes of its collection or DAG that it lacks and may share. */
void jdl_job_inherit(struct classad *node, struct jdl_ad *root);

#endif
