/* The tokens of both syntaxes, which differ only in their strings, and of JDL. Text that is no
 * token is returned as FAULT, since the reader of old ads may never get that far.
 *
 * Flex scans a copy of the text, so actions may decode a token in place. */
%top{
#include "classad/grammar.h"
#include "classad/meter.h"
#include "classad/quote.h"

#define YYSTYPE CA_STYPE
#define YYLTYPE CA_LTYPE
}

%option reentrant bison-bridge bison-locations prefix="ca_" extra-type="struct ca_parser *"
%option 8bit case-insensitive never-interactive nodefault warn
%option noyywrap noinput nounput noyyalloc noyyrealloc noyyfree

%{
#define YY_DECL static int scan(YYSTYPE *yylval_param, YYLTYPE *yylloc_param, yyscan_t yyscanner)
#define YY_USER_ACTION yylloc->start = yylloc->end; yylloc->end += yyleng;
#define KEEP_ONLY(count) do { yyless(count); yylloc->end = yylloc->start + yyleng; } while (0)

#define OPERATOR(token, which) (yylval->op = CA_OP_##which, token)
#define CONSTANT(value) (yylval->expr = ca_expr_literal(value), LITERAL)
#define BAD(cause) (yyextra->token_fault = (cause), FAULT)

/* After an operand, a minus sign subtracts; elsewhere it is part of the number. */
#define SPLIT_SIGN()                                                                               \
    if (yytext[0] == '-' && ends_operand(yyextra->token)) {                                        \
        KEEP_ONLY(1);                                                                              \
        return '-';                                                                                \
    }

static const char nul_escape[] = "a string cannot hold the character \\0";

static bool ends_operand(int token)
{
    return token == LITERAL || token == NAME || token == ')' || token == ']' || token == '}';
}

static int name(struct ca_parser *parser, YYSTYPE *symbol, const char *text)
{
    symbol->name = parser->computed ? ca_name_intern_computed(text) : ca_name_intern_parsed(text);
    if (symbol->name)
        return NAME;
    parser->token_fault = "you have passed the limit on new attribute names, with one";
    return FAULT;
}

/* Where the old-syntax string that opens at text closes; 0 if it does not. An escaped quote
 * closes it too if it ends the line, so that "C:\dir\" is a path. */
static size_t old_string_end(const char *text, size_t length)
{
    for (size_t i = 1; i < length; i++) {
        bool ends_line = i + 1 == length || text[i + 1] == '\n' || text[i + 1] == '\r';

        if (text[i] == '"' && (text[i - 1] != '\\' || ends_line))
            return i + 1;
    }
    return 0;
}
%}

%s NEW OLD JDL
%x OLD_NAME

SPACE    [ \t\r\n\f\v]
BLOCK    "/*"([^*]|\*+[^*/])*\*+"/"
DIGITS   [0-9]+
EXPONENT e[-+]?{DIGITS}
INTEGER  -?(0|[1-9][0-9]*)|-0[0-7]+
STRING   \"([^"\\]|\\(.|\n))*\"
QUOTED   '([^'\\]|\\(.|\n))*'
REAL     -?([0-9]*\.{DIGITS}{EXPONENT}?|{DIGITS}{EXPONENT})

%%

 /* The name of an old attribute is all that stands before the =, be it a keyword or several words.
  * A comparison is refused, since it means that an expression was given for an ad; so is a name
  * that may hide an invisible character. */
<OLD_NAME>{SPACE}+ ;
<OLD_NAME>['=]  KEEP_ONLY(0); BEGIN(OLD);
<OLD_NAME>[^'=[:space:]][^=]* {
    BEGIN(OLD);
    if (strchr("<>!", yytext[yyleng - 1]))
        return BAD(NULL);
    if (!g_str_is_ascii(yytext))
        return BAD("a name that is not plain ASCII needs single quotes");
    return name(yyextra, yylval, g_strchomp(yytext));
}

\xc2\xa0 ; /* the no-break space of text pasted from a web page */
{SPACE}+ |
"//".* |
{BLOCK}     ;
"/*"        return BAD("unclosed comment");

 /* JDL has one more kind of comment, allows a comma after a list's last member, and does not join
  * strings, which would hide a missing comma. */
<JDL>"#".* ;
<JDL>","/({SPACE}|("#"|"//").*\n|{BLOCK})*"}" ;
<JDL>{STRING} {
    gssize length;

    if (strchr(yytext, '\n'))
        yyextra->long_string = *yylloc;
    length = ca_unquote_new(yytext);
    return length < 0 ? BAD(nul_escape) : CONSTANT(ca_string(yytext, length));
}

true        return CONSTANT(ca_bool(true));
false       return CONSTANT(ca_bool(false));
undefined   return CONSTANT(ca_undefined());
error       return CONSTANT(ca_error());

"=?="|is    return OPERATOR(EQUALITY, IS);
"=!="|isnt  return OPERATOR(EQUALITY, ISNT);
"=="        return OPERATOR(EQUALITY, EQUAL);
"!="        return OPERATOR(EQUALITY, UNEQUAL);
"<"         return OPERATOR(ORDER, LESS);
"<="        return OPERATOR(ORDER, LESS_EQUAL);
">"         return OPERATOR(ORDER, GREATER);
">="        return OPERATOR(ORDER, GREATER_EQUAL);
"<<"        return OPERATOR(SHIFT, SHIFT_LEFT);
">>"        return OPERATOR(SHIFT, SHIFT_RIGHT);
">>>"       return OPERATOR(SHIFT, SHIFT_RIGHT_UNSIGNED);
"*"         return OPERATOR(PRODUCT, MULTIPLY);
"/"         return OPERATOR(PRODUCT, DIVIDE);
"%"         return OPERATOR(PRODUCT, REMAINDER);
"||"        return OR;
"&&"        return AND;
"?:"        return ELVIS;
[-+!~|^&?:=.,;()\[\]{}] return yytext[0];

[a-z_][a-z0-9_]* return name(yyextra, yylval, yytext);

{INTEGER} {
    gint64 integer;

    SPLIT_SIGN();
    errno = 0;
    integer = g_ascii_strtoll(yytext, NULL, 10);
    if (errno == ERANGE) /* a success may leave any other */
        return BAD("the integer does not fit in 64 bits");
    return CONSTANT(ca_int(integer));
}
{REAL} {
    SPLIT_SIGN();
    return CONSTANT(ca_real(g_ascii_strtod(yytext, NULL)));
}
-?0{DIGITS}                 SPLIT_SIGN(); return BAD("an integer cannot start with 0");
-?0x                        SPLIT_SIGN(); return BAD("numbers cannot be hexadecimal");
-?{DIGITS}\.                SPLIT_SIGN(); return BAD("a decimal point needs a digit after it");
-?([0-9]*\.)?{DIGITS}e[-+]? SPLIT_SIGN(); return BAD("an exponent needs digits");

<NEW>{STRING}({SPACE}*{STRING})* {
    gssize length = ca_unquote_new(yytext);

    return length < 0 ? BAD(nul_escape) : CONSTANT(ca_string(yytext, length));
}
<OLD>\"([^"]|\\\")*\" {
    size_t end = old_string_end(yyextra->text + yylloc->start, yyextra->length - yylloc->start);

    if (end == 0)
        return BAD("unclosed string (\\\" closes one only at the very end of a line)");
    KEEP_ONLY(end);
    return CONSTANT(ca_string(yytext, ca_unquote_old(yytext, yyleng)));
}
\"          return BAD("unclosed string");

{QUOTED}({SPACE}*{QUOTED})* {
    return ca_unquote_new(yytext) < 0 ? BAD(nul_escape) : name(yyextra, yylval, yytext);
}
'           return BAD("unclosed quoted name");

\xe2\x80[\x98\x99\x9c\x9d] return BAD("a curly quote stands where a plain \" belongs");
[\xc0-\xff][\x80-\xbf]* |
.           return BAD(NULL);

<<EOF>> {
    yylloc->start = yylloc->end;
    return CA_EOF;
}

%%

void *ca_alloc(yy_size_t size, G_GNUC_UNUSED yyscan_t scanner)
{
    return g_malloc(size);
}

void *ca_realloc(void *memory, yy_size_t size, G_GNUC_UNUSED yyscan_t scanner)
{
    return g_realloc(memory, size);
}

void ca_free(void *memory, G_GNUC_UNUSED yyscan_t scanner)
{
    g_free(memory);
}

/* The first token tells the grammar what to parse. */
int ca_lex(CA_STYPE *value, CA_LTYPE *span, void *scanner)
{
    static const int first_tokens[] = {
        [CA_GOAL_EXPRESSION] = GOAL_EXPRESSION, [CA_GOAL_PREFIX] = GOAL_PREFIX,
        [CA_GOAL_OLD_LINE] = GOAL_OLD_LINE,     [CA_GOAL_AD] = GOAL_AD,
        [CA_GOAL_ADS] = GOAL_ADS,               [CA_GOAL_JDL] = GOAL_JDL,
    };
    struct ca_parser *parser = ca_get_extra(scanner);

    parser->previous_span = parser->span;
    if (parser->token == CA_EMPTY)
        parser->token = first_tokens[parser->goal];
    else
        parser->token = scan(value, &parser->span, scanner);
    *span = parser->span;
    return parser->token;
}

bool ca_parser_run(struct ca_parser *parser)
{
    struct yyguts_t *yyg; /* the name by which BEGIN knows the scanner */
    yyscan_t scanner;
    bool parsed;

    if (parser->length > CLASSAD_MAX_TEXT) {
        parser->cause = "the text is longer than 1 GiB";
        return false;
    }
    classad_meter.work += 2 * (int64_t)parser->length;
    ca_lex_init_extra(parser, &scanner);
    yyg = scanner;
    BEGIN(parser->goal == CA_GOAL_OLD_LINE ? OLD_NAME
          : parser->goal == CA_GOAL_JDL    ? JDL
          : parser->old_strings            ? OLD
                                           : NEW);
    ca__scan_bytes(parser->text, (int)parser->length, scanner);
    parser->token = CA_EMPTY;
    parsed = ca_parse(parser, scanner) == 0;
    ca_lex_destroy(scanner);
    return parsed;
}
