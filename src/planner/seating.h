/* seating.h - which of the timetable's hosts and lanes the planner's machines and lanes are.
 *
 * A machine has as many lanes as other work leaves it in this round, numbered from 0, whereas a
 * running node keeps the number that it was given in an earlier one. */
#ifndef XP_PLANNER_SEATING_H
#define XP_PLANNER_SEATING_H

#include "planner/situation.h"

struct seating;

/* Borrows the situation. */
struct seating *seating_new(const struct situation *situation);
void seating_free(struct seating *seating);
/* For a booking of one of the situation's itineraries. NO_MACHINE if its host is not here. */
int seating_machine(const struct seating *seating, const struct itinerary *itinerary,
                    const struct booking *booking);
/* The same; NO_LANE if there is none for it. */
int seating_lane(const struct seating *seating, int machine, const struct booking *booking);
/* The timetable's number for it. */
int seating_number(const struct seating *seating, struct placement at);

#endif
