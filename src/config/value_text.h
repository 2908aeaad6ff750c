/* value_text.h - reads the numbers, truths and lists that settings and submit commands hold.
 *
 * A number or a truth may be any ClassAd expression that needs no ad. Those that return bool leave
 * *value alone if text is something else. */
#ifndef XP_CONFIG_VALUE_TEXT_H
#define XP_CONFIG_VALUE_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A fraction is dropped; true and false are 1 and 0. */
bool value_text_int(const char *text, int64_t *value);
bool value_text_real(const char *text, double *value);
/* Also yes and no; a number is true unless it is 0. */
bool value_text_bool(const char *text, bool *value);

/* The items between any of the separators, without blanks at their ends and without empty ones.
 * Free with g_strfreev(). */
char **value_text_list(const char *text, const char *separators);
#define COMMAS_AND_BLANKS ", \t\n"

/* As g_string_replace(), which moves all the rest of the text for each part that it finds. */
void value_text_replace(GString *text, const char *part, const char *with);
/* How long that would make it. */
size_t value_text_replaced_length(const char *text, const char *part, const char *with);

/* Sorts a list bytewise or, if names, whatever the case. */
void value_text_sort(char **items, size_t count, bool names);

/* Whether text fits a pattern with * and ?. Unless both are UTF-8, a character is a byte. */
bool value_text_matches(const char *pattern, const char *text);

/* If text starts with `word`, in any case, and no name goes on from there: what follows it and its
 * blanks. Else NULL. */
char *value_text_after_word(const char *text, const char *word);

#endif
