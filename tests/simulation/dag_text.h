/* dag_text.h - makes up a workflow's nodes and edges, and the text of its DAG file. */
#ifndef XP_SIMULATION_DAG_TEXT_H
#define XP_SIMULATION_DAG_TEXT_H

#include "simulation/work.h"

/* It stores the file of a sub-DAG itself. The nodes' submit file is the work's, with ".sub". */
void dag_text_write(GString *text, struct work *work);

#endif
