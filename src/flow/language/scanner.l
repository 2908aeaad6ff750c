/* The tokens of a flow. Those of an expression begin and end where ClassAds' do, which then judge
 * what is in them. */
%top{
#include "flow/language/grammar.h"
#include "flow/language/scanner.h"
}

%option reentrant prefix="fl_flex_" extra-type="struct fl_scanner *"
%option 8bit case-insensitive never-interactive nodefault warn
%option noyywrap noinput nounput noyyalloc noyyrealloc noyyfree

%{
#define YY_DECL static int scan(yyscan_t yyscanner)
#define YY_USER_ACTION yyextra->start = yyextra->end; yyextra->end += yyleng;
#define KEEP_THROUGH(character)                                                                    \
    do {                                                                                           \
        int kept = (int)(strchr(yytext, character) - yytext) + 1;                                  \
                                                                                                   \
        yyless(kept);                                                                              \
        yyextra->end = yyextra->start + kept;                                                      \
    } while (0)

#define BAD(cause) (yyextra->fault = (cause), T_FAULT)
%}

%x BEFORE_LINES LINES

BLANK    [ \t\f\v]|\xc2\xa0
COMMENT  ("#"|"//").*
BLOCK    "/*"([^*]|\*+[^*/])*\*+"/"
WORD     [a-z_][a-z0-9_]*
DECIMAL  [0-9]+|[0-9]*\.[0-9]+
NUMBER   {DECIMAL}(e[-+]?[0-9]+)?

%%

{BLANK}+ |
{COMMENT} |
{BLOCK}     ;
"/*"        return BAD("this comment is never closed");
\n          return T_LINE_END;

true|false|undefined|error return T_CONSTANT;
is|isnt     return T_OPERATOR;
{WORD}      return T_NAME;

{NUMBER}            return T_CONSTANT;
{DECIMAL}[smhd]     return T_TIME;
{NUMBER}{WORD}      return BAD("a number takes no unit, except s, m, h or d in an estimate");
[0-9]+\.[^.0-9]     return BAD("a decimal point needs a digit after it");

\"([^"\\\n]|\\.)*\" return T_STRING;
\"                  return BAD("this string is not closed on its line");
'([^'\\\n]|\\.)*'   return T_QUOTED_NAME;
'                   return BAD("this quoted name is not closed on its line");

"=?="|"=!="|"=="|"!="|"<="|">="|"<<"|">>"|">>>"|"||"|"&&"|"?:"|[<>*/%|^&] return T_OPERATOR;
[-+]        return T_SIGN;
[!~]        return T_NOT;
[-+*/]=     return T_UPDATE;
"="         return T_EQUALS;
"?"         return T_QUESTION;
":"         return T_COLON;
".."        return T_DOTS;
"."         return T_DOT;
","         return T_COMMA;
";"         return T_SEMICOLON;
"("         return T_OPEN_PARENTHESIS;
")"         return T_CLOSE_PARENTHESIS;
"["         return T_OPEN_BRACKET;
"]"         return T_CLOSE_BRACKET;
"{"         return T_OPEN_BRACE;
"}"         return T_CLOSE_BRACE;

\xe2\x80[\x98\x99\x9c\x9d] return BAD("a curly quote stands where a plain \" belongs");
[\xc0-\xff][\x80-\xbf]* |
.           return BAD(NULL);

<BEFORE_LINES>{
    {BLANK}+|{COMMENT} ;
    \n      BEGIN(LINES);
    .       return BAD("a description begins on the line after its '{'");
}

 /* Of two rules that match a whole line, the first is taken. */
<LINES>{
    {BLANK}*"}"{BLANK}*({COMMENT}|(on|otherwise)([^a-z0-9_\n].*)?)? {
        KEEP_THROUGH('}');
        BEGIN(INITIAL);
        return T_LINES;
    }
    .+|\n   ;
}

<BEFORE_LINES,LINES><<EOF>> {
    return BAD("this description is never closed; it ends at a line that holds only '}'");
}
<INITIAL><<EOF>> return T_END;

%%

void *fl_flex_alloc(yy_size_t size, G_GNUC_UNUSED yyscan_t scanner)
{
    return g_malloc(size);
}

void *fl_flex_realloc(void *memory, yy_size_t size, G_GNUC_UNUSED yyscan_t scanner)
{
    return g_realloc(memory, size);
}

void fl_flex_free(void *memory, G_GNUC_UNUSED yyscan_t scanner)
{
    g_free(memory);
}

void fl_scanner_init(struct fl_scanner *scanner, const char *text)
{
    *scanner = (struct fl_scanner){ 0 };
    fl_flex_lex_init_extra(scanner, &scanner->flex);
    fl_flex__scan_string(text, scanner->flex);
}

void fl_scanner_clear(struct fl_scanner *scanner)
{
    fl_flex_lex_destroy(scanner->flex);
}

int fl_scan(struct fl_scanner *scanner)
{
    return scan(scanner->flex);
}

int fl_scan_description(struct fl_scanner *scanner)
{
    struct yyguts_t *yyg = scanner->flex; /* the name by which BEGIN knows the scanner */

    BEGIN(BEFORE_LINES);
    return scan(scanner->flex);
}
