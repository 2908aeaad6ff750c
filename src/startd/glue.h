/* glue.h - the names of the Glue schema, by which JDL files ask about a machine. */
#ifndef XP_STARTD_GLUE_H
#define XP_STARTD_GLUE_H

#include "classad/classad.h"
#include "config/config.h"

/* Derives them from the rest of ad, and leaves alone any that it has already. */
void glue_publish(struct classad *ad, const struct config *config);

#endif
