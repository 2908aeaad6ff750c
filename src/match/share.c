#include "match/share.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    const char *request;
    const char *static_size; /* the attribute with what each static slot has, if that is fixed */
    int64_t least;
} resources[RESOURCE_COUNT] = {
    [RESOURCE_CPUS] = { "Cpus", "RequestCpus", "StaticSlotCpus", 1 },
    [RESOURCE_MEMORY] = { "Memory", "RequestMemory", "StaticSlotMemory", 0 },
    [RESOURCE_DISK] = { "Disk", "RequestDisk", NULL, 0 },
    [RESOURCE_GPUS] = { "GPUs", "RequestGPUs", NULL, 0 },
};

const char *resource_request_name(enum resource resource)
{
    return resources[resource].request;
}

/* NULL if it has none. */
static char **custom_names(const struct classad *machine)
{
    g_autofree char *names = classad_eval_string(machine, SHARE_CUSTOM_NAMES, NULL);

    return names ? g_strsplit(names, " ", SHARE_MOST_CUSTOM) : NULL;
}

char **resource_names(const struct classad *machine)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_auto(GStrv) custom = custom_names(machine);

    for (int i = 0; i < RESOURCE_COUNT; i++)
        g_strv_builder_add(names, resources[i].name);
    if (custom)
        g_strv_builder_addv(names, (const char **)custom);
    return g_strv_builder_end(names);
}

bool share_covers(const struct share *available, const struct share *request)
{
    for (int i = 0; i < SHARE_SIZE; i++) {
        if (request->of[i] > MAX(available->of[i], 0))
            return false;
    }
    return true;
}

void share_add(struct share *sum, const struct share *share)
{
    for (int i = 0; i < SHARE_SIZE; i++)
        sum->of[i] += share->of[i];
}

void share_subtract(struct share *rest, const struct share *share)
{
    for (int i = 0; i < SHARE_SIZE; i++)
        rest->of[i] -= share->of[i];
}

/* Requests */

/* Negative if it is too large. */
static int64_t whole_amount(double amount)
{
    return amount <= (double)SHARE_LARGEST_AMOUNT ? (int64_t)fmax(ceil(amount), 0) : -1;
}

/* Negative also if it is not a number. */
static int64_t amount_requested(const struct classad *job, const char *request,
                                const struct classad *machine)
{
    double amount = 0;

    if (!classad_eval_real(job, request, machine, &amount) && classad_lookup(job, request))
        return -1;
    return whole_amount(amount);
}

static bool add_custom_requests(const struct classad *job, const struct classad *machine,
                                struct share *share)
{
    g_auto(GStrv) names = custom_names(machine);

    for (int i = 0; names && names[i]; i++) {
        g_autofree char *request = g_strconcat("Request", names[i], NULL);

        if ((share->of[RESOURCE_COUNT + i] = amount_requested(job, request, machine)) < 0)
            return false;
    }
    return true;
}

static bool fill_static_slot(const struct classad *machine, struct share *share)
{
    for (int i = 0; resources[i].static_size; i++) {
        int64_t size = classad_int_or(machine, resources[i].static_size, 0);

        if (share->of[i] > size || size > SHARE_LARGEST_AMOUNT)
            return false;
        share->of[i] = size;
    }
    return true;
}

bool share_requested(const struct classad *job, const struct classad *machine, struct share *share)
{
    *share = (struct share){ 0 };
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        int64_t amount = amount_requested(job, resources[i].request, machine);

        if (amount < 0)
            return false;
        share->of[i] = MAX(amount, resources[i].least);
    }
    return add_custom_requests(job, machine, share) &&
           (share_static_slots(machine) == 0 || fill_static_slot(machine, share));
}

bool share_match(const struct classad *job, const struct classad *machine,
                 const struct share *available, struct share *request)
{
    return classad_match(job, machine) && share_requested(job, machine, request) &&
           share_covers(available, request);
}

struct keys {
    const struct ca_name *requests[RESOURCE_COUNT];
    const struct ca_name *custom_names;
    const struct ca_name *static_slots;
};

static const struct keys *keys(void)
{
    static struct keys found;

    if (!found.static_slots) {
        for (int i = 0; i < RESOURCE_COUNT; i++)
            found.requests[i] = classad_key(resources[i].request);
        found.custom_names = classad_key(SHARE_CUSTOM_NAMES);
        found.static_slots = classad_key("StaticSlots");
    }
    return &found;
}

static bool requested_of_compiled(struct classad_compiled *job, struct classad_compiled *machine,
                                  struct share *share)
{
    if (!classad_compiled_lacks(machine, keys()->custom_names) ||
        !classad_compiled_lacks(machine, keys()->static_slots))
        return share_requested(job->ad, machine->ad, share);
    *share = (struct share){ 0 };
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        const struct ca_name *key = keys()->requests[i];
        double amount = 0;

        if ((!classad_compiled_real(job, key, machine, &amount) &&
             !classad_compiled_lacks(job, key)) ||
            (share->of[i] = whole_amount(amount)) < 0)
            return false;
        share->of[i] = MAX(share->of[i], resources[i].least);
    }
    return true;
}

bool share_match_compiled(struct classad_compiled *job, struct classad_compiled *machine,
                          const struct share *available, struct share *request)
{
    return classad_compiled_match(job, machine) && requested_of_compiled(job, machine, request) &&
           share_covers(available, request);
}

struct share share_least_requested(struct classad_compiled *job)
{
    struct share least = { 0 };

    for (int i = 0; i < RESOURCE_COUNT; i++) {
        int64_t amount = whole_amount(classad_compiled_fixed_real(job, keys()->requests[i]));

        least.of[i] = MAX(amount, resources[i].least);
    }
    return least;
}

/* In ads */

/* A machine without GPUs does not speak of them. */
static bool is_shown(const struct share *share, int resource, const struct classad *ad)
{
    return resource != RESOURCE_GPUS || share->of[resource] > 0 || classad_lookup(ad, "GPUs");
}

void share_publish(const struct share *share, struct classad *ad)
{
    g_auto(GStrv) names = custom_names(ad);

    for (int i = 0; i < RESOURCE_COUNT; i++) {
        if (is_shown(share, i, ad))
            classad_set_int(ad, resources[i].name, MAX(share->of[i], 0));
    }
    for (int i = 0; names && names[i]; i++)
        classad_set_int(ad, names[i], MAX(share->of[RESOURCE_COUNT + i], 0));
}

void share_publish_totals(const struct share *share, struct classad *ad)
{
    g_auto(GStrv) names = resource_names(ad);

    for (int i = 0; names[i]; i++) {
        g_autofree char *total = g_strconcat("Total", names[i], NULL);
        g_autofree char *slot_total = g_strconcat("TotalSlot", names[i], NULL);

        if (!is_shown(share, i, ad))
            continue;
        classad_set_int(ad, total, share->of[i]);
        classad_set_int(ad, slot_total, share->of[i]);
    }
}

void share_make_static(struct share *total, int64_t slots, struct classad *ad)
{
    slots = MIN(slots, MIN(total->of[RESOURCE_CPUS], SHARE_MOST_STATIC_SLOTS));
    if (slots <= 0)
        return;
    classad_set_int(ad, "StaticSlots", slots);
    for (int i = 0; resources[i].static_size; i++) {
        classad_set_int(ad, resources[i].static_size, total->of[i] / slots);
        total->of[i] -= total->of[i] % slots;
    }
}

int64_t share_static_slots(const struct classad *machine)
{
    return CLAMP(classad_int_or(machine, "StaticSlots", 0), 0, SHARE_MOST_STATIC_SLOTS);
}

void share_read(const struct classad *slot, struct share *free, struct share *total)
{
    g_auto(GStrv) names = resource_names(slot);
    bool is_claimed = classad_lookup(slot, "RemoteOwner");

    *free = *total = (struct share){ 0 };
    for (int i = 0; names[i]; i++) {
        g_autofree char *total_name = g_strconcat("TotalSlot", names[i], NULL);
        int64_t amount = classad_int_or(slot, names[i], 0);

        free->of[i] = is_claimed ? 0 : amount;
        total->of[i] = classad_int_or(slot, total_name, amount);
    }
}

/* On the wire. Amounts go by name, so that a later release can add kinds of resource; those of
 * custom ones have none, and come in order. */

void share_put(struct frame_buffer *out, const struct share *share)
{
    int count = SHARE_SIZE;

    while (count > RESOURCE_COUNT && share->of[count - 1] == 0)
        count--;
    frame_put_int(out, count);
    for (int i = 0; i < count; i++) {
        frame_put_string(out, i < RESOURCE_COUNT ? resources[i].name : "");
        frame_put_int(out, share->of[i]);
    }
}

struct share share_get(struct frame *in)
{
    struct share share = { 0 };
    int next_custom = RESOURCE_COUNT;

    for (size_t left = frame_get_count(in); left > 0 && !in->bad; left--) {
        const char *name = frame_get_string(in);
        int64_t amount = frame_get_range(in, 0, SHARE_LARGEST_AMOUNT);

        if (!*name && next_custom < SHARE_SIZE)
            share.of[next_custom++] = amount;
        for (int i = 0; i < RESOURCE_COUNT; i++) {
            if (strcmp(name, resources[i].name) == 0)
                share.of[i] = amount;
        }
    }
    return share;
}
