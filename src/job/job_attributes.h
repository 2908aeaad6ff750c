/* job_attributes.h - what some of a job's attributes mean. */
#ifndef XP_JOB_JOB_ATTRIBUTES_H
#define XP_JOB_JOB_ATTRIBUTES_H

#include "classad/classad.h"

enum { JOB_UNIVERSE_SCHEDULER = 7, JOB_UNIVERSE_PARALLEL = 11, JOB_UNIVERSE_LOCAL = 12 };
enum { JOB_HELD_BY_USER = 1, JOB_HELD_BY_SYSTEM_POLICY = 26 }; /* values of HoldReasonCode */
enum { JOB_LONGEST_REASON = 1000 };

/* Of a node that a plan steers: the host, and how long its program should run there. */
#define JOB_PLANNED_MACHINE "PlannedMachine"
#define JOB_PLANNED_SECONDS "PlannedSeconds"

/* These lists end with NULL. */

/* What a job's expressions can read once it is queued or has run, though a submit file lacks it. */
const char *const *job_later_attributes(void);
/* The expressions that are evaluated in the job's ad alone, with no machine's. */
const char *const *job_policy_attributes(void);

/* Whether only the schedd may set it. JobStatus is not, since a submit may ask for a hold. */
bool job_attribute_is_protected(const char *name);
/* For a job that has exited. */
bool job_succeeded(const struct classad *job);
/* Whether it runs on the submit host, without a match. */
bool job_is_local(const struct classad *job);
/* The signal that an attribute such as KillSig names, or 0. */
int job_signal(const struct classad *job, const char *name);
#define JOB_ADDRESS_SEPARATORS ",; \t"
/* Splits a NotifyUser. It fails on what a mail command could take for an option, a file, a command
 * or a second header. Free it with g_strfreev(). */
char **job_mail_addresses(const char *text, struct xp_error *err);

/* Sets User and Owner from name@domain, in an ad from a host whose word for them is not taken. */
void job_set_owner(struct classad *job, const char *user);

#endif
