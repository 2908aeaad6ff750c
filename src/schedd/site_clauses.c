#include "schedd/site_clauses.h"

#include "base/log.h"
#include "config/value_text.h"
#include "job/job_attributes.h"

static void clear_clause(void *data)
{
    struct site_clause *clause = data;

    g_free(clause->setting);
    g_free(clause->text);
    classad_expr_unref(clause->condition);
    classad_expr_unref(clause->reason);
    classad_expr_unref(clause->subcode);
}

static GArray *clauses_new(void)
{
    GArray *clauses = g_array_new(FALSE, FALSE, sizeof(struct site_clause));

    g_array_set_clear_func(clauses, clear_clause);
    return clauses;
}

static struct classad_expr *expr_beside(const struct config *config, const char *setting,
                                        const char *ending)
{
    g_autofree char *name = g_strconcat(setting, ending, NULL);

    return config_string(config, name) ? config_expr(config, name) : NULL;
}

static void add_clause(GArray *clauses, const struct config *config, const char *setting)
{
    g_autofree char *warning = g_strconcat(setting, "_IS_WARNING", NULL);
    struct classad_expr *condition = expr_beside(config, setting, "");
    struct site_clause clause;

    if (!condition) {
        xp_log("%s is listed, but is not set to an expression", setting);
        return;
    }
    clause = (struct site_clause){ g_strdup(setting), g_strdup(config_string(config, setting)),
                                   condition, expr_beside(config, setting, "_REASON"),
                                   .subcode = expr_beside(config, setting, "_SUBCODE") };
    if (config_string(config, warning))
        value_text_bool(config_string(config, warning), &clause.is_warning);
    g_array_append_val(clauses, clause);
}

static bool is_detail(const char *name)
{
    return g_regex_match_simple("(^|_)(REASON|SUBCODE|IS_WARNING)$", name, G_REGEX_CASELESS, 0);
}

GArray *site_clauses_read(const struct config *config, const char *stem)
{
    GArray *clauses = clauses_new();
    g_autofree char *list = g_strconcat(stem, "_NAMES", NULL);
    g_autofree char *family = g_strconcat(stem, "_*", NULL);
    g_auto(GStrv) names =
        *config_string(config, list) ? config_list(config, list) : config_members(config, family);
    const char *plain = config_string(config, stem);

    if (plain && g_ascii_strcasecmp(plain, "false") != 0)
        add_clause(clauses, config, stem);
    for (char **name = names; *name; name++) {
        g_autofree char *setting = g_strconcat(stem, "_", *name, NULL);

        if (!is_detail(*name))
            add_clause(clauses, config, setting);
    }
    return clauses;
}

GArray *site_clauses_of_one(const char *setting, const char *condition, const char *reason)
{
    struct site_clause clause = { g_strdup(setting), g_strdup(condition),
                                  classad_expr_parse(condition, CLASSAD_NEW, NULL),
                                  .reason = classad_expr_parse(reason, CLASSAD_NEW, NULL) };

    return g_array_append_val(clauses_new(), clause);
}

void site_clause_print(GString *out, const struct site_clause *clause)
{
    g_string_append_printf(out, "%s = %s\n", clause->setting, clause->text);
    if (clause->reason)
        classad_expr_print(out, clause->reason, CLASSAD_NEW);
    g_string_append_c(out, '\n');
    if (clause->subcode)
        classad_expr_print(out, clause->subcode, CLASSAD_NEW);
}

/* NULL unless it is of that type. */
static char *value_text(const struct classad_expr *expr, enum classad_type type,
                        const struct classad *my, const struct classad *target)
{
    struct classad_expr *value = expr ? classad_eval(expr, my, target) : NULL;
    GString *text = g_string_new(NULL);

    if (value && classad_literal_type(value) == type)
        classad_literal_print(text, value);
    classad_expr_unref(value);
    g_string_truncate(text, JOB_LONGEST_REASON);
    return g_string_free(text, text->len == 0);
}

char *site_clause_reason(const struct site_clause *clause, const struct classad *my,
                         const struct classad *target)
{
    return value_text(clause->reason, CLASSAD_STRING, my, target);
}

int site_clause_subcode(const struct site_clause *clause, const struct classad *job)
{
    g_autofree char *digits = value_text(clause->subcode, CLASSAD_INT, job, NULL);

    return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}
