#include "unit/flow/theatre.h"

#include <string.h>

#include "base/order.h"
#include "unit/seeds.h"
#include "unit/unit.h"

#define ACTIVITIES                                                                                 \
    "\nactivity work(x) from \"a.sub\"\nactivity fail(x) from \"a.sub\""                           \
    "\nactivity flaky(x) from \"a.sub\"\nactivity wait(x) from \"a.sub\"\n"

struct kept_memo {
    struct flow_memo memo;
    bool is_unused;
};

/* The world */

static void add_word(GString *words, const char *word)
{
    g_string_append_printf(words, "%s%s", words->len ? " " : "", word);
}

static int begin(void *context, const struct flow_request *request)
{
    struct theatre *theatre = context;
    struct played_call *call = g_new(struct played_call, 1);
    GString *text = g_string_new(request->activity->name);
    guint ticket;

    classad_literal_print(g_string_append_c(text, '('), classad_expr_at(request->arguments, 0));
    *call = (struct played_call){ g_string_free(g_string_append_c(text, ')'), FALSE), *request,
                                  .argument = classad_int_or(request->arguments, "x", 0) };
    call->request.requirements = g_intern_string(request->requirements);
    add_word(theatre->begun, call->text);
    if (!g_ptr_array_find(theatre->calls, NULL, &ticket)) {
        ticket = theatre->calls->len;
        g_ptr_array_add(theatre->calls, NULL);
    }
    theatre->calls->pdata[ticket] = call;
    return (int)ticket;
}

static void call_free(void *call)
{
    if (call)
        g_free(((struct played_call *)call)->text);
    g_free(call);
}

static bool stop(void *context, int ticket, bool gently)
{
    struct theatre *theatre = context;
    struct played_call *call = theatre->calls->pdata[ticket];

    call->is_spared = gently && !g_str_has_prefix(call->text, "wait");
    call->is_withdrawn |= !call->is_spared;
    if (call->is_spared || !theatre->crashes || g_rand_boolean(theatre->crashes))
        return false;
    g_clear_pointer(&theatre->calls->pdata[ticket], call_free);
    return true;
}

static bool recall(void *context, struct flow_memo *memo)
{
    struct theatre *theatre = context;

    for (GTreeNode *each = g_tree_node_first(theatre->memos); each; each = g_tree_node_next(each)) {
        const struct kept_memo *kept = g_tree_node_value(each);

        if (kept->is_unused && strcmp(kept->memo.answer.activity, memo->answer.activity) == 0 &&
            strcmp(kept->memo.answer.arguments, memo->answer.arguments) == 0) {
            *memo = kept->memo;
            return true;
        }
    }
    return false;
}

static void keep(GTree *memos, const struct flow_memo *memo, bool is_unused)
{
    struct kept_memo kept = { *memo, is_unused };

    kept.memo.answer.arguments = g_intern_string(memo->answer.arguments);
    kept.memo.answer.value = g_intern_string(memo->answer.value);
    g_tree_insert(memos, GINT_TO_POINTER(memo->serial), g_memdup2(&kept, sizeof kept));
}

static void remember(void *context, const struct flow_memo *memo)
{
    keep(((struct theatre *)context)->memos, memo, false);
}

static void settle(void *context, int64_t doubt, int64_t new_doubt)
{
    struct theatre *theatre = context;

    for (GTreeNode *each = g_tree_node_first(theatre->memos); each; each = g_tree_node_next(each)) {
        struct kept_memo *kept = g_tree_node_value(each);

        kept->memo.doubt = kept->memo.doubt == doubt ? new_doubt : kept->memo.doubt;
    }
}

static void say(void *context, const char *text)
{
    add_word(((struct theatre *)context)->said, text);
}

static void describe(void *context XP_UNUSED, int ticket, struct classad *row)
{
    classad_set_string(row, "State", "running");
    classad_set_int(row, "Cluster", ticket);
}

static void store(void *context, int row, const void *bytes, size_t size)
{
    struct theatre *theatre = context;

    theatre->stored_bytes += size;
    g_tree_insert(theatre->rows, GINT_TO_POINTER(row), g_bytes_new(bytes, size));
}

static void erase(void *context, int row)
{
    g_tree_remove(((struct theatre *)context)->rows, GINT_TO_POINTER(row));
}

static const struct flow_world world = { begin, stop,     recall, remember, settle,
                                         say,   describe, store,  erase };

/* Running */

static bool read_row(void *context, int *row, const void **bytes, size_t *size)
{
    GTreeNode **next = context;

    if (!*next)
        return false;
    *row = GPOINTER_TO_INT(g_tree_node_key(*next));
    *bytes = g_bytes_get_data(g_tree_node_value(*next), size);
    *next = g_tree_node_next(*next);
    return true;
}

static void commit(struct theatre *theatre)
{
    struct xp_error err = { "" };
    GTreeNode *next;

    flow_store(theatre->flow);
    if (!theatre->crashes || unit_below(theatre->crashes, 3) > 0)
        return;
    next = g_tree_node_first(theatre->rows);
    flow_free(theatre->flow);
    theatre->flow = flow_new(theatre->program, &world, theatre, &theatre->owners_bytes);
    flow_load(theatre->flow, read_row, &next, &err);
    UNIT_ASSERT_TEXT(err.text, "");
    UNIT_REQUIRE(!*err.text);
}

static int count_calls(const struct theatre *theatre)
{
    int count = 0;

    for (guint i = 0; i < theatre->calls->len; i++)
        count += theatre->calls->pdata[i] != NULL;
    return count;
}

/* After a load each instance is moved once, so some slices must be long. */
void theatre_settle(struct theatre *theatre)
{
    for (bool has_more = true; has_more;) {
        int64_t steps = theatre->crashes ? 1 << unit_below(theatre->crashes, 17) : 1000000;

        commit(theatre);
        has_more = flow_run(theatre->flow, theatre->room - count_calls(theatre), steps);
    }
    flow_store(theatre->flow);
}

static char *load(const char *name XP_UNUSED, void *text, struct xp_error *err XP_UNUSED)
{
    return g_strconcat(text, ACTIVITIES, NULL);
}

static int compare_numbers(const void *a, const void *b, void *context XP_UNUSED)
{
    return XP_ORDER(GPOINTER_TO_INT(a), GPOINTER_TO_INT(b));
}

static void start(struct theatre *theatre, const char *text, struct flow_past past)
{
    struct classad *parameters = classad_parse("[ given = 7 ]", CLASSAD_NEW, NULL);
    struct xp_error err = { "" };

    if (text)
        theatre->program = flow_program_read("t.flow", load, (void *)text, &err);
    UNIT_ASSERT_TEXT(err.text, "");
    UNIT_REQUIRE(theatre->program);
    theatre->flow = flow_new(theatre->program, &world, theatre, &theatre->owners_bytes);
    flow_start(theatre->flow, parameters, past);
    classad_unref(parameters);
    theatre_settle(theatre);
}

void theatre_open(struct theatre *theatre, const char *text)
{
    theatre->room = theatre->room ? theatre->room : 1000;
    theatre->rows = g_tree_new_full(compare_numbers, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    theatre->memos = g_tree_new_full(compare_numbers, NULL, NULL, g_free);
    theatre->calls = g_ptr_array_new_with_free_func(call_free);
    theatre->begun = g_string_new(NULL);
    theatre->succeeded = g_string_new(NULL);
    theatre->said = g_string_new(NULL);
    theatre->text = g_string_new(NULL);
    start(theatre, text, (struct flow_past){ 0 });
}

void theatre_resume(struct theatre *theatre, const char *text)
{
    g_autoptr(GTree) earlier = theatre->memos;
    struct flow_past past = { 0 };

    UNIT_REQUIRE(flow_has_ended(theatre->flow));
    theatre->memos = g_tree_new_full(compare_numbers, NULL, NULL, g_free);
    for (GTreeNode *each = g_tree_node_first(earlier); each; each = g_tree_node_next(each)) {
        struct flow_memo memo = ((struct kept_memo *)g_tree_node_value(each))->memo;

        if (memo.doubt)
            continue;
        memo.serial = ++past.answers;
        past.highest_ordinal = MAX(past.highest_ordinal, memo.answer.ordinal);
        keep(theatre->memos, &memo, true);
    }
    flow_free(theatre->flow);
    if (text)
        flow_program_free(theatre->program);
    g_tree_remove_all(theatre->rows);
    g_string_truncate(theatre->begun, 0);
    start(theatre, text, past);
}

void theatre_close(struct theatre *theatre)
{
    flow_free(theatre->flow);
    flow_program_free(theatre->program);
    CU_ASSERT_EQUAL(theatre->owners_bytes, 0);
    g_tree_unref(theatre->rows);
    g_tree_unref(theatre->memos);
    g_ptr_array_unref(theatre->calls);
    g_string_free(theatre->begun, TRUE);
    g_string_free(theatre->succeeded, TRUE);
    g_string_free(theatre->said, TRUE);
    g_string_free(theatre->text, TRUE);
}

void theatre_remove(struct theatre *theatre)
{
    flow_remove(theatre->flow);
    theatre_settle(theatre);
}

/* Ending calls */

static void end_call(struct theatre *theatre, guint ticket)
{
    struct played_call *call = g_steal_pointer(&theatre->calls->pdata[ticket]);
    bool fails = g_str_has_prefix(call->text, "fail") ||
                 (g_str_has_prefix(call->text, "flaky") && !theatre->is_mended);
    struct flow_end end = { fails ? FLOW_FAILED : FLOW_SUCCEEDED, (int)call->argument, "it did" };
    struct classad *ad = classad_new();

    classad_set_int(ad, fails ? "ExitCode" : "Value", call->argument);
    if (call->is_withdrawn)
        end.how = FLOW_WITHDRAWN;
    else
        flow_note_job(theatre->flow, (int)ticket, ad, fails);
    if (end.how == FLOW_SUCCEEDED)
        add_word(theatre->succeeded, call->text);
    flow_note_end(theatre->flow, (int)ticket, end);
    classad_unref(ad);
    call_free(call);
}

static guint ticket_of(const struct theatre *theatre, const char *text)
{
    for (guint i = 0;; i++) {
        UNIT_REQUIRE(i < theatre->calls->len);
        const struct played_call *call = theatre->calls->pdata[i];

        if (call && strcmp(call->text, text) == 0)
            return i;
    }
}

const struct played_call *theatre_call(const struct theatre *theatre, const char *call)
{
    return theatre->calls->pdata[ticket_of(theatre, call)];
}

void theatre_end(struct theatre *theatre, const char *call)
{
    end_call(theatre, ticket_of(theatre, call));
    theatre_settle(theatre);
}

static int compare_ages(const void *a, const void *b)
{
    return XP_ORDER((*(struct played_call *const *)a)->request.ordinal,
                    (*(struct played_call *const *)b)->request.ordinal);
}

static GPtrArray *oldest_first(const struct theatre *theatre, bool only_if_it_can_end)
{
    GPtrArray *calls = g_ptr_array_new();

    for (guint i = 0; i < theatre->calls->len; i++) {
        struct played_call *call = theatre->calls->pdata[i];

        if (call &&
            (!only_if_it_can_end || call->is_withdrawn || !g_str_has_prefix(call->text, "wait")))
            g_ptr_array_add(calls, call);
    }
    g_ptr_array_sort(calls, compare_ages);
    return calls;
}

/* Several may end in one turn. */
bool theatre_end_one(struct theatre *theatre, GRand *random)
{
    g_autoptr(GPtrArray) calls = oldest_first(theatre, true);
    guint ticket = 0;

    if (calls->len == 0)
        return false;
    g_ptr_array_find(theatre->calls, calls->pdata[random ? unit_below(random, calls->len) : 0],
                     &ticket);
    end_call(theatre, ticket);
    if (!random || calls->len == 1 || g_rand_boolean(random))
        theatre_settle(theatre);
    return true;
}

const char *theatre_play(struct theatre *theatre, GRand *random)
{
    while (theatre_end_one(theatre, random))
        continue;
    return theatre_outcome(theatre);
}

/* Looking */

const char *theatre_running(struct theatre *theatre)
{
    g_autoptr(GPtrArray) calls = oldest_first(theatre, false);

    g_string_truncate(theatre->text, 0);
    for (guint i = 0; i < calls->len; i++) {
        const struct played_call *call = calls->pdata[i];

        add_word(theatre->text, call->text);
        g_string_append(theatre->text, call->is_withdrawn ? "!" : call->is_spared ? "?" : "");
    }
    return theatre->text->str;
}

const char *theatre_outline(struct theatre *theatre, const char *expr)
{
    struct classad *outline = flow_outline(theatre->flow);
    struct classad_expr *question = classad_expr_parse(expr, CLASSAD_NEW, NULL);
    struct classad_expr *value = classad_eval(question, outline, NULL);

    classad_literal_print(g_string_truncate(theatre->text, 0), value);
    if (classad_literal_type(value) == CLASSAD_LIST) {
        g_string_replace(theatre->text, "{ ", "{", 0);
        g_string_replace(theatre->text, " }", "}", 0);
    }
    classad_expr_unref(value);
    classad_expr_unref(question);
    classad_unref(outline);
    return theatre->text->str;
}

const char *theatre_outcome(struct theatre *theatre)
{
    if (!flow_has_ended(theatre->flow))
        return "waits";
    return theatre_outline(theatre, flow_has_succeeded(theatre->flow)
                                        ? "Result"
                                        : "Failure is undefined ? \"removed\" : "
                                          "strcat(\"failed: \", Failure.Message)");
}

void assert_outcome(const char *text, const char *outcome)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, text);
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), outcome);
    theatre_close(&theatre);
}
