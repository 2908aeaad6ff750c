#include <string.h>

#include "unit/classad/helpers.h"

static void append_names(GString *out, GHashTable *set)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(set), (GCompareFunc)strcmp);

    for (GList *name = names; name; name = name->next)
        g_string_append_printf(out, "%s ", (char *)name->data);
}

/* `expected` is what is read in my, a bar, what is read in the target, and the flags. */
static void assert_reads(struct classad_reads *reads, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);

    append_names(found, reads->my);
    append_names(g_string_append(found, "| "), reads->target);
    g_string_append(found, reads->changing ? "CHANGING " : "");
    g_string_append(found, reads->unknown ? "UNKNOWN " : "");
    UNIT_ASSERT_TEXT(g_strchomp(found->str), expected);
    classad_reads_clear(reads);
}

static void test_names_are_followed_through_my_attributes(void)
{
    static const struct {
        const char *expr;
        const char *reads;
    } examples[] = {
        { "1 + 2", "|" },
        { "TARGET.Memory >= Need", "base need | memory" },
        { "Arch == \"x\" && MY.Gone && other.Disk", "arch gone | arch disk" },
        { "Loop", "loop | x" },
        { "TARGET[\"Disk\"] + MY[\"Need\"]", "base need | disk" },
        { "TARGET.Gpu.Need", "base need | gpu need" },
        { "{[a = TARGET.x]}", "| x" },
        { "countMatches(MY.Need > 1, TARGET.Gpus)", "base need | base gpus need" },
        { "time()", "| CHANGING" },
        { "random(2)", "| CHANGING" },
        { "formatTime()", "| CHANGING" },
        { "formatTime(0)", "|" },
        { "CurrentTime", "currenttime | currenttime CHANGING" },
        { "eval(\"x\")", "| UNKNOWN" },
        { "TARGET[Base]", "base target | target UNKNOWN" },
        { "TARGET.TARGET.x", "x | target x UNKNOWN" },
    };
    struct classad *my = ad_from("[Need = Base * 2; Base = 1; Loop = Loop + TARGET.x]");

    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        struct classad_expr *expr = expr_from(examples[i].expr);
        struct classad_reads reads;

        classad_reads_init(&reads);
        classad_reads_add(&reads, expr, my);
        assert_reads(&reads, examples[i].reads);
        classad_expr_unref(expr);
    }
    classad_unref(my);
}

static void test_one_name_is_followed_in_each_ad(void)
{
    struct classad *first = ad_from("[Start = TARGET.Owner]");
    struct classad *second = classad_new();
    struct classad *parent = ad_from("[Start = TARGET.Group]");
    struct classad_reads reads;

    classad_chain(second, parent);
    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, "START", first);
    classad_reads_add_attribute(&reads, "START", second);
    CU_ASSERT_TRUE(g_hash_table_contains(reads.target, classad_fold_name("OWNER")));
    assert_reads(&reads, "start | group owner");
    classad_unref(first);
    classad_unref(second);
    classad_unref(parent);
}

UNIT_SUITE(reads)
{
    CU_ADD_TEST(suite, test_names_are_followed_through_my_attributes);
    CU_ADD_TEST(suite, test_one_name_is_followed_in_each_ad);
}
