/* flow_json.h - a flow's values and its outline as JSON. */
#ifndef XP_TOOLS_FLOW_JSON_H
#define XP_TOOLS_FLOW_JSON_H

#include "tools/json_output.h"
#include "workflow/snapshot.h"

/* By HTCondor's convention. NULL gives null. */
json_t *flow_json_of_record(const struct classad *record);
/* Takes a flow that has been found, and fetches its outline. */
int flow_json_print_status(struct client *client, struct snapshot *snapshot, struct xp_error *err);

#endif
