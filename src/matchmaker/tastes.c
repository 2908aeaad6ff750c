#include "matchmaker/tastes.h"

#include "base/hash.h"
#include "classad/meter.h"

enum { MOST_IDLE = 64 };

/* Among equals the fuller machine goes first, which keeps others whole for wide jobs. */
void taste_rate(struct classad_compiled *job, const struct input_marks *inputs,
                struct listing *listing, struct merit *merit)
{
    merit->job_rank = classad_compiled_rank(job, &listing->ad);
    merit->machine_rank = classad_compiled_rank(&listing->ad, job);
    merit->cached_inputs = inputs->count > 0 ? machine_count_marks(listing->machine, inputs) : 0;
    merit->misfit = listing->room.cpus;
}

static bool judge(struct listing *listing, struct merit *merit, void *context)
{
    struct taste *taste = context;

    if (listing->refuses_all || taste->is_spoilt)
        return false;
    taste_rate(&taste->compiled, &taste->inputs, listing, merit);
    taste->is_spoilt = classad_ration_is_spent();
    return true;
}

/* What ranks read */

static gboolean is_among(void *name, void *value XP_UNUSED, void *names)
{
    return g_hash_table_contains(names, name);
}

/* A machine's formula may read in turn whatever any machine reads. */
static struct classad *ranked_part(const struct tastes *tastes, const struct classad *job,
                                   bool machines_change)
{
    struct classad_reads reads;
    struct classad *part;

    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, "Rank", job);
    machine_reads_follow(&tastes->rank_reads, job, &reads);
    if (g_hash_table_find(reads.target, is_among, tastes->formulas)) {
        machine_reads_follow(tastes->reads, job, &reads);
        reads.changing |= machines_change;
    }
    part = reads.changing || reads.unknown ? NULL : class_ad_project(job, &reads);
    classad_reads_clear(&reads);
    return part;
}

/* A Rank that reads the clock counts as reading anything. */
static bool learn_rank(struct machine_reads *rank_reads, const struct classad *machine)
{
    const struct classad_expr *rank = classad_lookup(machine, "Rank");
    struct classad_reads found;
    bool grew;

    if (!rank || classad_expr_is_literal(rank))
        return false;
    classad_reads_init(&found);
    classad_reads_add(&found, rank, machine);
    found.unknown |= found.changing;
    grew = machine_reads_add_all(rank_reads, &found);
    classad_reads_clear(&found);
    return grew;
}

static bool learn_formulas(GHashTable *formulas, const struct classad *ad)
{
    bool grew = classad_parent(ad) && learn_formulas(formulas, classad_parent(ad));

    for (size_t i = 0; i < classad_count(ad); i++) {
        if (!classad_expr_is_literal(classad_expr_at(ad, i)))
            grew |= g_hash_table_add(formulas, (char *)classad_fold_name(classad_name_at(ad, i)));
    }
    return grew;
}

void tastes_learn(struct tastes *tastes, const struct classad *machine)
{
    bool grew = learn_rank(&tastes->rank_reads, machine);

    if (learn_formulas(tastes->formulas, machine) || grew)
        tastes_forget(tastes);
}

/* One taste */

static char *text_of(const struct classad *ad, const struct input_marks *inputs)
{
    GString *text = g_string_new(NULL);

    classad_print(text, ad, CLASSAD_NEW);
    for (int i = 0; i < inputs->count; i++)
        g_string_append_printf(text, " %x", inputs->marks[i]);
    return g_string_free(text, FALSE);
}

static struct taste *taste_new(struct board *board, const char *text, const struct classad *ad,
                               const struct input_marks *inputs)
{
    struct taste *taste = g_new(struct taste, 1);

    *taste = (struct taste){
        .text = g_strdup(text),
        .ad = classad_ref(ad),
        .compiled.ad = ad,
        .inputs = *inputs,
        .link.data = taste,
    };
    taste->ranking = ranking_new(board, 0, FIRST_DEPTH, judge, taste);
    return taste;
}

static void taste_free(void *data)
{
    struct taste *taste = data;

    ranking_free(taste->ranking);
    classad_compiled_clear(&taste->compiled);
    classad_unref(taste->ad);
    g_free(taste->text);
    g_free(taste);
}

struct taste *taste_hold(struct tastes *tastes, const struct demand *demand, bool machines_change)
{
    struct classad *ad = ranked_part(tastes, demand->ad, machines_change);
    g_autofree char *text = ad ? text_of(ad, &demand->inputs) : NULL;
    struct taste *taste;

    if (!ad)
        return NULL;
    if (!(taste = g_hash_table_lookup(tastes->by_text, text))) {
        taste = taste_new(tastes->board, text, ad, &demand->inputs);
        taste->serial = ++tastes->last_serial;
        g_hash_table_insert(tastes->by_text, taste->text, taste);
    } else if (taste->holders == 0) {
        g_queue_unlink(&tastes->idle, &taste->link);
    }
    taste->holders++;
    taste->uses++;
    classad_unref(ad);
    return taste;
}

void taste_release(struct tastes *tastes, struct taste *taste)
{
    if (!taste || --taste->holders > 0)
        return;
    if (taste->is_spoilt) {
        g_hash_table_remove(tastes->by_text, taste->text);
        return;
    }
    g_queue_push_tail_link(&tastes->idle, &taste->link);
    if (tastes->idle.length > MOST_IDLE) {
        taste = g_queue_pop_head_link(&tastes->idle)->data;
        g_hash_table_remove(tastes->by_text, taste->text);
    }
}

/* All of them */

void tastes_init(struct tastes *tastes, struct board *board, const struct machine_reads *reads)
{
    *tastes = (struct tastes){
        .board = board,
        .reads = reads,
        .formulas = g_hash_table_new(NULL, NULL),
        .by_text = g_hash_table_new_full(xp_hash_text, g_str_equal, NULL, taste_free),
    };
    machine_reads_init(&tastes->rank_reads);
}

void tastes_forget(struct tastes *tastes)
{
    g_hash_table_remove_all(tastes->by_text);
    g_queue_init(&tastes->idle);
}

void tastes_clear(struct tastes *tastes)
{
    g_hash_table_unref(tastes->by_text);
    g_hash_table_unref(tastes->formulas);
    machine_reads_clear(&tastes->rank_reads);
}
