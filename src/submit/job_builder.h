/* job_builder.h - makes the ads of a queue statement's jobs from the macros as they are.
 *
 * The first job is built whole. For each later one, only those steps run that read a macro marked
 * MACRO_VARIES, or an attribute that such a step changed. */
#ifndef XP_SUBMIT_JOB_BUILDER_H
#define XP_SUBMIT_JOB_BUILDER_H

#include "submit/submit.h"

struct job_builder;

/* Borrows its arguments. Of the sink it uses only `warn`. */
struct job_builder *job_builder_new(struct macros *macros, const char *path,
                                    const struct submit_options *options,
                                    const struct submit_sink *sink);
void job_builder_free(struct job_builder *builder);

/* Starts a statement, whose place stands in errors that have no better one. Jobs that are only
 * shown, and can never be queued, get no warnings about how they would run. */
void job_builder_begin(struct job_builder *builder, struct place place, bool is_only_shown);
/* These return an ad for the caller to unref, or NULL. The macros' traits are then those of the
 * step that failed. */
struct classad *job_builder_first(struct job_builder *builder, struct xp_error *err);
/* Only what differs from the first. Macros that do not vary must be as they were. */
struct classad *job_builder_next(struct job_builder *builder, struct xp_error *err);
/* What, chained to `from`, reads as `to`. */
struct classad *job_builder_difference(const struct classad *from, const struct classad *to);

/* Once for each format. */
void job_builder_warn(struct job_builder *builder, struct place place, const char *format, ...)
    XP_PRINTF(3, 4);
/* Of each macro that is no command and that nothing referred to. */
void job_builder_warn_of_unused(struct job_builder *builder);
/* Lets a message about the command that is being read name this macro as a cause. */
void job_builder_note_undefined(struct job_builder *builder, const char *name);

#endif
