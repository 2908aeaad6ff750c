/* samples.h - the middle of some measurements, which a few wild ones do not move. */
#ifndef XP_PLAN_SAMPLES_H
#define XP_PLAN_SAMPLES_H

#include <glib.h>

/* An empty array of doubles. */
GArray *samples_new(void);
void samples_add(GArray *samples, double value);
void samples_sort(GArray *samples);
/* Of those from `first` up to `end`, which are sorted; there must be one. */
double samples_middle(const GArray *samples, guint first, guint end);
/* Sorts them. */
double samples_median(GArray *samples, double if_none);

#endif
