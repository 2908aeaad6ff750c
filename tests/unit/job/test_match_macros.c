#include "config/macros.h"
#include "job/match_macros.h"
#include "unit/unit.h"

static const char *const texts[] = { "$$(Name)",    "$$$(Name)$$(",
                                     "$$([1 + 1])", "$(a) $ENV(HOME)",
                                     "$$(no:way)",  "$$(DOLLARDOLLAR)(x)",
                                     "$(DOLLAR)$",  "" };

/* The attribute Text of the job, once a machine has filled it in; NULL if that fails. */
static char *filled(struct classad *job)
{
    struct classad *machine =
        classad_parse("[Name = \"m\"; Trap = \"$$(Name)\"; DollarDollar = 1]", CLASSAD_NEW, NULL);
    int rc = match_macros_fill(job, machine, NULL);
    char *text = rc == 0 ? classad_eval_string(job, "Text", machine) : NULL;

    classad_unref(machine);
    classad_unref(job);
    return text;
}

static void test_quoted_text_comes_through_each_kind_of_macro(void)
{
    struct macros *macros = macros_new(&(struct surroundings){ .directory = "/" });

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *for_submit = macros_quote(texts[i]);
        g_autofree char *expanded = macros_expanded(macros, for_submit, (struct place){ 0 }, NULL);
        g_autofree char *for_machine = match_macros_quote(texts[i]);
        g_autofree char *unquoted = match_macros_unquote(for_machine);
        struct classad *job = classad_new();
        g_autofree char *text = NULL;

        classad_set_string(job, "Text", for_machine);
        UNIT_ASSERT_TEXT(text = filled(job), texts[i]);
        UNIT_ASSERT_TEXT(unquoted, texts[i]);
        UNIT_ASSERT_TEXT(expanded, texts[i]);
    }
    macros_free(macros);
}

static void test_only_what_the_user_wrote_is_filled_in(void)
{
    static const char *const rows[][2] = {
        { "[Text = \"$$(Name) $$(Trap)\"]", "m $$(Name)" },
        { "[Text = strcat(\"$$(Name)\", 1)]", "m1" },
        { "[Text = Other; Other = \"$$(Name)\"]", "m" },
        { "[Text = TARGET.Trap]", "$$(Name)" },
        { "[Text = LastHoldReason; lastholdreason = \"$$(Nope)\"]", "$$(Nope)" },
        { "[Text = JobBatchName; JobBatchName = \"$$(Name)\"]", "$$(Name)" },
        { "[Text = \"/$$(a)/$$(Name)\"; SubmitDirectory = \"/$$(a)\"]", "/$$(a)/m" },
        { "[Text = \"/$$(DOLLARDOLLAR)(\"; SubmitDirectory = \"/$$(\"]", "/$$(" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = filled(classad_parse(rows[i][0], CLASSAD_NEW, NULL));

        UNIT_ASSERT_TEXT(text, rows[i][1]);
    }
}

UNIT_SUITE(match_macros)
{
    CU_ADD_TEST(suite, test_quoted_text_comes_through_each_kind_of_macro);
    CU_ADD_TEST(suite, test_only_what_the_user_wrote_is_filled_in);
}
