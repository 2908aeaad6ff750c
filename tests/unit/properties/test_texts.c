/* What xpool prints, it reads back as the same. */
#include <math.h>

#include "relay/token.h"
#include "unit/classad/random_ads.h"
#include "unit/properties/random_text.h"
#include "unit/round_trips.h"
#include "unit/scratch.h"
#include "unit/seeds.h"
#include "unit/unit.h"

enum { SEEDS = 500 };

static bool ad_survives(GRand *random)
{
    struct classad *ad = random_ad(random);
    g_autofree char *name = random_text(random);
    g_autofree char *text = random_text(random);
    bool survives = true;

    classad_set_int(ad, "Number", random_number(random));
    for (size_t i = 0; survives && i < classad_count(ad); i++)
        survives = nothing_is_lost(round_trip_expr(classad_expr_at(ad, i)));
    survives = survives && nothing_is_lost(round_trip_ad(ad));
    classad_set_string(ad, name, text);
    survives = survives && nothing_is_lost(round_trip_ad(ad));
    classad_unref(ad);
    return survives;
}

static void test_expressions_and_ads_survive_each_syntax(void)
{
    unit_try_seeds(SEEDS, ad_survives);
}

static double any_amount(GRand *random)
{
    return unit_below(random, 3) ? g_rand_double(random) * pow(10, unit_below(random, 12) - 6)
                                 : unit_below(random, 100);
}

static bool task_graph_survives(GRand *random)
{
    struct task_graph *graph = task_graph_new();
    int count = 1 + unit_below(random, 12);
    bool survives;

    for (int i = 0; i < count; i++) {
        g_autofree char *text = random_text(random);
        g_autofree char *utf8 = g_utf8_make_valid(text, -1);
        g_autofree char *name = g_strdup_printf("%d:%s", i, utf8);
        struct task *task = task_graph_add_task(graph, name, any_amount(random));

        task->deadline = unit_below(random, 3) ? INFINITY : 1 + any_amount(random);
        for (int left = i ? unit_below(random, 3) : 0; left > 0; left--)
            task_graph_add_edge(graph, unit_below(random, i), i, round(any_amount(random)));
    }
    survives = task_graph_seal(graph, NULL) == 0 && nothing_is_lost(round_trip_task_graph(graph));
    task_graph_free(graph);
    return survives;
}

static void test_task_graphs_survive_json(void)
{
    unit_try_seeds(SEEDS, task_graph_survives);
}

static void fill(char *text, size_t length, const char *letters, GRand *random)
{
    for (size_t i = 0; i < length; i++)
        text[i] = letters[unit_below(random, strlen(letters))];
}

/* As a mail program or a terminal might leave it. */
static GString *wrapped(const char *text, GRand *random)
{
    GString *copy = g_string_new(NULL);

    for (; *text; text++) {
        g_string_append(copy, unit_below(random, 20) ? "" : "\r\n ");
        g_string_append_c(copy, unit_below(random, 2) ? *text : g_ascii_toupper(*text));
    }
    return copy;
}

static bool token_survives(GRand *random)
{
    char names[2][41] = { "" };
    char *addresses[] = { names[0], unit_below(random, 2) ? names[1] : NULL, NULL };
    struct token token = { addresses, .port = 1 + unit_below(random, UINT16_MAX) };
    g_autofree char *text = NULL;
    g_autoptr(GString) mailed = NULL;
    struct token back;
    bool survives;

    for (int i = 0; i < 2; i++)
        fill(names[i], 1 + unit_below(random, 40), "az09._-:", random);
    fill(token.key, KEY_LENGTH, "0123456789abcdef", random);
    fill(token.secret, SECRET_LENGTH, "0123456789abcdef", random);
    text = token_to_text(&token);
    mailed = wrapped(text, random);
    survives = token_parse(&back, mailed->str, NULL) == 0 &&
               g_strv_equal((const char **)addresses, (const char **)back.addresses) &&
               back.port == token.port && g_str_equal(back.key, token.key) &&
               g_str_equal(back.secret, token.secret);
    token_clear(&back);
    return survives;
}

static void test_tokens_survive_being_mailed(void)
{
    unit_try_seeds(SEEDS, token_survives);
}

static bool words_survive(GRand *random)
{
    g_auto(GStrv) words = random_texts(random);

    return nothing_is_lost(round_trip_words(words));
}

static void test_arguments_and_environments_survive_quoting(void)
{
    unit_try_seeds(SEEDS, words_survive);
}

static char *log_path;

static bool events_survive(GRand *random)
{
    g_autofree char *reason = random_text(random);

    return nothing_is_lost(round_trip_reason(reason, log_path));
}

static void test_events_survive_any_reason(void)
{
    char *folder = scratch_new();

    log_path = g_build_filename(folder, "log", NULL);
    unit_try_seeds(SEEDS, events_survive);
    g_free(log_path);
    scratch_remove(folder);
}

UNIT_SUITE(texts)
{
    CU_ADD_TEST(suite, test_expressions_and_ads_survive_each_syntax);
    CU_ADD_TEST(suite, test_task_graphs_survive_json);
    CU_ADD_TEST(suite, test_tokens_survive_being_mailed);
    CU_ADD_TEST(suite, test_arguments_and_environments_survive_quoting);
    CU_ADD_TEST(suite, test_events_survive_any_reason);
}
