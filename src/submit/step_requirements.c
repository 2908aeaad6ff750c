/* step_requirements.c - the user's requirements, and a clause for each need that they are silent
 * on. The clauses are HTCondor's, in its order, so that tools which take them apart still work. */
#include <string.h>

#include "config/host.h"
#include "config/statements.h"
#include "config/value_text.h"
#include "submit/steps.h"

#define SAME_FILES "(TARGET.FileSystemDomain == MY.FileSystemDomain)"

struct clauses {
    struct draft *draft;
    GString *text;
    GHashTable *named;         /* the attributes that the user's part looks at, in lower case */
    GHashTable *named_by_flow; /* the same for an activity's requirements; may be NULL */
};

static void add(struct clauses *clauses, const char *clause)
{
    if (clauses->text->len > 0)
        g_string_append(clauses->text, " && ");
    g_string_append(clauses->text, clause);
}

static bool names_any(const struct clauses *clauses, command_names attributes)
{
    for (; *attributes; attributes++) {
        if (g_hash_table_contains(clauses->named, classad_fold_name(*attributes)))
            return true;
    }
    return false;
}

/* A flow may choose another platform, but the job still needs all that it requests. */
static bool is_chosen(const struct clauses *clauses, command_names attributes)
{
    return names_any(clauses, attributes) ||
           (clauses->named_by_flow &&
            names_any(&(struct clauses){ .named = clauses->named_by_flow }, attributes));
}

static void add_container(struct clauses *clauses)
{
    static const char *const needs[][2] = {
        { "WantDocker", "TARGET.HasDocker" },
        { "WantContainer", "TARGET.HasContainer" },
        { "WantDockerImage", "TARGET.HasDockerURL" },
        { "WantSIF", "TARGET.HasSIF" },
        { "WantSandboxImage", "TARGET.HasSandboxImage" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        if (draft_int_or(clauses->draft, needs[i][0], false))
            add(clauses, needs[i][1]);
    }
}

static void add_platform(struct clauses *clauses)
{
    static command_names system_names = {
        "OpSys", "OpSysAndVer", "OpSysLongName", "OpSysShortName", "OpSysName", "OpSysLegacy", NULL,
    };
    struct draft *draft = clauses->draft;

    if (draft_in_universe(draft, UNIVERSE_JAVA)) {
        add(clauses, "TARGET.HasJava");
        return;
    }
    if (!is_chosen(clauses, NAMES("Arch")))
        add(clauses, draft_format(draft, "(TARGET.Arch == \"%s\")", host_arch()));
    if (draft_in_container(draft))
        add_container(clauses);
    else if (!is_chosen(clauses, system_names))
        add(clauses, "(TARGET.OpSys == \"" HOST_OPSYS "\")");
}

/* A request that is a number needs a clause only if it is above what every slot has. */
static void add_resource(struct clauses *clauses, const char *resource, double granted)
{
    struct draft *draft = clauses->draft;
    const char *request = draft_format(draft, "Request%s", resource);
    const struct classad_expr *expr = draft_lookup(draft, request);
    struct classad_expr *value = expr ? classad_eval(expr, NULL, NULL) : NULL;
    double amount;

    if (!expr)
        return;
    if (classad_literal_type(value) == CLASSAD_STRING &&
        !g_strv_contains(NAMES("Disk", "Memory", "Cpus", "GPUs"), resource))
        add(clauses, draft_format(draft, "regexp(%s, TARGET.%s)", request, resource));
    else if (!classad_expr_equal(expr, value) ||
             !classad_eval_real(draft->ad, request, NULL, &amount) || amount > granted)
        add(clauses, strcmp(resource, "GPUs") == 0 && draft_lookup(draft, "RequireGPUs")
                         ? "(countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= RequestGPUs)"
                         : draft_format(draft, "(TARGET.%s >= %s)", resource, request));
    classad_expr_unref(value);
}

static void add_resources(struct clauses *clauses)
{
    g_autoptr(GPtrArray) resources = draft_special_resources(clauses->draft);

    add_resource(clauses, "Disk", 0);
    add_resource(clauses, "Memory", 0);
    if (!names_any(clauses, NAMES("Cpus")))
        add_resource(clauses, "Cpus", 1);
    for (guint i = 0; i < resources->len; i++) {
        if (!names_any(clauses, NAMES(resources->pdata[i])))
            add_resource(clauses, resources->pdata[i], 0);
    }
}

static const char *transfer_clause(struct draft *draft)
{
    const char *methods = draft_string(draft, "WantTransferPluginMethods");
    g_auto(GStrv) schemes = value_text_list(methods ? methods : "", ",");
    GString *clause = g_string_new("(TARGET.HasFileTransfer");

    for (char **scheme = schemes; *scheme; scheme++)
        g_string_append_printf(
            clause, " && stringListIMember(\"%s\", TARGET.HasFileTransferPluginMethods)", *scheme);
    return draft_keep(draft, g_string_free(g_string_append_c(clause, ')'), FALSE));
}

static void add_files(struct clauses *clauses)
{
    struct draft *draft = clauses->draft;
    const char *should = draft_string(draft, "ShouldTransferFiles");
    bool names_domain = is_chosen(clauses, NAMES("FileSystemDomain"));

    if (should && g_ascii_strcasecmp(should, "NO") == 0) {
        if (!names_domain)
            add(clauses, SAME_FILES);
    } else if (!names_any(clauses, NAMES("HasFileTransfer"))) {
        const char *clause = transfer_clause(draft);
        bool may_share = !names_domain && (!should || g_ascii_strcasecmp(should, "YES") != 0);

        add(clauses, may_share ? draft_format(draft, "(" SAME_FILES " || %s)", clause) : clause);
    }
}

/* An activity's */

static const char *flows_part(const struct draft *draft)
{
    const struct submit_activity *activity = draft->options->activity;

    return activity && *activity->requirements ? activity->requirements : NULL;
}

static GHashTable *names_in_flows_part(struct draft *draft)
{
    GHashTable *names;

    if (!flows_part(draft))
        return NULL;
    draft->syntax = CLASSAD_NEW;
    names = draft_names_in(draft, flows_part(draft));
    draft->syntax = CLASSAD_OLD;
    return names;
}

/* It counts even beside +Requirements, which is what JDL gives. */
static void join_flows_part(struct draft *draft, const char *clauses)
{
    const char *replacement = draft_text(draft, NAMES(ATTRIBUTE_MACRO_PREFIX "Requirements"));
    const struct classad_expr *own = draft_parse(draft, replacement ? replacement : clauses);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!own)
        return;
    g_string_printf(text, "(%s) && %s", flows_part(draft), replacement ? "(" : "");
    classad_expr_print(text, own, CLASSAD_NEW);
    draft->syntax = CLASSAD_NEW;
    draft_override(draft, "Requirements", g_string_append(text, replacement ? ")" : "")->str);
}

void step_requirements(struct draft *draft)
{
    GHashTable *named_by_flow = names_in_flows_part(draft);
    const char *own = draft_expr_text(draft, NAMES("requirements"));
    struct clauses clauses = { draft, g_string_new(NULL), draft_names_in(draft, own),
                               named_by_flow };
    bool is_remote =
        !draft_in_universe(draft, UNIVERSE_LOCAL) && !draft_in_universe(draft, UNIVERSE_SCHEDULER);

    if (own && draft_lookup(draft, "Requirements"))
        draft_warn(draft, "requirements has no effect, because +Requirements replaces it");
    if (own)
        add(&clauses, draft_format(draft, "(%s)", own));
    add_platform(&clauses);
    add_resources(&clauses);
    if (is_remote)
        add_files(&clauses);
    if (draft_lookup(draft, "ScheddInterval")) {
        if (is_remote)
            add(&clauses, "TARGET.HasJobDeferral");
        add(&clauses, "(((time() + ScheddInterval) >= (DeferralTime - DeferralPrepTime)) && "
                      "(time() < (DeferralTime + DeferralWindow)))");
    }
    if (named_by_flow)
        join_flows_part(draft, clauses.text->str);
    else
        draft_set_expr(draft, "Requirements", clauses.text->str);
    g_clear_pointer(&named_by_flow, g_hash_table_unref);
    g_hash_table_unref(clauses.named);
    g_string_free(clauses.text, TRUE);
}
