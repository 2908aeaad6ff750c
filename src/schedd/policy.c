#include "schedd/policy.h"

#include "job/parallel.h"
#include "schedd/classes.h"
#include "schedd/dispatch.h"
#include "schedd/lifecycle.h"

enum { SLICE_JOBS = 1000 };

struct policy {
    struct schedd *schedd;
    struct site_rules *site;
    GHashTable *groups; /* by key */
    GHashTable *timed;  /* those that are judged at each interval */
    GQueue acting;      /* those that a rule holds for */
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
};

static void group_free(void *data)
{
    struct policy_group *group = data;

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

static void judge(struct policy *policy, struct policy_group *group, bool at_interval)
{
    policy->judgements++;
    set_verdict(policy, group, rules_judge(policy->site, group->view, group->state, at_interval));
}

static struct policy_group *group_of(struct policy *policy, const struct classad *view,
                                     enum job_state state, bool timed)
{
    GString *key = g_string_append_c(g_string_new(NULL), 'a' + state);
    struct policy_group *group;

    classad_print(key, view, CLASSAD_NEW);
    if (!(group = g_hash_table_lookup(policy->groups, key->str))) {
        group = g_new(struct policy_group, 1);
        *group = (struct policy_group){ g_strdup(key->str), classad_ref(view), state,
                                        g_ptr_array_new(), .link.data = group };
        g_hash_table_insert(policy->groups, group->key, group);
        if (timed)
            g_hash_table_add(policy->timed, group);
        judge(policy, group, false);
    }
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

    if (!view)
        return;
    join(group_of(policy, view, job->state, timed), job);
    classad_unref(view);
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
    g_hash_table_remove(policy->timed, group);
    g_hash_table_remove(policy->groups, group->key);
}

/* Every rule changes the job's state, so the job leaves its group. */
static void act(struct schedd *schedd, struct job *job, const struct rule *rule)
{
    struct classad *ad = queue_job_ad(schedd->queue, job);
    struct job_news news = { rule->trigger, .hold_code = rule->hold_code };
    char *reason = rule_reason(rule, ad, &news.hold_subcode);
    bool breaks_set = rule->trigger == ON_REMOVE && parallel_needs_set(ad);
    int cluster = job->cluster->id;

    news.reason = reason;
    classad_unref(ad);
    dispatch_move(schedd->dispatch, job, &news, false);
    if (breaks_set)
        dispatch_remove_partners(schedd->dispatch, cluster, reason);
    g_free(reason);
}

static void judge_timed(void *group, void *value XP_UNUSED, void *policy)
{
    judge(policy, group, true);
}

void policy_apply(struct policy *policy)
{
    struct schedd *schedd = policy->schedd;
    struct policy_group *group;

    while (g_hash_table_size(policy->timed) > 0 &&
           schedd_is_due(schedd, policy->next_interval_ms)) {
        g_hash_table_foreach(policy->timed, judge_timed, policy);
        policy->next_interval_ms = schedd_now_ms(schedd) + schedd->settings.policy_interval_ms;
    }
    for (int i = 0; i < SLICE_JOBS && (group = g_queue_peek_head(&policy->acting)); i++) {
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
    return TRUE;
}

void policy_set_site_rules(struct policy *policy, struct site_rules *site)
{
    if (site_rules_equal(site, policy->site)) {
        site_rules_free(site);
        return;
    }
    g_hash_table_remove_all(policy->timed);
    g_hash_table_foreach_remove(policy->groups, disband, policy);
    site_rules_free(policy->site);
    policy->site = site;
    classes_add_from(policy->schedd->classes, 0);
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
        .groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, group_free),
        .timed = g_hash_table_new(NULL, NULL),
    };
    return policy;
}

void policy_free(struct policy *policy)
{
    g_hash_table_unref(policy->timed);
    g_hash_table_unref(policy->groups);
    site_rules_free(policy->site);
    g_free(policy);
}
