#include "flow/language/keywords.h"

#include "flow/language/grammar.h"

const struct fl_keyword fl_keywords[] = {
    { "import", T_IMPORT, .then = FL_AT_OPERAND },
    { "param", T_PARAM, .then = FL_AT_OPERAND },
    { "activity", T_ACTIVITY, .then = FL_AT_OPERAND },
    { "catalogue", T_CATALOGUE, .then = FL_AT_OPERAND },
    { "process", T_PROCESS, .then = FL_AT_OPERAND },
    { "on", T_ON, .then = FL_AT_OPERAND },
    { "otherwise", T_OTHERWISE, .then = FL_AFTER_OPERAND },
    { "from", T_FROM, FL_AT_OPERAND, .continues = true },
    { "kind", T_KIND, FL_AT_OPERAND, .continues = true },

    { "retry", T_OPTION, FL_AT_OPERAND, .continues = true, FLOW_RETRY },
    { "replicas", T_OPTION, FL_AT_OPERAND, .continues = true, FLOW_REPLICAS },
    { "priority", T_OPTION, FL_AT_OPERAND, .continues = true, FLOW_PRIORITY },
    { "estimate", T_OPTION, FL_AT_OPERAND, .continues = true, FLOW_ESTIMATE },
    { "requires", T_OPTION, FL_AT_OPERAND, .continues = true, FLOW_REQUIRES },

    { "var", T_VAR, .then = FL_AT_OPERAND },
    { "shared", T_SHARED, .then = FL_AT_OPERAND },
    { "run", T_RUN, .then = FL_AT_OPERAND },
    { "return", T_RETURN, .then = FL_AT_OPERAND },
    { "throw", T_THROW, .then = FL_AT_OPERAND },
    { "print", T_PRINT, .then = FL_AT_OPERAND },
    { "break", T_BREAK, .then = FL_AFTER_OPERAND },
    { "continue", T_CONTINUE, .then = FL_AFTER_OPERAND },

    { "block", T_BLOCK, .then = FL_AFTER_OPERAND },
    { "par", T_PAR, .then = FL_AFTER_OPERAND },
    { "switch", T_SWITCH, .then = FL_AT_SUBJECT },
    { "parswitch", T_PARSWITCH, .then = FL_AT_SUBJECT },
    { "case", T_CASE, .then = FL_AT_OPERAND },
    { "default", T_DEFAULT, .then = FL_AFTER_OPERAND },
    { "for", T_FOR, .then = FL_AT_OPERAND },
    { "parfor", T_PARFOR, .then = FL_AT_OPERAND },
    { "in", T_IN, .then = FL_AT_OPERAND },
    { "by", T_BY, FL_AT_OPERAND, .continues = true },
    { "while", T_WHILE, .then = FL_AT_OPERAND },
    { "parwhile", T_PARWHILE, .then = FL_AT_OPERAND },
    { "if", T_IF, .then = FL_AT_OPERAND },
    { "else", T_ELSE, FL_AFTER_OPERAND, .continues = true },
    { "try", T_TRY, .then = FL_AFTER_OPERAND },
    { "catch", T_CATCH, FL_AT_SUBJECT, .continues = true },
    { "finally", T_FINALLY, FL_AFTER_OPERAND, .continues = true },

    { "width", T_WIDTH, FL_AT_OPERAND, .continues = true },
    { "join", T_JOIN, FL_AFTER_OPERAND, .continues = true },
    { "all", T_ALL, .then = FL_AFTER_OPERAND },
    { "any", T_ANY, .then = FL_AFTER_OPERAND },
    { "when", T_WHEN, .then = FL_AT_OPERAND },
    { 0 },
};

const struct fl_keyword *fl_keyword_find(const char *word, size_t length)
{
    char initial = g_ascii_tolower(*word);

    for (const struct fl_keyword *row = fl_keywords; row->word; row++) {
        if (*row->word == initial && g_ascii_strncasecmp(row->word, word, length) == 0 &&
            !row->word[length])
            return row;
    }
    return NULL;
}

const char *fl_option_word(enum flow_option option)
{
    const struct fl_keyword *row = fl_keywords;

    while (row->kind != T_OPTION || row->option != option)
        row++;
    return row->word;
}
