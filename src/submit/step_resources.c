/* step_resources.c - what the job asks of its machine. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "config/statements.h"
#include "config/value_text.h"
#include "job/job_usage.h"
#include "match/share.h"
#include "submit/size_text.h"
#include "submit/steps.h"

#define ATTRIBUTE_PREFIX "Request"
#define GUESSED_MEMORY "128"
#define GUESSED_MANAGED_MEMORY "256" /* for the managers, and some hundreds of blocked ranks */

/* Those with steps of their own, and the misspellings that would otherwise never match. */
static command_names reserved_resources = {
    "cpus", "cpu", "memory", "disk", "gpus", "gpu", "gpus_memory", "gpu_memory", NULL,
};

/* What other batch systems call the standard ones, and those themselves. */
static const char *const resource_synonyms[][2] = {
    { "cpus", "cpus" },       { "cores", "cpus" },   { "ncpus", "cpus" },
    { "processors", "cpus" }, { "threads", "cpus" }, { "memory", "memory" },
    { "ram", "memory" },      { "disk", "disk" },    { "storage", "disk" },
};

static const struct gpu_bound {
    const char *names[3]; /* the second is the attribute */
    const char *property; /* of a GPU, in lower case */
    const char *test;
    enum { BOUND_EXPR, BOUND_SIZE, BOUND_VERSION } kind;
} gpu_bounds[] = {
    { { "gpus_minimum_capability", "GPUsMinCapability" },
      "capability",
      "Capability >=",
      BOUND_EXPR },
    { { "gpus_maximum_capability", "GPUsMaxCapability" },
      "capability",
      "Capability <=",
      BOUND_EXPR },
    { { "gpus_minimum_memory", "GPUsMinMemory" },
      "globalmemorymb",
      "GlobalMemoryMb >=",
      BOUND_SIZE },
    { { "gpus_minimum_runtime", "GPUsMinRuntime" },
      "maxsupportedversion",
      "MaxSupportedVersion >=",
      BOUND_VERSION },
};

static void check_amount(struct draft *draft, const char *text, double amount)
{
    if (amount > (double)SHARE_LARGEST_AMOUNT)
        draft_fail(draft, "%s = %.200s is more than any machine can have", draft->command, text);
    else if (amount < 0) /* HTCondor runs such a job */
        draft_warn(draft, "%s = %.200s is negative, so the job gets the least that a job can",
                   draft->command, text);
}

/* `undefined` asks for none of it, and is not the same as leaving the command out. */
static bool set_request(struct draft *draft, const char *attribute, const char *text)
{
    double amount;

    if (!text || g_ascii_strcasecmp(text, "undefined") == 0)
        return false;
    if (value_text_real(text, &amount))
        check_amount(draft, text, amount);
    if (*text == '"')
        draft_warn(draft, "%s is in quotes, so it is no number and no machine will match",
                   draft->command);
    draft_set_expr(draft, attribute, text);
    return true;
}

/* What is left of $(mem)GB without $(mem) would pass for the name of an attribute. */
static bool is_bare_unit(struct draft *draft, const char *text)
{
    int64_t size;

    return g_ascii_isalpha(*text) && size_text_parse(draft_format(draft, "1%s", text), 1, &size) &&
           !draft_lookup(draft, text);
}

static void set_size(struct draft *draft, const char *attribute, const char *text, int64_t unit)
{
    struct classad_expr *expr = NULL;
    int64_t size;

    if (size_text_parse(text, unit, &size)) {
        check_amount(draft, text, (double)size);
        draft_set_int(draft, attribute, size);
    } else if (*text == '-' || is_bare_unit(draft, text) ||
               !(expr = classad_expr_parse(text, CLASSAD_OLD, NULL))) {
        draft_fail(draft,
                   "%s must be a size such as 512 MB or 1.5 GB, or an expression, not "
                   "'%.200s'",
                   draft->command, text);
    } else {
        set_request(draft, attribute, text);
    }
    classad_expr_unref(expr);
}

void step_cpus(struct draft *draft)
{
    const char *text = draft_text(draft, NAMES("request_cpus", "RequestCpus"));

    set_request(draft, "RequestCpus", text ? text : "1");
}

/* The sizes of a list such as "1GB, 4GB", in MiB and with commas between them; else NULL. "1,5GB"
 * may be meant as 1.5, and is left to fail. */
static const char *listed_sizes(struct draft *draft, const char *text)
{
    g_auto(GStrv) items = value_text_list(text, ",");
    g_autoptr(GString) sizes = g_string_new(NULL);
    int64_t size;

    for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ',')) {
        if (comma > text && g_ascii_isdigit(comma[-1]) && g_ascii_isdigit(comma[1]))
            return NULL;
    }
    for (char **item = items; *item; item++) {
        if (!size_text_parse(*item, MIB, &size))
            return NULL;
        check_amount(draft, *item, (double)size);
        g_string_append_printf(sizes, "%s%" PRId64, sizes->len ? "," : "", size);
    }
    return *items ? draft_format(draft, "%s", sizes->str) : NULL;
}

static void set_retry_sizes(struct draft *draft, const char *text)
{
    const char *sizes = listed_sizes(draft, text);
    bool is_on;

    if (!sizes && g_ascii_isalpha(*text) && value_text_bool(text, &is_on))
        draft_set_expr(draft, "RetryRequestMemory", is_on ? NULL : "false");
    else if (sizes ||
             (!g_ascii_isdigit(*text) && !is_bare_unit(draft, text) && draft_parse(draft, text)))
        draft_set_expr(draft, "RetryRequestMemory",
                       draft_format(draft, "{%s}", sizes ? sizes : text));
    else
        draft_fail(draft, "%s must be false, or sizes such as 2 GB, 8 GB, not '%.200s'",
                   draft->command, text);
}

/* `listed` has the later sizes of request_memory, if any. */
static void set_memory_retries(struct draft *draft, const char *listed)
{
    const char *text = draft_text(draft, NAMES("retry_request_memory", "RetryRequestMemory"));
    bool has_sizes = text || listed;
    int64_t size;

    if (text)
        set_retry_sizes(draft, text);
    else if (listed)
        draft_set_expr(draft, "RetryRequestMemory", draft_format(draft, "{%s}", listed));
    if ((text = draft_text(draft, NAMES("retry_request_memory_increase")))) {
        if (size_text_parse(text, MIB, &size))
            text = draft_format(draft, "RequestMemory + %" PRId64, size);
        draft_set_expr(draft, "NextRequestMemory", text);
    }
    if ((text = draft_text(draft, NAMES("retry_request_memory_max"))))
        set_size(draft, "MaxRequestMemory", text, MIB);
    if (text && has_sizes && draft_lookup(draft, "RetryRequestMemory"))
        draft_warn(draft, "%s has no effect, since the sizes to try are given", draft->command);
}

void step_memory(struct draft *draft)
{
    const char *text = draft_text(draft, NAMES("request_memory", "RequestMemory"));
    const char *sizes = text && strchr(text, ',') ? listed_sizes(draft, text) : NULL;
    const char *later = sizes ? strchr(sizes, ',') : NULL;
    const char *guess = draft_is_managed(draft) ? GUESSED_MANAGED_MEMORY : GUESSED_MEMORY;

    if (sizes)
        draft_set_int(draft, "RequestMemory", g_ascii_strtoll(sizes, NULL, 10));
    else
        set_size(draft, "RequestMemory", text ? text : guess, MIB);
    draft_set_expr(draft, JOB_GUESSED_MEMORY, text ? NULL : guess);
    set_memory_retries(draft, later ? later + 1 : NULL);
}

void step_disk(struct draft *draft)
{
    const char *text = draft_text(draft, NAMES("disk_usage", "DiskUsage"));

    if (text)
        set_size(draft, "DiskUsage", text, KIB);
    else
        draft_set_int(draft, "DiskUsage", draft_int_or(draft, "ExecutableSize", 0));
    text = draft_text(draft, NAMES("request_disk", "RequestDisk"));
    set_size(draft, "RequestDisk", text ? text : "DiskUsage", KIB);
}

/* CUDA writes 11.2 as 11020. */
static void set_version(struct draft *draft, const char *attribute, const char *text)
{
    char *end;
    int64_t major = g_ascii_strtoll(text, &end, 10);
    int64_t minor = *end == '.' ? g_ascii_strtoll(end + 1, &end, 10) : 0;

    if (*end || major < 0 || major >= 1000 || minor < 0 || minor >= 100)
        draft_set_expr(draft, attribute, text);
    else
        draft_set_int(draft, attribute, major * 1000 + minor * 10);
}

static bool set_gpu_bound(struct draft *draft, const struct gpu_bound *bound)
{
    const char *text = draft_text(draft, bound->names);

    if (text && bound->kind == BOUND_SIZE)
        set_size(draft, bound->names[1], text, MIB);
    else if (text && bound->kind == BOUND_VERSION)
        set_version(draft, bound->names[1], text);
    else
        draft_set_expr(draft, bound->names[1], text);
    return text;
}

/* A bound adds its test, unless the user's own expression looks at that property. */
void step_gpus(struct draft *draft)
{
    const char *count = draft_text(draft, NAMES("request_gpus", "RequestGPUs"));
    bool asked = set_request(draft, "RequestGPUs", count) || draft_lookup(draft, "RequestGPUs");
    const char *wanted = draft_expr_text(draft, NAMES("require_gpus", "RequireGPUs"));
    g_autoptr(GHashTable) named = draft_names_in(draft, wanted);

    for (size_t i = 0; i < G_N_ELEMENTS(gpu_bounds); i++) {
        const struct gpu_bound *bound = &gpu_bounds[i];

        if (set_gpu_bound(draft, bound) && !g_hash_table_contains(named, bound->property))
            wanted =
                draft_format(draft, "%s%s%s %s", wanted ? draft_operand(draft, wanted, true) : "",
                             wanted ? " && " : "", bound->test, bound->names[1]);
    }
    if (asked)
        draft_set_expr(draft, "RequireGPUs", wanted);
    else if (wanted)
        draft_warn(draft, "%s has no effect without request_gpus", draft->command);
}

/* The resource that a macro asks for, or NULL. */
static const char *resource_after(const char *prefix, const char *macro_name)
{
    const char *resource;

    if (g_ascii_strncasecmp(macro_name, prefix, strlen(prefix)) != 0)
        return NULL;
    resource = macro_name + strlen(prefix);
    for (const char *const *reserved = reserved_resources; *reserved; reserved++) {
        if (g_ascii_strcasecmp(resource, *reserved) == 0)
            return NULL;
    }
    return g_ascii_isalpha(resource[0]) && resource[1] ? resource : NULL;
}

/* Any name is legal, and a slip makes a job that waits for ever. */
static void warn_if_standard(struct draft *draft, const char *resource)
{
    enum { SHORTEST_PREFIX = 3 };

    for (size_t i = 0; i < G_N_ELEMENTS(resource_synonyms); i++) {
        const char *known = resource_synonyms[i][0];
        size_t shared = MIN(strlen(resource), strlen(known));
        struct xp_nearest nearest = { .word = resource };

        xp_nearest_offer(&nearest, known);
        if (nearest.best ||
            (shared >= SHORTEST_PREFIX && g_ascii_strncasecmp(resource, known, shared) == 0)) {
            draft_warn(draft, "%s asks for a custom resource called %s (did you mean request_%s?)",
                       draft->command, resource, resource_synonyms[i][1]);
            return;
        }
    }
}

void step_custom_resources(struct draft *draft)
{
    for (guint i = 0; i < draft->giving_names->len; i++) {
        const char *name = draft->giving_names->pdata[i];
        const char *resource = resource_after(REQUEST_COMMAND_PREFIX, name);
        struct macro *macro = resource ? macros_find(draft->macros, name) : NULL;
        const char *text = macro ? draft_macro_text(draft, macro) : NULL;

        if (text && draft->written)
            warn_if_standard(draft, resource);
        if (text)
            draft_set_expr(draft, draft_format(draft, ATTRIBUTE_PREFIX "%s", resource), text);
    }
}

GPtrArray *draft_special_resources(const struct draft *draft)
{
    GPtrArray *resources = g_ptr_array_new();

    g_ptr_array_add(resources, "GPUs");
    for (guint i = 0; i < draft->giving_names->len; i++) {
        const char *name = draft->giving_names->pdata[i];
        const char *resource = resource_after(REQUEST_COMMAND_PREFIX, name);

        if (resource || (resource = resource_after(ATTRIBUTE_MACRO_PREFIX ATTRIBUTE_PREFIX, name)))
            g_ptr_array_add(resources, (char *)resource);
    }
    value_text_sort((char **)resources->pdata, resources->len, true);
    return resources;
}
