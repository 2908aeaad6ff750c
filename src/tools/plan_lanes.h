/* plan_lanes.h - a schedule sorted into the lanes and bars of a chart. */
#ifndef XP_TOOLS_PLAN_LANES_H
#define XP_TOOLS_PLAN_LANES_H

#include "tools/plan_schedule.h"

enum { MOST_BACKUP_TRACKS = 3 };

struct chart_bar {
    const struct scheduled_task *task;
    struct placement at;
    bool is_backup;
    /* Backups may overlap, so they have tracks of their own. If all are full, it shares the last.
     */
    int track;
    bool shares_track;
};

struct chart_lane {
    int machine;
    int lane;
    const struct chart_bar *bars; /* by their start */
    int bar_count;
    int backup_tracks;
};

struct chart_lanes {
    GArray *lanes; /* struct chart_lane, by machine; idle ones only if there are few in all */
    GArray *bars;  /* theirs */
};

/* It borrows the schedule. */
struct chart_lanes chart_lanes_of(const struct schedule *schedule);
void chart_lanes_clear(struct chart_lanes *lanes);

#endif
