#include "schedd/policy.h"

#include "base/hash.h"
#include "job/job_attributes.h"
#include "job/parallel.h"
#include "schedd/budgets.h"
#include "schedd/classes.h"
#include "schedd/dispatch.h"
#include "schedd/lifecycle.h"

enum { SLICE_JOBS = 1000, SLICE_STEPS = 4000000 };     /* of acting */
enum { AGENDA_STEPS = 1000000, JUDGEMENT_STEPS = 50 }; /* the second apart from its expressions */

/* An owner's groups that are judged at each interval, from the one that has waited longest. */
struct agenda {
    struct budget *budget;
    GQueue groups;
    bool is_due;
};

struct policy {
    struct schedd *schedd;
    struct site_rules *site;
    GHashTable *groups;  /* by key */
    GHashTable *agendas; /* by budget */
    GQueue acting;       /* the groups that a rule holds for */
    GQueue due;          /* the agendas that are not through for this interval */
    int64_t timed_groups;
    int64_t intervals;
    int64_t next_interval_ms;
    int64_t judgements;
};

struct policy_group {
    char *key;
    struct classad *view;
    enum job_state state;
    GPtrArray *jobs;
    const struct rule *verdict; /* NULL unless it is acting */
    guint quota;                /* of a paced rule, until the next interval */
    GList link;
    struct budget *budget;
    int64_t counted_bytes; /* in that */
    struct agenda *agenda; /* NULL unless it is timed */
    int64_t interval;      /* the last for which it was judged, or in which it was formed */
    GList on_agenda;
};

/* The verdict on a group whose ration was spent. */
static const struct rule too_costly = { .trigger = ON_HOLD,
                                        .hold_code = JOB_HELD_BY_SYSTEM_POLICY };

static void group_free(void *data)
{
    struct policy_group *group = data;

    group->budget->view_bytes -= group->counted_bytes;
    classad_unref(group->view);
    g_ptr_array_unref(group->jobs);
    g_free(group->key);
    g_free(group);
}

static void set_verdict(struct policy *policy, struct policy_group *group, const struct rule *rule)
{
    if (group->verdict)
        g_queue_unlink(&policy->acting, &group->link);
    if (rule)
        g_queue_push_tail_link(&policy->acting, &group->link);
    group->verdict = rule;
    group->quota = group->jobs->len;
}

/* Costly rules of a job that cannot be held must not shield it from the administrator's. */
static const struct rule *verdict_on_costly(const struct policy *policy,
                                            const struct policy_group *group, bool at_interval)
{
    struct spending spending;
    const struct rule *rule;

    if (job_state_move(group->state, ON_HOLD))
        return &too_costly;
    spending = purse_open(&group->budget->jobs, schedd_now_ms(policy->schedd));
    rule = rules_judge_for_site(policy->site, group->view, group->state, at_interval);
    return purse_close(spending) ? rule : NULL;
}

static void judge(struct policy *policy, struct policy_group *group, bool at_interval)
{
    struct spending spending = purse_open(&group->budget->jobs, schedd_now_ms(policy->schedd));
    const struct rule *rule = rules_judge(policy->site, group->view, group->state, at_interval);

    classad_charge(JUDGEMENT_STEPS);
    policy->judgements++;
    set_verdict(policy, group,
                purse_close(spending) ? rule : verdict_on_costly(policy, group, at_interval));
}

static void put_on_agenda(struct policy *policy, struct policy_group *group)
{
    if (!(group->agenda = g_hash_table_lookup(policy->agendas, group->budget))) {
        group->agenda = g_new0(struct agenda, 1);
        group->agenda->budget = group->budget;
        g_hash_table_insert(policy->agendas, group->budget, group->agenda);
    }
    group->interval = policy->intervals;
    group->on_agenda.data = group;
    g_queue_push_tail_link(&group->agenda->groups, &group->on_agenda);
    policy->timed_groups++;
}

static void take_off_agenda(struct policy *policy, struct policy_group *group)
{
    if (!group->agenda)
        return;
    g_queue_unlink(&group->agenda->groups, &group->on_agenda);
    policy->timed_groups--;
}

/* A job that has a slot is not thrown off it for the sake of its owner's idle ones. */
static enum excess take_view(const struct policy *policy, const struct job *job,
                             const struct classad *view, size_t text_bytes, int64_t *counted)
{
    struct budget *budget = budget_of(policy->schedd, job->cluster->owner);
    enum excess excess = budget_take_view(policy->schedd, budget, view, text_bytes, counted);
    bool has_slot = job->state == JOB_SENT || job->state == JOB_RUNNING;

    return excess == EXCESS_VIEWS && has_slot ? EXCESS_NONE : excess;
}

/* NULL if there is no room for it, and the job is to be held. */
static struct policy_group *group_of(struct policy *policy, const struct job *job,
                                     const struct classad *view, bool timed)
{
    GString *key = g_string_append_c(g_string_new(job->cluster->owner), 'a' + job->state);
    struct budget *budget = budget_of(policy->schedd, job->cluster->owner);
    enum excess excess = EXCESS_NONE;
    struct policy_group *group;
    int64_t counted;

    classad_print(key, view, CLASSAD_NEW);
    if (!(group = g_hash_table_lookup(policy->groups, key->str)) &&
        !(excess = take_view(policy, job, view, key->len, &counted))) {
        group = g_new(struct policy_group, 1);
        *group =
            (struct policy_group){ g_strdup(key->str),      classad_ref(view),  job->state,
                                   g_ptr_array_new(),       .link.data = group, .budget = budget,
                                   .counted_bytes = counted };
        g_hash_table_insert(policy->groups, group->key, group);
        if (timed)
            put_on_agenda(policy, group);
        judge(policy, group, false);
    }
    budgets_note_excess(policy->schedd, job, excess);
    g_string_free(key, TRUE);
    return group;
}

static void join(struct policy_group *group, struct job *job)
{
    job->group = group;
    job->group_index = group->jobs->len;
    g_ptr_array_add(group->jobs, job);
}

void policy_watch(struct policy *policy, struct job *job, const struct classad *ad)
{
    bool timed;
    bool is_exempt = job_state_is_workflow(job->state); /* the rules are for its nodes */
    struct classad *view =
        job->group || is_exempt ? NULL : rules_view(policy->site, ad, job->state, &timed);
    struct policy_group *group = view ? group_of(policy, job, view, timed) : NULL;

    classad_unref(view);
    if (!group)
        return;
    join(group, job);
    /* This turn's policy_apply() may be over. */
    if (job->group->verdict)
        policy->schedd->world->wake(0, policy->schedd->context);
    else if (timed)
        policy->schedd->world->wake(policy->next_interval_ms, policy->schedd->context);
}

bool policy_tells_apart(const struct policy *policy, const struct classad *variety,
                        enum job_state state)
{
    bool timed;
    struct classad *view = rules_view(policy->site, variety, state, &timed);
    bool tells = false;

    for (size_t i = 0; view && i < classad_count(variety); i++)
        tells |= classad_lookup(view, classad_name_at(variety, i)) != NULL;
    classad_unref(view);
    return tells;
}

void policy_watch_like(struct job *job, const struct job *watched)
{
    if (watched->group && !job->group)
        join(watched->group, job);
}

void policy_unwatch(struct policy *policy, struct job *job)
{
    struct policy_group *group = g_steal_pointer(&job->group);

    if (!group)
        return;
    ((struct job *)group->jobs->pdata[group->jobs->len - 1])->group_index = job->group_index;
    g_ptr_array_remove_index_fast(group->jobs, job->group_index);
    if (group->jobs->len > 0)
        return;
    set_verdict(policy, group, NULL);
    take_off_agenda(policy, group);
    g_hash_table_remove(policy->groups, group->key);
}

/* Every rule changes the job's state, so the job leaves its group. */
static void act(struct schedd *schedd, struct job *job, const struct rule *rule)
{
    struct classad *ad = queue_job_ad(schedd->queue, job);
    struct job_news news = { rule->trigger, .hold_code = rule->hold_code };
    struct spending spending = budget_spend(schedd, job->cluster->owner);
    char *reason = rule == &too_costly ? g_strdup(excess_text(EXCESS_STEPS))
                                       : rule_reason(rule, ad, &news.hold_subcode);
    bool breaks_set = rule->trigger == ON_REMOVE && parallel_needs_set(ad);
    int cluster = job->cluster->id;

    purse_close(spending);
    news.reason = reason;
    classad_unref(ad);
    dispatch_move(schedd->dispatch, job, &news, false);
    if (breaks_set)
        dispatch_remove_partners(schedd->dispatch, cluster, reason);
    g_free(reason);
}

/* Returns whether it is through. */
static bool judge_slice(struct policy *policy, struct agenda *agenda)
{
    struct pace *pace = &agenda->budget->judging;
    int64_t stop_at = classad_work() + AGENDA_STEPS;
    struct policy_group *group;

    if (pace_is_resting(pace, policy->schedd))
        return false;
    while ((group = g_queue_peek_head(&agenda->groups)) && group->interval < policy->intervals) {
        if (classad_work() >= stop_at) {
            pace_note_overrun(pace, policy->schedd, classad_work() - stop_at + AGENDA_STEPS / 3);
            policy->schedd->world->wake(0, policy->schedd->context);
            return false;
        }
        group->interval = policy->intervals;
        g_queue_push_tail_link(&agenda->groups, g_queue_pop_head_link(&agenda->groups));
        judge(policy, group, true);
    }
    return true;
}

static void make_due(void *budget XP_UNUSED, void *data, void *context)
{
    struct agenda *agenda = data;

    if (!agenda->is_due && agenda->groups.length > 0)
        g_queue_push_tail(&((struct policy *)context)->due, agenda);
    agenda->is_due |= agenda->groups.length > 0;
}

static void judge_timed(struct policy *policy)
{
    struct schedd *schedd = policy->schedd;

    while (policy->timed_groups > 0 && schedd_is_due(schedd, policy->next_interval_ms)) {
        policy->intervals++;
        g_hash_table_foreach(policy->agendas, make_due, policy);
        policy->next_interval_ms = schedd_now_ms(schedd) + schedd->settings.policy_interval_ms;
    }
    for (guint left = policy->due.length; left > 0; left--) {
        struct agenda *agenda = g_queue_pop_head(&policy->due);

        if ((agenda->is_due = !judge_slice(policy, agenda)))
            g_queue_push_tail(&policy->due, agenda);
    }
}

void policy_apply(struct policy *policy)
{
    struct schedd *schedd = policy->schedd;
    struct policy_group *group;
    int64_t stop_at;

    judge_timed(policy);
    stop_at = classad_work() + SLICE_STEPS;
    for (int i = 0;
         i < SLICE_JOBS && classad_work() < stop_at && (group = g_queue_peek_head(&policy->acting));
         i++) {
        const struct rule *rule = group->verdict;
        struct job *job = group->jobs->pdata[group->jobs->len - 1];

        if (rule->is_paced && --group->quota == 0)
            set_verdict(policy, group, NULL);
        act(schedd, job, rule);
    }
    if (policy->acting.length > 0)
        schedd->world->wake(0, schedd->context);
}

static gboolean disband(void *key XP_UNUSED, void *data, void *policy)
{
    struct policy_group *group = data;

    for (guint i = 0; i < group->jobs->len; i++)
        ((struct job *)group->jobs->pdata[i])->group = NULL;
    set_verdict(policy, group, NULL);
    take_off_agenda(policy, group);
    return TRUE;
}

void policy_set_site_rules(struct policy *policy, struct site_rules *site)
{
    if (site_rules_equal(site, policy->site)) {
        site_rules_free(site);
        return;
    }
    g_hash_table_foreach_remove(policy->groups, disband, policy);
    site_rules_free(policy->site);
    policy->site = site;
    classes_add_all(policy->schedd->classes);
}

int64_t policy_judgements(const struct policy *policy)
{
    return policy->judgements;
}

struct policy *policy_new(struct schedd *schedd)
{
    struct policy *policy = g_new(struct policy, 1);

    *policy = (struct policy){
        .schedd = schedd,
        .groups = g_hash_table_new_full(xp_hash_text, g_str_equal, NULL, group_free),
        .agendas = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    return policy;
}

void policy_free(struct policy *policy)
{
    g_queue_clear(&policy->due);
    g_hash_table_unref(policy->agendas);
    g_hash_table_unref(policy->groups);
    site_rules_free(policy->site);
    g_free(policy);
}
