/* overlap.c - the part of slots.h that moves short jobs' files while their slot runs another.
 *
 * Runs that were sent ahead get their sandboxes ahead too, and one that has ended leaves the slot
 * before its outputs are home. Both then go in convoys, which cost far less than a talk for each.
 */
#include <string.h>

#include "startd/slots_internal.h"
#include "transfer/sandbox.h"

/* Sandboxes are filled in groups: up to the second number, whenever the first is reached. */
enum { FEW_AHEAD = 8, MOST_AHEAD = 24 };

static bool has_sibling(const struct claim *claim)
{
    GHashTableIter claims;
    void *value;

    g_hash_table_iter_init(&claims, claim->holder->slots->claims);
    while (g_hash_table_iter_next(&claims, NULL, &value)) {
        const struct claim *other = value;

        if (other != claim && other->holder == claim->holder &&
            strcmp(other->report.owner, claim->report.owner) == 0)
            return true;
    }
    return false;
}

/* Jobs that have only one slot, or share a limit, may count on seeing each other's outputs. */
bool claim_may_overlap(const struct claim *claim)
{
    return claim->waiting.length > 0 && claim->current->sandbox &&
           !classad_lookup(claim->current->job, "ConcurrencyLimits") && has_sibling(claim);
}

/* A streamed file is emptied as the sandbox is filled, so that must wait for the job's turn. */
static bool may_go_ahead(const struct claim *claim, struct run *run)
{
    return !sandbox_streams(run->job) && claim_admits(claim, run) && !run->is_too_costly;
}

void claim_stage_ahead(struct claim *claim)
{
    GList *next = claim->waiting.head;
    int ahead = 0;

    for (; next && ahead <= FEW_AHEAD && ((struct run *)next->data)->phase != RUN_WAITING; ahead++)
        next = next->next;
    if (!next || ahead > FEW_AHEAD || !claim_may_overlap(claim))
        return;
    for (; next && ahead < MOST_AHEAD && may_go_ahead(claim, next->data); ahead++) {
        struct run *run = next->data;

        next = next->next;
        run->overlaps = true;
        run_begin(run);
    }
}

void slots_watch_deliveries(struct slots *slots, int64_t now_ms)
{
    GHashTableIter runs;
    void *value;

    g_hash_table_iter_init(&runs, slots->launched);
    while (g_hash_table_iter_next(&runs, NULL, &value)) {
        const struct run *run = value;

        if (run->phase == RUN_DELIVERING && !run->claim)
            run_keep_lease(run, now_ms);
    }
}
