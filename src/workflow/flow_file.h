/* flow_file.h - brings a flow's files into a charter, and makes its program from those. */
#ifndef XP_WORKFLOW_FLOW_FILE_H
#define XP_WORKFLOW_FLOW_FILE_H

#include "flow/program.h"
#include "workflow/charter.h"

/* Whether the name ends in .flow, in any case. */
bool flow_file_is_named(const char *name);
/* Whether some line reads as only a flow's would, to explain why another reader has failed. */
bool flow_file_is_likely(const char *text);

/* Reads the charter's file, and those that it imports, into its CHARTER_FLOW_SOURCES. With
 * CHARTER_USE_DAG_DIR, the file's folder first becomes the charter's directory. */
struct flow_program *flow_file_read(struct charter *charter, struct xp_error *err);
/* Parses those sources again. No I/O. */
struct flow_program *flow_file_program(const struct charter *charter, struct xp_error *err);

#endif
