#include "mpiexec/managed/company.h"

#include <string.h>

#include "job/manager.h"

/* For its ranks to finish, rather than to be replayed elsewhere. */
enum { GRACE_MS = 3000 };

static struct roster_entry *entry_of(const struct company *company, int member)
{
    return &company->roster->of[member];
}

static const struct layout_member *place_of(const struct company *company, int member)
{
    return layout_member(company->roster->layout, member);
}

/* Joining */

/* Itself, if its site has no manager that takes members. */
static int find_leader(const struct company *company, int member)
{
    for (int other = 0; other < company->roster->count; other++) {
        const struct roster_entry *entry = entry_of(company, other);

        if (entry->leader == other && !entry->is_lost && !entry->is_leaving &&
            strcmp(place_of(company, other)->site, place_of(company, member)->site) == 0)
            return other;
    }
    return member;
}

static void invite(const struct company *company, int member, int leader)
{
    struct frame_buffer draft = post_draft_of(TO_NEIGHBOUR, 0, POST_INVITE, member);

    frame_put_int(&draft,
                  strcmp(place_of(company, member)->host, place_of(company, leader)->host) == 0);
    company->send_to_site(leader, draft, company->context);
}

void company_seat(const struct company *company)
{
    for (int member = 0; member < company->roster->count; member++) {
        struct roster_entry *entry = entry_of(company, member);

        if (entry->is_lost || entry->is_invited)
            continue;
        if (entry->leader < 0)
            entry->leader = find_leader(company, member);
        if (!entry->doing)
            entry->doing = g_strdup("no ranks yet");
        if (entry->leader == member)
            company->lead(member, company->context);
        else if (entry_of(company, entry->leader)->site_pid)
            invite(company, member, entry->leader);
        else
            continue;
        entry->is_invited = true;
    }
}

void company_unseat(const struct company *company, int leader)
{
    for (int member = 0; member < company->roster->count; member++) {
        struct roster_entry *entry = entry_of(company, member);

        if (entry->leader == leader && member != leader && !entry->contact) {
            entry->leader = -1;
            entry->is_invited = false;
        }
    }
}

void company_drop(const struct company *company, int member)
{
    entry_of(company, member)->is_lost = true;
    if (!entry_of(company, member)->site_pid)
        company_unseat(company, member);
}

/* Leaving */

static void retire(const struct company *company, int member, int cause, int64_t grace_ms)
{
    struct roster_entry *entry = entry_of(company, member);

    entry->is_leaving = true;
    company->leaves(member, cause, company->context);
    if (entry->computer && !entry->is_lost)
        company->send(post_draft_of(member, 0, POST_RETIRE, grace_ms), company->context);
}

static void retire_with_site(const struct company *company, int member)
{
    for (int other = 0; other < company->roster->count; other++) {
        if (other == member || entry_of(company, other)->leader == member)
            retire(company, other, member, GRACE_MS);
    }
}

void company_ask_back(const struct company *company, int member, bool recovers)
{
    const struct roster_entry *entry = entry_of(company, member);

    if (recovers)
        retire_with_site(company, member);
    else if (entry->leader != member)
        retire(company, member, member, -1);
}

void company_evict(const struct company *company, int member)
{
    entry_of(company, member)->is_evicted = true;
    retire_with_site(company, member);
}

void company_take_answer(const struct company *company, int member,
                         const struct roll_answer *answer)
{
    struct roster_entry *entry = entry_of(company, member);

    g_free(entry->doing);
    entry->doing =
        g_strdup_printf("%d running, %d blocked, %d waiting%s", answer->running, answer->blocked,
                        answer->waiting, entry->is_leaving ? " (leaving)" : "");
    if (roll_answer_is_last(answer, &entry->empty_at) && !entry->is_done) {
        entry->is_done = true;
        company->send(
            post_draft_of(member, 0, POST_BYE,
                          entry->is_evicted ? MANAGER_JOB_INTERRUPTED : MANAGER_JOB_SUCCEEDED),
            company->context);
    }
}

bool company_is_open(const struct company *company, int member)
{
    const struct roster_entry *entry = entry_of(company, member);

    return entry->computer && !entry->is_lost && !entry->is_leaving;
}
