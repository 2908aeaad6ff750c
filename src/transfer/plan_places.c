/* plan_places.c - which of a job's files move, and what each is called on the other side. */
#include <string.h>

#include "config/value_text.h"
#include "transfer/names.h"
#include "transfer/plan.h"
#include "transfer/sandbox.h"

bool plan_is_streamed(const struct plan *plan, int stream)
{
    const char *name = plan->text[PLAN_STDOUT + stream];

    return plan->number[PLAN_STREAMS_STDOUT + stream] && *name && !name_is_url(name);
}

bool plan_has_streams(const struct plan *plan)
{
    return plan_is_streamed(plan, 0) || plan_is_streamed(plan, 1);
}

bool plan_may_upload(const struct plan *plan)
{
    static const enum plan_text targets[] = { PLAN_STDOUT, PLAN_STDERR, PLAN_REMAPS,
                                              PLAN_DESTINATION, PLAN_OUTPUT_DIRECTORY };

    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (strstr(plan->text[targets[i]], "://"))
            return true;
    }
    return false;
}

enum plan_cargo plan_cargo(const struct plan *plan, const struct outcome *outcome)
{
    /* What a dead manager's ranks have left may be older than what their replays have sent. */
    if (outcome->kind == OUTCOME_SIGNALLED && plan->number[PLAN_HAS_LEDGER])
        return PLAN_CARGO_NONE;
    if (outcome->kind == OUTCOME_INTERRUPTED && plan->number[PLAN_KEEPS_EVICTED])
        return PLAN_CARGO_TO_KEEP;
    if (outcome->kind == OUTCOME_INTERRUPTED || outcome->kind == OUTCOME_UNRUNNABLE)
        return plan_has_streams(plan) ? PLAN_CARGO_STREAMED : PLAN_CARGO_NONE;
    if (outcome->kind == OUTCOME_EXITED && outcome->code == plan->number[PLAN_SUCCESS_CODE])
        return PLAN_CARGO_ALL;
    return plan->number[PLAN_NEEDS_SUCCESS] ? PLAN_CARGO_STREAMS : PLAN_CARGO_WHAT_EXISTS;
}

char *plan_arrival(const struct plan *plan, const char *listed)
{
    g_autofree char *tidy = name_tidy(listed);
    g_autofree char *last = name_last(listed);

    if (name_is_url(listed))
        return g_steal_pointer(&last);
    if (plan->number[PLAN_PRESERVES_PATHS] && name_stays_inside(tidy))
        return g_steal_pointer(&tidy);
    return g_strdup(g_str_has_suffix(listed, "/") || !name_stays_inside(last) ? "" : last);
}

const char *plan_pattern(const char *listed)
{
    const char *slash = strrchr(listed, '/');
    const char *last = slash ? slash + 1 : listed;

    return strpbrk(last, "*?") ? last : NULL;
}

static char *below(const char *base, const char *path)
{
    return name_is_url(base) ? name_in_url(base, path) : name_join(base, path);
}

/* The folder or URL that relative names start from. */
static char *root_of(const struct plan *plan, bool is_remapped)
{
    const char *root = plan->text[PLAN_DESTINATION];

    if (!*root && !is_remapped)
        root = plan->text[PLAN_OUTPUT_DIRECTORY];
    return name_resolve(plan->text[PLAN_DIRECTORY], root);
}

/* A target that ends in a slash is a folder, in which the file keeps its name. */
static char *remap_target(const struct plan *plan, const char *name, const char *target)
{
    g_autofree char *root = root_of(plan, true);
    g_autofree char *last = g_str_has_suffix(target, "/") ? name_last(name) : g_strdup("");
    g_autofree char *whole =
        *target == '/' || name_is_url(target) ? g_strdup(target) : below(root, target);

    return below(whole, last);
}

/* Looks for the path itself, and then for each folder that it is in. */
static bool remap(const struct plan *plan, const char *path, struct plan_place *place)
{
    g_autofree char *name = g_strdup(path);

    for (char *end = name + strlen(name); end; end = strrchr(name, '/')) {
        const char *target;

        *end = '\0';
        if ((target = g_hash_table_lookup(plan->remaps, name))) {
            const char *rest = path + (end - name);

            *place = (struct plan_place){ remap_target(plan, name, target),
                                          g_strdup(rest + (*rest == '/')) };
            return true;
        }
    }
    return false;
}

static bool place_file(const struct plan *plan, const char *listed, const char *inside,
                       struct plan_place *place)
{
    g_autofree char *arrival = plan_arrival(plan, listed);
    g_autofree char *arriving = name_join(arrival, inside);
    g_autofree char *tidy = name_tidy(listed);
    g_autofree char *leaving = name_join(tidy, inside);
    g_autofree char *root = root_of(plan, false);

    if (!*arriving)
        return false;
    if (!remap(plan, leaving, place) && !remap(plan, arriving, place))
        *place = (struct plan_place){ below(root, arrival), g_strdup(inside) };
    return true;
}

/* What a pattern matches counts as part of the contents of its folder. */
static bool place_listed(const struct plan *plan, const char *listed, const char *inside,
                         struct plan_place *place)
{
    const char *pattern = plan_pattern(listed);
    g_autofree char *match = g_strndup(inside, strcspn(inside, "/"));
    g_autofree char *folder = NULL;

    if (!pattern)
        return place_file(plan, listed, inside, place);
    folder = pattern == listed ? g_strdup("./") : g_strndup(listed, pattern - listed);
    return *match && value_text_matches(pattern, match) && place_file(plan, folder, inside, place);
}

static bool place_stream(const struct plan *plan, int stream, struct plan_place *place)
{
    const char *name = plan->text[PLAN_STDOUT + stream];
    const char *target = g_hash_table_lookup(plan->remaps, name);

    if (!*name)
        return false;
    if (strcmp(name, plan->text[PLAN_DESTINATION]) == 0 && name_is_url(name))
        place->base = name_in_url(name, stream ? SANDBOX_STDERR : SANDBOX_STDOUT);
    else if (target && !plan_is_streamed(plan, stream))
        place->base = remap_target(plan, name, target);
    else
        place->base = name_resolve(plan->text[PLAN_DIRECTORY], name);
    place->rest = g_strdup("");
    return true;
}

bool plan_place(const struct plan *plan, int item, const char *inside, struct plan_place *place)
{
    if (*inside && !name_stays_inside(inside))
        return false;
    if (item == PLAN_ITEM_STDOUT || item == PLAN_ITEM_STDERR)
        return !*inside && place_stream(plan, item - PLAN_ITEM_STDOUT, place);
    if (item == PLAN_ITEM_UNLISTED)
        return !plan->number[PLAN_LISTS_OUTPUTS] && !strchr(inside, '/') &&
               place_file(plan, "./", inside, place);
    return item >= 0 && item < plan->output_count &&
           place_listed(plan, plan->outputs[item], inside, place);
}

bool plan_admits(const struct plan *plan, int item, const char *inside, bool is_folder,
                 struct plan_place *place)
{
    return !name_has_own_part(inside) && (item >= 0 || !is_folder) &&
           plan_place(plan, item, inside, place) && !name_is_url(place->base);
}

void plan_place_clear(struct plan_place *place)
{
    g_clear_pointer(&place->base, g_free);
    g_clear_pointer(&place->rest, g_free);
}

GPtrArray *plan_bases(const struct plan *plan)
{
    GPtrArray *bases = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *root = root_of(plan, false);
    GHashTableIter each;
    void *name;
    void *target;

    g_ptr_array_add(bases, g_strdup(plan->text[PLAN_DIRECTORY]));
    g_ptr_array_add(bases, g_strdup(root));
    for (int stream = 0; stream < PLAN_STREAM_COUNT; stream++) {
        struct plan_place place = { 0 };

        if (place_stream(plan, stream, &place))
            g_ptr_array_add(bases, g_steal_pointer(&place.base));
        plan_place_clear(&place);
    }
    for (char **listed = plan->outputs; *listed; listed++) {
        g_autofree char *arrival = plan_arrival(plan, *listed);

        g_ptr_array_add(bases, below(root, arrival));
    }
    g_hash_table_iter_init(&each, plan->remaps);
    while (g_hash_table_iter_next(&each, &name, &target))
        g_ptr_array_add(bases, remap_target(plan, name, target));
    return bases;
}
