/* flow_text.h - writes a plot as a flow that leaves the trail of trail.h. */
#ifndef XP_SIMULATION_FLOW_TEXT_H
#define XP_SIMULATION_FLOW_TEXT_H

#include <glib.h>

#include "simulation/plot.h"

/* The caller declares its one activity, step(place). */
void flow_text_write(GString *text, const struct part *plot);

#endif
