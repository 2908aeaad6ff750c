#include "flow/language/tokens.h"

#include <string.h>

#include "flow/language/grammar.h"

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

void fl_tokens_init(struct fl_tokens *tokens, struct fl_file *file)
{
    *tokens = (struct fl_tokens){
        .file = file,
        .openers = g_array_new(FALSE, FALSE, sizeof(struct fl_opener)),
        .suspect_brace = -1,
        .previous = T_LINE_END,
        .position = FL_AT_STATEMENT,
        .held = -1,
        .line = 1,
        .column = 1,
    };
    fl_scanner_init(&tokens->scanner, file->text);
}

void fl_tokens_clear(struct fl_tokens *tokens)
{
    fl_scanner_clear(&tokens->scanner);
    g_array_unref(tokens->openers);
}

static int refuse(struct fl_tokens *tokens, const char *cause)
{
    tokens->fault = cause;
    return T_FAULT;
}

/* Brackets */

int fl_closer_of(int kind)
{
    if (kind == T_OPEN_BRACE || kind == T_OPEN_LIST)
        return T_CLOSE_BRACE;
    if (kind == T_OPEN_PARENTHESIS)
        return T_CLOSE_PARENTHESIS;
    return kind == T_OPEN_BRACKET ? T_CLOSE_BRACKET : T_END;
}

static const struct fl_opener *innermost(const struct fl_tokens *tokens)
{
    return &g_array_index(tokens->openers, struct fl_opener, tokens->openers->len - 1);
}

/* The file itself counts as a body. */
static int innermost_kind(const struct fl_tokens *tokens)
{
    if (tokens->openers->len == 0)
        return T_OPEN_BRACE;
    return fl_token_at(tokens->file, innermost(tokens)->token)->kind;
}

static bool is_in_brackets(const struct fl_tokens *tokens)
{
    return innermost_kind(tokens) != T_OPEN_BRACE;
}

static void close_innermost(struct fl_tokens *tokens, const struct fl_token *closer)
{
    const struct fl_opener *opener = innermost(tokens);

    if (!is_in_brackets(tokens)) {
        tokens->position = FL_AT_STATEMENT;
        if (closer->column < opener->indent && tokens->suspect_brace < 0)
            tokens->suspect_brace = opener->token;
    }
    g_array_set_size(tokens->openers, tokens->openers->len - 1);
}

static void pair_brackets(struct fl_tokens *tokens, const struct fl_token *token)
{
    struct fl_opener opener = { (int)tokens->file->tokens->len, tokens->indent };

    if (fl_closer_of(token->kind) != T_END)
        g_array_append_val(tokens->openers, opener);
    else if (tokens->openers->len > 0 && token->kind == fl_closer_of(innermost_kind(tokens)))
        close_innermost(tokens, token);
}

/* Words */

/* What follows the scanner's token on its line. */
static const char *rest_of_line(const struct fl_tokens *tokens)
{
    const char *rest = tokens->file->text + tokens->scanner.end;

    for (;; rest += strlen("\u00a0")) {
        rest += strspn(rest, " \t\f\v");
        if (!g_str_has_prefix(rest, "\u00a0"))
            return rest;
    }
}

static bool starts_with_word(const char *text, const char *word)
{
    size_t length = strspn(text, WORD_CHARACTERS);

    return length == strlen(word) && g_ascii_strncasecmp(text, word, length) == 0;
}

static bool starts_with_name(const char *text)
{
    return (g_ascii_isalpha(*text) || *text == '_') && !starts_with_word(text, "is") &&
           !starts_with_word(text, "isnt");
}

static bool starts_with_assignment(const char *text)
{
    if (*text == '.')
        return !g_ascii_isdigit(text[1]);
    return *text == '=' || (*text && strchr("+-*/", *text) && text[1] == '=');
}

/* Where a name could stand too, what follows the word tells them apart. */
static bool displaces_name(const struct fl_tokens *tokens, int kind)
{
    const char *rest = rest_of_line(tokens);
    int previous = tokens->previous;

    switch (kind) {
    case T_RUN:
        return (previous == T_EQUALS || previous == T_UPDATE || previous == T_RETURN) &&
               starts_with_name(rest);
    case T_SHARED:
        return is_in_brackets(tokens) && starts_with_name(rest);
    case T_IF:
        return previous == T_CATCH;
    case T_WIDTH:
        return previous == T_PARSWITCH &&
               (starts_with_name(rest) || g_ascii_isdigit(*rest) || *rest == '(');
    case T_JOIN:
        return previous == T_PARSWITCH && starts_with_name(rest);
    default:
        return false;
    }
}

static const struct fl_keyword *spelt_keyword(const struct fl_tokens *tokens)
{
    const struct fl_scanner *scanner = &tokens->scanner;

    return fl_keyword_find(tokens->file->text + scanner->start, scanner->end - scanner->start);
}

/* NULL if the scanner's word is a name here. */
static const struct fl_keyword *meant_keyword(const struct fl_tokens *tokens)
{
    const struct fl_keyword *keyword = spelt_keyword(tokens);

    if (!keyword || tokens->position == FL_AFTER_OPERAND)
        return keyword;
    if (tokens->position == FL_AT_STATEMENT)
        return starts_with_assignment(rest_of_line(tokens)) ? NULL : keyword;
    return displaces_name(tokens, keyword->kind) ? keyword : NULL;
}

static int take_name(struct fl_tokens *tokens, struct fl_token *token, int kind)
{
    const char *text = tokens->file->text + token->offset;
    g_autofree char *quoted = kind == T_QUOTED_NAME ? g_strndup(text + 1, token->length - 2) : NULL;
    g_autofree char *unquoted = quoted ? g_strcompress(quoted) : NULL;
    size_t length = unquoted ? strlen(unquoted) : (size_t)token->length;

    if (length > FLOW_LONGEST_NAME)
        return refuse(tokens, "a name may have at most 200 characters");
    token->text = fl_copy_text(tokens->file->arena, unquoted ? unquoted : text, length);
    return kind;
}

/* Braces */

static int take_description(struct fl_tokens *tokens, struct fl_token *token)
{
    const char *text = tokens->file->text;
    const char *lines;

    if (fl_scan_description(&tokens->scanner) == T_FAULT)
        return refuse(tokens, tokens->scanner.fault);
    lines = strchr(text + token->offset, '\n') + 1;
    token->text = fl_copy_text(tokens->file->arena, lines, text + tokens->scanner.start - lines);
    return T_LINES;
}

static int take_brace(struct fl_tokens *tokens, struct fl_token *token)
{
    if (tokens->position == FL_AT_OPERAND || is_in_brackets(tokens))
        return T_OPEN_LIST;
    if (tokens->awaits_description)
        return take_description(tokens, token);
    if (tokens->openers->len == FLOW_MOST_NESTING)
        return refuse(tokens, "statements are nested more than 100 levels deep");
    return T_OPEN_BRACE;
}

/* Line ends */

static bool needs_more(int kind)
{
    return kind == T_OPERATOR || kind == T_SIGN || kind == T_NOT || kind == T_QUESTION ||
           kind == T_COLON || kind == T_DOT || kind == T_DOTS || kind == T_COMMA ||
           kind == T_EQUALS || kind == T_UPDATE;
}

/* Whether no statement could begin with the scanner's token, but one could go on with it. */
static bool continues(const struct fl_tokens *tokens, int kind)
{
    const struct fl_keyword *keyword = kind == T_NAME ? spelt_keyword(tokens) : NULL;

    if (keyword)
        return keyword->continues && !starts_with_assignment(rest_of_line(tokens));
    return kind == T_OPEN_BRACE || kind == T_END;
}

/* Whether a line end before the scanner's token ends a statement. */
static bool line_end_counts(const struct fl_tokens *tokens, int kind)
{
    if (is_in_brackets(tokens) || needs_more(tokens->previous))
        return false;
    return tokens->previous == T_RETURN || !continues(tokens, kind);
}

static int scan_next(struct fl_tokens *tokens)
{
    int kind = tokens->held;

    tokens->held = -1;
    if (kind >= 0 || (kind = fl_scan(&tokens->scanner)) != T_LINE_END)
        return kind;
    while (kind == T_LINE_END)
        kind = fl_scan(&tokens->scanner);
    if (!line_end_counts(tokens, kind))
        return kind;
    tokens->held = kind;
    return T_LINE_END;
}

/* Tokens */

static void count_up_to(struct fl_tokens *tokens, int offset)
{
    for (; tokens->offset < offset; tokens->offset++) {
        char byte = tokens->file->text[tokens->offset];

        tokens->line += byte == '\n';
        tokens->column = byte == '\n' ? 1 : tokens->column + ((byte & 0xc0) != 0x80);
    }
}

/* The end of a line or of the file is placed right after the token before it. */
static struct fl_token locate(struct fl_tokens *tokens, int kind)
{
    struct fl_token token = { .offset = tokens->offset };

    if (kind != T_LINE_END && kind != T_END) {
        token.offset = tokens->scanner.start;
        token.length = tokens->scanner.end - token.offset;
    }
    count_up_to(tokens, token.offset);
    token.line = tokens->line;
    token.column = tokens->column;
    count_up_to(tokens, token.offset + token.length);
    return token;
}

static int kind_in_context(struct fl_tokens *tokens, struct fl_token *token, int kind)
{
    if (kind == T_NAME || kind == T_QUOTED_NAME)
        return take_name(tokens, token, kind);
    if (kind == T_OPEN_BRACE)
        return take_brace(tokens, token);
    return kind == T_FAULT ? refuse(tokens, tokens->scanner.fault) : kind;
}

static enum fl_position position_after(const struct fl_tokens *tokens, int kind)
{
    if (kind == T_SEMICOLON && is_in_brackets(tokens))
        return FL_AT_OPERAND;
    if (kind == T_SEMICOLON || kind == T_LINE_END || kind == T_OPEN_BRACE || kind == T_LINES)
        return FL_AT_STATEMENT;
    return needs_more(kind) || fl_closer_of(kind) != T_END ? FL_AT_OPERAND : FL_AFTER_OPERAND;
}

static void move_past(struct fl_tokens *tokens, const struct fl_token *token,
                      const struct fl_keyword *keyword)
{
    int kind = token->kind;

    if (tokens->previous == T_LINE_END)
        tokens->indent = token->column;
    tokens->previous = kind;
    tokens->position = keyword ? keyword->then : position_after(tokens, kind);
    pair_brackets(tokens, token);
    if (kind == T_ACTIVITY || kind == T_ON || kind == T_OTHERWISE)
        tokens->awaits_description = true;
    else if (kind == T_FROM || kind == T_KIND || tokens->position == FL_AT_STATEMENT)
        tokens->awaits_description = false;
}

int fl_tokens_next(struct fl_tokens *tokens)
{
    int kind = scan_next(tokens);
    struct fl_token token = locate(tokens, kind);
    const struct fl_keyword *keyword = kind == T_NAME ? meant_keyword(tokens) : NULL;

    token.text = keyword ? keyword->word : NULL;
    token.kind = keyword ? keyword->kind : kind_in_context(tokens, &token, kind);
    move_past(tokens, &token, keyword);
    g_array_append_val(tokens->file->tokens, token);
    return token.kind;
}
