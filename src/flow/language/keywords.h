/* keywords.h - the words of the language. None is reserved: each is a keyword only where no name
 * could stand. */
#ifndef XP_FLOW_LANGUAGE_KEYWORDS_H
#define XP_FLOW_LANGUAGE_KEYWORDS_H

#include "flow/program.h"

/* What may come next, as far as it decides what a word or a brace is. */
enum fl_position {
    FL_AT_STATEMENT,  /* a keyword, or a name that is assigned to */
    FL_AT_OPERAND,    /* a name, or a list's brace */
    FL_AFTER_OPERAND, /* a keyword, or a body's brace */
    FL_AT_SUBJECT,    /* a name, or a body's brace */
};

struct fl_keyword {
    const char *word;
    int kind; /* of token */
    enum fl_position then;
    bool continues; /* at the start of a line, it goes on with the statement before */
    enum flow_option option;
};

/* A zeroed row ends them. */
extern const struct fl_keyword fl_keywords[];

/* NULL if the word is none. */
const struct fl_keyword *fl_keyword_find(const char *word, size_t length);
const char *fl_option_word(enum flow_option option);

#endif
