/* submit_host.h - what jobs of the local and scheduler universes are matched against. */
#ifndef XP_MATCH_SUBMIT_HOST_H
#define XP_MATCH_SUBMIT_HOST_H

#include "classad/classad.h"

/* Its ad with no job running, and without Requirements. Requests do not count there, so it has all
 * that a job may ask for. The caller unrefs it. */
struct classad *submit_host_ad(const char *host_name);

#endif
