/* Text to expressions and ads, and the wording of syntax errors. */
#include <string.h>

#include "base/text.h"
#include "classad/inspect.h"
#include "classad/json.h"
#include "classad/parser.h"
#include "classad/plain.h"

enum { SHOWN_TOKEN_LENGTH = 40 };

const char ca_too_deep[] = "the expression is nested more than 1000 levels deep";

static const char blanks[] = " \t\r\n\f\v";

/* What people write for what they mean. */
static const struct {
    const char *token;
    const char *advice;
} slips[] = {
    { "=", "; write == to compare" },
    { "and", "; write &&" },
    { "or", "; write ||" },
};

static char *show_token(const struct ca_parser *parser, struct ca_span span)
{
    g_autofree char *token =
        g_strndup(parser->text + span.start, MIN(span.end - span.start, SHOWN_TOKEN_LENGTH));

    return xp_shown_line(token);
}

static const char *advice_for(const struct ca_parser *parser, const char *token)
{
    size_t start = parser->place.start;

    if (strcmp(token, "#") == 0) /* the old syntax is that of submit files and settings */
        return parser->old_strings ? "; a comment needs a line of its own"
                                   : "; a comment starts with //";
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        if (g_ascii_strcasecmp(slips[i].token, token) == 0)
            return slips[i].advice;
    }
    if (start > 0 && g_ascii_isdigit(parser->text[start - 1]) && g_ascii_isalpha(token[0]))
        return "; numbers take no units";
    return "";
}

static void explain_stray_token(const struct ca_parser *parser, size_t column, struct xp_error *err)
{
    g_autofree char *token = show_token(parser, parser->place);
    g_autofree char *previous = show_token(parser, parser->previous_span);

    if (*token == ' ') /* as it is shown; no token begins with a blank */
        xp_fail(err, "unexpected control character at column %zu", column);
    else if (*token)
        xp_fail(err, "unexpected '%s' at column %zu%s", token, column, advice_for(parser, token));
    else if (*previous)
        xp_fail(err, "%s is missing after '%s' at column %zu", parser->missing, previous, column);
    else
        xp_fail(err, "the %s is empty", parser->goal == CA_GOAL_AD ? "ad" : "expression");
}

size_t ca_parser_explain(const struct ca_parser *parser, struct xp_error *err)
{
    bool at_end = parser->place.start == parser->length;
    size_t offset = at_end ? parser->previous_span.start : parser->place.start;
    size_t line = 1;
    size_t column = 1;

    for (size_t i = 0; i < offset; i++) {
        bool continues_character = (parser->text[i] & 0xc0) == 0x80;

        line += parser->text[i] == '\n';
        column = parser->text[i] == '\n' ? 1 : column + !continues_character;
    }
    if (parser->cause)
        xp_fail(err, "%s at column %zu", parser->cause, column);
    else
        explain_stray_token(parser, column, err);
    return line;
}

static struct ca_parser parser_for(enum ca_goal goal, const char *text)
{
    return (struct ca_parser){ .goal = goal, .text = text, .length = strlen(text) };
}

struct classad_expr *classad_expr_parse(const char *text, enum classad_syntax syntax,
                                        struct xp_error *err)
{
    struct ca_parser parser = parser_for(CA_GOAL_EXPRESSION, text);
    size_t line;

    if (syntax == CLASSAD_JSON)
        return ca_json_parse_expr(text, err);
    parser.old_strings = syntax == CLASSAD_OLD;
    if (ca_parser_run(&parser))
        return parser.expr;
    classad_expr_unref(parser.expr);
    line = ca_parser_explain(&parser, err);
    if (line > 1)
        xp_wrap(err, "line %zu", line);
    return NULL;
}

const char *classad_syntax_fault(const char *text, size_t *offset)
{
    struct ca_parser parser = parser_for(CA_GOAL_EXPRESSION, text);
    bool parses = ca_parser_run(&parser);

    classad_expr_unref(parser.expr);
    *offset = parser.place.start;
    if (parses)
        return NULL;
    return parser.cause ? parser.cause : "the expression cannot go on with this";
}

/* New syntax */

static int run_new(struct ca_parser *parser, struct xp_error *err)
{
    return ca_parser_run(parser) ? 0 : xp_wrap(err, "%zu", ca_parser_explain(parser, err));
}

static struct classad *parse_new_ad(const char *text, struct xp_error *err)
{
    struct classad *plain = ca_parse_plain(text);
    struct ca_parser parser;

    if (plain)
        return plain;
    parser = parser_for(CA_GOAL_AD, text);
    if (run_new(&parser, err) == 0)
        return parser.ad;
    classad_unref(parser.ad);
    return NULL;
}

static int parse_new_ads(const char *text, GPtrArray *ads, struct xp_error *err)
{
    struct ca_parser parser = parser_for(CA_GOAL_ADS, text);

    parser.ads = ads;
    return run_new(&parser, err);
}

/* Old syntax */

struct lines {
    const char *rest;
    char line_end;
    size_t number;
    const char *text; /* of the line in hand */
    size_t length;    /* without its end */
    char first;       /* its first character that is not blank, or NUL */
};

/* In a file whose lines end in CR alone, all but the first would otherwise be ignored. */
static struct lines lines_of(const char *text)
{
    return (struct lines){ .rest = text, .line_end = strchr(text, '\n') ? '\n' : '\r' };
}

static bool next_line(struct lines *lines)
{
    const char *end = strchrnul(lines->rest, lines->line_end);
    const char *first = lines->rest;

    if (!*lines->rest)
        return false;
    while (first < end && strchr(blanks, *first))
        first++;
    lines->text = lines->rest;
    lines->length = end - lines->text;
    lines->first = first < end ? *first : '\0';
    lines->rest = *end ? end + 1 : end;
    lines->number++;
    return true;
}

static int parse_old_line(struct classad *ad, const struct lines *lines, struct xp_error *err)
{
    struct ca_parser parser = {
        .goal = CA_GOAL_OLD_LINE,
        .text = lines->text,
        .length = lines->length,
        .old_strings = true,
        .ad = ad,
    };
    const char *equals;

    if (lines->first == '\0' || lines->first == '#' || ca_parser_run(&parser))
        return 0;
    equals = memchr(lines->text, '=', lines->length);
    if (!equals || (!parser.cause && lines->text + parser.place.start <= equals))
        return xp_fail(err, "%zu: this line is not of the form NAME = VALUE", lines->number);
    ca_parser_explain(&parser, err);
    return xp_wrap(err, "%zu", lines->number);
}

static struct classad *parse_old_ad(const char *text, struct xp_error *err)
{
    struct classad *ad = classad_new();

    for (struct lines lines = lines_of(text); next_line(&lines);) {
        if (parse_old_line(ad, &lines, err) < 0) {
            classad_unref(ad);
            return NULL;
        }
    }
    return ad;
}

/* A blank line ends an ad, and so does a banner of condor_q or of a history file. */
static bool separates_ads(const struct lines *lines)
{
    return !lines->first || strncmp(lines->text, "***", 3) == 0 ||
           strncmp(lines->text, "--", 2) == 0;
}

static int parse_old_ads(const char *text, GPtrArray *ads, struct xp_error *err)
{
    struct classad *ad = NULL;

    for (struct lines lines = lines_of(text); next_line(&lines);) {
        if (separates_ads(&lines)) {
            ad = NULL;
        } else if (lines.first != '#') {
            if (!ad)
                g_ptr_array_add(ads, ad = classad_new());
            if (parse_old_line(ad, &lines, err) < 0)
                return -1;
        }
    }
    return 0;
}

/* Any syntax */

static const char *skip_byte_order_mark(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

struct classad *classad_parse(const char *text, enum classad_syntax syntax, struct xp_error *err)
{
    text = skip_byte_order_mark(text);
    if (syntax == CLASSAD_JSON)
        return ca_json_parse_ad(text, err);
    return syntax == CLASSAD_OLD ? parse_old_ad(text, err) : parse_new_ad(text, err);
}

/* JSON and the new syntax use [] and {} the other way round. "[ ]" is an empty ad, and the same
 * with no space an empty JSON array, because that is how each is printed. */
static enum classad_syntax syntax_of(const char *text)
{
    const char *first = text + strspn(text, blanks);
    const char *second = *first ? first + 1 + strspn(first + 1, blanks) : first;

    if (*first == '[')
        return *second == '{' || (*second == ']' && first[1] != ' ') ? CLASSAD_JSON : CLASSAD_NEW;
    if (*first == '{')
        return *second == '[' ? CLASSAD_NEW : CLASSAD_JSON;
    return *first == '/' ? CLASSAD_NEW : CLASSAD_OLD;
}

static void unref_ad(void *ad)
{
    classad_unref(ad);
}

GPtrArray *classad_parse_all(const char *text, const char *origin, struct xp_error *err)
{
    static int (*const parsers[])(const char *, GPtrArray *, struct xp_error *) = {
        [CLASSAD_NEW] = parse_new_ads,
        [CLASSAD_OLD] = parse_old_ads,
        [CLASSAD_JSON] = ca_json_parse_ads,
    };
    GPtrArray *ads = g_ptr_array_new_with_free_func(unref_ad);
    struct xp_error cause;

    text = skip_byte_order_mark(text);
    if (parsers[syntax_of(text)](text, ads, &cause) == 0)
        return ads;
    g_ptr_array_unref(ads);
    xp_fail(err, "%s:%s", origin, cause.text);
    return NULL;
}
