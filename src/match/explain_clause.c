#include "match/explain_clause.h"

#include <math.h>
#include <string.h>

#include "classad/inspect.h"
#include "match/explain_names.h"

#define REQUEST "Request"

enum { MOST_VALUES = 4 };

static bool reads_activity(GHashTable *names)
{
    static const char *const changing[] = { "activity",
                                            "enteredcurrentactivity",
                                            "keyboardidle",
                                            "loadavg",
                                            "state",
                                            "totallocaljobsrunning",
                                            "totalschedulerjobsrunning" };

    for (size_t i = 0; i < G_N_ELEMENTS(changing); i++) {
        if (g_hash_table_contains(names, changing[i]))
            return true;
    }
    return false;
}

bool explain_clause_may_change(const struct classad_expr *clause, const struct classad *my,
                               const struct classad *other)
{
    struct classad_reads reads;
    GList *theirs;
    bool changing;

    classad_reads_init(&reads);
    classad_reads_add(&reads, clause, my);
    theirs = g_hash_table_get_keys(reads.target);
    for (const GList *each = theirs; each; each = each->next)
        classad_reads_add_attribute(&reads, each->data, other);
    changing = reads.changing || reads_activity(reads.my);
    g_list_free(theirs);
    classad_reads_clear(&reads);
    return changing;
}

/* Limits: clauses such as Memory >= RequestMemory */

struct limit {
    const char *attribute; /* of the machine */
    const struct classad_expr *bound;
    double wanted;
    bool is_least; /* the machine must have at least so much */
};

static const char *machine_attribute(const struct classad *job, const struct classad_expr *expr)
{
    enum classad_side side;
    const char *name = classad_as_reference(expr, &side);

    if (!name || side == CLASSAD_MY || (side == CLASSAD_BARE && classad_lookup(job, name)))
        return NULL;
    return name;
}

static bool find_limit(const struct explain_pair *pair, const struct classad_expr *clause,
                       struct limit *limit)
{
    struct classad_bound sides;
    struct classad *holder;
    bool is_number;

    if (!classad_as_bound(clause, &sides))
        return false;
    limit->is_least = machine_attribute(pair->job, sides.high);
    limit->attribute = machine_attribute(pair->job, limit->is_least ? sides.high : sides.low);
    limit->bound = limit->is_least ? sides.low : sides.high;
    holder = classad_new();
    classad_chain(holder, pair->job);
    classad_set(holder, "the bound", limit->bound);
    is_number = classad_eval_real(holder, "the bound", pair->machine->whole, &limit->wanted);
    classad_unref(holder);
    return limit->attribute && is_number;
}

static bool amount_of(const struct explain_machine *machine, const struct classad *job,
                      const struct limit *limit, double *amount)
{
    return classad_eval_real(machine->whole, limit->attribute, job, amount);
}

double explain_clause_gap(const struct explain_pair *pair, const struct classad_expr *clause)
{
    struct limit limit;
    double amount;

    if (!find_limit(pair, clause, &limit) || !amount_of(pair->machine, pair->job, &limit, &amount))
        return 1;
    return amount == limit.wanted
               ? 0
               : fmin(fabs(amount - limit.wanted) / (fabs(amount) + fabs(limit.wanted)), 1);
}

static bool is_best_in_pool(const struct explain_pair *pair, const struct limit *limit,
                            double amount)
{
    for (guint i = 0; i < pair->pool->machines->len; i++) {
        double other;

        if (amount_of(explain_pool_machine(pair->pool, i), pair->job, limit, &other) &&
            (limit->is_least ? other > amount : other < amount))
            return false;
    }
    return true;
}

/* Amounts */

/* Sizes are rounded in the direction given, so that what is shown still fits, or still does not. */
static char *amount_text(const char *resource, double amount, double (*rounded)(double))
{
    static const char *const units[] = { "KB", "MB", "GB", "TB" };
    size_t unit = g_ascii_strcasecmp(resource, "Memory") == 0;

    if (!unit && g_ascii_strcasecmp(resource, "Disk") != 0)
        return g_strdup_printf("%.15g", amount);
    for (; amount >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        amount /= 1024;
    return g_strdup_printf("%.15g %s", amount < 10 ? rounded(amount * 10) / 10 : rounded(amount),
                           units[unit]);
}

static bool is_request(const struct limit *limit)
{
    enum classad_side side;
    const char *name = classad_as_reference(limit->bound, &side);

    return name && limit->is_least && g_ascii_strncasecmp(name, REQUEST, strlen(REQUEST)) == 0 &&
           g_ascii_strcasecmp(name + strlen(REQUEST), limit->attribute) == 0;
}

static char *explain_request(const struct explain_pair *pair, const struct limit *limit,
                             GPtrArray *causes)
{
    g_autofree char *resource = g_ascii_strdown(limit->attribute, -1);
    g_autofree char *wanted = amount_text(resource, limit->wanted, ceil);
    double amount = -INFINITY;
    bool has_some = amount_of(pair->machine, pair->job, limit, &amount);
    bool is_best = is_best_in_pool(pair, limit, amount);
    g_autofree char *had = has_some ? amount_text(resource, amount, floor) : g_strdup("none");
    g_autofree char *machine =
        !is_best ? g_strdup_printf("%s, which comes closest,", pair->machine->name)
                 : g_strdup(has_some ? "the largest machine" : "the pool");

    g_ptr_array_add(causes,
                    g_strdup_printf("request_%s is %s; %s has %s", resource, wanted, machine, had));
    return is_best ? g_strdup_printf("no machine has %s %s", wanted, resource) : NULL;
}

/* Other clauses */

/* Appends " A = 1, B = 2" for what the clause names in one of the two ads. */
static void append_values(GString *out, const struct classad_expr *clause, const struct classad *my,
                          const struct classad *other, bool of_other)
{
    g_autoptr(GArray) uses = classad_uses(clause);
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < uses->len && g_hash_table_size(shown) < MOST_VALUES; i++) {
        const struct classad_use *use = &g_array_index(uses, struct classad_use, i);
        bool is_mine =
            use->side == CLASSAD_MY || (use->side == CLASSAD_BARE && classad_lookup(my, use->name));
        const struct classad *ad = is_mine ? my : other;
        const struct classad_expr *expr = classad_lookup(ad, use->name);
        struct classad_expr *value;

        if (is_mine == of_other || !g_hash_table_add(shown, (char *)classad_fold_name(use->name)))
            continue;
        g_string_append(out, g_hash_table_size(shown) > 1 ? ", " : " ");
        g_string_append_printf(out, expr ? "%s = " : "no %s", use->name);
        if (!expr)
            continue;
        value = classad_eval(expr, ad, is_mine ? other : my);
        classad_expr_print(out, value, CLASSAD_OLD);
        classad_expr_unref(value);
    }
}

/* Appends "; HOLDER has A = 1", if the clause names anything there. */
static void append_holder(GString *out, const char *holder, const struct classad_expr *clause,
                          const struct classad *my, const struct classad *other, bool of_other)
{
    g_autoptr(GString) values = g_string_new(NULL);

    append_values(values, clause, my, other, of_other);
    if (values->len > 0)
        g_string_append_printf(out, "; %s has%s", holder, values->str);
}

char *explain_clause_of_job(const struct explain_pair *pair, const struct classad_expr *clause,
                            GPtrArray *causes)
{
    g_autofree char *closest = g_strconcat(
        pair->machine->name, pair->pool->machines->len > 1 ? ", which comes closest," : "", NULL);
    g_autoptr(GPtrArray) hints = g_ptr_array_new();
    struct xp_error fault;
    struct limit limit;
    GString *cause;

    if (find_limit(pair, clause, &limit) && is_request(&limit))
        return explain_request(pair, &limit, causes);
    explain_names(pair->pool, pair->job, clause, hints);
    if (classad_check_calls(clause, &fault) < 0)
        g_ptr_array_add(hints, g_strdup(fault.text));
    for (guint i = 0; i < hints->len; i++)
        explain_add_once(causes, hints->pdata[i]);
    if (hints->len > 0)
        return NULL;
    cause = g_string_new("the job requires ");
    classad_expr_print(cause, clause, CLASSAD_OLD);
    append_holder(cause, "it", clause, pair->job, pair->machine->whole, false);
    append_holder(cause, closest, clause, pair->job, pair->machine->whole, true);
    g_ptr_array_add(causes, g_string_free(cause, FALSE));
    return NULL;
}

void explain_clause_of_machine(const struct explain_pair *pair, const struct classad_expr *clause,
                               GPtrArray *causes)
{
    GString *cause = g_string_new(NULL);

    g_string_printf(cause, "%s requires ", pair->machine->policy_name);
    classad_expr_print(cause, clause, CLASSAD_OLD);
    append_holder(cause, "it", clause, pair->machine->whole, pair->job, false);
    append_holder(cause, "the job", clause, pair->machine->whole, pair->job, true);
    g_ptr_array_add(causes, g_string_free(cause, FALSE));
}
