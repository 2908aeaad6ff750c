/* reasons.c - the part of standing.h that says why a job waits. */
#include <inttypes.h>
#include <string.h>

#include "job/parallel.h"
#include "matchmaker/negotiator_internal.h"
#include "matchmaker/standing.h"

enum { MOST_MACHINES = 3 };
enum {
    INQUIRY_STEPS = 2 * CLASSAD_MAX_EVAL_STEPS,
    INQUIRY_STEPS_PER_MACHINE = 5 * STEPS_PER_MACHINE
};

struct inquiry {
    struct negotiator *negotiator;
    struct wish wish; /* as the job's would be */
    const struct wish *real;
    GPtrArray *causes;
    char *brief;

    const struct machine *suitable; /* any that would take it, */
    struct share request;           /* and what it would take there */
    int machines_named;
    int64_t longest_gap_s; /* among the reservations that keep it out */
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

static void explain_tolls(struct inquiry *inquiry, const GArray *tolls, bool are_valid)
{
    if (!are_valid) {
        sum_up(inquiry, "its concurrency_limits are too long", "");
        add_cause(inquiry, "they may have at most %d characters", TERMS_LONGEST_LIMITS);
    }
    for (guint i = 0; i < tolls->len; i++)
        explain_toll(inquiry, toll_at(tolls, i));
}

static gboolean add_vacancy(void *host, void *data, void *vacancies)
{
    struct machine *machine = data;
    struct vacancy vacancy = vacancy_of(machine, host, machine->whole, &machine->total);

    g_array_append_val(vacancies, vacancy);
    return FALSE;
}

/* What it would cost in the empty pool. */
static void explain_gates_of_set(struct inquiry *inquiry, const struct wish *wish)
{
    g_autoptr(GArray) vacancies = g_array_new(FALSE, FALSE, sizeof(struct vacancy));
    g_autoptr(GArray) seats = NULL;
    struct bill bill;

    g_tree_foreach(inquiry->negotiator->machines, add_vacancy, vacancies);
    if (!(seats = placement_find(&wish->set, vacancies)))
        return;
    bill = set_bill(inquiry->negotiator, wish, seats);
    explain_tolls(inquiry, bill.tolls, bill.is_valid);
    bill_clear(&bill);
}

static void explain_gates(struct inquiry *inquiry)
{
    struct terms terms;
    g_autoptr(GArray) tolls = wish_price(inquiry->negotiator, &inquiry->wish, inquiry->suitable,
                                         &inquiry->request, &terms);

    explain_tolls(inquiry, tolls, terms_are_valid(&terms));
    terms_clear(&terms);
}

/* Machines */

static char *name_of(const struct machine *machine)
{
    char *name = classad_eval_string(machine->ad, "Machine", NULL);

    return name ? name : g_strdup(machine->host);
}

static void explain_plan(struct inquiry *inquiry, const GArray *seats)
{
    g_autoptr(GString) places = g_string_new(NULL);
    g_autofree char *first = name_of(seat_at(seats, 0)->vacancy.machine);
    g_autofree char *several = g_strdup_printf("%u machines", seats->len);

    for (guint i = 0; i < MIN(seats->len, MOST_MACHINES); i++) {
        g_autofree char *name = name_of(seat_at(seats, i)->vacancy.machine);

        g_string_append_printf(places, "%s%d on %s", i > 0 ? ", " : "", seat_at(seats, i)->slots,
                               name);
    }
    if (seats->len > MOST_MACHINES)
        g_string_append_printf(places, " and the rest on %u more", seats->len - MOST_MACHINES);
    sum_up(inquiry, "room is being made on ", seats->len > 1 ? several : first);
    add_cause(inquiry, "its slots are reserved, and it starts when all are free: %s", places->str);
}

static bool is_kept_out(const struct inquiry *inquiry, const struct machine *machine)
{
    const struct classad *job = inquiry->wish.demand.ad;
    struct share room = reservation_leaves(inquiry->negotiator, machine, &inquiry->wish,
                                           classad_rank(machine->whole, job));
    struct share request;

    return share_match(job, machine->ad, &machine->free, &request) &&
           !share_covers(&room, &request);
}

static void explain_machine(struct inquiry *inquiry, const struct machine *machine)
{
    const struct wish *keeper = machine->reservation.wish;
    g_autofree char *name = name_of(machine);
    guint causes = inquiry->causes->len;

    if (keeper && is_the_jobs(inquiry, keeper) && wish_is_set(keeper))
        return;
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
    } else if (keeper && is_kept_out(inquiry, machine)) {
        int64_t gap_s = reservation_gap_s(inquiry->negotiator, &machine->reservation);

        inquiry->longest_gap_s = MAX(inquiry->longest_gap_s, gap_s);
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
    return inquiry->suitable || classad_ration_is_spent();
}

static gboolean visit_machine(void *host XP_UNUSED, void *machine, void *inquiry)
{
    explain_machine(inquiry, machine);
    return ((struct inquiry *)inquiry)->machines_named == MOST_MACHINES ||
           classad_ration_is_spent();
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

        if (set_is_own_attribute(classad_name_at(class, i)))
            continue;
        if (!own || !classad_expr_equal(own, classad_expr_at(class, i)))
            return false;
    }
    return true;
}

/* A set that comes later, and is like the first but for having several jobs, is not known. */
static bool is_set_of(const struct wish *wish, const struct wish *like)
{
    const struct classad *job = like->demand.ad;

    if (parallel_joins_cluster(job) &&
        job_id_cluster(wish->demand.first) == job_id_cluster(like->demand.first))
        return true;
    return wish->demand.first == like->demand.first ||
           (wish->set.slots == parallel_nodes(job) &&
            wish->set.spans_sites == parallel_spans_sites(job) &&
            is_class_of(wish->demand.ad, job));
}

static bool stands_for(const struct wish *wish, const struct wish *like)
{
    if (strcmp(wish->schedd, like->schedd) != 0 || wish->set.grows ||
        class_ad_is_set(wish->demand.ad) != job_is_parallel(like->demand.ad))
        return false;
    return wish_is_set(wish) ? is_set_of(wish, like)
                             : is_class_of(wish->demand.ad, like->demand.ad);
}

/* Of the classes that it fits, its own says most. */
static const struct wish *find_real(const struct wish *like)
{
    const struct wish *found = NULL;

    for (GSequenceIter *each = g_sequence_get_begin_iter(like->account->wishes);
         !g_sequence_iter_is_end(each); each = g_sequence_iter_next(each)) {
        const struct wish *wish = g_sequence_get(each);

        if (stands_for(wish, like) &&
            (!found || classad_count(wish->demand.ad) > classad_count(found->demand.ad)))
            found = wish;
    }
    return found;
}

static void explain_real_set(struct inquiry *inquiry, const struct wish *wish)
{
    explain_gates_of_set(inquiry, wish);
    if (wish->plans->len > 0)
        explain_plan(inquiry, wish->plans->pdata[0]);
}

static void explain_lag(struct inquiry *inquiry, const struct wish *wish)
{
    if (wish->is_past_limit) {
        sum_up(inquiry, "too costly to match", "");
        add_cause(inquiry,
                  "placing its slots takes more than the limit of %d million steps of evaluation; "
                  "simplify its requirements and rank",
                  SET_STEPS / 1000000);
    } else if (wish->is_costly) {
        sum_up(inquiry, "costly to match", "");
        add_cause(inquiry, "its requirements or rank take so long to evaluate that it is matched a "
                           "few machines at a time, after other users' jobs");
    } else {
        sum_up(inquiry, "waits its turn to be matched", "");
        add_cause(inquiry,
                  "%s has %d kinds of job yet to be matched, which are taken a few at a time",
                  wish->account->name, wish->account->lagging);
    }
}

static void inquire(struct inquiry *inquiry)
{
    inquiry->real = find_real(&inquiry->wish);
    if (inquiry->real && inquiry->real->lag.place) {
        explain_lag(inquiry, inquiry->real);
        return;
    }
    g_tree_foreach(inquiry->negotiator->machines, find_suitable, inquiry);
    if (!inquiry->suitable)
        return;
    if (inquiry->real && wish_is_set(inquiry->real))
        explain_real_set(inquiry, inquiry->real);
    else
        explain_gates(inquiry);
    g_tree_foreach(inquiry->negotiator->machines, visit_machine, inquiry);
    if (inquiry->longest_gap_s > 0)
        add_cause(inquiry,
                  "a job with an allowed_execute_duration of at most %" PRId64
                  " s may use the room meanwhile",
                  inquiry->longest_gap_s);
    explain_account(inquiry);
}

static char *explain(struct negotiator *negotiator, const char *schedd, const struct classad *job,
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

char *standing_of_job(struct negotiator *negotiator, const char *schedd, const struct classad *job,
                      GPtrArray *causes)
{
    int64_t outer = classad_ration_begin(INQUIRY_STEPS + (int64_t)INQUIRY_STEPS_PER_MACHINE *
                                                             g_tree_nnodes(negotiator->machines));
    char *brief = explain(negotiator, schedd, job, causes);

    classad_ration_end(outer);
    return brief;
}
