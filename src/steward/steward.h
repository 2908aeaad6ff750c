/* steward.h - what the parts of a workflow's steward share. */
#ifndef XP_STEWARD_STEWARD_H
#define XP_STEWARD_STEWARD_H

#include "base/channel.h"
#include "client/client.h"
#include "config/config.h"
#include "workflow/charter.h"
#include "workflow/errand.h"

struct steward {
    int id; /* the workflow's */
    struct channel schedd;
    struct client *client; /* for questions, which it asks as any command would */
    struct charter charter;
    struct config *config; /* NULL until it is needed */
    GHashTable *remarks;   /* those that it has made */
};

/* An errand with its node. */
struct assignment {
    struct errand errand;
    struct graph *graph; /* has only that node */
    const struct node *node;
    char *directory; /* the node's; absolute */
};

/* Starts a frame for the schedd. */
struct frame_buffer *steward_begin(struct steward *steward, int type);
/* Ends the process if the schedd is gone. */
void steward_flush(struct steward *steward);
/* Adds a line to the workflow's journal, unless it has before. */
void steward_remark(struct steward *steward, const char *format, ...) XP_PRINTF(2, 3);

#endif
