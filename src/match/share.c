#include "match/share.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    const char *request;
    const char *total;
    const char *slot_total;
    int64_t least;
} resources[RESOURCE_COUNT] = {
    [RESOURCE_CPUS] = { "Cpus", "RequestCpus", "TotalCpus", "TotalSlotCpus", 1 },
    [RESOURCE_MEMORY] = { "Memory", "RequestMemory", "TotalMemory", "TotalSlotMemory", 0 },
    [RESOURCE_DISK] = { "Disk", "RequestDisk", "TotalDisk", "TotalSlotDisk", 0 },
};

const char *resource_request_name(enum resource resource)
{
    return resources[resource].request;
}

bool share_requested(const struct classad *job, const struct classad *machine, struct share *share)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        double amount = 0;

        if (!classad_eval_real(job, resources[i].request, machine, &amount) &&
            classad_lookup(job, resources[i].request))
            return false;
        if (!(amount <= (double)SHARE_LARGEST_AMOUNT))
            return false;
        share->of[i] = (int64_t)fmax(ceil(amount), (double)resources[i].least);
    }
    return true;
}

bool share_match(const struct classad *job, const struct classad *machine,
                 const struct share *available, struct share *request)
{
    return classad_match(job, machine) && share_requested(job, machine, request) &&
           share_covers(available, request);
}

bool share_covers(const struct share *available, const struct share *request)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        if (request->of[i] > MAX(available->of[i], 0))
            return false;
    }
    return true;
}

void share_add(struct share *sum, const struct share *share)
{
    for (int i = 0; i < RESOURCE_COUNT; i++)
        sum->of[i] += share->of[i];
}

void share_subtract(struct share *rest, const struct share *share)
{
    for (int i = 0; i < RESOURCE_COUNT; i++)
        rest->of[i] -= share->of[i];
}

void share_publish(const struct share *share, struct classad *ad)
{
    for (int i = 0; i < RESOURCE_COUNT; i++)
        classad_set_int(ad, resources[i].name, MAX(share->of[i], 0));
}

void share_publish_totals(const struct share *share, struct classad *ad)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        classad_set_int(ad, resources[i].total, share->of[i]);
        classad_set_int(ad, resources[i].slot_total, share->of[i]);
    }
}

/* Amounts go by name, so that a later release can add kinds of resource. */
void share_put(struct frame_buffer *out, const struct share *share)
{
    frame_put_int(out, RESOURCE_COUNT);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        frame_put_string(out, resources[i].name);
        frame_put_int(out, share->of[i]);
    }
}

struct share share_get(struct frame *in)
{
    struct share share = { 0 };

    for (size_t left = frame_get_count(in); left > 0 && !in->bad; left--) {
        const char *name = frame_get_string(in);
        int64_t amount = frame_get_range(in, 0, SHARE_LARGEST_AMOUNT);

        for (int i = 0; i < RESOURCE_COUNT; i++) {
            if (strcmp(name, resources[i].name) == 0)
                share.of[i] = amount;
        }
    }
    return share;
}
