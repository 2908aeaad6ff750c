/* The grammar of flows. It builds the tree of tree.h, in which no name is bound yet.
 *
 * An expression only gets its shape here, which tells where it ends and what each name in it is.
 * Precedence is left to ClassAds, which parse its text afterwards. */
%require "3.6"
%define api.pure full
%define api.prefix {fl_}
%define api.header.include {"flow/language/grammar.h"}
%define api.location.type {struct fl_span}
%define api.value.type union
%define api.token.prefix {T_}
%define api.token.raw
%define parse.error custom
%define parse.lac full
%locations
%param {struct fl_tokens *tokens}
%parse-param {struct fl_file *file} {struct xp_error *err}
%expect 0

%code requires {
#include "flow/language/tokens.h"
#include "flow/language/tree.h"

struct fl_operands {
    int count;
    int end_of_first;
};
}

%code provides {
/* Fills in the file's tokens, statements and declarations. */
int fl_file_parse(struct fl_file *file, struct xp_error *err);
}

%code {
#include "flow/language/syntax_error.h"

/* Syntax errors have a reporter of their own, so this is called only when the stack is full. */
#undef yyerror
#define yyerror(span, tokens, file, err, message)                                                  \
    flow_place_fail(fl_place_at(file, (span)->first), err,                                         \
                    "the expression is nested more than 1000 levels deep")
#define YYMAXDEPTH (10 * CLASSAD_MAX_DEPTH)

/* An empty rule lies between two tokens. */
#define YYLLOC_DEFAULT(whole, parts, count)                                                        \
    ((whole) = (struct fl_span){ (count) ? YYRHSLOC(parts, 1).first : YYRHSLOC(parts, 0).last + 1, \
                                 YYRHSLOC(parts, count).last })

#define SPAN(from, to) ((struct fl_span){ (from).first, (to).last })
#define VALUE(expr_) ((struct fl_value){ .expr = (expr_) })
#define NOTHING VALUE(NULL)

#define MUST(result) do { if ((result) < 0) YYABORT; } while (0)
#define ONCE(is_given, keyword)                                                                    \
    MUST((is_given) ? flow_place_fail(fl_place_at(file, keyword), err, "'%s' is given twice",      \
                                      fl_token_at(file, keyword)->text)                            \
                    : 0)

/* The value of a token is its index. */
static int fl_lex(FL_STYPE *value, FL_LTYPE *span, struct fl_tokens *tokens)
{
    int index = (int)tokens->file->tokens->len;

    value->T_NAME = index;
    *span = (struct fl_span){ index, index };
    return fl_tokens_next(tokens);
}

static struct fl_token *mark(struct fl_file *file, int index, enum fl_role role, int partner)
{
    struct fl_token *token = fl_token_at(file, index);

    token->role = role;
    token->partner = partner;
    return token;
}

static struct flow_statement *controller(struct fl_file *file, enum flow_kind kind,
                                         struct fl_span heading, struct flow_expr *value,
                                         struct flow_statement *body)
{
    return fl_adopt(file, fl_statement_new(file, kind, heading, VALUE(value)), body);
}

static struct flow_statement *as_switch(struct fl_file *file, struct flow_statement *cases,
                                        struct fl_span heading, struct flow_expr *subject)
{
    cases->kind = FLOW_SWITCH;
    cases->value = subject;
    return fl_head(file, cases, heading);
}

static void add_entry(struct fl_file *file, struct fl_catalogue *catalogue,
                      struct flow_expr *condition, struct flow_description description)
{
    fl_add_pointer(file->arena, &catalogue->conditions, condition);
    FL_ADD_VALUE(file->arena, &catalogue->descriptions, description);
}
}

/* A syntax error lists what was expected by these aliases, in this order. */
%token END 0 "the end of the file"
%token <int> NAME "a name" QUOTED_NAME "a quoted name" STRING "a string" CONSTANT "a value"
%token <int> TIME "a time" OPERATOR "an operator" SIGN "a sign" NOT "!" UPDATE "+="
%token <int> EQUALS "=" QUESTION "?" COLON ":" DOT "." DOTS ".." COMMA ","
%token <int> IMPORT "import" PARAM "param" ACTIVITY "activity" CATALOGUE "catalogue"
%token <int> PROCESS "process" ON "on" OTHERWISE "otherwise"
%token <int> OPTION "an option" FROM "from" KIND "kind"
%token <int> VAR "var" SHARED "shared" RUN "run" RETURN "return" THROW "throw" PRINT "print"
%token <int> BREAK "break" CONTINUE "continue" BLOCK "block" PAR "par"
%token <int> SWITCH "switch" PARSWITCH "parswitch" CASE "case" DEFAULT "default"
%token <int> FOR "for" PARFOR "parfor" IN "in" BY "by" WHILE "while" PARWHILE "parwhile"
%token <int> IF "if" ELSE "else" TRY "try" CATCH "catch" FINALLY "finally"
%token <int> WIDTH "width" JOIN "join" ALL "all" ANY "any" WHEN "when"
%token <int> OPEN_PARENTHESIS "(" OPEN_BRACKET "[" OPEN_BRACE "{" OPEN_LIST "a list"
%token <int> LINES "a description" SEMICOLON ";"
%token <int> CLOSE_PARENTHESIS ")" CLOSE_BRACKET "]" CLOSE_BRACE "}"
%token <int> LINE_END "the end of the line" FAULT

%type <int> any_name
%type <char> assigning
%type <enum fl_declaration> declaring
%type <struct flow_activity *> activity activity_head
%type <struct fl_catalogue *> entries
%type <struct flow_description> description
%type <GArray *> parameters some_parameters arguments some_arguments
%type <struct flow_parameter> parameter
%type <struct fl_argument> argument
%type <struct flow_call *> call
%type <struct flow_statement *> body statements statement simple controller cases ifs catches
%type <struct flow_statement *> caught
%type <GPtrArray *> case_values
%type <struct flow_expr *> expr optional_expr fallback guard
%type <struct fl_value> value
%type <struct fl_items> items
%type <struct fl_manner> manner joining
%type <struct fl_operands> operands some_operands

%%

file: item | file end item ;

end: LINE_END | ";" ;

item:
    %empty
  | "import" STRING { MUST(fl_import(file, $2, err)); }
  | "param" NAME "=" expr {
        struct flow_parameter parameter = fl_parameter(file, $2, false, $4);

        FL_ADD_VALUE(file->arena, &file->parameters, parameter);
    }
  | activity                               { (void)$1; }
  | entries "}"                            { (void)$1; }
  | "process" NAME "(" parameters ")" body { fl_process_new(file, $2, $4, $6); }
  | statement                              { fl_adopt(file, file->top, $1); }
  ;

/* Declarations */

activity_head:
    "activity" NAME "(" parameters ")" { $$ = fl_activity_new(file, $2, $4); }
  | activity_head OPTION expr          { $$ = $1; MUST(fl_set_option($$->options, $2, $3, err)); }
  ;

activity:
    activity_head description { $$ = $1; FL_ADD_VALUE(file->arena, &$$->descriptions, $2); }
  | activity_head "kind" NAME {
        $$ = $1;
        $$->kind = fl_token_at(file, $3)->text;
        FL_WHOLE(fl_activity, $$)->kind_place = fl_place_at(file, $3);
    }
  | activity OPTION expr      { $$ = $1; MUST(fl_set_option($$->options, $2, $3, err)); }
  ;

description:
    LINES {
        $$ = (struct flow_description){ .form = FLOW_IN_PLACE,
                                        .source = fl_token_at(file, $1)->text,
                                        .place = fl_place_at(file, $1) };
    }
  | "from" STRING { MUST(fl_description_from(file, $2, &$$, err)); }
  ;

entries:
    "catalogue" NAME "{"            { $$ = fl_catalogue_new(file, $2); }
  | entries end                     { $$ = $1; }
  | entries "on" expr description   { add_entry(file, $$ = $1, $3, $4); }
  | entries "otherwise" description { add_entry(file, $$ = $1, NULL, $3); }
  ;

parameters: %empty { $$ = fl_no_values(file->arena); } | some_parameters ;

some_parameters:
    parameter { $$ = fl_no_values(file->arena); FL_ADD_VALUE(file->arena, &$$, $1); }
  | some_parameters "," parameter { $$ = $1; FL_ADD_VALUE(file->arena, &$$, $3); }
  ;

parameter:
    NAME fallback          { $$ = fl_parameter(file, $1, false, $2); }
  | "shared" NAME fallback { $$ = fl_parameter(file, $2, true, $3); }
  ;

fallback: %empty { $$ = NULL; } | "=" expr { $$ = $2; } ;

/* Statements */

body: "{" statements "}" { $$ = $2; $$->place = fl_place_at(file, $1); } ;

statements:
    %empty                   { $$ = fl_block_new(file); }
  | statement                { $$ = fl_adopt(file, fl_block_new(file), $1); }
  | statements end           { $$ = $1; }
  | statements end statement { $$ = fl_adopt(file, $1, $3); }
  ;

statement: simple | controller ;

simple:
    declaring NAME {
        $$ = fl_with_name(file, fl_statement_new(file, FLOW_SET, @$, NOTHING), $2, $1);
    }
  | declaring NAME "=" value {
        $$ = fl_with_name(file, fl_statement_new(file, FLOW_SET, @$, $4), $2, $1);
    }
  | NAME assigning value {
        $$ = fl_with_name(file, fl_statement_new(file, FLOW_SET, @$, $3), $1, FL_UNDECLARED);
        $$->update = $2;
    }
  | NAME "." any_name assigning value {
        $$ = fl_with_name(file, fl_statement_new(file, FLOW_SET, @$, $5), $1, FL_UNDECLARED);
        $$->member = fl_token_at(file, $3)->text;
        $$->update = $4;
    }
  | call           { $$ = fl_statement_new(file, FLOW_RUN, @$, (struct fl_value){ .call = $1 }); }
  | "return"       { $$ = fl_statement_new(file, FLOW_RETURN, @$, NOTHING); }
  | "return" value { $$ = fl_statement_new(file, FLOW_RETURN, @$, $2); }
  | "throw" expr   { $$ = fl_statement_new(file, FLOW_THROW, @$, VALUE($2)); }
  | "print" expr   { $$ = fl_statement_new(file, FLOW_PRINT, @$, VALUE($2)); }
  | "break"        { $$ = fl_statement_new(file, FLOW_BREAK, @$, NOTHING); }
  | "continue"     { $$ = fl_statement_new(file, FLOW_CONTINUE, @$, NOTHING); }
  ;

declaring: "var" { $$ = FL_VAR; } | "shared" { $$ = FL_SHARED; } ;

assigning: "=" { $$ = 0; } | UPDATE { $$ = file->text[fl_token_at(file, $1)->offset]; } ;

value: expr { $$ = VALUE($1); } | call { $$ = (struct fl_value){ .call = $1 }; } ;

call:
    "run" NAME "(" arguments ")" { $$ = fl_call_new(file, $2, $4); }
  | call OPTION expr             { $$ = $1; MUST(fl_set_option($$->options, $2, $3, err)); }
  ;

arguments: %empty { $$ = fl_no_values(file->arena); } | some_arguments ;

some_arguments:
    argument { $$ = fl_no_values(file->arena); FL_ADD_VALUE(file->arena, &$$, $1); }
  | some_arguments "," argument { $$ = $1; FL_ADD_VALUE(file->arena, &$$, $3); }
  ;

argument:
    expr          { $$ = (struct fl_argument){ .value = $1 }; }
  | NAME "=" expr { $$ = (struct fl_argument){ fl_name_at(file, $1), $3 }; }
  ;

/* Controllers */

controller:
    "block" body      { $$ = fl_head(file, $2, @1); }
  | "par" manner body { $$ = fl_in_parallel(fl_head(file, $3, SPAN(@1, @2)), $2); }
  | "switch" optional_expr cases "}" { $$ = as_switch(file, $3, SPAN(@1, @2), $2); }
  | "parswitch" optional_expr manner cases "}" {
        $$ = fl_in_parallel(as_switch(file, $4, SPAN(@1, @3), $2), $3);
    }
  | "for" NAME "in" items body { $$ = fl_for_new(file, SPAN(@1, @4), $2, $4, $5); }
  | "parfor" NAME "in" items manner body {
        $$ = fl_in_parallel(fl_for_new(file, SPAN(@1, @5), $2, $4, $6), $5);
    }
  | "while" expr body { $$ = controller(file, FLOW_WHILE, SPAN(@1, @2), $2, $3); }
  | "parwhile" expr manner body {
        $$ = fl_in_parallel(controller(file, FLOW_WHILE, SPAN(@1, @3), $2, $4), $3);
    }
  | ifs
  | ifs "else" body { $$ = fl_adopt(file, $1, fl_head(file, $3, @2)); }
  | catches
  | catches "finally" body {
        $$ = fl_adopt(file, $1, fl_head(file, $3, @2));
        $$->has_finally = true;
    }
  ;

manner:
    %empty              { $$ = (struct fl_manner){ .join = FLOW_JOIN_ALL }; }
  | manner "width" expr { ONCE($1.width, $2); $$ = $1; $$.width = $3; }
  | manner "join" joining {
        ONCE($1.has_join, $2);
        $$ = $3;
        $$.has_join = true;
        $$.width = $1.width;
    }
  ;

joining:
    "all"       { $$ = (struct fl_manner){ .join = FLOW_JOIN_ALL }; }
  | "any"       { $$ = (struct fl_manner){ .join = FLOW_JOIN_ANY }; }
  | "when" expr { $$ = (struct fl_manner){ .join = FLOW_JOIN_WHEN, .join_condition = $2 }; }
  ;

items:
    expr                     { $$ = (struct fl_items){ $1, NULL, NULL }; }
  | expr ".." expr           { $$ = (struct fl_items){ $1, $3, NULL }; }
  | expr ".." expr "by" expr { $$ = (struct fl_items){ $1, $3, $5 }; }
  ;

cases:
    "{"       { $$ = fl_block_new(file); }
  | cases end { $$ = $1; }
  | cases "case" case_values body {
        $4->cases = $3;
        $$ = fl_adopt(file, $1, fl_head(file, $4, SPAN(@2, @3)));
    }
  | cases "default" body { $$ = fl_adopt(file, $1, fl_head(file, $3, @2)); }
  ;

case_values:
    expr                 { $$ = fl_no_pointers(file->arena); fl_add_pointer(file->arena, &$$, $1); }
  | case_values "," expr { $$ = $1; fl_add_pointer(file->arena, &$$, $3); }
  ;

ifs:
    "if" expr body {
        $$ = controller(file, FLOW_SWITCH, SPAN(@1, @2), NULL, fl_with_case(file, $3, $2));
    }
  | ifs "else" "if" expr body {
        $$ = fl_adopt(file, $1, fl_head(file, fl_with_case(file, $5, $4), SPAN(@2, @4)));
    }
  ;

catches:
    "try" body     { $$ = controller(file, FLOW_TRY, @1, NULL, $2); }
  | catches caught { $$ = fl_adopt(file, $1, $2); }
  ;

caught:
    "catch" guard body { $$ = fl_head(file, fl_with_case(file, $3, $2), SPAN(@1, @2)); }
  | "catch" NAME guard body {
        $$ = fl_head(file, fl_with_case(file, $4, $3), SPAN(@1, @3));
        fl_with_name(file, $$, $2, FL_UNDECLARED);
    }
  ;

guard: %empty { $$ = NULL; } | "if" expr { $$ = $2; } ;

/* Expressions */

optional_expr: %empty { $$ = NULL; } | expr ;

expr: chain { $$ = fl_expr_new(file, @1); } ;

chain: term | chain infix term ;

infix: OPERATOR | SIGN | "?" ":" | "?" chain ":" ;

term: operand | SIGN term | "!" term ;

operand:
    CONSTANT
  | TIME
  | strings
  | any_name { mark(file, $1, FL_REFERENCE, 0); }
  | NAME "(" operands ")" {
        mark(file, $1, FL_FUNCTION, $3.end_of_first)->argument_count = $3.count;
    }
  | "(" chain ")"
  | OPEN_LIST operands "}" { (void)$2; }
  | "[" members "]" {
        mark(file, $1, FL_RECORD_START, $3);
        mark(file, $3, FL_RECORD_END, $1);
    }
  | operand "." any_name { (void)$3; }
  | operand "[" chain "]"
  ;

strings: STRING | strings STRING ;

any_name: NAME | QUOTED_NAME ;

operands: %empty { $$ = (struct fl_operands){ 0, 0 }; } | some_operands ;

some_operands:
    chain                   { $$ = (struct fl_operands){ 1, @1.last }; }
  | some_operands "," chain { $$ = $1; $$.count++; }
  ;

members: member | members ";" member ;

member: %empty | any_name "=" chain { mark(file, $1, FL_MEMBER, @3.last); } ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, struct fl_tokens *tokens,
                                 G_GNUC_UNUSED struct fl_file *file, struct xp_error *err)
{
    yysymbol_kind_t kinds[YYNTOKENS];
    const char *expected[FL_TOKEN_KINDS] = { 0 };
    int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);

    for (int i = 0; i < count; i++)
        expected[kinds[i]] = yysymbol_name(kinds[i]);
    fl_explain_syntax_error(tokens, expected, err);
    return 0;
}

int fl_file_parse(struct fl_file *file, struct xp_error *err)
{
    struct fl_tokens tokens;
    int rc;

    file->top = fl_block_new(file);
    file->top->place = (struct flow_place){ file->name, 1, 1 };
    fl_tokens_init(&tokens, file);
    rc = fl_parse(&tokens, file, err) == 0 ? 0 : -1;
    fl_tokens_clear(&tokens);
    return rc;
}
