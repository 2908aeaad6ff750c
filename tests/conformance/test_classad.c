/* Runs every case of classad-*.jsonl; README-classad.md has their format. */
#include <jansson.h>
#include <stdio.h>

#include "classad/classad.h"
#include "unit/unit.h"

static const char *text_of(json_t *item, const char *key)
{
    return json_string_value(json_object_get(item, key));
}

static struct classad *ad_of(json_t *item, const char *key)
{
    const char *text = text_of(item, key);
    struct classad *ad = text ? classad_parse(text, CLASSAD_NEW, NULL) : NULL;

    UNIT_REQUIRE(ad || !text);
    return ad;
}

static json_t *syntax_error(void)
{
    return json_pack("{sb}", "syntax_error", true);
}

static json_t *typed_value(const char *text, const struct classad *my, const struct classad *target)
{
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, NULL);
    struct classad_expr *value;
    g_autoptr(GString) typed = g_string_new(NULL);

    if (!expr)
        return syntax_error();
    value = classad_eval(expr, my, target);
    classad_literal_print_typed(typed, value);
    classad_expr_unref(value);
    classad_expr_unref(expr);
    return json_loads(typed->str, 0, NULL);
}

/* Each of these returns the keys of a case that hold its outcome, with the values found. */

static json_t *run_eval(json_t *item)
{
    struct classad *my = ad_of(item, "my");
    struct classad *target = ad_of(item, "target");
    json_t *value = typed_value(text_of(item, "expr"), my, target);

    classad_unref(my);
    classad_unref(target);
    return json_pack("{so}", "want", value);
}

static json_t *run_match(json_t *item)
{
    struct classad *job = ad_of(item, "job");
    struct classad *machine = ad_of(item, "machine");
    json_t *outcome =
        json_pack("{sbsfsf}", "match", classad_match(job, machine), "job_rank",
                  classad_rank(job, machine), "machine_rank", classad_rank(machine, job));

    classad_unref(job);
    classad_unref(machine);
    return outcome;
}

static json_t *run_old(json_t *item)
{
    struct classad *ad = classad_parse(text_of(item, "text"), CLASSAD_OLD, NULL);
    json_t *value = ad ? typed_value(text_of(item, "attr"), ad, NULL) : syntax_error();

    classad_unref(ad);
    return json_pack("{so}", "want", value);
}

/* Compared as text, so that -0.0 is not taken for 0.0. */
static void check_case(const char *line, json_t *(*run)(json_t *))
{
    json_t *item = json_loads(line, 0, NULL);
    char *wanted = json_dumps(item, JSON_SORT_KEYS);
    char *found;

    UNIT_REQUIRE(item && json_object_update_new(item, run(item)) == 0);
    found = json_dumps(item, JSON_SORT_KEYS);
    UNIT_ASSERT_TEXT(found, wanted);
    free(found);
    free(wanted);
    json_decref(item);
}

static void check_file(const char *name, json_t *(*run)(json_t *))
{
    const char *root = getenv("XP_SOURCE_DIR");
    g_autofree char *path = g_build_filename(root ? root : ".", "tests/conformance", name, NULL);
    g_autofree char *text = NULL;
    g_auto(GStrv) lines = NULL;

    setenv("TZ", "UTC", true);
    UNIT_REQUIRE(g_file_get_contents(path, &text, NULL, NULL));
    lines = g_strsplit(g_strchomp(text), "\n", -1);
    CU_ASSERT_PTR_NOT_NULL(lines[0]);
    for (char **line = lines; *line; line++)
        check_case(*line, run);
}

static void test_expressions_evaluate_as_in_htcondor(void)
{
    check_file("classad-eval.jsonl", run_eval);
}

static void test_corners_evaluate_as_in_htcondor(void)
{
    check_file("classad-corners.jsonl", run_eval);
}

static void test_pairs_match_and_rank_as_in_htcondor(void)
{
    check_file("classad-match.jsonl", run_match);
}

static void test_old_ads_are_read_as_in_htcondor(void)
{
    check_file("classad-old.jsonl", run_old);
}

UNIT_SUITE(classad_conformance)
{
    CU_ADD_TEST(suite, test_expressions_evaluate_as_in_htcondor);
    CU_ADD_TEST(suite, test_corners_evaluate_as_in_htcondor);
    CU_ADD_TEST(suite, test_pairs_match_and_rank_as_in_htcondor);
    CU_ADD_TEST(suite, test_old_ads_are_read_as_in_htcondor);
}
