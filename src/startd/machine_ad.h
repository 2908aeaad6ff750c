/* machine_ad.h - what this machine offers, from its settings and from what is detected. */
#ifndef XP_STARTD_MACHINE_AD_H
#define XP_STARTD_MACHINE_AD_H

#include "config/config.h"
#include "startd/load.h"
#include "startd/slots.h"

struct machine_sources {
    struct classad *facts;
    GPtrArray *gpus; /* the ads of those that were detected */
    const char *pool_dir;
    const char *commands_dir;
    pid_t supervisor;
    struct load load;
    int64_t jobs_disk_kib; /* what jobs have used of their shares, which is thus not free */
};

/* The attributes that last as long as the startd does. */
struct classad *machine_facts(const char *spool_dir, const char *pool_host);
/* Takes a sample, whose ads the caller unrefs. What `scripted` has replaces none of xpool's own
 * attributes. Adds a sentence to `mistakes` for each setting that is left out. */
struct machine_offer machine_sample(struct machine_sources *sources, const struct classad *scripted,
                                    const struct config *config, GPtrArray *mistakes);
/* Whether the owner lets it run any job now. */
bool machine_would_start(const struct classad *machine);

#endif
