/* gang_elastic.c - the part of gang.h that lets the members of a managed job come and go.
 *
 * News only changes the roll, and marks the gang for review. Once in the turn, the review stores
 * it, tells the global manager and files the demand for more slots. */
#include <string.h>

#include "job/parallel.h"
#include "schedd/gang.h"

/* With a blank, these are names that no submit file can give. */
#define OWN_REQUIREMENTS "set requirements"
#define ONLY_SITE "set site"
#define BARRED_HOSTS "set barred hosts"

/* A member that was sent this many has had seconds to join. */
enum { CONTACTS_OF_A_LAGGARD = 3 };

void gang_review(struct gang *gang)
{
    if (gang->roll)
        g_hash_table_add(gang->dispatch->reviewed_gangs, gang);
}

static struct roll_entry *entry_of(const struct attempt *run)
{
    return roll_at(run->gang->roll, run->id.node - 1);
}

static void note_news(struct gang *gang)
{
    gang->has_news = true;
    gang_review(gang);
}

/* Growing */

static gboolean has_set(void *id XP_UNUSED, void *data, void *set)
{
    const struct gang *gang = data;

    return gang->roll && gang->roll->set == *(int64_t *)set;
}

struct gang *gang_of_set(const struct dispatch *dispatch, int64_t set)
{
    return g_hash_table_find(dispatch->gangs, has_set, &set);
}

static bool may_grow(const struct gang *gang)
{
    return gang->ending.weight == ENDING_OPEN && !gang->dispatch->draining &&
           layout_member_count(gang->layout) < PARALLEL_MOST_NODES;
}

static int most_slots(const struct gang *gang)
{
    return parallel_most_slots(gang_job(gang, 0)->ad);
}

static int lacking_slots(const struct gang *gang)
{
    return may_grow(gang) ? MIN(most_slots(gang), gang->wanted_slots) - roll_slots(gang->roll) : 0;
}

bool gang_grow(struct gang *gang, const struct berth *berth)
{
    if (lacking_slots(gang) <= 0 ||
        roll_slots(gang->roll) + set_member_slots(&berth->member) > most_slots(gang))
        return false;
    gang_add_member(gang, berth);
    note_news(gang);
    return true;
}

static void narrow(struct classad *ad, const struct gang *gang, bool spans_sites)
{
    const struct classad_expr *own = classad_lookup(ad, "Requirements");
    g_autofree char *barred = roll_barred_hosts(gang->roll);

    if (!own || (spans_sites && !*barred))
        return;
    classad_set(ad, OWN_REQUIREMENTS, own);
    classad_set_string(ad, BARRED_HOSTS, barred);
    if (!spans_sites)
        classad_set_string(ad, ONLY_SITE, layout_member(gang->layout, 0)->site);
    classad_set_text(ad, "Requirements",
                     "MY.'" OWN_REQUIREMENTS "' && "
                     "!stringListMember(TARGET.PoolHost ?: \"\", MY.'" BARRED_HOSTS "', \",\") && "
                     "(MY.'" ONLY_SITE "' is undefined || MY.'" ONLY_SITE
                     "' is (TARGET.Site ?: \"\"))",
                     CLASSAD_NEW, NULL);
}

int dispatch_lacking_slots(const struct dispatch *dispatch, const struct job *job)
{
    const struct gang *gang = gang_of(dispatch, job);

    return gang && gang->roll ? MAX(lacking_slots(gang), 0) : 0;
}

void dispatch_shape_growth(const struct dispatch *dispatch, const struct job *job, struct set *set)
{
    const struct gang *gang = gang_of(dispatch, job);

    set->most_slots = PARALLEL_MOST_NODES;
    set->grows = gang->roll->set;
    narrow(set_part_at(set, 0)->ad, gang, set->spans_sites);
}

/* Shrinking */

void gang_ask_back(struct attempt *run)
{
    if (!attempt_is_elastic_member(run) || entry_of(run)->state != MEMBER_LIVE)
        return;
    entry_of(run)->state = MEMBER_ASKED_BACK;
    note_news(run->gang);
}

void gang_write_off_after(struct attempt *run, int64_t patience_ms)
{
    if (attempt_is_elastic_member(run)) {
        entry_of(run)->state = MEMBER_GONE;
        note_news(run->gang);
    }
    attempt_write_off(run, patience_ms);
}

void gang_write_off(struct attempt *run, bool is_silent)
{
    gang_write_off_after(run,
                         gang_lingering_ms(run->gang) - (is_silent ? gang_patience_ms(run) : 0));
}

void gang_note_loss(struct attempt *run)
{
    if (run->is_unwanted)
        return;
    if (run->contacts >= CONTACTS_OF_A_LAGGARD && gang_awaits(run))
        entry_of(run)->failure = MANAGER_CUT_OFF;
    gang_write_off(run, true);
}

static enum ending_files files_of(const struct roll_entry *entry)
{
    if (entry->is_launched && !entry->has_sandbox)
        return FILES_IN_PLACE;
    return entry->is_launched && entry->state != MEMBER_GONE ? FILES_OWED : FILES_NONE;
}

void gang_note_departure(struct gang *gang, int member, const struct outcome *outcome)
{
    ending_note_departure(&gang->ending, gang->layout, member, outcome,
                          files_of(roll_at(gang->roll, member)));
    roll_note_end(gang->roll, member, outcome);
    note_news(gang);
}

void gang_recall_unlaunched(const struct attempt *run)
{
    if (run->host->listed && !(attempt_is_elastic_member(run) && entry_of(run)->is_launched))
        run_id_put(host_begin(run->host, MSG_RECALL), run->id);
}

/* Reviews */

void dispatch_note_edit(struct dispatch *dispatch, const struct job *job)
{
    struct gang *gang = gang_of(dispatch, job);

    if (gang)
        gang_review(gang);
}

static void publish_members(const struct gang *gang)
{
    struct schedd *schedd = gang->dispatch->schedd;
    struct classad *edits = classad_new();
    g_autofree char *machines = gang_machines(gang, false);
    g_autofree char *oldest = g_strndup(machines, strcspn(machines, ","));

    if (*machines && roll_at(gang->roll, 0)->state == MEMBER_GONE &&
        lifecycle_has_started(schedd, gang_job(gang, 0)))
        classad_set_string(edits, "RemoteHost", oldest);
    classad_set_int(edits, "CurrentHosts", roll_slots(gang->roll));
    classad_set_string(edits, "AllRemoteHosts", machines);
    lifecycle_edit(schedd, gang_job(gang, 0), edits);
    classad_unref(edits);
}

static void review(struct gang *gang)
{
    struct job *job = gang_job(gang, 0);

    if (roll_trim(gang->roll, most_slots(gang)) || gang->has_news) {
        gang_store_plan(gang);
        publish_members(gang);
        manager_tell_members(gang);
    }
    if (gang->ending.weight == ENDING_OPEN && !may_grow(gang) && roll_slots(gang->roll) == 0)
        gang_kill(gang, job, false);
    for (int i = 0; gang->ending.weight != ENDING_OPEN && i < layout_member_count(gang->layout);
         i++) {
        if (gang->runs[i + 1])
            gang_recall_unlaunched(gang->runs[i + 1]);
    }
    gang->has_news = false;
    gang_watch(gang);
    classes_review_set(gang->dispatch->schedd->classes, job);
}

void dispatch_review_gangs(struct dispatch *dispatch)
{
    g_autoptr(GList) gangs = g_hash_table_get_keys(dispatch->reviewed_gangs);

    for (GList *each = gangs; each; each = each->next)
        review(each->data);
    g_hash_table_remove_all(dispatch->reviewed_gangs);
}
