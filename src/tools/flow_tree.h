/* flow_tree.h - the statements of a flow that are under way, as people read them. */
#ifndef XP_TOOLS_FLOW_TREE_H
#define XP_TOOLS_FLOW_TREE_H

#include <stdio.h>

#include "classad/classad.h"

/* Prints a blank line and the Tree of an outline, if it has one. The lines of `first_file` are
 * given without its name. */
void flow_tree_print(FILE *out, const struct classad *outline, const char *first_file);

#endif
