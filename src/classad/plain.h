/* plain.h - short cuts for printed ads whose values are plain: strings that need no escape, and
 * numbers without a sign or an exponent. What a job has of its own is nearly always so. */
#ifndef XP_CLASSAD_PLAIN_H
#define XP_CLASSAD_PLAIN_H

#include "classad/classad.h"

/* For classad_parse(): the ad, if the text is spaced as printed and each value is plain, a boolean,
 * undefined, or one for familiar.h. Else NULL, and the grammar has the word. */
struct classad *ca_parse_plain(const char *text);

/* Whether text is the model but for the values of attributes that are, in both, a plain string or a
 * plain whole number. The model must come from classad_to_text(); a like text is what that would
 * give too. */
bool classad_text_is_like(const char *text, const char *model);

#endif
