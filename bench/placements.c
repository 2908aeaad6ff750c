/* placements.c - checks placements with the plain evaluator alone.
 *
 * The placements are played again, to list each state that a machine was in. A state must then have
 * been unfit for each class that took a lower rank while it lasted. */
#include "match/class_ad.h"
#include "matcher.h"

/* It stood before each placement from `first` to `last`. */
struct state {
    struct classad *ad;
    struct share free;
    guint first;
    guint last;
};

/* Of one of a class's jobs. */
struct choice {
    guint placement;
    double rank;
};

static struct state *state_at(const GArray *states, guint index)
{
    return &g_array_index(states, struct state, index);
}

static void add_state(GArray *states, const struct classad *machine, struct share free, guint first)
{
    struct state state = { classad_new(), free, first, G_MAXUINT };

    classad_chain(state.ad, machine);
    share_publish(&free, state.ad);
    g_array_append_val(states, state);
}

static void clear_state(void *state)
{
    classad_unref(((struct state *)state)->ad);
}

/* Adds a struct choice to the class's array for each placement. */
static GArray *replay(const GPtrArray *machines, const GPtrArray *classes, const GArray *placements,
                      GPtrArray *choices)
{
    GArray *states = g_array_new(FALSE, FALSE, sizeof(struct state));
    guint *current = g_new0(guint, machines->len);
    struct share free;
    struct share other;

    g_array_set_clear_func(states, clear_state);
    for (guint i = 0; i < machines->len; i++) {
        share_read(machines->pdata[i], &free, &other);
        add_state(states, machines->pdata[i], free, 0);
        current[i] = i;
    }
    for (guint i = 0; i < placements->len; i++) {
        const struct placement *placement = &g_array_index(placements, struct placement, i);
        const struct classad *job = classes->pdata[placement->class];
        struct state *state = state_at(states, current[placement->machine]);

        if (!share_match(job, state->ad, &state->free, &other) ||
            !share_covers(&placement->share, &other))
            matcher_fail("placement %u is no match", i);
        g_array_append_vals(choices->pdata[placement->class],
                            &(struct choice){ i, classad_rank(job, state->ad) }, 1);
        state->last = i;
        free = state->free;
        share_subtract(&free, &placement->share);
        current[placement->machine] = states->len;
        add_state(states, machines->pdata[placement->machine], free, i + 1);
    }
    g_free(current);
    return states;
}

/* For each state. Classes that agree on all that their Rank reads share them. */
static const double *ranks_for(const struct classad *job, const GArray *states, GHashTable *known)
{
    struct classad_reads reads;
    struct classad *part;
    double *ranks;
    char *text;

    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, "Rank", job);
    part = class_ad_project(job, &reads);
    text = classad_to_text(part);
    if (!(ranks = g_hash_table_lookup(known, text))) {
        ranks = g_new(double, states->len);
        for (guint i = 0; i < states->len; i++)
            ranks[i] = classad_rank(job, state_at(states, i)->ad);
        g_hash_table_insert(known, g_strdup(text), ranks);
    }
    g_free(text);
    classad_unref(part);
    classad_reads_clear(&reads);
    return ranks;
}

static void check_class(const struct classad *job, const GArray *choices, const GArray *states,
                        const double *ranks)
{
    const struct choice *first = (const struct choice *)choices->data;
    const struct choice *end = first + choices->len;
    double lowest = G_MAXDOUBLE;
    struct share request;

    for (const struct choice *choice = first; choice < end; choice++)
        lowest = MIN(lowest, choice->rank);
    for (guint i = 0; i < states->len; i++) {
        const struct state *state = state_at(states, i);
        const struct choice *choice = first;

        if (ranks[i] <= lowest || state->free.of[RESOURCE_CPUS] <= 0)
            continue;
        while (choice < end && (choice->placement < state->first || choice->rank >= ranks[i]))
            choice++;
        if (choice < end && choice->placement <= state->last &&
            share_match(job, state->ad, &state->free, &request))
            matcher_fail("placement %u has rank %g, but %g was to be had", choice->placement,
                         choice->rank, ranks[i]);
    }
}

void placements_check(const GPtrArray *machines, const GPtrArray *classes, const GArray *placements)
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GArray) states = NULL;

    for (guint i = 0; i < classes->len; i++)
        g_ptr_array_add(choices, g_array_new(FALSE, FALSE, sizeof(struct choice)));
    states = replay(machines, classes, placements, choices);
    for (guint i = 0; i < classes->len; i++)
        check_class(classes->pdata[i], choices->pdata[i], states,
                    ranks_for(classes->pdata[i], states, ranks));
}
