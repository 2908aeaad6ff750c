/* The compiled form, against the evaluator. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "classad/compiled.h"
#include "classad/program.h"
#include "random_ads.h"
#include "unit/ads.h"
#include "unit/seeds.h"
#include "unit/unit.h"

enum { SEEDS = 300, ADS = 10 };

/* The compiled form gives out only numbers, so these tell the other values of A apart. */
static const char probes[] =
    "[ IsUndefined = A =?= undefined; IsError = A =?= error; IsTrue = A =?= true; Half = A / 2;"
    "  IsEarly = A < \"b\"; IsSame = A =?= TARGET.A ]";

static bool agree_on(struct classad_compiled *my, const char *name, struct classad_compiled *target)
{
    double expected = -1;
    double found = -1;

    return classad_eval_real(my->ad, name, target->ad, &expected) ==
               classad_compiled_real(my, classad_key(name), target, &found) &&
           (isnan(expected) ? isnan(found) : found == expected) &&
           classad_compiled_lacks(my, classad_key(name)) == !classad_lookup(my->ad, name);
}

/* NULL if there is none. */
static const char *first_difference(struct classad_compiled *my, struct classad_compiled *target)
{
    struct classad *flat = classad_flatten(my->ad);
    const char *name = NULL;

    for (size_t i = 0; !name && i < classad_count(flat); i++)
        name = agree_on(my, classad_name_at(flat, i), target) ? NULL : classad_name_at(flat, i);
    classad_unref(flat);
    for (size_t i = 0; !name && random_ad_names[i]; i++)
        name = agree_on(my, random_ad_names[i], target) ? NULL : random_ad_names[i];
    if (classad_compiled_match(my, target) != classad_match(my->ad, target->ad) ||
        (classad_compiled_refuses_all(my) && classad_accepts(my->ad, target->ad)))
        return "the match";
    return classad_compiled_rank(my, target) == classad_rank(my->ad, target->ad) ? name
                                                                                 : "the rank";
}

static void print_ad(const struct classad *ad)
{
    struct classad *flat = classad_flatten(ad);
    g_autofree char *text = classad_to_text(flat);

    printf("%.2000s\n", text);
    classad_unref(flat);
}

static bool agree(struct classad_compiled *my, struct classad_compiled *target)
{
    const char *difference;
    time_t began;

    do {
        began = time(NULL);
        difference = first_difference(my, target);
    } while (difference && time(NULL) != began);
    if (difference) {
        printf("they differ on %s, for the first of\n", difference);
        print_ad(my->ad);
        print_ad(target->ad);
    }
    return !difference;
}

/* Sometimes an attribute that it did not have. */
static void change(struct classad *ad, struct classad_compiled *compiled, GRand *random)
{
    classad_set_int(ad,
                    random_ad_names[unit_below(random, g_strv_length((char **)random_ad_names))],
                    unit_below(random, 3));
    classad_compiled_renew(compiled);
}

static bool all_pairs_agree(GRand *random)
{
    struct classad *ads[ADS];
    struct classad_compiled compiled[ADS];
    bool all_agree = true;

    for (int i = 0; i < ADS; i++) {
        ads[i] = random_ad(random);
        classad_update(ads[i], unit_ad(probes));
        compiled[i] = (struct classad_compiled){ .ad = ads[i] };
    }
    for (int i = 0; all_agree && i < ADS * ADS; i++) {
        int any = unit_below(random, ADS);

        if (unit_below(random, 5) == 0)
            change(ads[any], &compiled[any], random);
        all_agree = agree(&compiled[i % ADS], &compiled[i / ADS]);
    }
    for (int i = 0; i < ADS; i++) {
        classad_compiled_clear(&compiled[i]);
        classad_unref(ads[i]);
    }
    return all_agree;
}

static void test_random_ads_give_what_the_evaluator_gives(void)
{
    unit_try_seeds(SEEDS, all_pairs_agree);
}

static double rank_of(const struct classad *my_ad, const struct classad *target_ad)
{
    struct classad_compiled my = { .ad = my_ad };
    struct classad_compiled target = { .ad = target_ad };
    double rank = classad_compiled_rank(&my, &target);

    CU_ASSERT_EQUAL(rank, classad_rank(my_ad, target_ad));
    classad_compiled_clear(&my);
    classad_compiled_clear(&target);
    return rank;
}

/* A0 is `first`, each further one is `form` with the one before it for #, and Rank is the last. */
static struct classad *tower(const char *first, const char *form, int height)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "[ Rank = A%d; A0 = %s", height, first);
    for (int i = 1; i <= height; i++) {
        g_autofree char *below = g_strdup_printf("A%d", i - 1);

        g_string_append_printf(text, "; A%d = %s", i, form);
        g_string_replace(text, "#", below, 0);
    }
    return unit_ad(g_string_append(text, " ]")->str);
}

static void test_the_limit_on_depth_holds_across_both_ads(void)
{
    const struct classad *one = unit_ad("[ X = 1 ]");

    CU_ASSERT_EQUAL(rank_of(tower("TARGET.X", "#", 900), one), 1);
    CU_ASSERT_EQUAL(rank_of(tower("TARGET.Rank", "#", 900), tower("1", "#", 900)), 1);
    CU_ASSERT_EQUAL(rank_of(tower("TARGET.X", "#", 2900), one), 1);
    CU_ASSERT_EQUAL(rank_of(tower("TARGET.X", "#", 3100), one), 0);
    CU_ASSERT_EQUAL(rank_of(tower("TARGET.Rank", "#", 900), tower("1", "#", 2200)), 0);
}

static void test_the_limit_on_steps_holds_across_both_ads(void)
{
    const struct classad *doubling = tower("TARGET.Rank", "# + #", 6);
    g_autofree char *letters = g_strnfill(1 << 20, 'a');
    struct classad *wordy = classad_new();

    CU_ASSERT_EQUAL(rank_of(doubling, tower("1", "# + #", 6)), 1 << 12);
    CU_ASSERT_EQUAL(rank_of(doubling, tower("1", "# + #", 10)), 1 << 16);
    CU_ASSERT_EQUAL(rank_of(doubling, tower("1", "# + #", 14)), 0);
    classad_set_string(wordy, "Text", letters);
    CU_ASSERT_EQUAL(rank_of(tower("\"\" < TARGET.Text", "# + #", 2), wordy), 4);
    CU_ASSERT_EQUAL(rank_of(tower("\"\" < TARGET.Text", "# + #", 6), wordy), 0);
    classad_unref(wordy);
}

static bool refuses_all(const char *text)
{
    struct classad_compiled compiled = { .ad = unit_ad(text) };
    bool refuses = classad_compiled_refuses_all(&compiled);

    classad_compiled_clear(&compiled);
    return refuses;
}

static void test_only_what_the_ad_itself_decides_is_worked_out_beforehand(void)
{
    CU_ASSERT(refuses_all("[ Requirements = Start; Start = Load < 0.3 && TARGET.X; Load = 1 ]"));
    CU_ASSERT(refuses_all("[ Requirements = isUndefined(MY.Load); Load = 1 ]"));
    CU_ASSERT(refuses_all("[ ]"));
    CU_ASSERT_FALSE(refuses_all("[ Requirements = Load < 0.3 ]"));
    CU_ASSERT_FALSE(refuses_all("[ Requirements = time() < 0 ]"));
    CU_ASSERT_FALSE(refuses_all("[ Requirements = CurrentTime < 0 ]"));
    CU_ASSERT_FALSE(refuses_all("[ Requirements = random(5) < 0 ]"));
    CU_ASSERT_FALSE(refuses_all("[ Requirements = eval(\"X\") ]"));
}

static void test_a_cleared_ad_is_read_anew(void)
{
    struct classad *machine = classad_new();
    struct classad_compiled job = { .ad = unit_ad("[ Rank = Memory ]") };
    struct classad_compiled compiled = { .ad = machine };

    for (int memory = 1; memory <= 2; memory++) {
        classad_set_int(machine, "Memory", memory);
        CU_ASSERT_EQUAL(classad_compiled_rank(&job, &compiled), memory);
        classad_compiled_clear(&compiled);
    }
    classad_compiled_clear(&job);
    classad_unref(machine);
}

/* It uses up the process's columns, and so comes last. */
static void test_names_that_get_no_column_are_still_read(void)
{
    struct classad_compiled late = { .ad = unit_ad("[ Late = 1 ]") };

    for (int i = 0; i < 2 * CA_MOST_COLUMNS; i++) {
        g_autofree char *job = g_strdup_printf("[ Rank = Name%d + (Absent%d ?: 1) ]", i, i);
        g_autofree char *machine = g_strdup_printf("[ Name%d = %d ]", i, i);

        CU_ASSERT_EQUAL(rank_of(unit_ad(job), unit_ad(machine)), i + 1);
    }
    CU_ASSERT_EQUAL(ca_column_count(), CA_MOST_COLUMNS);
    CU_ASSERT(agree_on(&late, "Late", &late));
    CU_ASSERT(agree_on(&late, "LateAndAbsent", &late));
    classad_compiled_clear(&late);
}

UNIT_SUITE(compiled)
{
    CU_ADD_TEST(suite, test_random_ads_give_what_the_evaluator_gives);
    CU_ADD_TEST(suite, test_the_limit_on_depth_holds_across_both_ads);
    CU_ADD_TEST(suite, test_the_limit_on_steps_holds_across_both_ads);
    CU_ADD_TEST(suite, test_only_what_the_ad_itself_decides_is_worked_out_beforehand);
    CU_ADD_TEST(suite, test_a_cleared_ad_is_read_anew);
    CU_ADD_TEST(suite, test_names_that_get_no_column_are_still_read);
}
