/* declarations.h - the activities, processes and catalogues of all of a flow's files, by name.
 * A catalogue may have the name of one of the others. */
#ifndef XP_FLOW_LANGUAGE_DECLARATIONS_H
#define XP_FLOW_LANGUAGE_DECLARATIONS_H

#include "flow/language/file.h"

/* One of the first two is NULL. */
struct fl_callee {
    const struct flow_activity *activity;
    const struct flow_process *process;
    struct fl_name name;
    GArray *parameters;
};

struct fl_declarations {
    GHashTable *callees;
    GHashTable *catalogues;
};

void fl_declarations_init(struct fl_declarations *declarations);
void fl_declarations_clear(struct fl_declarations *declarations);
int fl_declarations_add(struct fl_declarations *declarations, const struct fl_file *file,
                        struct xp_error *err);

#endif
