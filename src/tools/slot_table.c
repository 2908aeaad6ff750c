#include "tools/slot_table.h"

#include <inttypes.h>
#include <string.h>

#include "classad/classad.h"
#include "tools/phrase.h"
#include "tools/table.h"

enum kind { TEXT, NUMBER, LOAD, AGE };

static const struct slot_column {
    const char *heading;
    const char *attribute;
    enum kind kind;
} slot_columns[] = {
    { "Name", "Name", TEXT },
    { "OpSys", "OpSys", TEXT },
    { "Arch", "Arch", TEXT },
    { "State", "State", TEXT },
    { "Activity", "Activity", TEXT },
    { "LoadAv", "LoadAvg", LOAD },
    { "Cpus", "Cpus", NUMBER },
    { "Mem", "Memory", NUMBER },
    { "ActvtyTime", "EnteredCurrentActivity", AGE },
    { "User", "RemoteOwner", TEXT },
};

static char *text_of(const struct classad *slot, const char *attribute)
{
    char *text = classad_eval_string(slot, attribute, NULL);

    return text ? text : g_strdup("");
}

static char *cell_of(const struct classad *slot, const struct slot_column *column, int64_t now)
{
    double load = 0;

    if (column->kind == TEXT)
        return text_of(slot, column->attribute);
    if (column->kind == NUMBER)
        return g_strdup_printf("%" PRId64, classad_int_or(slot, column->attribute, 0));
    if (column->kind == AGE)
        return g_strdup(phrase_run_time(now - classad_int_or(slot, column->attribute, now)).text);
    classad_eval_real(slot, column->attribute, NULL, &load);
    return g_strdup_printf("%.3f", load);
}

void slot_table_print(FILE *stream, const GPtrArray *slots, int64_t now)
{
    struct table *table = table_new(stream, 2);

    for (size_t i = 0; i < G_N_ELEMENTS(slot_columns); i++)
        table_add_column(table, slot_columns[i].heading,
                         slot_columns[i].kind == TEXT ? TABLE_LEFT : TABLE_RIGHT, 0);
    for (guint row = 0; row < slots->len; row++) {
        for (size_t i = 0; i < G_N_ELEMENTS(slot_columns); i++) {
            char *cell = cell_of(slots->pdata[row], &slot_columns[i], now);

            table_add_text(table, cell);
            g_free(cell);
        }
    }
    table_flush(table);
    table_free(table);
}

/* Totals */

enum sum { MACHINES, CPUS, CLAIMED_CPUS, FREE_CPUS, MEMORY, FREE_MEMORY, SUM_COUNT };

static const char *const sum_headings[SUM_COUNT] = {
    "Machines", "Cpus", "Claimed", "Unclaimed", "Mem", "UnclaimedMem",
};

static bool is_in_state(const struct classad *slot, const char *expected)
{
    char *state = text_of(slot, "State");
    bool is = strcmp(state, expected) == 0;

    g_free(state);
    return is;
}

static void add_slot(int64_t *sums, const struct classad *slot, bool new_machine)
{
    int64_t cpus = classad_int_or(slot, "Cpus", 0);
    int64_t memory = classad_int_or(slot, "Memory", 0);

    sums[MACHINES] += new_machine;
    sums[CPUS] += cpus;
    sums[MEMORY] += memory;
    if (is_in_state(slot, "Claimed"))
        sums[CLAIMED_CPUS] += cpus;
    if (is_in_state(slot, "Unclaimed")) {
        sums[FREE_CPUS] += cpus;
        sums[FREE_MEMORY] += memory;
    }
}

static int64_t *sums_of_platform(GTree *platforms, const struct classad *slot)
{
    char *arch = text_of(slot, "Arch");
    char *system = text_of(slot, "OpSys");
    char *platform = g_strconcat(arch, "/", system, NULL);
    int64_t *sums = g_tree_lookup(platforms, platform);

    if (!sums) {
        sums = g_new0(int64_t, SUM_COUNT);
        g_tree_insert(platforms, g_strdup(platform), sums);
    }
    g_free(arch);
    g_free(system);
    g_free(platform);
    return sums;
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return strcmp(a, b);
}

static gboolean add_totals_row(void *name, void *sums, void *table)
{
    table_add_text(table, (const char *)name);
    for (int i = 0; i < SUM_COUNT; i++)
        table_add_cell(table, "%" PRId64, ((const int64_t *)sums)[i]);
    return FALSE;
}

static void print_sums(FILE *stream, GTree *platforms, int64_t *total)
{
    struct table *table = table_new(stream, 2);

    table_add_column(table, "", TABLE_LEFT, 0);
    for (int i = 0; i < SUM_COUNT; i++)
        table_add_column(table, sum_headings[i], TABLE_RIGHT, 0);
    if (g_tree_nnodes(platforms) > 1)
        g_tree_foreach(platforms, add_totals_row, table);
    add_totals_row("Total", total, table);
    table_flush(table);
    table_free(table);
}

void slot_table_print_totals(FILE *stream, const GPtrArray *slots)
{
    GTree *platforms = g_tree_new_full(compare_names, NULL, g_free, g_free);
    GHashTable *machines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int64_t total[SUM_COUNT] = { 0 };

    for (guint i = 0; i < slots->len; i++) {
        const struct classad *slot = slots->pdata[i];
        bool new_machine = g_hash_table_add(machines, text_of(slot, "Machine"));

        add_slot(sums_of_platform(platforms, slot), slot, new_machine);
        add_slot(total, slot, new_machine);
    }
    print_sums(stream, platforms, total);
    g_hash_table_unref(machines);
    g_tree_unref(platforms);
}
