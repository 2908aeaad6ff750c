/* progress_text.h - the words and the bar that show how jobs fare. No I/O, no clock. */
#ifndef XP_TOOLS_PROGRESS_TEXT_H
#define XP_TOOLS_PROGRESS_TEXT_H

#include "job/job_summary.h"

struct progress_sample {
    struct job_counts counts;
    int64_t ended_before; /* when the wait began: these say nothing about the rate */
    int64_t elapsed_ms;
};

/* The caller frees both results with g_free(). */

/* "[####------] 40/100, 12 jobs/s, 5.0s left, 2 running", in at most `width` columns. */
char *progress_text_bar(const struct progress_sample *sample, int width);
/* "100 jobs ended after 8.3s: 98 succeeded, 2 failed" */
char *progress_text_summary(const struct progress_sample *sample);

#endif
