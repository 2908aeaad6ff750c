/* The grammar of ClassAds. The scanner's first token picks one of the goals in parser.h. */
%require "3.6"
%define api.pure full
%define api.prefix {ca_}
%define api.header.include {"classad/grammar.h"}
%define api.location.type {struct ca_span}
%define api.value.union.name ca_symbol
%define parse.error custom
%locations
%parse-param {struct ca_parser *parser}
%param {void *scanner}
%expect 0

%code requires {
#include "classad/parser.h"
}

%code provides {
int ca_lex(CA_STYPE *value, CA_LTYPE *span, void *scanner);
}

%code {
#include "classad/function.h"

/* Syntax errors have a reporter of their own, so this is called only when the stack is full. */
#undef yyerror
#define yyerror(span, parser, scanner, message) blame(parser, *(span), ca_too_deep)
#define YYMAXDEPTH (10 * CLASSAD_MAX_DEPTH)

#define YYLLOC_DEFAULT(whole, parts, count)                                                        \
    ((whole) = (struct ca_span){ YYRHSLOC(parts, (count) > 0).start, YYRHSLOC(parts, count).end })

#define REFUSE(span, cause) do { blame(parser, span, cause); YYABORT; } while (0)

/* Ends every action that makes a tree deeper. */
#define LIMIT_DEPTH(expr, span)                                                                    \
    if ((expr)->depth > CLASSAD_MAX_DEPTH) {                                                       \
        classad_expr_unref(expr);                                                                  \
        REFUSE(span, ca_too_deep);                                                                 \
    }

static void blame(struct ca_parser *parser, struct ca_span place, const char *cause)
{
    parser->place = place;
    parser->cause = cause;
}

static struct classad_expr *add(struct classad_expr *expr, struct classad_expr *operand)
{
    return ca_expr_append(expr, CA_OP_NONE, operand);
}

static struct classad_expr *noted(struct ca_parser *parser, struct classad_expr *member,
                                  struct ca_span span)
{
    if (parser->note)
        parser->note(parser->context, member, span, NULL);
    return member;
}

static struct classad *put(struct ca_parser *parser, struct classad *ad, const struct ca_name *name,
                           struct classad_expr *value, struct ca_span span)
{
    if (parser->note)
        parser->note(parser->context, value, span, ca_ad_find(ad, name->key));
    ca_ad_put(ad, name, value);
    return ad;
}

static struct classad_expr *unary(enum ca_op op, struct classad_expr *operand)
{
    return ca_expr_append(ca_expr_new(CA_UNARY), op, operand);
}
}

%union {
    struct classad_expr *expr;
    struct classad *ad;
    const struct ca_name *name;
    enum ca_op op;
}

%token GOAL_EXPRESSION GOAL_PREFIX GOAL_OLD_LINE GOAL_AD GOAL_ADS GOAL_JDL FAULT
%token OR AND ELVIS
%token <op> EQUALITY ORDER SHIFT PRODUCT
%token <expr> LITERAL
%token <name> NAME

%type <expr> expr operation primary members arguments optional_arguments
%type <ad> ad attributes jdl

%destructor { classad_expr_unref($$); } <expr>
%destructor { classad_unref($$); } <ad>

%right '?' ':'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left EQUALITY
%left ORDER
%left SHIFT
%left '+' '-'
%left PRODUCT
%precedence UNARY
%left ELVIS
%precedence '.' '['

%%

/* Where a goal accepts early, it ignores whatever follows a complete expression. */
goal:
    GOAL_EXPRESSION expr        { parser->expr = $2; }
  | GOAL_PREFIX expr            { parser->expr = $2; YYACCEPT; }
  | GOAL_OLD_LINE NAME '=' expr { ca_ad_put(parser->ad, $2, $4); YYACCEPT; }
  | GOAL_AD ad                  { parser->ad = $2; }
  | GOAL_ADS ads
  | GOAL_ADS '{' ads '}'
  | GOAL_JDL jdl                { parser->ad = $2; }
  ;

jdl:
    ad
  | ad semicolons         { $$ = $1; }
  | attributes
  | attributes semicolons { $$ = $1; }
  ;

ads:
    %empty
  | ads ad     { g_ptr_array_add(parser->ads, $2); }
  | ads ad ',' { g_ptr_array_add(parser->ads, $2); }
  ;

ad:
    '[' ']'                       { $$ = classad_new(); }
  | '[' attributes ']'            { $$ = $2; }
  | '[' attributes semicolons ']' { $$ = $2; }
  ;

attributes:
    NAME '=' expr                       { $$ = put(parser, classad_new(), $1, $3, @3); }
  | semicolons NAME '=' expr            { $$ = put(parser, classad_new(), $2, $4, @4); }
  | attributes semicolons NAME '=' expr { $$ = put(parser, $1, $3, $5, @5); }
  ;

semicolons: ';' | semicolons ';' ;

expr:
    primary   { $$ = $1; LIMIT_DEPTH($$, @$); }
  | operation { $$ = $1; LIMIT_DEPTH($$, @$); }
  ;

operation:
    expr '?' expr ':' expr { $$ = add(add(add(ca_expr_new(CA_CONDITIONAL), $1), $3), $5); }
  | expr '?' ':' expr      { $$ = add(add(ca_expr_new(CA_CONDITIONAL), $1), $4); }
  | expr OR expr           { $$ = ca_expr_binary($1, CA_OP_OR, $3); }
  | expr AND expr          { $$ = ca_expr_binary($1, CA_OP_AND, $3); }
  | expr '|' expr          { $$ = ca_expr_binary($1, CA_OP_BIT_OR, $3); }
  | expr '^' expr          { $$ = ca_expr_binary($1, CA_OP_BIT_XOR, $3); }
  | expr '&' expr          { $$ = ca_expr_binary($1, CA_OP_BIT_AND, $3); }
  | expr EQUALITY expr     { $$ = ca_expr_binary($1, $2, $3); }
  | expr ORDER expr        { $$ = ca_expr_binary($1, $2, $3); }
  | expr SHIFT expr        { $$ = ca_expr_binary($1, $2, $3); }
  | expr '+' expr          { $$ = ca_expr_binary($1, CA_OP_ADD, $3); }
  | expr '-' expr          { $$ = ca_expr_binary($1, CA_OP_SUBTRACT, $3); }
  | expr PRODUCT expr      { $$ = ca_expr_binary($1, $2, $3); }
  | expr ELVIS expr {
        bool needs_parentheses = $3->kind == CA_UNARY;

        $$ = ca_expr_binary($1, CA_OP_ELVIS, $3);
        if (needs_parentheses) {
            classad_expr_unref($$);
            REFUSE(@3, "?: binds most tightly and needs parentheses around the operand");
        }
    }
  | '+' expr %prec UNARY   { $$ = unary(CA_OP_PLUS, $2); }
  | '-' expr %prec UNARY   { $$ = unary(CA_OP_MINUS, $2); }
  | '!' expr %prec UNARY   { $$ = unary(CA_OP_NOT, $2); }
  | '~' expr %prec UNARY   { $$ = unary(CA_OP_BIT_NOT, $2); }
  | expr '.' NAME          { $$ = add(ca_expr_named(CA_SELECT, $3), $1); }
  | expr '[' expr ']'      { $$ = add(add(ca_expr_new(CA_SUBSCRIPT), $1), $3); }
  ;

primary:
    LITERAL
  | NAME            { $$ = ca_expr_named(CA_REFERENCE, $1); }
  | '.' NAME        { $$ = ca_expr_named(CA_ABSOLUTE, $2); }
  | '(' expr ')'    { $$ = add(ca_expr_new(CA_PARENTHESES), $2); }
  | '{' '}'         { $$ = ca_expr_new(CA_LIST); }
  | '{' members '}' { $$ = $2; }
  | ad              { $$ = ca_expr_record($1); }
  | NAME '(' optional_arguments ')' {
        const char *cause = NULL;

        if (!($$ = ca_call_compile($1, $3, &cause)))
            REFUSE(@$, cause);
    }
  ;

members:
    expr             { $$ = add(ca_expr_new(CA_LIST), noted(parser, $1, @1)); }
  | members ',' expr { $$ = add($1, noted(parser, $3, @3)); }
  ;

arguments:
    expr               { $$ = add(ca_expr_new(CA_CALL), $1); }
  | arguments ',' expr { $$ = add($1, $3); }
  | arguments ';' expr { $$ = add($1, $3); }
  ;

optional_arguments:
    %empty { $$ = ca_expr_new(CA_CALL); }
  | arguments
  ;

%%

/* The one thing, of all that could come next, that the user most likely left out. */
static const char *likeliest_missing(const yypcontext_t *context)
{
    static const struct {
        int token;
        const char *words;
    } choices[] = {
        { LITERAL, "a value" }, { ')', "')'" },     { '}', "'}'" }, { ']', "']'" },
        { ':', "':'" },         { NAME, "a name" }, { '=', "'='" }, { '[', "'['" },
        { CA_EOF, "the end" },
    };
    yysymbol_kind_t expected[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, expected, YYNTOKENS);

    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        for (int j = 0; j < count; j++) {
            if (expected[j] == YYTRANSLATE(choices[i].token))
                return choices[i].words;
        }
    }
    return "something";
}

static int yyreport_syntax_error(const yypcontext_t *context, struct ca_parser *parser,
                                 G_GNUC_UNUSED void *scanner)
{
    blame(parser, *yypcontext_location(context),
          parser->token == FAULT ? parser->token_fault : NULL);
    parser->missing = likeliest_missing(context);
    return 0;
}
