/* answer.h - how one call of an activity ended. A flow that resumes takes it in place of a job. */
#ifndef XP_FLOW_ANSWER_H
#define XP_FLOW_ANSWER_H

#include "base/frame.h"
#include "classad/classad.h"

/* In a rescue file. A flow numbers its calls on from there, and must be able to store that. */
#define FLOW_HIGHEST_PAST_ORDINAL (INT64_MAX / 4)

/* Strings are borrowed. */
struct flow_answer {
    int64_t ordinal;       /* as in its request */
    const char *activity;  /* in lower case */
    const char *arguments; /* from flow_arguments_text() */
    bool is_failure;
    const char *value; /* a record in the new syntax: the result, or the exception */
};

/* The same for the same values, whatever the order and case of their names. Free with g_free(). */
char *flow_arguments_text(const struct classad *arguments);

void flow_answer_put(struct frame_buffer *out, const struct flow_answer *answer);
struct flow_answer flow_answer_get(struct frame *in);

#endif
