/* reasons.c - the part of standing.h that says why a job waits. */
#include <string.h>

#include "matchmaker/negotiator_internal.h"
#include "matchmaker/standing.h"

enum { MOST_MACHINES = 3 };

struct inquiry {
    struct negotiator *negotiator;
    struct wish wish; /* as the job's would be */
    const struct wish *real;
    GPtrArray *causes;
    char *brief;

    const struct machine *suitable; /* any that would take it, */
    struct share request;           /* and what it would take there */
    int machines_named;
};

XP_PRINTF(2, 3) static void add_cause(struct inquiry *inquiry, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(inquiry->causes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void sum_up(struct inquiry *inquiry, const char *words, const char *name)
{
    if (!inquiry->brief)
        inquiry->brief = g_strconcat(words, name, NULL);
}

static double amount(int64_t units)
{
    return (double)units / UNIT;
}

static bool is_the_jobs(const struct inquiry *inquiry, const struct wish *wish)
{
    return wish == inquiry->real;
}

/* Gates */

static void explain_toll(struct inquiry *inquiry, const struct toll *toll)
{
    static const struct {
        const char *before_name;
        const char *brief;
        const char *never;
    } words[] = {
        [GATE_LIMIT] = { "the concurrency limit ", "at the concurrency limit ",
                         "needs more than the limit " },
        [GATE_GROUP] = { "the quota of the group ", "at the quota of ",
                         "needs more than the quota of " },
        [GATE_OWNER] = { "MAX_RUNNING_JOBS_PER_OWNER for ", "at the cap on running jobs of ", "" },
        [GATE_CLUSTER] = { "max_materialize for cluster ", "at max_materialize for cluster ", "" },
    };
    const struct gate *gate = toll->gate;
    const char *what = words[gate->kind].before_name;
    g_autofree char *name = g_strndup(
        gate->name, gate->kind == GATE_CLUSTER ? strcspn(gate->name, " ") : strlen(gate->name));

    if (toll->amount > gate->cap) {
        sum_up(inquiry, words[gate->kind].never, name);
        add_cause(inquiry, "%s%s is %g, and the job needs %g", what, name, amount(gate->cap),
                  amount(toll->amount));
    } else if (toll->amount > gate->cap - gate->used) {
        sum_up(inquiry, words[gate->kind].brief, name);
        add_cause(inquiry, "%s%s is %g, with %g in use", what, name, amount(gate->cap),
                  amount(gate->used));
    } else if (!is_the_jobs(inquiry, gate->kept_for) &&
               toll->amount > reservation_room(inquiry->negotiator, gate, &inquiry->wish)) {
        sum_up(inquiry, words[gate->kind].brief, name);
        add_cause(inquiry, "what is left of %s%s is kept for job " JOB_ID_FORMAT " of %s", what,
                  name, JOB_ID_PARTS(gate->kept_for->demand.first), gate->kept_for->owner);
    }
}

static void explain_gates(struct inquiry *inquiry)
{
    struct terms terms;
    g_autoptr(GArray) tolls = wish_price(inquiry->negotiator, &inquiry->wish, inquiry->suitable,
                                         &inquiry->request, &terms);

    if (!terms_are_valid(&terms)) {
        sum_up(inquiry, "its concurrency_limits are too long", "");
        add_cause(inquiry, "they may have at most %d characters", TERMS_LONGEST_LIMITS);
    }
    for (guint i = 0; i < tolls->len; i++)
        explain_toll(inquiry, toll_at(tolls, i));
    terms_clear(&terms);
}

/* Machines */

static void explain_machine(struct inquiry *inquiry, const struct machine *machine)
{
    const struct classad *job = inquiry->wish.demand.ad;
    const struct wish *keeper = machine->reservation.wish;
    g_autofree char *machine_name = classad_eval_string(machine->ad, "Machine", NULL);
    const char *name = machine_name ? machine_name : machine->host;
    guint causes = inquiry->causes->len;
    struct share request;

    if (keeper && is_the_jobs(inquiry, keeper)) {
        sum_up(inquiry, "room is being made on ", name);
        add_cause(inquiry, "%s is reserved for it, and is waiting for jobs to end", name);
    } else if (inquiry->real && wish_is_unreachable(inquiry->real, machine->host)) {
        sum_up(inquiry, "this host is out of reach of ", name);
        add_cause(
            inquiry,
            "%s has a slot for it, but cannot connect to this host; is the pool's port open here?",
            name);
    } else if (inquiry->real &&
               now_of(inquiry->negotiator) < wish_rebuffed_until(inquiry->real, machine->host)) {
        sum_up(inquiry, "turned away by ", name);
        add_cause(inquiry, "%s did not take it up, and will be asked again; its log may say why",
                  name);
    } else if (keeper && share_match(job, machine->ad, &machine->free, &request) &&
               reservation_bars(inquiry->negotiator, machine, &inquiry->wish,
                                classad_rank(machine->whole, job))) {
        sum_up(inquiry, "free CPUs are kept for another job", "");
        add_cause(inquiry, "%s has room, but is reserved for job " JOB_ID_FORMAT " of %s", name,
                  JOB_ID_PARTS(keeper->demand.first), keeper->owner);
    }
    inquiry->machines_named += inquiry->causes->len > causes;
}

static gboolean find_suitable(void *host XP_UNUSED, void *data, void *context)
{
    struct inquiry *inquiry = context;
    const struct machine *machine = data;

    if (share_match(inquiry->wish.demand.ad, machine->whole, &machine->total, &inquiry->request))
        inquiry->suitable = machine;
    return inquiry->suitable != NULL;
}

static gboolean visit_machine(void *host XP_UNUSED, void *machine, void *inquiry)
{
    explain_machine(inquiry, machine);
    return ((struct inquiry *)inquiry)->machines_named == MOST_MACHINES;
}

/* Accounts */

static void explain_account(struct inquiry *inquiry)
{
    struct negotiator *negotiator = inquiry->negotiator;
    struct account *account = inquiry->wish.account;
    g_autofree char *asked = g_strconcat(inquiry->wish.terms.asked, "@", NULL);
    struct account *first = account;
    int ahead = 0;

    for (GList *each = negotiator->contenders.head; each; each = each->next) {
        ahead += account_compare(&negotiator->accounts, each->data, account) < 0;
        if (account_compare(&negotiator->accounts, each->data, first) < 0)
            first = each->data;
    }
    if (g_ascii_strncasecmp(account->name, asked, strlen(asked)) != 0)
        add_cause(inquiry, "it is charged to %s, since its owner may not use the name %s",
                  account->name, inquiry->wish.terms.asked);
    if (ahead > 0)
        add_cause(
            inquiry,
            "%s has %g of the pool's %g slots, and the next goes to %s first; see 'xstatus -users'",
            account->name, amount(account->held), amount(negotiator->total_weight), first->name);
}

/* The job */

static bool is_class_of(const struct classad *class, const struct classad *job)
{
    for (size_t i = 0; i < classad_count(class); i++) {
        const struct classad_expr *own = classad_lookup(job, classad_name_at(class, i));

        if (!own || !classad_expr_equal(own, classad_expr_at(class, i)))
            return false;
    }
    return true;
}

/* Of the classes that it fits, its own says most. */
static const struct wish *find_real(const struct wish *like)
{
    const struct wish *found = NULL;

    for (GSequenceIter *each = g_sequence_get_begin_iter(like->account->wishes);
         !g_sequence_iter_is_end(each); each = g_sequence_iter_next(each)) {
        const struct wish *wish = g_sequence_get(each);

        if (strcmp(wish->schedd, like->schedd) == 0 &&
            is_class_of(wish->demand.ad, like->demand.ad) &&
            (!found || classad_count(wish->demand.ad) > classad_count(found->demand.ad)))
            found = wish;
    }
    return found;
}

static void inquire(struct inquiry *inquiry)
{
    g_tree_foreach(inquiry->negotiator->machines, find_suitable, inquiry);
    if (!inquiry->suitable)
        return;
    inquiry->real = find_real(&inquiry->wish);
    explain_gates(inquiry);
    g_tree_foreach(inquiry->negotiator->machines, visit_machine, inquiry);
    explain_account(inquiry);
}

char *standing_of_job(struct negotiator *negotiator, const char *schedd, const struct classad *job,
                      GPtrArray *causes)
{
    struct accounts *accounts = negotiator_accounts(negotiator);
    g_autofree char *owner = classad_eval_string(job, "Owner", NULL);
    g_autofree char *user = classad_eval_string(job, "User", NULL);
    g_autofree char *name = NULL;
    struct inquiry inquiry = { negotiator, .causes = causes };

    if (!owner || !user)
        return NULL;
    inquiry.wish = (struct wish){
        .schedd = (char *)schedd,
        .owner = user,
        .demand = { .priority = classad_int_or(job, "JobPrio", 0),
                    .first = job_id_make((int)classad_int_or(job, "ClusterId", 0),
                                         (int)classad_int_or(job, "ProcId", 0)),
                    .submitted = classad_int_or(job, "QDate", 0),
                    .ad = (struct classad *)job },
        .terms = terms_of_job(job, schedd, owner),
        .limits_vary = terms_limits_vary(job),
    };
    name = accounts_name_for(accounts, user, inquiry.wish.terms.asked);
    if ((inquiry.wish.account = g_hash_table_lookup(accounts->by_name, name)))
        inquire(&inquiry);
    terms_clear(&inquiry.wish.terms);
    return inquiry.brief;
}
