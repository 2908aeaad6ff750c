#include "unit/round_trips.h"

#include <string.h>
#include <unistd.h>

#include "job/event_reader.h"
#include "job/event_text.h"
#include "job/job_command.h"

/* Ads */

static const enum classad_syntax syntaxes[] = { CLASSAD_NEW, CLASSAD_OLD, CLASSAD_JSON };

static char *expr_text(const struct classad_expr *expr, enum classad_syntax syntax)
{
    GString *text = g_string_new(NULL);

    classad_expr_print(text, expr, syntax);
    return g_string_free(text, FALSE);
}

static bool can_write(const struct classad_expr *expr, enum classad_syntax syntax)
{
    g_autofree char *exact = expr_text(expr, CLASSAD_NEW);
    g_autofree char *text = expr_text(expr, syntax);

    if (syntax != CLASSAD_OLD)
        return syntax == CLASSAD_NEW || !strstr(text, "\xef\xbf\xbd");
    /* A string that ends in a backslash, printed as a call that gives it. */
    if (strstr(text, "\\ \",0,-1)"))
        return false;
    /* All else that the old syntax cannot write is an escape in the new. */
    for (const char *at = exact; (at = strchr(at, '\\')); at += 2) {
        if (!strchr("\\\"'", at[1]))
            return false;
    }
    return true;
}

/* Even what a syntax cannot write must be read as something. */
static bool came_back(const struct classad_expr *back, const struct classad_expr *expr,
                      enum classad_syntax syntax)
{
    return back && (classad_expr_equal(back, expr) || !can_write(expr, syntax));
}

char *round_trip_expr(const struct classad_expr *expr)
{
    for (size_t i = 0; i < G_N_ELEMENTS(syntaxes); i++) {
        g_autofree char *text = expr_text(expr, syntaxes[i]);
        struct classad_expr *back = classad_expr_parse(text, syntaxes[i], NULL);
        bool survives = came_back(back, expr, syntaxes[i]);

        classad_expr_unref(back);
        if (!survives)
            return g_steal_pointer(&text);
    }
    return NULL;
}

static bool can_write_name(const char *name, enum classad_syntax syntax)
{
    return syntax != CLASSAD_JSON || g_utf8_validate(name, -1, NULL);
}

/* A name that is changed may become another's, so those with the mark of a change are passed over.
 */
static bool is_passed_over(const char *name, bool has_changed_names)
{
    return has_changed_names && (!g_utf8_validate(name, -1, NULL) || strstr(name, "\xef\xbf\xbd"));
}

static bool ad_came_back(const struct classad *back, const struct classad *ad,
                         enum classad_syntax syntax)
{
    bool has_changed_names = false;
    size_t next = 0;

    for (size_t i = 0; i < classad_count(ad); i++)
        has_changed_names |= !can_write_name(classad_name_at(ad, i), syntax);
    for (size_t i = 0; i < classad_count(ad); i++) {
        const char *name = classad_name_at(ad, i);

        if (is_passed_over(name, has_changed_names))
            continue;
        while (next < classad_count(back) &&
               is_passed_over(classad_name_at(back, next), has_changed_names))
            next++;
        if (next == classad_count(back) || classad_name_at(back, next) != name ||
            !came_back(classad_expr_at(back, next++), classad_expr_at(ad, i), syntax))
            return false;
    }
    return has_changed_names || next == classad_count(back);
}

char *round_trip_ad_in(const struct classad *ad, enum classad_syntax syntax)
{
    GString *text = g_string_new(NULL);
    struct classad *back;
    bool survives;

    classad_print(text, ad, syntax);
    back = classad_parse(text->str, syntax, NULL);
    survives = back && ad_came_back(back, ad, syntax);
    classad_unref(back);
    return g_string_free(text, survives);
}

char *round_trip_ad(const struct classad *ad)
{
    char *lost = NULL;

    for (size_t i = 0; !lost && i < G_N_ELEMENTS(syntaxes); i++)
        lost = round_trip_ad_in(ad, syntaxes[i]);
    return lost;
}

/* Frees both. */
static char *difference(GString *before, GString *after)
{
    char *both = g_string_equal(before, after)
                     ? NULL
                     : g_strjoin("\nbecomes\n", before->str, after->str, NULL);

    g_string_free(before, TRUE);
    g_string_free(after, TRUE);
    return both;
}

/* Task graphs */

static GString *describe_task_graph(const struct task_graph *graph)
{
    GString *text = g_string_new(NULL);

    task_graph_write(graph, text);
    for (int i = 0; i < task_graph_size(graph); i++) {
        const struct task *task = task_graph_task(graph, i);

        g_string_append_printf(text, "%s: %d times, %d before, %d after\n", task->name,
                               task->time_count, task_graph_predecessors(graph, i).count,
                               task_graph_successors(graph, i).count);
    }
    return text;
}

char *round_trip_task_graph(const struct task_graph *graph)
{
    g_autoptr(GString) json = g_string_new(NULL);
    struct task_graph *back;
    struct xp_error err;
    char *lost;

    task_graph_write(graph, json);
    if (!(back = task_graph_read(json->str, json->len, &err)))
        return g_strconcat(json->str, err.text, NULL);
    lost = difference(describe_task_graph(graph), describe_task_graph(back));
    task_graph_free(back);
    return lost;
}

/* Workflows */

static void add_text(GString *out, const char *text)
{
    g_string_append_printf(out, " <%s>", text ? text : "");
}

static void add_texts(GString *out, char *const *texts)
{
    for (; texts && *texts; texts++)
        add_text(out, *texts);
    g_string_append_c(out, ';');
}

static void add_numbers(GString *out, const int *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(out, " %d", numbers[i]);
    g_string_append_c(out, ';');
}

static void describe_recipe(GString *out, const struct recipe *recipe)
{
    add_text(out, recipe->directory);
    add_text(out, recipe->source);
    add_text(out, recipe->file);
    add_numbers(out, (int[]){ recipe->form, recipe->line }, 2);
    add_texts(out, recipe->definitions ? (char **)recipe->definitions->pdata : NULL);
    add_texts(out, recipe->appendices ? (char **)recipe->appendices->pdata : NULL);
    for (const struct script_recipe *at = recipe->scripts; at < recipe->scripts + SCRIPT_KINDS;
         at++) {
        add_text(out, at->program);
        add_text(out, at->arguments);
        add_text(out, at->debug_file);
        add_numbers(out, &at->debug_streams, 1);
    }
    add_numbers(out, (int[]){ recipe->estimate.has_time, recipe->estimate.has_output }, 2);
    g_string_append_printf(out, " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT, recipe->estimate.ms,
                           recipe->estimate.output_bytes);
}

static void describe_node(GString *out, const struct node *node)
{
    const struct node_rules *rules = &node->rules;
    const int numbers[] = { node->kind,
                            rules->is_noop,
                            rules->priority,
                            rules->retries,
                            rules->unless_exit,
                            rules->pre_skip,
                            rules->abort_on,
                            rules->abort_with,
                            rules->category,
                            rules->category_limit,
                            node->progress.stage,
                            node->progress.try,
                            node->progress.is_stale };

    add_text(g_string_append_c(out, '\n'), node->name);
    add_numbers(out, numbers, G_N_ELEMENTS(numbers));
    for (const struct script_rules *at = rules->scripts; at < rules->scripts + SCRIPT_KINDS; at++)
        add_numbers(out, (int[]){ at->exists, at->defer_on, at->defer_s }, 3);
    add_numbers(out, node->children.at, node->children.count);
    if (node->recipe)
        describe_recipe(out, node->recipe);
}

static GString *describe_workflow(const struct charter *charter, const struct graph *graph)
{
    GString *out = g_string_new(NULL);

    for (int i = 0; i < CHARTER_TEXTS; i++)
        add_text(out, charter->text[i]);
    for (int i = 0; i < CHARTER_LISTS; i++)
        add_texts(out, charter->list[i]);
    add_numbers(out, charter->number, CHARTER_NUMBERS);
    for (int i = 0; i < graph_size(graph); i++)
        describe_node(out, graph_node(graph, i));
    return out;
}

static int copy_charter(const struct charter *charter, struct charter *copy, struct xp_error *err)
{
    struct frame_buffer out = { 0 };
    struct fields fields;
    struct frame in;
    int rc;

    frame_begin(&out, 0);
    charter_put(&out, charter);
    in = fields_open(fields_of(&out));
    fields.bytes = frame_get_bytes(&in, &fields.size);
    rc = charter_read(copy, fields, err);
    frame_buffer_clear(&out);
    return rc;
}

static int copy_node(const struct node *node, struct graph *copy, struct xp_error *err)
{
    struct frame_buffer out[3] = { { 0 } };
    struct node_record record;
    struct frame in;
    int number;

    frame_begin(out, 0);
    record_put_node(out, node, out + 1);
    in = fields_open(fields_of(out));
    record = record_get(&in);
    number =
        in.bad ? xp_fail(err, "%s is garbled", node->name) : record_add_node(&record, copy, err);
    if (number >= 0 && node->recipe)
        number = record_read_recipe(&record, copy, graph_node(copy, number), err);
    for (size_t i = 0; i < G_N_ELEMENTS(out); i++)
        frame_buffer_clear(&out[i]);
    return number < 0 ? -1 : 0;
}

char *round_trip_workflow(const struct charter *charter, const struct graph *graph)
{
    struct graph *graph_back = graph_new();
    struct charter back;
    struct xp_error err;
    char *lost;
    int rc;

    charter_init(&back);
    rc = copy_charter(charter, &back, &err);
    for (int i = 0; rc == 0 && i < graph_size(graph); i++)
        rc = copy_node(graph_node(graph, i), graph_back, &err);
    if (rc < 0 || graph_finish(graph_back, &err) < 0)
        lost = g_strdup(err.text);
    else
        lost = difference(describe_workflow(charter, graph), describe_workflow(&back, graph_back));
    graph_free(graph_back);
    charter_clear(&back);
    return lost;
}

/* Jobs */

char *round_trip_words(char *const *words)
{
    g_autoptr(GString) arguments = g_string_new(NULL);
    g_autoptr(GString) environment = g_string_new(NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) variables = NULL;
    g_auto(GStrv) words_back = NULL;
    g_auto(GStrv) variables_back = NULL;

    for (int i = 0; words[i]; i++) {
        g_autofree char *variable = g_strdup_printf("V%d=%s", i, words[i]);

        job_words_append(arguments, words[i]);
        job_words_append(environment, variable);
        g_strv_builder_add(builder, variable);
    }
    variables = g_strv_builder_end(builder);
    words_back = job_words_split(arguments->str, NULL);
    variables_back = job_variables_split(environment->str, false, NULL);
    if (!words_back || !g_strv_equal((const char *const *)words, (const char **)words_back))
        return g_strdup(arguments->str);
    if (!variables_back || !g_strv_equal((const char **)variables, (const char **)variables_back))
        return g_strdup(environment->str);
    return NULL;
}

static const enum log_code codes[] = { LOG_SUBMITTED, LOG_EXECUTING, LOG_EVICTED,
                                       LOG_HELD,      LOG_RELEASED,  LOG_ABORTED };

static job_id job_of_event(size_t index)
{
    return job_id_make(INT32_MAX >> 6 * index, 1 << 6 * index);
}

static bool log_has_just_those(const char *path)
{
    struct event_reader *reader = event_reader_open(path, NULL);
    struct logged_event event;
    bool has = reader;

    for (size_t i = 0; has && i < G_N_ELEMENTS(codes); i++) {
        has = event_reader_next(reader, &event, NULL) == 1 && event.code == (int)codes[i] &&
              event.job == job_of_event(i);
    }
    has = has && event_reader_next(reader, &event, NULL) == 0;
    event_reader_free(reader);
    return has;
}

char *round_trip_reason(const char *reason, const char *path)
{
    char *texts[G_N_ELEMENTS(codes)] = {
        event_text_submitted(0, reason, reason),
        event_text_executing(0, reason),
        event_text_requeued(0, &(struct outcome){ 0 }, reason),
        event_text_held(0, reason, 1, 2),
        event_text_released(0, reason),
        event_text_aborted(0, reason),
    };
    GString *log = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        log_entry_print(log, &(struct log_entry){ codes[i], job_of_event(i), 1, texts[i] }, 0);
        g_free(texts[i]);
    }
    unlink(path);
    g_file_set_contents_full(path, log->str, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL);
    return g_string_free(log, log_has_just_those(path));
}
