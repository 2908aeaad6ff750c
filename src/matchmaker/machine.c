#include "matchmaker/machine.h"

#include <string.h>

struct machine *machine_new(const char *host)
{
    struct machine *machine = g_new0(struct machine, 1);

    machine->host = g_strdup(host);
    machine->compiled_whole.ad = machine->whole = classad_new();
    machine->claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
    g_array_set_clear_func(machine->claims, claim_report_clear);
    machine->holdings = g_hash_table_new(g_int64_hash, g_int64_equal);
    return machine;
}

void machine_free(struct machine *machine)
{
    g_free(machine->host);
    classad_compiled_clear(&machine->compiled_whole);
    classad_unref(machine->whole);
    classad_unref(machine->ad);
    g_array_unref(machine->claims);
    g_hash_table_unref(machine->holdings);
    g_free(machine);
}

/* `whole` is emptied and not replaced, since plans point to it. */
static void take_ad(struct machine *machine, const struct classad *ad)
{
    g_autofree char *site = classad_eval_string(ad, "Site", NULL);

    machine->site = g_intern_string(site ? site : "");
    classad_unref(machine->ad);
    machine->ad = classad_new();
    classad_chain(machine->ad, ad);
    classad_chain(machine->whole, machine->ad);
    while (classad_count(machine->whole) > 0)
        classad_remove(machine->whole, classad_name_at(machine->whole, 0));
}

void machine_update(struct machine *machine, const struct machine_report *report)
{
    if (report->ad)
        take_ad(machine, report->ad);
    if (report->ad || memcmp(&machine->total, &report->total, sizeof report->total) != 0) {
        share_publish(&report->total, machine->whole);
        classad_compiled_clear(&machine->compiled_whole);
    }
    machine->reports++;
    machine->free = machine->total = report->total;
    g_array_set_size(machine->claims, 0);
    for (guint i = 0; i < report->claims->len; i++) {
        struct claim_report claim =
            claim_report_copy(&g_array_index(report->claims, struct claim_report, i));

        g_array_append_val(machine->claims, claim);
        share_subtract(&machine->free, &claim.share);
    }
    share_publish(&machine->free, machine->ad);
}

void machine_carve(struct machine *machine, const struct share *share)
{
    share_subtract(&machine->free, share);
    share_publish(&machine->free, machine->ad);
}

struct classad *machine_view(const struct machine *machine, const struct share *share)
{
    struct classad *view = classad_new();

    classad_chain(view, machine->ad);
    share_publish(share, view);
    return view;
}

static bool has_mark(const struct machine *machine, uint32_t mark)
{
    for (unsigned i = 0; i < MIN(machine->marks_added, MACHINE_MARKS); i++) {
        if (machine->marks[i] == mark)
            return true;
    }
    return false;
}

void machine_add_marks(struct machine *machine, const struct input_marks *inputs)
{
    for (int i = 0; i < inputs->count; i++) {
        if (!has_mark(machine, inputs->marks[i]))
            machine->marks[machine->marks_added++ % MACHINE_MARKS] = inputs->marks[i];
    }
}

int machine_count_marks(const struct machine *machine, const struct input_marks *inputs)
{
    int count = 0;

    for (int i = 0; i < inputs->count; i++)
        count += has_mark(machine, inputs->marks[i]);
    return count;
}
