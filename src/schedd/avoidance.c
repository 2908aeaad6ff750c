#include "schedd/avoidance.h"

#include <string.h>

#include "config/value_text.h"
#include "schedd/budgets.h"

enum { LONGEST_LIST = 1000 };

#define HOSTS "AvoidedHosts"
#define UNTIL "AvoidedUntil"
#define IS_AVOIDED "stringListMember(TARGET.PoolHost ?: \"\", " HOSTS ")"
/* Each machine judges by its own date. One that is days behind must not refuse the job for days. */
#define CLOCK_IS_BEHIND "time() < " UNTIL " - 2 * " G_STRINGIFY(AVOIDANCE_S)

static const struct wrapping {
    const char *name;
    const char *own_name; /* where the job's own is kept meanwhile */
    const char *needs;
    const char *before;
    const char *after;
    const char *former_after; /* as earlier releases stored it */
} wrappings[] = {
    { "Rank", "OwnRank", HOSTS, IS_AVOIDED " ? -1e30 : (", ")", ")" },
    { "Requirements", "OwnRequirements", UNTIL, "(",
      ") && (!" IS_AVOIDED " || time() > " UNTIL " || " CLOCK_IS_BEHIND ")",
      ") && (!" IS_AVOIDED " || time() > " UNTIL ")" },
};

/* NULL if that would nest too deeply, or if two copies of it might not fit in a frame. */
static struct classad_expr *wrapped(const struct wrapping *wrapping, const struct classad_expr *own,
                                    const char *after)
{
    g_autoptr(GString) text = g_string_new(wrapping->before);

    classad_expr_print(text, own, CLASSAD_NEW);
    if (text->len > VIEW_MOST_BYTES)
        return NULL;
    return classad_expr_parse(g_string_append(text, after)->str, CLASSAD_NEW, NULL);
}

static bool is_wrapped(const struct classad *job, const struct wrapping *wrapping,
                       const char *after)
{
    const struct classad_expr *own = classad_lookup(job, wrapping->own_name);
    const struct classad_expr *current = classad_lookup(job, wrapping->name);
    struct classad_expr *expected = own && current ? wrapped(wrapping, own, after) : NULL;
    bool is_equal = expected && classad_expr_equal(current, expected);

    classad_expr_unref(expected);
    return is_equal;
}

/* One that its owner has edited meanwhile stays. */
static void unwrap(struct classad *job, const struct wrapping *wrapping)
{
    if (is_wrapped(job, wrapping, wrapping->after) ||
        is_wrapped(job, wrapping, wrapping->former_after))
        classad_set(job, wrapping->name, classad_lookup(job, wrapping->own_name));
    classad_remove(job, wrapping->own_name);
}

static void wrap(struct classad *job, const struct wrapping *wrapping)
{
    const struct classad_expr *own = classad_lookup(job, wrapping->name);
    struct classad_expr *expr = own ? wrapped(wrapping, own, wrapping->after) : NULL;

    if (!expr)
        return;
    classad_set(job, wrapping->own_name, own);
    classad_set(job, wrapping->name, expr);
    classad_expr_unref(expr);
}

void avoidance_apply(struct classad *job, bool is_idle)
{
    if (!classad_lookup(job, HOSTS))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(wrappings); i++) {
        unwrap(job, &wrappings[i]);
        if (is_idle && classad_lookup(job, wrappings[i].needs))
            wrap(job, &wrappings[i]);
    }
}

void avoidance_begin(struct classad *job, const char *hosts, int64_t until_s)
{
    avoidance_end(job);
    if (!classad_lookup(job, "Rank"))
        classad_set_real(job, "Rank", 0);
    classad_set_string(job, HOSTS, hosts);
    if (until_s)
        classad_set_int(job, UNTIL, until_s);
}

void avoidance_end(struct classad *job)
{
    classad_remove(job, HOSTS);
    classad_remove(job, UNTIL);
}

bool avoidance_names(const struct classad *job, const char *host)
{
    g_autofree char *text = classad_eval_string(job, HOSTS, NULL);
    g_auto(GStrv) hosts = text ? value_text_list(text, ",") : NULL;

    return hosts && g_strv_contains((const char *const *)hosts, host);
}

static GString *hosts_with(const struct classad *job, const char *host)
{
    g_autofree char *before = classad_eval_string(job, HOSTS, NULL);
    GString *hosts = g_string_new(before && strlen(before) < LONGEST_LIST ? before : "");

    if (host && (hosts->len == 0 || !avoidance_names(job, host)))
        g_string_append_printf(hosts, "%s%s", hosts->len ? "," : "", host);
    return hosts;
}

void avoidance_add(struct classad *job, const char *host)
{
    g_autoptr(GString) hosts = hosts_with(job, host);

    avoidance_begin(job, hosts->str, 0);
}

void avoidance_carry_over(struct classad *job, const struct classad *earlier, const char *host)
{
    g_autoptr(GString) hosts = hosts_with(earlier, host);

    if (hosts->len == 0)
        return;
    avoidance_begin(job, hosts->str, classad_int_or(earlier, UNTIL, 0));
    avoidance_apply(job, true);
}
