/* xjob - inside a job: sets and reads attributes of its ad. */
#include <stdlib.h>
#include <string.h>

#include "classad/inspect.h"
#include "client/own_job.h"
#include "job/published.h"
#include "job/reserved.h"
#include "tools/cli.h"
#include "tools/compat.h"

#define BOM "\xef\xbb\xbf"

/* Blanks and the like may make the input far longer than its value. */
enum { LONGEST_INPUT = 16 * PUBLISHED_MOST_BYTES };

enum { OPTION_STRING = 1, OPTION_STDIN, OPTION_DEFAULT };

static const struct cli_option options[] = {
    { OPTION_STRING, "string", NULL, "set: take each value as a string, whatever it looks like" },
    { OPTION_STDIN, "stdin", "NAME", "set: read that attribute's value from the standard input" },
    { OPTION_DEFAULT, "default", "TEXT", "get: print this if the job lacks the attribute" },
    { 0 },
};

static const struct cli_command command = {
    .usage = "set [-string] NAME VALUE|NAME=VALUE|-stdin NAME...\n"
             "get [-default TEXT] NAME",
    .summary = "Inside a job: puts values in the job's ad, or prints one of its attributes.\n"
               "A value is a ClassAd constant if it reads as one, and otherwise a string.",
    .options = options,
    .examples = "xjob set Progress 40 Stage sorting       # see it with xqueue -af Progress\n"
                "xjob set Primes '{2, 3, 5}'\n"
                "xjob set -string Version=1.10\n"
                "./summary | xjob set -stdin Report\n"
                "step=$(xjob get -default 0 Step)         # what an earlier run has set\n",
};

enum verb { VERB_NONE, VERB_SET, VERB_GET };

static const struct {
    const char *word;
    enum verb verb;
    bool is_chirps;
} verbs[] = {
    { "set", VERB_SET, false },         { "get", VERB_GET, false },
    { "set_job_attr", VERB_SET, true }, { "set_job_attr_delayed", VERB_SET, true },
    { "get_job_attr", VERB_GET, true },
};

struct request {
    enum verb verb;
    GPtrArray *names;
    GPtrArray *texts; /* for a set, one for each name */
    const char *stdin_name;
    bool are_strings;
    const char *fallback;
};

/* The command line */

static enum verb find_verb(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (g_ascii_strcasecmp(word, verbs[i].word) == 0 &&
            (!verbs[i].is_chirps || compat_is_caller()))
            return verbs[i].verb;
    }
    if (compat_is_caller())
        cli_usage_error("this is xpool, which has set_job_attr, set_job_attr_delayed and "
                        "get_job_attr, but not %s",
                        word);
    cli_usage_error("there is no action '%s'; use set or get", word);
}

/* The value is taken as it stands, since it may start with a dash. */
static void take_pair(struct request *request, struct cli *cli)
{
    const char *equals = strchr(cli->value, '=');
    const char *text = equals ? equals + 1 : *cli->rest;

    if (!text)
        cli_usage_error("%s needs a value", cli->value);
    cli->rest += !equals;
    g_ptr_array_add(request->names, g_strstrip(g_strndup(cli->value, strcspn(cli->value, "="))));
    g_ptr_array_add(request->texts, g_strdup(text));
}

static void check_usage(const struct request *request)
{
    if (!request->verb)
        cli_usage_error("say what to do: set or get");
    if (request->verb == VERB_SET && request->names->len == 0 && !request->stdin_name)
        cli_usage_error("name an attribute and its value");
    if (request->verb == VERB_SET && request->fallback)
        cli_usage_error("-default is for get");
    if (request->verb == VERB_GET && (request->stdin_name || request->are_strings))
        cli_usage_error("-string and -stdin are for set");
    if (request->verb == VERB_GET &&
        (request->names->len != 1 || strlen(request->names->pdata[0]) > JOB_LONGEST_OWN_NAME))
        cli_usage_error("name one attribute");
}

static void read_arguments(struct request *request, char **argv)
{
    struct cli cli = cli_begin(&command, argv);

    for (int option; (option = cli_next(&cli)) != CLI_END;) {
        if (option == OPTION_STDIN && request->stdin_name)
            cli_usage_error("only one value can come from the standard input");
        if (option == OPTION_STRING)
            request->are_strings = true;
        else if (option == OPTION_STDIN)
            request->stdin_name = cli.value;
        else if (option == OPTION_DEFAULT)
            request->fallback = cli.value;
        else if (!request->verb)
            request->verb = find_verb(cli.value);
        else if (request->verb == VERB_SET)
            take_pair(request, &cli);
        else
            g_ptr_array_add(request->names, g_strdup(cli.value));
    }
    check_usage(request);
}

/* set */

static int read_input(GString *text, struct xp_error *err)
{
    char buffer[1 << 16];

    for (size_t size;
         text->len <= LONGEST_INPUT && (size = fread(buffer, 1, sizeof buffer, stdin));)
        g_string_append_len(text, buffer, (gssize)size);
    if (ferror(stdin))
        return xp_fail_errno(err, "cannot read the standard input");
    if (text->len > LONGEST_INPUT)
        return published_check_size(0, text->len, err);
    if (strlen(text->str) != text->len)
        return xp_fail(err, "the standard input has a NUL, which no value can hold");
    if (g_str_has_prefix(text->str, BOM))
        g_string_erase(text, 0, strlen(BOM));
    while (text->len > 0 && strchr("\r\n", text->str[text->len - 1]))
        g_string_truncate(text, text->len - 1);
    return 0;
}

/* NULL if text is to be a string. That is so for the word `error`, and for `3 // 4`, of which the
 * parser would drop a part. */
static struct classad_expr *constant_in(const char *text)
{
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, NULL);
    char first = text[strspn(text, " \t\r\n")];
    bool is_bare = !strchr("\"{[", first);

    if (expr && (!classad_is_constant(expr) || (is_bare && strchr(text, '/')) ||
                 (g_ascii_isalpha(first) && classad_literal_type(expr) != CLASSAD_BOOL)))
        classad_expr_unref(g_steal_pointer(&expr));
    return expr;
}

static int add_value(struct classad *values, const char *name, const char *text, bool is_string,
                     struct xp_error *err)
{
    struct classad_expr *constant;

    if (job_check_own_name(name, err) < 0)
        return -1;
    if ((constant = is_string ? NULL : constant_in(text)))
        classad_set(values, name, constant);
    else
        classad_set_string(values, name, text);
    classad_expr_unref(constant);
    return 0;
}

static int set(const struct request *request, struct xp_error *err)
{
    struct classad *values = classad_new();
    g_autoptr(GString) input = g_string_new(NULL);
    int rc = 0;

    for (guint i = 0; rc == 0 && i < request->names->len; i++)
        rc = add_value(values, request->names->pdata[i], request->texts->pdata[i],
                       request->are_strings, err);
    if (rc == 0 && request->stdin_name && (rc = read_input(input, err)) == 0)
        rc = add_value(values, request->stdin_name, input->str, request->are_strings, err);
    if (rc == 0)
        rc = own_job_set(values, err);
    classad_unref(values);
    return rc;
}

/* get */

/* condor_chirp leaves a string in its quotes, and takes a missing attribute for no failure. */
static int get(const struct request *request, struct xp_error *err)
{
    const char *name = request->names->pdata[0];
    const char *fallback =
        !request->fallback && compat_is_caller() ? "UNDEFINED" : request->fallback;
    g_autoptr(GString) text = g_string_new(NULL);
    struct own_value value;

    if (own_job_get(name, &value, err) < 0)
        return -1;
    if (value.may_be_old)
        xp_note("warning: the submit host does not answer, so %s is as this host last knew it",
                name);
    if (!value.expr && !fallback)
        return xp_fail(err, "the job has no attribute %s", name);
    if (!value.expr)
        g_string_append(text, fallback);
    else if (classad_as_string(value.expr) && !compat_is_caller())
        g_string_append(text, classad_as_string(value.expr));
    else
        classad_expr_print(text, value.expr, CLASSAD_NEW);
    puts(text->str);
    classad_expr_unref(value.expr);
    return 0;
}

int main(int argc, char **argv)
{
    struct request request = { .names = g_ptr_array_new_with_free_func(g_free),
                               .texts = g_ptr_array_new_with_free_func(g_free) };
    struct xp_error err;
    int rc;

    (void)argc;
    read_arguments(&request, argv);
    rc = (request.verb == VERB_SET ? set : get)(&request, &err);
    g_ptr_array_unref(request.names);
    g_ptr_array_unref(request.texts);
    return cli_finish(rc < 0 ? cli_fail(&err) : EXIT_SUCCESS);
}
