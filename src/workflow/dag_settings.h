/* dag_settings.h - a workflow's DAGMAN_ settings: an option beats its CONFIG file, and that beats
 * the pool's. */
#ifndef XP_WORKFLOW_DAG_SETTINGS_H
#define XP_WORKFLOW_DAG_SETTINGS_H

#include "config/config.h"
#include "workflow/charter.h"

/* They are the first of a charter's numbers. */
enum { DAG_SETTINGS = CHARTER_RESETS_RETRIES + 1 };

struct dag_settings {
    int value[DAG_SETTINGS];
    bool is_option[DAG_SETTINGS];
};

struct dag_settings dag_settings_of(const struct charter *options, const struct config *pool);
void dag_settings_offer(struct dag_settings *settings, enum charter_number which, int value);
/* Other names in the file are passed over: they tune what xpool does not have. */
int dag_settings_read(struct dag_settings *settings, const char *path,
                      const struct surroundings *around, struct xp_error *err);

#endif
