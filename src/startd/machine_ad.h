/* machine_ad.h - what this machine offers, from its settings and from what is detected. */
#ifndef XP_STARTD_MACHINE_AD_H
#define XP_STARTD_MACHINE_AD_H

#include "config/config.h"
#include "startd/slots.h"

/* The attributes that last as long as the startd does. */
struct classad *machine_facts(const char *spool_dir);
/* Takes a sample. The caller unrefs the ad, which is that of the partitionable slot. */
struct machine_offer machine_sample(const struct classad *facts, const struct config *config,
                                    const char *pool_dir);

#endif
