/* script_words.h - the command of a node's script, with $RETURN and its kin filled in. */
#ifndef XP_STEWARD_SCRIPT_WORDS_H
#define XP_STEWARD_SCRIPT_WORDS_H

#include "steward/steward.h"

/* As in DAGMan, blanks part the words, quotes do not group them, and a macro is a whole word. Free
 * them with g_strfreev(). */
char **script_words(struct steward *steward, const struct assignment *assignment);

#endif
