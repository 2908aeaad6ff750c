#include "submit/jdl_job.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "classad/inspect.h"
#include "config/statements.h"
#include "config/value_text.h"
#include "job/job_command.h"
#include "job/parallel.h"
#include "submit/jdl_sandbox.h"

#define NO_CATALOGUE "no data is looked up in a catalogue"
#define OUTPUTS_STAY "outputs stay in this directory"
#define ONE_MACHINE "the job gets CpuNumber processors of one machine"

enum scope {
    SHARED, /* a collection or DAG hands it to the nodes that lack it */
    OWN,    /* each job gives its own */
    WHOLE,  /* it shapes the description, and no job gets it */
};

/* An attribute that is not here goes into the job's ad as it is, and is shared. */
static const struct attribute {
    const char *name;
    enum scope scope;
    const char *instead; /* what happens, if it is not honoured */
} attributes[] = {
    { "Type", .scope = WHOLE },
    { "Nodes", .scope = WHOLE },
    { "Dependencies", .scope = WHOLE },
    { "Description", .scope = WHOLE },
    { "File", .scope = WHOLE },
    { "DefaultNodeRetryCount", .scope = WHOLE },
    { "NodeRetryCount", .scope = WHOLE },
    { "Node_Retry_Count", .scope = WHOLE },
    { "MaxRunningNodes", .scope = WHOLE },
    { "Max_Running_Nodes", .scope = WHOLE },

    { "JobType", .scope = OWN },
    { "Executable", .scope = OWN },
    { "Arguments", .scope = OWN },
    { "Environment", .scope = OWN },
    { "StdInput", .scope = OWN },
    { "StdOutput", .scope = OWN },
    { "StdError", .scope = OWN },
    { "NodeNumber", .scope = OWN },
    { "CpuNumber", .scope = OWN },
    { "GPUNumber", .scope = OWN },
    { "Parameters", .scope = OWN },
    { "ParameterStart", .scope = OWN },
    { "ParameterStep", .scope = OWN },

    { "InputSandbox", .scope = SHARED },
    { "InputSandboxBaseURI", .scope = SHARED },
    { "OutputSandbox", .scope = SHARED },
    { "Requirements", .scope = SHARED },
    { "Rank", .scope = SHARED },
    { "RetryCount", .scope = SHARED },
    { "JobName", .scope = SHARED },

    { "Prologue", OWN, "only the Executable runs" },
    { "Epilogue", OWN, "only the Executable runs" },
    { "InputData", OWN, NO_CATALOGUE },
    { "DataRequirements", OWN, NO_CATALOGUE },
    { "OutputData", OWN, OUTPUTS_STAY },
    { "StorageIndex", OWN, NO_CATALOGUE },
    { "DataCatalog", OWN, NO_CATALOGUE },
    { "DataAccessProtocol", OWN, NO_CATALOGUE },
    { "OutputSE", SHARED, OUTPUTS_STAY },
    { "PerusalFileEnable", SHARED, "no file is sent while the job runs" },
    { "GPUModel", OWN, "any GPU will do" },
    { "SMPGranularity", OWN, ONE_MACHINE },
    { "FuzzyRank", SHARED, "the machine of highest Rank is always chosen" },
    { "OutputSandboxDestURI", SHARED, OUTPUTS_STAY },
    { "OutputSandboxBaseDestURI", SHARED, OUTPUTS_STAY },
    { "HostNumber", OWN, ONE_MACHINE },
    { "WholeNodes", OWN, ONE_MACHINE },
    { "ExpiryTime", SHARED, "the job waits for as long as it takes" },
    { "SubmitTo", SHARED, "only Requirements and Rank choose the machine" },
    { "CERequirements", SHARED, "only Requirements and Rank choose the machine" },
    { "NodesCollocation", SHARED, "each job goes to any machine that suits it" },
};

static const struct {
    const char *name;
    unsigned type;
} job_types[] = {
    { "Normal", 0 },
    { "Parametric", JDL_PARAMETRIC },
    { "MPICH", JDL_MPICH },
    { "MPICH-P4", JDL_MPICH },
    { "MPICH-G2", JDL_MPICH | JDL_MANY_SITES },
    { "Interactive", JDL_INTERACTIVE },
};

static const struct attribute *find_attribute(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        if (g_ascii_strcasecmp(name, attributes[i].name) == 0)
            return &attributes[i];
    }
    return NULL;
}

static unsigned find_job_type(struct jdl_ad *job, const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(job_types); i++) {
        if (g_ascii_strcasecmp(word, job_types[i].name) == 0)
            return job_types[i].type;
    }
    jdl_fail(job->jdl, jdl_place(job, "JobType"),
             "JobType must be Normal, Parametric, MPICH or Interactive, not '%.80s'", word);
    return 0;
}

unsigned jdl_job_types(struct jdl_ad *job)
{
    const GPtrArray *words = jdl_words(job, classad_lookup(job->ad, "JobType"));
    unsigned types = 0;

    for (guint i = 0; i < words->len; i++)
        types |= find_job_type(job, words->pdata[i]);
    return types;
}

void jdl_job_inherit(struct classad *node, struct jdl_ad *root)
{
    const struct classad_expr *retries = classad_lookup(root->ad, "DefaultNodeRetryCount");

    if (retries && !classad_lookup(node, "RetryCount"))
        classad_set(node, "RetryCount", retries);
    for (size_t i = 0; i < classad_count(root->ad); i++) {
        const char *name = classad_name_at(root->ad, i);
        const struct attribute *known = find_attribute(name);

        if (classad_lookup(node, name))
            continue;
        if (!known || known->scope == SHARED)
            classad_set(node, name, classad_expr_at(root->ad, i));
        else if (known->scope == OWN)
            jdl_warn(root, name, "nodes do not inherit %s; give it in each, as %s = root.%s;",
                     known->name, known->name, known->name);
    }
}

/* Arguments and environment */

/* Frees words, and gives them in the new syntax of submit files. */
static void command_words(struct jdl_ad *job, const char *name, const char *command, GString *words)
{
    value_text_replace(words, "\"", "\"\"");
    g_string_append_c(g_string_prepend_c(words, '"'), '"');
    jdl_command(job, name, command, words->str);
    g_string_free(words, TRUE);
}

/* As a shell reads a word, but that nothing is expanded and # starts no comment. Returns its end.
 */
static const char *read_word(struct jdl_ad *job, const char *at, GString *word)
{
    char quote = '\0';

    for (; *at && (quote || !g_ascii_isspace(*at)); at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = quote ? '\0' : *at;
            continue;
        }
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
            at++;
        else if (quote != '\'' && strchr(quote ? "$`" : "$`|<>;&*", *at))
            jdl_warn(job, "Arguments", "no shell reads Arguments, so the job gets %c as it is",
                     *at);
        g_string_append_c(word, *at);
    }
    if (quote)
        jdl_fail(job->jdl, jdl_place(job, "Arguments"), "a %s quote in Arguments is not closed",
                 quote == '"' ? "double" : "single");
    return at;
}

static void translate_arguments(struct jdl_ad *job)
{
    const char *at = jdl_string(job, "Arguments");
    g_autoptr(GString) word = g_string_new(NULL);
    GString *words = g_string_new(NULL);

    while (at && *at) {
        if (g_ascii_isspace(*at)) {
            at++;
            continue;
        }
        at = read_word(job, at, g_string_truncate(word, 0));
        job_words_append(words, word->str);
    }
    command_words(job, "Arguments", "arguments", words);
}

static void translate_environment(struct jdl_ad *job)
{
    const GPtrArray *variables = jdl_strings(job, "Environment");
    GString *words = g_string_new(NULL);

    for (guint i = 0; i < variables->len; i++) {
        const char *variable = variables->pdata[i];
        size_t length = strcspn(variable, "= \t\n");

        if (length == 0 || variable[length] != '=')
            jdl_fail(job->jdl, jdl_place(job, "Environment"),
                     "'%.200s' in Environment is not of the form NAME=VALUE", variable);
        if (strchr(variable, '$'))
            jdl_warn(job, "Environment",
                     "no shell reads Environment, so the job gets %.200s as it is", variable);
        job_words_append(words, variable);
    }
    command_words(job, "Environment", "environment", words);
}

/* The rest */

static const char *digits(struct jdl_ad *job, int64_t number)
{
    return jdl_keep(job, g_strdup_printf("%" PRId64, number));
}

/* CpuNumber is the later name of NodeNumber. Outside MPICH, the program is started only once. */
static void translate_processors(struct jdl_ad *job, unsigned types)
{
    bool is_mpich = types & JDL_MPICH;
    const char *name = jdl_has(job, "CpuNumber") ? "CpuNumber" : "NodeNumber";
    int64_t count = 0;
    int64_t nodes;

    if (!jdl_int(job, name, 1, &count)) {
        if (is_mpich)
            jdl_fail(job->jdl, jdl_place(job, "JobType"),
                     "an MPICH job needs NodeNumber, the number of its processes");
    } else if (jdl_int(job, "NodeNumber", 1, &nodes) && nodes != count) {
        jdl_fail(job->jdl, jdl_place(job, name), "CpuNumber and NodeNumber differ; give only one");
    } else if (is_mpich && count > PARALLEL_MOST_RANKS) {
        jdl_fail(job->jdl, jdl_place(job, name), "an MPICH job has at most %d processes",
                 PARALLEL_MOST_RANKS);
    } else if (is_mpich) {
        jdl_command(job, "JobType", "universe", "parallel");
        jdl_command(job, "JobType", "mpi_sites", types & JDL_MANY_SITES ? "many" : "one");
        jdl_command(job, name, "mpi_ranks", digits(job, count));
    } else {
        jdl_command(job, name, "request_cpus", digits(job, count));
        jdl_command(job, name, ATTRIBUTE_MACRO_PREFIX "MinHosts", digits(job, count));
        jdl_command(job, name, ATTRIBUTE_MACRO_PREFIX "MaxHosts", digits(job, count));
    }
}

static void pass_on(struct jdl_ad *job, const char *name)
{
    const struct classad_expr *expr = classad_lookup(job->ad, name);
    const char *command = jdl_keep(job, g_strconcat(ATTRIBUTE_MACRO_PREFIX, name, NULL));

    if (expr && classad_as_string(expr))
        jdl_command(job, name, command, jdl_expression(job, name));
    else
        jdl_expression_command(job, name, command, jdl_expression(job, name));
}

/* As an attribute, not a command: JDL's Requirements is all that the job asks. */
static void translate_requirements(struct jdl_ad *job)
{
    const struct classad_expr *expr = classad_lookup(job->ad, "Requirements");

    if (expr && classad_as_string(expr))
        jdl_fail(job->jdl, jdl_place_of(job, expr),
                 "Requirements is in quotes, so no machine would match; leave them out");
    pass_on(job, "Requirements");
}

static void warn_if_misspelt(struct jdl_ad *job, const char *name)
{
    struct xp_nearest nearest = { .word = name };

    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        if (attributes[i].scope != WHOLE && !jdl_has(job, attributes[i].name))
            xp_nearest_offer(&nearest, attributes[i].name);
    }
    if (nearest.best)
        jdl_warn(job, name, "%s means nothing in JDL (did you mean %s?)", name, nearest.best);
}

/* False asks for nothing, and gsiftp://localhost is how one says that outputs should stay. */
static bool asks_for_something(struct jdl_ad *job, const char *name)
{
    const char *text = jdl_expression(job, name);

    return strcmp(text, "false") != 0 && !g_str_has_prefix(text, "\"gsiftp://localhost");
}

static void review_attribute(struct jdl_ad *job, const char *name, const struct classad_expr *value)
{
    const struct classad_origin *origin = classad_sources_find(job->jdl->sources, value);
    const struct attribute *known = find_attribute(name);

    if (origin->replaced_line)
        jdl_warn(job, name, "%s is given again, so line %d has no effect", name,
                 origin->replaced_line);
    if (!known) {
        warn_if_misspelt(job, name);
        pass_on(job, name);
    } else if (known->instead && asks_for_something(job, name)) {
        jdl_warn(job, name, "%s is not honoured: %s", known->name, known->instead);
    }
}

void jdl_job_translate(struct jdl_ad *job, unsigned types)
{
    int64_t retries;
    int64_t gpus;

    for (size_t i = 0; i < classad_count(job->ad); i++)
        review_attribute(job, classad_name_at(job->ad, i), classad_expr_at(job->ad, i));
    jdl_sandbox_translate(job);
    translate_arguments(job);
    translate_environment(job);
    translate_processors(job, types);
    if (types & JDL_INTERACTIVE)
        jdl_command(job, "JobType", ATTRIBUTE_MACRO_PREFIX "InteractiveJob", "true");
    if (jdl_int(job, "GPUNumber", 0, &gpus))
        jdl_command(job, "GPUNumber", "request_gpus", digits(job, gpus));
    if (jdl_int(job, "RetryCount", 0, &retries))
        jdl_command(job, "RetryCount", "max_retries", digits(job, retries));
    jdl_command(job, "JobName", "batch_name", jdl_string(job, "JobName"));
    jdl_expression_command(job, "Rank", "rank", jdl_expression(job, "Rank"));
    translate_requirements(job);
}
