#include "flow/language/expression.h"

#include <string.h>

#include "classad/footprint.h"
#include "classad/inspect.h"
#include "flow/language/grammar.h"
#include "flow/language/names.h"

struct compiler {
    const struct fl_file *file;
    const struct fl_scope *scope;
    enum fl_purpose purpose;
    struct flow_expr *expr;
    GString *text;       /* as it was written */
    GString *code;       /* as ClassAds get it */
    GHashTable *members; /* of the records around the token in hand: the token of each name */
    int records;         /* how many those are */
    int displaced_until; /* up to this token, names are looked up in a function's records */
};

/* Records */

/* The member whose definition follows that token in its record, or else the record's end. */
static int next_member(const struct fl_file *file, int index)
{
    do
        index++;
    while (fl_token_at(file, index)->kind == T_SEMICOLON);
    return index;
}

static int member_called(const struct compiler *compiler, const char *name)
{
    return compiler->members ? GPOINTER_TO_INT(g_hash_table_lookup(compiler->members, name)) : 0;
}

static int enter_record(struct compiler *compiler, int start, struct xp_error *err)
{
    const struct fl_file *file = compiler->file;
    int end = fl_token_at(file, start)->partner;

    compiler->records++;
    if (!compiler->members)
        compiler->members = fl_names_new();
    for (int i = next_member(file, start); i < end;) {
        struct fl_token *member = fl_token_at(file, i);
        int hidden = member_called(compiler, member->text);

        if (hidden > start && hidden < end)
            return fl_refuse_repeated(fl_name_at(file, i), fl_place_at(file, hidden), err);
        member->hidden_member = hidden;
        g_hash_table_insert(compiler->members, (char *)member->text, GINT_TO_POINTER(i));
        i = next_member(file, member->partner);
    }
    return 0;
}

static void leave_record(struct compiler *compiler, int end)
{
    const struct fl_file *file = compiler->file;

    compiler->records--;
    for (int i = next_member(file, fl_token_at(file, end)->partner); i < end;) {
        const struct fl_token *member = fl_token_at(file, i);

        g_hash_table_insert(compiler->members, (char *)member->text,
                            GINT_TO_POINTER(member->hidden_member));
        i = next_member(file, member->partner);
    }
}

/* Within its own definition, a member's name is the variable's. */
static bool names_member(const struct compiler *compiler, int index)
{
    int member = member_called(compiler, fl_token_at(compiler->file, index)->text);

    return member > 0 && (index < member || index > fl_token_at(compiler->file, member)->partner);
}

/* Names */

static bool is_either(const char *name, const char *one, const char *other)
{
    return g_ascii_strcasecmp(name, one) == 0 || g_ascii_strcasecmp(name, other) == 0;
}

static bool is_selected_from(const struct compiler *compiler, int index)
{
    return fl_token_at(compiler->file, index + 1)->kind == T_DOT;
}

/* Whether a name that is no variable means something all the same. */
static bool may_stay_unbound(const struct compiler *compiler, int index)
{
    const char *name = fl_token_at(compiler->file, index)->text;

    if (compiler->purpose == FL_FOR_MATCH || index <= compiler->displaced_until ||
        is_either(name, "CurrentTime", "ServerTime"))
        return true;
    return is_selected_from(compiler, index) &&
           ((compiler->records > 0 && is_either(name, "my", "self")) ||
            (compiler->records > 1 && g_ascii_strcasecmp(name, "parent") == 0));
}

static void copy_token(const struct compiler *compiler, const struct fl_token *token, GString *out)
{
    g_string_append_len(out, compiler->file->text + token->offset, token->length);
}

static bool is_operator_among(const struct fl_file *file, int index, const char *const *operators)
{
    const struct fl_token *token = fl_token_at(file, index);
    g_autofree char *text = g_ascii_strdown(file->text + token->offset, token->length);

    return g_strv_contains(operators, text);
}

/* As in Memory >= memory, which is meant to name the machine's attribute first. */
static bool is_compared_with_itself(const struct compiler *compiler, int index)
{
    static const char *const comparisons[] = { "==",  "!=",  "<",  "<=",   ">", ">=",
                                               "=?=", "=!=", "is", "isnt", NULL };
    static const char *const openings[] = { "(", "&&", "||", NULL };
    const struct fl_file *file = compiler->file;
    struct fl_span span = FL_WHOLE(fl_expr, compiler->expr)->span;

    return index + 2 <= span.last && fl_token_at(file, index + 2)->role == FL_REFERENCE &&
           g_ascii_strcasecmp(fl_token_at(file, index)->text, fl_token_at(file, index + 2)->text) ==
               0 &&
           is_operator_among(file, index + 1, comparisons) &&
           (index == span.first || is_operator_among(file, index - 1, openings));
}

/* A name that is left to the match by mistake gives no error, only a job that never starts. */
static int check_for_match(const struct compiler *compiler, int index, bool is_variable,
                           struct xp_error *err)
{
    const struct fl_scope *scope = compiler->scope;
    struct fl_name name = fl_name_at(compiler->file, index);
    bool is_side = is_selected_from(compiler, index) && is_either(name.text, "my", "target");

    if (is_variable && is_side)
        return flow_place_fail(name.place, err,
                               "'%s' could be the variable or a side of the match; give the "
                               "variable another name",
                               name.text);
    if (is_variable && is_compared_with_itself(compiler, index))
        return flow_place_fail(name.place, err,
                               "this compares the variable '%s' with itself, since names ignore "
                               "case; write TARGET.%s for the machine's",
                               name.text, name.text);
    if (!is_variable && !is_side && scope->top && fl_scope_find(scope->top, name.text))
        return flow_place_fail(name.place, err,
                               "%s cannot see '%s' from the top of the file; write 'requires' "
                               "where it is seen, or TARGET.%s for the machine's",
                               scope->owner, name.text, name.text);
    return 0;
}

static void add_use(struct compiler *compiler, int index, const struct fl_binding *binding)
{
    struct flow_use use = { binding->variable, binding->alias, compiler->text->len,
                            fl_token_at(compiler->file, index)->length };

    FL_ADD_VALUE(compiler->file->arena, &compiler->expr->uses, use);
    g_string_append_c(g_string_append(g_string_append_c(compiler->code, '\''), use.name), '\'');
}

static int compile_reference(struct compiler *compiler, int index, struct xp_error *err)
{
    struct fl_name name = fl_name_at(compiler->file, index);
    const struct fl_token *token = fl_token_at(compiler->file, index);
    bool is_member = names_member(compiler, index);
    const struct fl_binding *binding = fl_scope_find(compiler->scope, name.text);

    if (compiler->purpose == FL_FOR_MATCH && !is_member &&
        check_for_match(compiler, index, binding != NULL, err) < 0)
        return -1;
    if (is_member || (!binding && may_stay_unbound(compiler, index))) {
        copy_token(compiler, token, compiler->code);
        return 0;
    }
    if (!binding && token->kind == T_QUOTED_NAME)
        return flow_place_fail(name.place, err, "a string stands in double quotes");
    if (compiler->purpose == FL_FOR_DEFAULT)
        return flow_place_fail(name.place, err, "a default must be constant, and %s is a name",
                               fl_shown_text(compiler->file, (struct fl_span){ index, index }));
    if (!binding)
        return fl_scope_refuse(compiler->scope, name, err);
    add_use(compiler, index, binding);
    return 0;
}

/* Other tokens */

/* NULL unless other languages have such a function. */
static const char *way_to_write(const char *function)
{
    static const char *const ways[][2] = {
        { "abs", "max({x, -x})" },         { "sqrt", "pow(x, 0.5)" },      { "len", "size(x)" },
        { "length", "size(x)" },           { "str", "string(x)" },         { "float", "real(x)" },
        { "range", "a range as 1 .. 10" }, { "append", "list += {item}" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        if (g_ascii_strcasecmp(ways[i][0], function) == 0)
            return ways[i][1];
    }
    return NULL;
}

static int check_function(struct compiler *compiler, int index, struct xp_error *err)
{
    const struct fl_token *token = fl_token_at(compiler->file, index);
    struct flow_place place = fl_place_at(compiler->file, index);
    const struct fl_callee *callee;
    struct xp_error cause;

    if (classad_function_displaces(token->text))
        compiler->displaced_until = MAX(compiler->displaced_until, token->partner);
    if (classad_check_call(token->text, token->argument_count, &cause) == 0)
        return 0;
    callee = g_hash_table_lookup(compiler->scope->declarations->callees, token->text);
    if (!callee && way_to_write(token->text))
        return flow_place_fail(place, err, "there is no function %s(); write %s", token->text,
                               way_to_write(token->text));
    if (!callee)
        return flow_place_fail(place, err, "%s", cause.text);
    return flow_place_fail(
        place, err, "'%s' is %s, not a function; call it as in var result = run %s(...)",
        token->text, callee->activity ? "an activity" : "a process", token->text);
}

static int compile_time(struct compiler *compiler, int index, struct xp_error *err)
{
    static const int seconds[] = { ['s'] = 1, ['m'] = 60, ['h'] = 3600, ['d'] = 86400 };
    const struct fl_token *token = fl_token_at(compiler->file, index);
    const char *text = compiler->file->text + token->offset;
    int digits = token->length - 1;

    if (compiler->purpose != FL_FOR_TIME)
        return flow_place_fail(fl_place_at(compiler->file, index), err,
                               "a number takes a unit only in an estimate");
    g_string_append_printf(compiler->code, "(%.*s*%d)", digits, text,
                           seconds[(int)g_ascii_tolower(text[digits])]);
    return 0;
}

static int compile_token(struct compiler *compiler, int index, struct xp_error *err)
{
    const struct fl_token *token = fl_token_at(compiler->file, index);

    if (token->role == FL_REFERENCE)
        return compile_reference(compiler, index, err);
    if (token->kind == T_TIME)
        return compile_time(compiler, index, err);
    copy_token(compiler, token, compiler->code);
    if (token->role == FL_FUNCTION)
        return check_function(compiler, index, err);
    if (token->role == FL_RECORD_START)
        return enter_record(compiler, index, err);
    if (token->role == FL_RECORD_END)
        leave_record(compiler, index);
    return 0;
}

/* Whole expressions */

static int compile_tokens(struct compiler *compiler, struct fl_span span, struct xp_error *err)
{
    for (int i = span.first; i <= span.last; i++) {
        struct fl_token *token = fl_token_at(compiler->file, i);

        if (i > span.first && fl_follows_gap(compiler->file, i)) {
            g_string_append_c(compiler->text, ' ');
            g_string_append_c(compiler->code, ' ');
        }
        token->compiled_offset = (int)compiler->code->len;
        if (compile_token(compiler, i, err) < 0)
            return -1;
        copy_token(compiler, token, compiler->text);
    }
    return 0;
}

/* The shape is right, so ClassAds can object only to a literal, a limit or the like. */
static int refuse_code(const struct compiler *compiler, struct fl_span span, struct xp_error *err)
{
    size_t offset;
    const char *cause = classad_syntax_fault(compiler->code->str, &offset);
    int index = span.last;

    while ((size_t)fl_token_at(compiler->file, index)->compiled_offset > offset)
        index--;
    return flow_place_fail(fl_place_at(compiler->file, index), err, "%s", cause);
}

int fl_expr_compile(struct flow_expr *expr, enum fl_purpose purpose, const struct fl_scope *scope,
                    struct xp_error *err)
{
    const struct fl_expr *whole = FL_WHOLE(fl_expr, expr);
    g_autoptr(GString) text = NULL;
    g_autoptr(GString) code = NULL;
    struct compiler compiler = { .scope = scope, .purpose = purpose, .expr = expr };
    int rc;

    if (!expr)
        return 0;
    compiler.file = whole->file;
    compiler.text = text = g_string_new(NULL);
    compiler.code = code = g_string_new(NULL);
    rc = compile_tokens(&compiler, whole->span, err);
    g_clear_pointer(&compiler.members, g_hash_table_unref);
    if (rc < 0)
        return -1;
    if (!(expr->expr = classad_expr_parse(code->str, CLASSAD_NEW, NULL)))
        return refuse_code(&compiler, whole->span, err);
    fl_keep(scope->arena, expr->expr, classad_expr_footprint(expr->expr),
            (GDestroyNotify)classad_expr_unref);
    expr->text = fl_copy_text(scope->arena, text->str, text->len);
    return 0;
}

int fl_options_compile(struct flow_expr **options, const struct fl_scope *scope,
                       struct xp_error *err)
{
    static const enum fl_purpose purposes[FLOW_OPTIONS] = {
        [FLOW_ESTIMATE] = FL_FOR_TIME,
        [FLOW_REQUIRES] = FL_FOR_MATCH,
    };

    for (int option = 0; option < FLOW_OPTIONS; option++) {
        if (fl_expr_compile(options[option], purposes[option], scope, err) < 0)
            return -1;
    }
    return 0;
}

struct flow_place fl_use_place(const struct flow_expr *expr, const struct flow_use *use)
{
    const struct fl_expr *whole = FL_WHOLE(fl_expr, expr);
    int index = whole->span.first;

    for (size_t offset = 0; offset < use->offset; index++)
        offset += fl_token_at(whole->file, index)->length + fl_follows_gap(whole->file, index + 1);
    return fl_place_at(whole->file, index);
}
