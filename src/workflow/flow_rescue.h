/* flow_rescue.h - the text of a flow's rescue file: comments, and an ad on each other line.
 *
 *     [ Parameters = [ wanted = 5 ] ]
 *     [ Number = 17; Activity = "search"; Arguments = [ first = 1 ]; Result = [ Count = 5 ] ]
 *     [ Number = 19; Activity = "fetch"; Arguments = [ ]; Failure = [ Message = "..."; Code = 1 ] ]
 */
#ifndef XP_WORKFLOW_FLOW_RESCUE_H
#define XP_WORKFLOW_FLOW_RESCUE_H

#include "config/lines.h"
#include "workflow/snapshot.h"
#include "workflow/workflow.h"

/* All that comes before the answers, for a snapshot with its outline. */
void flow_rescue_add_heading(GString *text, const struct snapshot *snapshot);
/* `text` is a GString. An answer that is too long to be read back becomes a comment. */
void flow_rescue_add_answer(const struct flow_answer *answer, void *text);

/* Gives a flow that has been read its answers, and the parameters that no option replaces. Errors
 * name the file as `lines` does. *note is as for rescue_resume(). */
int flow_rescue_read(struct workflow *workflow, struct lines *lines, char **note,
                     struct xp_error *err);

#endif
