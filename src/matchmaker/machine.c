#include "matchmaker/machine.h"

struct machine *machine_new(const char *host)
{
    struct machine *machine = g_new0(struct machine, 1);

    machine->host = g_strdup(host);
    machine->claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
    g_array_set_clear_func(machine->claims, claim_report_clear);
    return machine;
}

void machine_free(struct machine *machine)
{
    g_free(machine->host);
    classad_unref(machine->ad);
    g_array_unref(machine->claims);
    g_queue_clear_full(&machine->unanswered, g_free);
    g_free(machine);
}

static int64_t grants_answered(const struct machine *machine)
{
    return machine->grants_sent - machine->unanswered.length;
}

void machine_update(struct machine *machine, const struct machine_report *report)
{
    if (report->ad) {
        classad_unref(machine->ad);
        machine->ad = classad_copy(report->ad);
    }
    machine->free = report->total;
    g_array_set_size(machine->claims, 0);
    for (guint i = 0; i < report->claims->len; i++) {
        struct claim_report claim =
            claim_report_copy(&g_array_index(report->claims, struct claim_report, i));

        g_array_append_val(machine->claims, claim);
        share_subtract(&machine->free, &claim.share);
    }
    while (machine->unanswered.length > 0 && grants_answered(machine) < report->grants_answered)
        g_free(g_queue_pop_head(&machine->unanswered));
    for (GList *each = machine->unanswered.head; each; each = each->next)
        share_subtract(&machine->free, each->data);
    share_publish(&machine->free, machine->ad);
}

int64_t machine_carve(struct machine *machine, const struct share *share)
{
    g_queue_push_tail(&machine->unanswered, g_memdup2(share, sizeof *share));
    share_subtract(&machine->free, share);
    share_publish(&machine->free, machine->ad);
    return ++machine->grants_sent;
}

bool machine_may_hold(const struct machine *machine, int64_t grant_number, int64_t claim)
{
    if (grant_number > grants_answered(machine))
        return true;
    for (guint i = 0; i < machine->claims->len; i++) {
        if (g_array_index(machine->claims, struct claim_report, i).id == claim)
            return true;
    }
    return false;
}

void machine_list_slots(const struct machine *machine, GPtrArray *slots)
{
    g_ptr_array_add(slots, classad_ref(machine->ad));
    for (guint i = 0; i < machine->claims->len; i++)
        g_ptr_array_add(
            slots,
            dynamic_slot_ad(machine->ad, &g_array_index(machine->claims, struct claim_report, i)));
}
