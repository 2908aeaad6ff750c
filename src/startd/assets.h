/* assets.h - GPUs and the owner's own kinds of resource, and which of them each claim has. No I/O.
 *
 * All is kept in ads. If the things of a kind, say Scopes, have identities, the machine's ad lists
 * them in DetectedScopes, and a claim's ad of assets has its own in AssignedScopes. */
#ifndef XP_STARTD_ASSETS_H
#define XP_STARTD_ASSETS_H

#include "config/config.h"
#include "match/share.h"

/* Adds them to the ad and to the total, from the settings and from `gpus`, the ads of those that
 * were detected. Adds a sentence to `mistakes` for each setting that is left out. */
void assets_publish(struct classad *machine, struct share *total, const struct config *config,
                    const GPtrArray *gpus, GPtrArray *mistakes);
/* Whether that machine or slot speaks of any. */
bool assets_exist(const struct classad *ad);

/* `taken` has the ads of assets of the claims that stand. */

/* Sets AvailableGPUs, which require_gpus reads. */
void assets_publish_available(struct classad *machine, const GPtrArray *taken);
/* The ad of assets for a share, or NULL if too few that suit the job are left. */
struct classad *assets_assign(const struct classad *machine, const GPtrArray *taken,
                              const struct classad *job, const struct share *share);
/* Puts a share's custom amounts in the order that the machine now has. */
void assets_recount(const struct classad *assets, const struct classad *machine,
                    struct share *share);

/* Whether a slot's share has just as many as the job requests of `machine`, and of its liking. */
bool assets_suit(const struct classad *slot, const struct share *share,
                 const struct classad *machine, const struct classad *job);

#endif
