/* Two ads, a line each, evaluated against each other by the evaluator and in compiled form, which
 * must agree. The first is then explained as a job, and filled in from the second. */
#include <math.h>

#include "classad/compiled.h"
#include "classad/overlay.h"
#include "fuzz/fuzz.h"
#include "job/match_macros.h"
#include "match/explain.h"
#include "unit/round_trips.h"

/* The value's text is what `xqedit` and `xclassad` show, so it must give the value again. */
static void check_value(const struct classad_expr *expr, const struct classad *my,
                        const struct classad *target)
{
    struct classad_expr *value = classad_eval(expr, my, target);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) again = g_string_new(NULL);
    struct classad_expr *back;
    struct classad_expr *value_again;

    classad_literal_print_typed(text, value);
    classad_expr_print(g_string_truncate(text, 0), value, CLASSAD_NEW);
    FUZZ_REQUIRE(back = classad_expr_parse(text->str, CLASSAD_NEW, NULL), "%s", text->str);
    value_again = classad_eval(back, NULL, NULL);
    classad_expr_print(again, value_again, CLASSAD_NEW);
    FUZZ_REQUIRE(g_string_equal(text, again) || text->len > 10000, "%s\n%s", text->str, again->str);
    classad_expr_unref(value_again);
    classad_expr_unref(back);
    classad_expr_unref(value);
}

static bool may_change(const char *name, const struct classad *my, const struct classad *target)
{
    struct classad_reads reads;
    bool may;

    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, name, my);
    if (g_hash_table_size(reads.target) > 0)
        classad_reads_add_all(&reads, target);
    if (g_hash_table_size(reads.target) > 0)
        classad_reads_add_all(&reads, my);
    may = reads.changing || reads.unknown;
    classad_reads_clear(&reads);
    return may;
}

static void compare(struct classad_compiled *my, const char *name, struct classad_compiled *target)
{
    double plain = -1;
    double compiled = -1;
    bool is_plain_number = classad_eval_real(my->ad, name, target->ad, &plain);
    bool is_compiled_number = classad_compiled_real(my, classad_key(name), target, &compiled);

    FUZZ_REQUIRE((is_plain_number == is_compiled_number &&
                  (isnan(plain) ? isnan(compiled) : plain == compiled)) ||
                     may_change(name, my->ad, target->ad),
                 "%s is %g, but compiled %g", name, plain, compiled);
}

static void evaluate(struct classad_compiled *my, struct classad_compiled *target)
{
    bool accepts = classad_accepts(my->ad, target->ad);

    FUZZ_REQUIRE((classad_compiled_accepts(my, target) == accepts &&
                  !(accepts && classad_compiled_refuses_all(my))) ||
                     may_change("Requirements", my->ad, target->ad),
                 "the evaluator says %d", accepts);
    classad_compiled_rank(my, target);
    for (size_t i = 0; i < MIN(classad_count(my->ad), 20); i++) {
        check_value(classad_expr_at(my->ad, i), my->ad, target->ad);
        compare(my, classad_name_at(my->ad, i), target);
    }
}

static void use_as_job(struct classad *job, struct classad *machine)
{
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    struct explain_pool *pool;
    struct xp_error err;

    g_ptr_array_add(slots, machine);
    pool = explain_pool_new(slots, NULL);
    explanation_free(explain_job(pool, job, 1700000000));
    explain_pool_free(pool);
    classad_unref(classad_overlay(job, machine));
    if (match_macros_fill(job, machine, &err) == 0) {
        const char *lost = round_trip_ad(job);

        FUZZ_REQUIRE(!lost, "%s", lost);
    }
}

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    g_auto(GStrv) lines = g_strsplit(input, "\n", 2);
    struct classad *job = lines[0] ? classad_parse(lines[0], CLASSAD_NEW, NULL) : NULL;
    struct classad *machine = job && lines[1] ? classad_parse(lines[1], CLASSAD_NEW, NULL) : NULL;
    struct classad_compiled compiled[] = { { .ad = job }, { .ad = machine } };

    if (machine) {
        evaluate(&compiled[0], &compiled[1]);
        evaluate(&compiled[1], &compiled[0]);
        classad_compiled_clear(&compiled[0]);
        classad_compiled_clear(&compiled[1]);
        use_as_job(job, machine);
    }
    classad_unref(machine);
    classad_unref(job);
}
