/* cron.h - the scripts of STARTD_CRON_JOBLIST, whose output becomes attributes of the machine. */
#ifndef XP_STARTD_CRON_H
#define XP_STARTD_CRON_H

#include "classad/classad.h"
#include "config/config.h"
#include "wire/loop.h"

struct cron;

/* It lasts as long as the process, and sets `changed` whenever the attributes have. */
struct cron *cron_new(struct loop *loop, struct task *changed);
/* Starts them all anew. What one has said stands until it speaks again, or is no longer listed. */
void cron_configure(struct cron *cron, const struct config *config);
void cron_publish(const struct cron *cron, struct classad *ad);

#endif
