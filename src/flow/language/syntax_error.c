#include "flow/language/syntax_error.h"

#include <string.h>

#include "base/text.h"

enum { ANYWHERE = T_END };

/* What people write for what they mean, where that kind of token could stand. */
static const struct {
    const char *token;
    int expected;
    const char *advice;
} slips[] = {
    { "=", T_OPERATOR, "write == to compare" },
    { "and", T_OPERATOR, "write &&" },
    { "or", T_OPERATOR, "write ||" },
    { "to", T_DOTS, "write a range as 1 .. 10" },
    { "step", T_BY, "write 'by'" },
    { "elif", T_ELSE, "write 'else if'" },
    { "elsif", T_ELSE, "write 'else if'" },
    { "elseif", T_ELSE, "write 'else if'" },
    { "except", T_CATCH, "write 'catch'" },
    { "else", T_CASE, "write 'default'" },
    { "default", T_ON, "write 'otherwise'" },
    { "width", T_OPEN_BRACE, "only par, parswitch, parfor and parwhile take a width" },
    { "join", T_OPEN_BRACE, "only par, parswitch, parfor and parwhile have a join" },
    { ",", T_CLOSE_BRACKET, "a list is written {1, 2}, and a record [a = 1; b = 2]" },
    { "[", T_UPDATE, "only a variable or one of its members can be assigned to" },
    { ".", T_UPDATE, "only a variable or one of its members can be assigned to" },
    { "+", T_UPDATE, "to count, write += 1" },
    { "$", T_CONSTANT, "outside a description, a variable is written by its bare name" },
    { ":", T_OPEN_BRACE, "a body stands in { }" },
    { ":", T_CLOSE_BRACE, "a record is written [a = 1; b = 2]" },
    { "=", T_IN, "write for NAME in 1 .. 10" },
    { "retries", T_OPTION, "write 'retry'" },
    { "\\", ANYWHERE, "a line goes on by itself after an operator or a comma" },
};

/* The same for what stands after a kind of token. */
static const struct {
    int previous;
    const char *token;
    const char *advice;
} slips_after[] = {
    { T_FOR, "(", "a loop's heading has no parentheses" },
    { T_PARFOR, "(", "a loop's heading has no parentheses" },
    { T_OPTION, "=", "an option takes no =, as in retry 3" },
    { T_WIDTH, "=", "it takes no =, as in width 10" },
    { T_OPERATOR, "*", "a power is written pow(x, y)" },
};

/* The same for the word that begins a statement. */
static const struct {
    const char *word;
    const char *keyword;
} synonyms[] = {
    { "catalog", "catalogue" }, { "def", "process" },  { "function", "process" },
    { "include", "import" },    { "job", "activity" }, { "let", "var" },
    { "foreach", "for" },       { "parallel", "par" }, { "raise", "throw" },
    { "elif", "else if" },      { "except", "catch" }, { "const", "param" },
};

struct mistake {
    const struct fl_tokens *tokens;
    const struct fl_file *file;
    const char *const *expected;
    int index; /* of the token */
    int kind;
    const char *text;
    struct flow_place place;
};

static bool follows(const struct mistake *mistake, int kind)
{
    return mistake->index > 0 && fl_token_at(mistake->file, mistake->index - 1)->kind == kind;
}

static bool follows_name(const struct mistake *mistake, const char *name)
{
    return follows(mistake, T_NAME) &&
           g_ascii_strcasecmp(fl_token_at(mistake->file, mistake->index - 1)->text, name) == 0;
}

/* The innermost bracket or brace before the token that is still open, or -1. */
static int open_bracket(const struct mistake *mistake)
{
    const GArray *openers = mistake->tokens->openers;
    int count = (int)openers->len - (fl_closer_of(mistake->kind) != T_END);

    return count > 0 ? g_array_index(openers, struct fl_opener, count - 1).token : -1;
}

static char character_at(const struct mistake *mistake, int index)
{
    return mistake->file->text[fl_token_at(mistake->file, index)->offset];
}

/* What was expected */

/* Whether a user would think of the kind as one more way to write something else in the list. */
static bool goes_without_saying(const char *const *expected, int kind)
{
    switch (kind) {
    case T_STRING:
    case T_OPERATOR:
    case T_SIGN:
    case T_QUESTION:
    case T_OPEN_BRACKET:
    case T_OPEN_PARENTHESIS:
        return expected[T_OPERATOR] || expected[T_CONSTANT];
    case T_NAME:
    case T_RUN:
        return expected[T_CONSTANT];
    case T_SEMICOLON:
        return expected[T_LINE_END];
    case T_CLOSE_BRACE:
        return expected[T_LINE_END] && !expected[T_CASE] && !expected[T_ON];
    case T_LINE_END:
        return expected[T_CASE] || expected[T_ON];
    default:
        return kind == T_END || kind == T_QUOTED_NAME || kind == T_TIME || kind == T_NOT ||
               kind == T_DOT || kind == T_UPDATE || kind == T_SHARED || kind == T_OPEN_LIST;
    }
}

static void append_choice(GString *out, const char *name, bool is_last)
{
    const char *quote = strchr(name, ' ') ? "" : "'";
    const char *separator = is_last ? " or " : ", ";

    g_string_append_printf(out, "%s%s%s%s", out->len > 0 ? separator : "", quote, name, quote);
}

static GString *list_expected(const char *const *expected)
{
    GString *list = g_string_new(expected[T_VAR] ? "a statement" : "");
    const char *waiting = NULL;

    for (int kind = 0; kind < FL_TOKEN_KINDS && !expected[T_VAR]; kind++) {
        if (!expected[kind] || goes_without_saying(expected, kind))
            continue;
        if (waiting)
            append_choice(list, waiting, false);
        waiting = expected[kind];
    }
    if (waiting)
        append_choice(list, waiting, true);
    return list;
}

/* Advice */

static bool is_operator(int kind)
{
    return kind == T_OPERATOR || kind == T_SIGN || kind == T_DOT || kind == T_OPEN_BRACKET;
}

static bool is_call_in_expression(const struct mistake *mistake)
{
    if (mistake->kind == T_NAME)
        return follows_name(mistake, "run");
    return is_operator(mistake->kind) && mistake->expected[T_OPTION] &&
           mistake->expected[T_LINE_END] && follows(mistake, T_CLOSE_PARENTHESIS);
}

static bool is_in_print(const struct mistake *mistake)
{
    for (int i = mistake->index - 1;
         i >= 0 && fl_token_at(mistake->file, i)->line == mistake->place.line; i--) {
        if (fl_token_at(mistake->file, i)->kind == T_PRINT)
            return true;
    }
    return false;
}

static const char *listed_advice(const struct mistake *mistake)
{
    for (size_t i = 0; i < G_N_ELEMENTS(slips_after); i++) {
        if (follows(mistake, slips_after[i].previous) &&
            strcmp(slips_after[i].token, mistake->text) == 0)
            return slips_after[i].advice;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        if (g_ascii_strcasecmp(slips[i].token, mistake->text) == 0 &&
            (slips[i].expected == ANYWHERE || mistake->expected[slips[i].expected]))
            return slips[i].advice;
    }
    return NULL;
}

static const char *slip_advice(const struct mistake *mistake)
{
    const char *listed = listed_advice(mistake);

    if (listed)
        return listed;
    if (mistake->expected[T_STRING] && !mistake->expected[T_OPERATOR] && !mistake->expected[T_NAME])
        return "a path stands in double quotes";
    if (is_call_in_expression(mistake))
        return "a call must be a whole statement, or all that is assigned or returned";
    if (mistake->expected[T_OPERATOR] && follows_name(mistake, "not"))
        return "write ! for 'not'";
    if (follows(mistake, T_OPEN_BRACKET) && !mistake->expected[T_CONSTANT])
        return "a list is written {1, 2}, and a record [a = 1; b = 2]";
    if ((mistake->kind == T_OPERATOR || mistake->kind == T_SIGN) && follows(mistake, T_LINE_END))
        return "a line goes on only if the operator stands at its end";
    if (mistake->kind == T_COMMA && is_in_print(mistake))
        return "print takes one value, such as strcat(a, b)";
    return NULL;
}

/* `expected` may be NULL, for any keyword. */
static const char *nearest_keyword(const char *word, const char *const *expected)
{
    struct xp_nearest nearest = { .word = word };

    for (const struct fl_keyword *row = fl_keywords; row->word; row++) {
        if (!expected || expected[row->kind])
            xp_nearest_offer(&nearest, row->word);
    }
    return nearest.distance > 0 ? nearest.best : NULL;
}

static void mention_token(GString *out, const struct mistake *mistake)
{
    const char *text = mistake->file->text + fl_token_at(mistake->file, mistake->index)->offset;
    gunichar character = g_utf8_get_char_validated(text, -1);

    if (mistake->kind == T_LINE_END || mistake->kind == T_END)
        g_string_append_printf(out, ", but the %s ends", mistake->kind == T_END ? "file" : "line");
    else if (!g_unichar_validate(character))
        g_string_append(out, ", but found a byte that is not UTF-8");
    else if (!g_unichar_isgraph(character))
        g_string_append_printf(out, ", but found the invisible character U+%04X", character);
    else if (mistake->kind == T_STRING || mistake->kind == T_QUOTED_NAME)
        g_string_append_printf(out, ", but found %s", mistake->text);
    else
        g_string_append_printf(out, ", but found '%s'", mistake->text);
}

/* A bracket that opened on this line is plain to see. */
static void mention_open_bracket(GString *out, const struct mistake *mistake)
{
    int index = open_bracket(mistake);
    const struct fl_token *opener = index < 0 ? NULL : fl_token_at(mistake->file, index);

    if (opener && opener->kind != T_OPEN_BRACE && opener->line < mistake->place.line)
        g_string_append_printf(out, "; the '%c' at line %d, column %d is still open",
                               character_at(mistake, index), opener->line, opener->column);
}

static int refuse_token(const struct mistake *mistake, struct xp_error *err)
{
    g_autoptr(GString) out = list_expected(mistake->expected);
    const char *guess = nearest_keyword(mistake->text, mistake->expected);
    const char *advice = slip_advice(mistake);

    mention_token(out, mistake);
    if (advice)
        g_string_append_printf(out, "; %s", advice);
    else if (guess)
        g_string_append_printf(out, " (did you mean %s?)", guess);
    else
        mention_open_bracket(out, mistake);
    return flow_place_fail(mistake->place, err, "expected %s", out->str);
}

/* Mistakes that have words of their own */

static int refuse_unclosed(const struct mistake *mistake, struct xp_error *err)
{
    int opener = open_bracket(mistake);
    int suspect = mistake->tokens->suspect_brace;

    if (fl_token_at(mistake->file, opener)->kind == T_OPEN_BRACE && suspect > opener)
        opener = suspect;
    return flow_place_fail(fl_place_at(mistake->file, opener), err, "this '%c' is never closed",
                           character_at(mistake, opener));
}

static bool is_inner_declaration(const struct mistake *mistake)
{
    return mistake->kind >= T_IMPORT && mistake->kind <= T_PROCESS && mistake->expected[T_VAR];
}

static int refuse_inner_declaration(const struct mistake *mistake, struct xp_error *err)
{
    struct flow_place brace = fl_place_at(mistake->file, open_bracket(mistake));

    return flow_place_fail(mistake->place, err,
                           "'%s' can stand only at the top level, and the '{' at line %d, column "
                           "%d is still open",
                           mistake->text, brace.line, brace.column);
}

static bool is_reserved_word(const struct mistake *mistake)
{
    return (mistake->kind == T_CONSTANT || mistake->kind == T_OPERATOR) &&
           g_ascii_isalpha(*mistake->text) && mistake->expected[T_NAME];
}

static int refuse_reserved_word(const struct mistake *mistake, struct xp_error *err)
{
    bool is_member = mistake->expected[T_QUOTED_NAME] && !mistake->expected[T_CONSTANT];

    return flow_place_fail(
        mistake->place, err, "'%s' is a reserved word of ClassAds; %s", mistake->text,
        is_member ? "as a member's name it needs single quotes" : "choose another name");
}

/* The grammar has taken a statement's first word for a variable, and it does not look like one. */
static bool is_unknown_statement(const struct mistake *mistake)
{
    return mistake->expected[T_UPDATE] && mistake->expected[T_DOT] && !is_operator(mistake->kind) &&
           mistake->kind != T_FAULT;
}

static int refuse_unknown_statement(const struct mistake *mistake, struct xp_error *err)
{
    struct fl_name word = fl_name_at(mistake->file, mistake->index - 1);
    const char *guess = nearest_keyword(word.text, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++) {
        if (g_ascii_strcasecmp(synonyms[i].word, word.text) == 0)
            guess = synonyms[i].keyword;
    }
    if (guess)
        return flow_place_fail(word.place, err, "there is no statement '%s' (did you mean %s?)",
                               word.text, guess);
    if (mistake->kind == T_OPEN_PARENTHESIS)
        return flow_place_fail(word.place, err, "a call begins with 'run', as in run %s(...)",
                               word.text);
    return flow_place_fail(word.place, err, "there is no statement '%s'", word.text);
}

int fl_explain_syntax_error(const struct fl_tokens *tokens, const char *const *expected,
                            struct xp_error *err)
{
    int index = (int)tokens->file->tokens->len - 1;
    const struct mistake mistake = {
        .tokens = tokens,
        .file = tokens->file,
        .expected = expected,
        .index = index,
        .kind = fl_token_at(tokens->file, index)->kind,
        .text = fl_shown_text(tokens->file, (struct fl_span){ index, index }),
        .place = fl_place_at(tokens->file, index),
    };

    if (mistake.kind == T_FAULT && tokens->fault)
        return flow_place_fail(mistake.place, err, "%s", tokens->fault);
    if (mistake.kind == T_END && open_bracket(&mistake) >= 0)
        return refuse_unclosed(&mistake, err);
    if (is_inner_declaration(&mistake))
        return refuse_inner_declaration(&mistake, err);
    if (is_reserved_word(&mistake))
        return refuse_reserved_word(&mistake, err);
    if (is_unknown_statement(&mistake))
        return refuse_unknown_statement(&mistake, err);
    return refuse_token(&mistake, err);
}
