/* Runs every case of submit*.jsonl; README-submit.md has their format. */
#include <jansson.h>
#include <string.h>

#include "job/job_command.h"
#include "unit/scratch.h"
#include "unit/submit/collect.h"
#include "unit/unit.h"

static json_t *found_words(char **words)
{
    json_t *list = json_array();

    UNIT_REQUIRE(words);
    for (char **word = words; *word; word++)
        json_array_append_new(list, json_string(*word));
    g_strfreev(words);
    return list;
}

static json_t *found_variables(char **variables)
{
    json_t *table = json_object();

    UNIT_REQUIRE(variables);
    for (char **variable = variables; *variable; variable++) {
        size_t length = strcspn(*variable, "=");

        json_object_setn_new(table, *variable, length, json_string(*variable + length + 1));
    }
    g_strfreev(variables);
    return table;
}

/* An expression that is the wanted one is given in the wanted words. */
static json_t *found_expr(const struct classad_expr *expr, json_t *wanted)
{
    const char *text = json_string_value(json_object_get(wanted, "expr"));
    struct classad_expr *parsed = text ? classad_expr_parse(text, CLASSAD_OLD, NULL) : NULL;
    g_autoptr(GString) printed = g_string_new(expr ? NULL : "undefined");

    if (expr && parsed && classad_expr_equal(expr, parsed))
        g_string_assign(printed, text);
    else if (expr)
        classad_expr_print(printed, expr, CLASSAD_OLD);
    classad_expr_unref(parsed);
    return json_pack("{ss}", "expr", printed->str);
}

/* A number must be one in the ad, not an expression that gives it; -3 counts. */
static json_t *found_attribute(const struct classad_expr *expr, json_t *wanted)
{
    g_autoptr(GString) typed = g_string_new(NULL);
    g_autoptr(GString) written = g_string_new(NULL);
    g_autoptr(GString) evaluated = g_string_new(NULL);
    struct classad_expr *value;

    if (!expr || json_object_get(wanted, "expr"))
        return found_expr(expr, wanted);
    value = classad_eval(expr, NULL, NULL);
    classad_literal_print_typed(typed, value);
    classad_expr_print(written, expr, CLASSAD_NEW);
    classad_expr_print(evaluated, value, CLASSAD_NEW);
    classad_expr_unref(value);
    return g_string_equal(written, evaluated) ? json_loads(typed->str, 0, NULL)
                                              : found_expr(expr, wanted);
}

/* What job has for each key of wanted, which may be NULL. */
static json_t *found_job(const struct classad *job, json_t *wanted)
{
    json_t *found = json_object();

    for (void *at = json_object_iter(wanted); at; at = json_object_iter_next(wanted, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value;

        if (strcmp(key, "argv") == 0)
            value = found_words(job_arguments(job, NULL));
        else if (strcmp(key, "env") == 0)
            value = found_variables(job_environment(job, NULL));
        else
            value = found_attribute(classad_lookup(job, key), json_object_iter_value(at));
        json_object_set_new(found, key, value);
    }
    return found;
}

static json_t *found_outcome(struct collection *collection, json_t *wanted)
{
    json_t *jobs;

    if (collection_submit(collection) < 0) /* the words of an error are only a hint */
        return json_object_get(wanted, "error")
                   ? json_incref(wanted)
                   : json_pack("{ss}", "error", collection->error.text);
    jobs = json_array();
    for (guint i = 0; i < collection->jobs->len; i++)
        json_array_append_new(jobs, found_job(collection->jobs->pdata[i],
                                              json_array_get(json_object_get(wanted, "jobs"), i)));
    return json_pack("{so}", "jobs", jobs);
}

static void take_arguments(struct submit_options *options, json_t *words, GPtrArray *definitions,
                           GPtrArray *appendices)
{
    for (size_t i = 0; i < json_array_size(words); i++) {
        char *word = (char *)json_string_value(json_array_get(words, i));
        char *value = word[0] == '-' ? (char *)json_string_value(json_array_get(words, ++i)) : NULL;

        if (!value)
            g_ptr_array_add(definitions, word);
        else if (g_str_has_prefix("-append", word))
            g_ptr_array_add(appendices, value);
        else if (g_str_has_prefix("-queue", word))
            options->queue = value;
        else if (g_str_has_prefix("-batch-name", word))
            options->batch_name = value;
        else
            UNIT_ASSERT_TEXT(word, "an option that cases may use");
    }
    g_ptr_array_add(definitions, NULL);
    g_ptr_array_add(appendices, NULL);
    options->definitions = (char **)definitions->pdata;
    options->appendices = (char **)appendices->pdata;
}

static void check_case(const char *line)
{
    struct collection *collection = collection_new();
    g_autoptr(GPtrArray) definitions = g_ptr_array_new();
    g_autoptr(GPtrArray) appendices = g_ptr_array_new();
    g_autoptr(GRegex) mark = g_regex_new("\\$DIR\\b", 0, 0, NULL); /* not $DIRNAME() */
    g_autofree char *text =
        g_regex_replace_literal(mark, line, -1, 0, collection->directory, 0, NULL);
    json_t *item;
    json_t *files;
    char *wanted;
    char *found;

    UNIT_REQUIRE((item = json_loads(text, 0, NULL)));
    files = json_object_get(item, "files");
    for (void *at = json_object_iter(files); at; at = json_object_iter_next(files, at))
        scratch_write(collection->directory, json_object_iter_key(at),
                      json_string_value(json_object_iter_value(at)));
    take_arguments(&collection->options, json_object_get(item, "args"), definitions, appendices);
    wanted = json_dumps(item, JSON_SORT_KEYS);
    json_object_set_new(item, "want", found_outcome(collection, json_object_get(item, "want")));
    found = json_dumps(item, JSON_SORT_KEYS);
    UNIT_ASSERT_TEXT(found, wanted);
    free(found);
    free(wanted);
    json_decref(item);
    collection_free(collection);
}

static void check_file(const char *name)
{
    const char *root = getenv("XP_SOURCE_DIR");
    g_autofree char *folder = g_build_filename(root ? root : ".", "tests/conformance", NULL);
    g_autofree char *text = scratch_read(folder, name);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);

    CU_ASSERT_PTR_NOT_NULL(lines[0]);
    for (char **line = lines; *line; line++)
        check_case(*line);
}

static void test_files_give_the_jobs_that_htcondor_gives(void)
{
    check_file("submit.jsonl");
}

static void test_corners_give_the_jobs_that_htcondor_gives(void)
{
    check_file("submit-corners.jsonl");
}

UNIT_SUITE(submit_conformance)
{
    CU_ADD_TEST(suite, test_files_give_the_jobs_that_htcondor_gives);
    CU_ADD_TEST(suite, test_corners_give_the_jobs_that_htcondor_gives);
}
