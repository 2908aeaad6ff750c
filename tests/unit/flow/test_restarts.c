#include <stdio.h>
#include <string.h>

#include "unit/flow/theatre.h"
#include "unit/seeds.h"
#include "unit/unit.h"

/* Each has one result, in whatever order its activities end. No call of work() comes twice. */
static const struct {
    const char *text;
    const char *result;
} programs[] = {
    { "var s = {}; for i in -2..3 { var r = run work(i); s += {r.Value, [a = -i]} }\n"
      "var n = 0; while n < 3 { n += 1; run work(10 + n) }; return {size(s), s[0], s[11].a, n}",
      "{12,-2,-3,3}" },
    { "shared a = 0; shared b = 0; shared torn = false; shared seen = {}\n"
      "parfor i in {1, 2, 3, 4, 5, 6, 7, 8} width 3 { var r = run work(i)\n"
      "if a != b { torn = true }\n for j in 1..r.Value { a += 1; seen += {j} }\n b += i }\n"
      "return {a, b, torn, size(seen), sum(seen)}",
      "{36,36,false,36,120}" },
    { "shared next = 0; shared total = [n = 0]\nparwhile next < 9 width 4 { next += 1\n"
      "var r = run work(next); total.n += r.Value }\nreturn total.n",
      "45" },
    { "shared s = 0\nswitch 2 { case 1 { run work(1) }\ncase 2 { run work(2)\n"
      "parswitch width 2 { case true { run work(3); s += 3 }\ncase false { s += 100 }\n"
      "case s >= 0 { run work(4); s += 4 }\ncase true { run work(5); s += 5 } } } }\nreturn s",
      "12" },
    { "shared n = 0; shared open = 0\nparfor i in 1..99 width 4 join when n == 5 {\n"
      "try { open += 1; run work(i); n += 1 } finally { open -= 1 } }\nreturn {n, open}",
      "{5,0}" },
    { "shared won = 0\npar join any { run fail(1); run wait(2)\n"
      "block { run work(3); run work(4); won += 1 } }\nreturn won",
      "1" },
    { "var log = \"\"\nfor i in 1..3 { try { run work(i)\n"
      "if i == 2 { par { run fail(i); run wait(i) } }\n log += \"t\" }\n"
      "catch e if e.Ad.ExitCode == 2 { run work(20); log += string(e.Code) }\n"
      "finally { log += \"f\" } }\nreturn log",
      "tf2ftf" },
    { "process tree(low, high, shared leaves) {\n"
      "if low == high { var r = run work(low); leaves += 1; return r.Value }\nvar a; var b\n"
      "par { a = run tree(low, (low + high) / 2, leaves)\n"
      "b = run tree((low + high) / 2 + 1, high, leaves) }\nreturn a + b }\n"
      "shared count = 0; var all = run tree(1, 7, count); return {all, count}",
      "{28,7}" },
    { "shared n = 0\nparfor i in 1..3 { parfor j in 1..4 { run work(10 * i + j); n += j } }\n"
      "return n",
      "30" },
};

static bool has_repeats(const char *words)
{
    g_auto(GStrv) all = g_strsplit(words, " ", -1);

    for (char **word = all; *word; word++) {
        if (g_strv_contains((const char *const *)word + 1, *word))
            return true;
    }
    return false;
}

static bool ends_rightly(struct theatre *theatre, GRand *random, int index)
{
    const char *outcome = theatre_play(theatre, random);
    bool is_right =
        strcmp(outcome, programs[index].result) == 0 && !has_repeats(theatre->succeeded->str);

    if (!is_right)
        fprintf(stderr, "program %d gave %s after %s\n", index, outcome, theatre->succeeded->str);
    theatre_close(theatre);
    return is_right;
}

static bool survives_crashes(GRand *random)
{
    struct theatre theatre = { .crashes = random, .room = 1 + unit_below(random, 5) };
    int index = unit_below(random, G_N_ELEMENTS(programs));

    theatre_open(&theatre, programs[index].text);
    return ends_rightly(&theatre, random, index);
}

static void test_a_flow_goes_on_from_its_rows_at_any_moment(void)
{
    unit_try_seeds(900, survives_crashes);
}

static bool survives_removals(GRand *random)
{
    struct theatre theatre = { .crashes = random, .room = 1 + unit_below(random, 5) };
    int index = unit_below(random, G_N_ELEMENTS(programs));

    theatre_open(&theatre, programs[index].text);
    for (int removals = 1 + unit_below(random, 3); removals > 0; removals--) {
        for (int ends = unit_below(random, 5); ends > 0; ends--)
            theatre_end_one(&theatre, random);
        theatre_remove(&theatre);
        theatre_play(&theatre, random);
        theatre_resume(&theatre, NULL);
    }
    return ends_rightly(&theatre, random, index);
}

static void test_a_removed_flow_resumes_and_runs_nothing_twice(void)
{
    unit_try_seeds(900, survives_removals);
}

UNIT_SUITE(restarts)
{
    CU_ADD_TEST(suite, test_a_flow_goes_on_from_its_rows_at_any_moment);
    CU_ADD_TEST(suite, test_a_removed_flow_resumes_and_runs_nothing_twice);
}
