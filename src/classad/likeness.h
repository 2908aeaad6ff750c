/* likeness.h - knows an ad's text to be sound without parsing it, by comparing it with another's.
 */
#ifndef XP_CLASSAD_LIKENESS_H
#define XP_CLASSAD_LIKENESS_H

#include <stdbool.h>

/* Whether text is the model but for the values of attributes that are, in both, a plain string or a
 * plain whole number. The model must come from classad_to_text(); a like text is what that would
 * give too. */
bool classad_text_is_like(const char *text, const char *model);

#endif
