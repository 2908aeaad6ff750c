/* jdl.h - turns a JDL description into jobs, by way of the submit commands that mean the same. */
#ifndef XP_SUBMIT_JDL_H
#define XP_SUBMIT_JDL_H

#include "submit/submit.h"

/* All is borrowed. */
struct jdl_target {
    const struct submit_options *options;
    const struct submit_sink *sink; /* for warnings */
    struct macros *macros;          /* a command that is there already beats the description's */
    bool is_dry_run;                /* so the jobs may be of kinds that cannot run */
    /* Makes one job from the macros as they are. */
    int (*queue)(void *context, struct place place, bool is_only_shown, struct xp_error *err);
    void *context;
};

/* text is as file_text_read() gives it. A mistake reads "FILE:LINE: cause". */
int jdl_submit(const char *text, const char *file, const struct jdl_target *target,
               struct xp_error *err);

#endif
