/* flow_parameters.h - the values that replace a flow's `param`s, from options and rescue files. */
#ifndef XP_WORKFLOW_FLOW_PARAMETERS_H
#define XP_WORKFLOW_FLOW_PARAMETERS_H

#include "flow/program.h"
#include "workflow/charter.h"

/* The value of an expression that names nothing and never changes, for the caller to unref. */
struct classad_expr *flow_constant_of(const struct classad_expr *expr, struct xp_error *err);

/* Each param with the charter's value, or else its default, for the caller to unref. */
struct classad *flow_parameters_in_force(const struct charter *charter,
                                         const struct flow_program *program);
/* Takes "NAME=VALUE". */
int flow_parameters_assign(struct charter *charter, const struct flow_program *program,
                           const char *assignment, struct xp_error *err);
/* Adds those of an earlier run that the program still has and the charter lacks, and tells of each
 * in `told`, as ", size = 3". */
void flow_parameters_inherit(struct charter *charter, const struct flow_program *program,
                             const struct classad *earlier, GString *told);

#endif
