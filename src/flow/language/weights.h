/* weights.h - how much work lies in each statement, and after it. */
#ifndef XP_FLOW_LANGUAGE_WEIGHTS_H
#define XP_FLOW_LANGUAGE_WEIGHTS_H

#include "flow/program.h"

/* Sets each work_s and later_work_s, once the constants are known. */
void fl_weigh(const struct flow_program *program);

#endif
