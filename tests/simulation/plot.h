/* plot.h - the shape of a seeded flow: a tree of parts.
 *
 * A part in a loop runs more than once, so each run has a *place*: TOP_PLACE, and then a digit for
 * each part above it, which says in which of its children or rounds it is. */
#ifndef XP_SIMULATION_PLOT_H
#define XP_SIMULATION_PLOT_H

#include <stdbool.h>

#define TOP_PLACE "p"

enum part_kind { PART_BLOCK, PART_SWITCH, PART_FOR, PART_WHILE, PART_TRY, PART_PROCESS, PART_CALL };
enum part_join { JOINS_ALL, JOINS_ANY, JOINS_WHEN };
enum { TRY_BODY, TRY_CATCH, TRY_FINALLY, MOST_CHILDREN };

struct part {
    enum part_kind kind;
    int number; /* for its names */
    int count;  /* of its children or rounds */
    /* A loop has one for all of its rounds. A try may lack either handler. */
    struct part *children[MOST_CHILDREN];

    bool is_parallel;
    int width; /* or 0 */
    enum part_join join;
    int quota; /* of branches that end well, which ends it */

    bool throws_on; /* what it has caught */
    int retries;
};

struct part *plot_new(void);
const struct part *part_child(const struct part *part, int index);

#endif
