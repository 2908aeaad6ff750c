/* round_trips.h - whether parse(print(x)) is x, for the seeded tests and the fuzzers alike.
 *
 * Each returns NULL, or the text that does not come back, which the caller frees with g_free(). */
#ifndef XP_TESTS_ROUND_TRIPS_H
#define XP_TESTS_ROUND_TRIPS_H

#include "classad/classad.h"
#include "plan/task_graph.h"
#include "workflow/charter.h"

/* These two try each syntax, and each print must parse. A value may change only if the syntax
 * cannot write it: the old one cannot write a control character, nor a string that ends in a
 * backslash before the line's end, and JSON cannot write a name that is not UTF-8. */
char *round_trip_expr(const struct classad_expr *expr);
char *round_trip_ad(const struct classad *ad);
char *round_trip_ad_in(const struct classad *ad, enum classad_syntax syntax);
/* Its numbers keep 15 digits. */
char *round_trip_task_graph(const struct task_graph *graph);
/* As the schedd stores it. */
char *round_trip_workflow(const struct charter *charter, const struct graph *graph);
/* As a job's arguments, and as the values of its environment. */
char *round_trip_words(char *const *words);
/* As the reason in each event that has one, by way of a log at that path. No other event may come
 * of it. */
char *round_trip_reason(const char *reason, const char *path);

#endif
