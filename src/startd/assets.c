#include "startd/assets.h"

#include <string.h>

#include "config/value_text.h"

#define FAMILY "MACHINE_RESOURCE_"
#define GPUS "GPUs"

enum { MOST_IDENTITIES = 1024 };

static char **list_in(const struct classad *ad, const char *prefix, const char *kind)
{
    g_autofree char *name = g_strconcat(prefix, kind, NULL);
    g_autofree char *text = classad_eval_string(ad, name, NULL);

    return value_text_list(text ? text : "", COMMAS_AND_BLANKS);
}

static void set_list(struct classad *ad, const char *prefix, const char *kind, char **items)
{
    g_autofree char *name = g_strconcat(prefix, kind, NULL);
    g_autofree char *text = g_strjoinv(",", items);

    classad_set_string(ad, name, text);
}

static bool has(char *const *list, const char *item)
{
    return g_strv_contains((const char *const *)list, item);
}

bool assets_exist(const struct classad *ad)
{
    return classad_lookup(ad, "DetectedGPUs") || classad_lookup(ad, SHARE_CUSTOM_NAMES);
}

/* From the settings */

/* Returns how many there are, or -1. A plain number leaves *identities NULL. */
static int64_t read_setting(const char *text, char ***identities, struct xp_error *err)
{
    int64_t amount;

    if (!strchr(text, ',') && value_text_int(text, &amount))
        return amount >= 0 && amount <= SHARE_LARGEST_AMOUNT
                   ? amount
                   : xp_fail(err, "%.200s is no amount", text);
    *identities = value_text_list(text, COMMAS_AND_BLANKS "\"");
    for (char **each = *identities; *each; each++) {
        if (has(each + 1, *each))
            return xp_fail(err, "it lists %.200s twice", *each);
        if (each - *identities == MOST_IDENTITIES)
            return xp_fail(err, "it lists more than %d", MOST_IDENTITIES);
    }
    return g_strv_length(*identities);
}

static void publish_variables(struct classad *machine, const char *kind, const char *always,
                              const struct config *config)
{
    g_autofree char *setting = g_strconcat("ENVIRONMENT_FOR_Assigned", kind, NULL);
    g_autofree char *text = g_strjoin(" ", always, config_string(config, setting), NULL);
    g_auto(GStrv) names = value_text_list(text, COMMAS_AND_BLANKS);

    for (char **name = names; *name; name++)
        (*name)[strcspn(*name, "=")] = '\0';
    set_list(machine, "VariablesFor", kind, names);
}

/* CUDA takes an index, or any beginning of a UUID. */
static const struct classad *detected_gpu(const GPtrArray *gpus, const char *identity)
{
    for (guint i = 0; i < gpus->len; i++) {
        g_autofree char *id = classad_eval_string(gpus->pdata[i], "Id", NULL);
        g_autofree char *index = classad_eval_string(gpus->pdata[i], "Index", NULL);

        if (g_str_has_prefix(id, identity) || g_strcmp0(index, identity) == 0)
            return gpus->pdata[i];
    }
    return NULL;
}

static void publish_gpu(struct classad *machine, int index, const char *identity,
                        const GPtrArray *gpus)
{
    const struct classad *detected = detected_gpu(gpus, identity);
    struct classad *gpu = detected ? classad_copy(detected) : classad_new();
    g_autofree char *name = g_strdup_printf(GPUS "_%d", index);
    g_autofree char *text = NULL;

    classad_set_string(gpu, "Id", identity);
    text = classad_to_text(gpu);
    classad_set_text(machine, name, text, CLASSAD_NEW, NULL);
    classad_unref(gpu);
}

/* The first so many that were detected, or else those numbers. */
static char **first_gpus(int64_t count, const GPtrArray *gpus)
{
    char **identities = g_new0(char *, count + 1);

    for (guint i = 0; i < count; i++)
        identities[i] = count <= gpus->len ? classad_eval_string(gpus->pdata[i], "Id", NULL)
                                           : g_strdup_printf("%u", i);
    return identities;
}

static int publish_gpus(struct classad *machine, struct share *total, const struct config *config,
                        const GPtrArray *gpus, struct xp_error *err)
{
    const char *setting = config_string(config, FAMILY GPUS);
    g_auto(GStrv) identities = NULL;
    int64_t count = setting ? read_setting(setting, &identities, err) : gpus->len;

    if (count > MOST_IDENTITIES)
        return xp_fail(err, "it is more than %d", MOST_IDENTITIES);
    if (count < 0 || (count == 0 && !setting))
        return (int)count;
    if (!identities)
        identities = first_gpus(count, gpus);
    for (int i = 0; i < count; i++) {
        char *identity = identities[i];

        if (g_str_has_prefix(identity, "CUDA") && identity[4]) /* HTCondor's name for an index */
            memmove(identity, identity + 4, strlen(identity + 4) + 1);
        publish_gpu(machine, i, identity, gpus);
    }
    set_list(machine, "Detected", GPUS, identities);
    publish_variables(machine, GPUS, "CUDA_VISIBLE_DEVICES", config);
    total->of[RESOURCE_GPUS] = count;
    return 0;
}

static bool is_free_name(const struct classad *machine, const char *kind)
{
    g_autofree char *text = g_strconcat("MY.", kind, NULL);
    struct classad_expr *reference = classad_expr_parse(text, CLASSAD_NEW, NULL);
    bool is_name = reference && g_ascii_isalpha(*kind) && !strchr(kind, '.');

    classad_expr_unref(reference);
    for (int i = 0; i < RESOURCE_COUNT; i++)
        is_name &= g_ascii_strcasecmp(kind, resource_request_name(i) + strlen("Request")) != 0;
    return is_name && !classad_lookup(machine, kind);
}

static int publish_custom(struct classad *machine, struct share *total, const struct config *config,
                          const char *kind, GPtrArray *kinds, struct xp_error *err)
{
    g_autofree char *setting = g_strconcat(FAMILY, kind, NULL);
    g_auto(GStrv) identities = NULL;
    int64_t amount;

    if (!is_free_name(machine, kind))
        return xp_fail(err, "a resource cannot have that name");
    if (kinds->len == SHARE_MOST_CUSTOM)
        return xp_fail(err, "a machine can have only %d kinds of its own", SHARE_MOST_CUSTOM);
    if ((amount = read_setting(config_string(config, setting), &identities, err)) < 0)
        return -1;
    if (identities) {
        set_list(machine, "Detected", kind, identities);
        publish_variables(machine, kind, "", config);
    }
    total->of[RESOURCE_COUNT + kinds->len] = amount;
    g_ptr_array_add(kinds, (char *)kind);
    return 0;
}

/* WithinResourceLimits reads each request, which makes it a part of every job's class. */
static void publish_kinds(struct classad *machine, const GPtrArray *kinds)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) within = g_string_new(NULL);

    for (guint i = 0; i < kinds->len; i++) {
        const char *kind = kinds->pdata[i];

        g_string_append_printf(names, "%s%s", i ? " " : "", kind);
        g_string_append_printf(within, "%s(TARGET.Request%s ?: 0) <= MY.%s", i ? " && " : "", kind,
                               kind);
    }
    classad_set_string(machine, SHARE_CUSTOM_NAMES, names->str);
    classad_set_text(machine, "WithinResourceLimits", within->str, CLASSAD_NEW, NULL);
}

static void note_mistake(GPtrArray *mistakes, const char *kind, const struct xp_error *err)
{
    g_ptr_array_add(mistakes, g_strdup_printf(FAMILY "%s is left out: %s", kind, err->text));
}

void assets_publish(struct classad *machine, struct share *total, const struct config *config,
                    const GPtrArray *gpus, GPtrArray *mistakes)
{
    g_auto(GStrv) members = config_members(config, FAMILY "*");
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    struct xp_error err;

    if (publish_gpus(machine, total, config, gpus, &err) < 0)
        note_mistake(mistakes, GPUS, &err);
    for (char **kind = members; *kind; kind++) {
        if (g_ascii_strcasecmp(*kind, GPUS) != 0 &&
            publish_custom(machine, total, config, *kind, kinds, &err) < 0)
            note_mistake(mistakes, *kind, &err);
    }
    if (kinds->len > 0)
        publish_kinds(machine, kinds);
}

/* For claims */

static GHashTable *taken_identities(const GPtrArray *taken, const char *kind)
{
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < taken->len; i++) {
        g_auto(GStrv) identities = list_in(taken->pdata[i], "Assigned", kind);

        for (char **identity = identities; *identity; identity++)
            g_hash_table_add(set, g_strdup(*identity));
    }
    return set;
}

static void append_gpu(GString *list, int index)
{
    g_string_append_printf(list, "%s" GPUS "_%d", list->len ? ", " : "", index);
}

/* Whoever pictures the machine without its jobs sets GPUs, and so sees them all. */
void assets_publish_available(struct classad *machine, const GPtrArray *taken)
{
    g_auto(GStrv) identities = list_in(machine, "Detected", GPUS);
    g_autoptr(GHashTable) in_use = taken_identities(taken, GPUS);
    g_autoptr(GString) all = g_string_new(NULL);
    g_autoptr(GString) free = g_string_new(NULL);
    g_autofree char *text = NULL;

    for (int i = 0; identities[i]; i++) {
        append_gpu(all, i);
        if (!g_hash_table_contains(in_use, identities[i]))
            append_gpu(free, i);
    }
    text = g_strdup_printf("GPUs >= TotalGPUs ? { %s } : { %s }", all->str, free->str);
    if (*identities)
        classad_set_text(machine, "AvailableGPUs", text, CLASSAD_NEW, NULL);
}

/* `gpus` is a list in the machine's ad. */
static bool all_suit(const struct classad *machine, const char *gpus, const struct classad *job)
{
    g_autofree char *text =
        g_strdup_printf("countMatches(MY.RequireGPUs, %s) == size(%s)", gpus, gpus);
    struct classad_expr *test;
    bool holds;

    if (!classad_lookup(job, "RequireGPUs"))
        return true;
    test = classad_expr_parse(text, CLASSAD_NEW, NULL);
    holds = classad_expr_holds(test, job, machine);
    classad_expr_unref(test);
    return holds;
}

static bool gpu_suits(const struct classad *machine, int index, const struct classad *job)
{
    g_autofree char *list = g_strdup_printf("{ TARGET." GPUS "_%d }", index);

    return all_suit(machine, list, job);
}

static bool assign_kind(struct classad *assets, const struct classad *machine, const char *kind,
                        int64_t amount, const GPtrArray *taken, const struct classad *job)
{
    g_auto(GStrv) identities = list_in(machine, "Detected", kind);
    g_autoptr(GHashTable) in_use = taken_identities(taken, kind);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_autoptr(GString) gpus = g_string_new(NULL);
    bool is_gpus = strcmp(kind, GPUS) == 0;

    classad_set_int(assets, kind, amount);
    for (int i = 0; identities[i] && chosen->len < amount; i++) {
        if (g_hash_table_contains(in_use, identities[i]) ||
            (is_gpus && !gpu_suits(machine, i, job)))
            continue;
        g_ptr_array_add(chosen, identities[i]);
        append_gpu(gpus, i);
    }
    if (*identities || is_gpus)
        set_list(assets, "Assigned", kind, (char **)chosen->pdata);
    if (is_gpus)
        classad_set_text(assets, "AvailableGPUs",
                         g_string_append(g_string_prepend(gpus, "{"), "}")->str, CLASSAD_NEW, NULL);
    return !*identities || chosen->len == amount;
}

struct classad *assets_assign(const struct classad *machine, const GPtrArray *taken,
                              const struct classad *job, const struct share *share)
{
    g_auto(GStrv) kinds = resource_names(machine);
    struct classad *assets = classad_new();

    for (int i = RESOURCE_GPUS; kinds[i]; i++) {
        if ((i > RESOURCE_GPUS || classad_lookup(machine, "DetectedGPUs")) &&
            !assign_kind(assets, machine, kinds[i], share->of[i], taken, job)) {
            classad_unref(assets);
            return NULL;
        }
    }
    return assets;
}

void assets_recount(const struct classad *assets, const struct classad *machine,
                    struct share *share)
{
    g_auto(GStrv) kinds = resource_names(machine);
    int count = (int)g_strv_length(kinds);

    for (int i = RESOURCE_COUNT; i < SHARE_SIZE; i++)
        share->of[i] = i < count ? classad_int_or(assets, kinds[i], 0) : 0;
}

/* For jobs */

bool assets_suit(const struct classad *slot, const struct share *share,
                 const struct classad *machine, const struct classad *job)
{
    struct share request;

    if (!share_requested(job, machine, &request))
        return false;
    for (int i = RESOURCE_GPUS; i < SHARE_SIZE; i++) {
        if (request.of[i] != share->of[i])
            return false;
    }
    return share->of[RESOURCE_GPUS] == 0 || all_suit(slot, "TARGET.AvailableGPUs", job);
}
