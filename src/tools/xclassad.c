/* xclassad - evaluates, matches and converts ClassAds. It needs no pool. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "classad/classad.h"
#include "tools/ad_output.h"
#include "tools/cli.h"
#include "tools/json_output.h"

enum { OPTION_MY = 1, OPTION_TARGET, OPTION_TYPED, OPTION_NEW };

static const struct cli_option options[] = {
    { OPTION_MY, "my", "AD", "eval: the ad to evaluate in" },
    { OPTION_TARGET, "target", "AD", "eval: the other side of a match" },
    { OPTION_TYPED, "typed", NULL, "eval: print the value as JSON that names its type" },
    { OPTION_NEW, "new", NULL, "convert: print each ad as [ a = 1; b = 2 ], on one line" },
    AD_OUTPUT_OPTIONS,
    { 0 },
};

static const struct cli_command command = {
    .usage = "eval [-my AD] [-target AD] [-typed] [--] EXPR\n"
             "match [-json] JOB MACHINE\n"
             "convert [-long | -json | -new | -af EXPR...] [AD]...",
    .summary = "Evaluate, match and convert ClassAds. An AD is a file in either syntax or JSON,\n"
               "- for standard input, or text that starts with [.",
    .options = options,
    .examples = "xclassad eval -my '[Memory = 2048]' 'Memory / 1024.0'\n"
                "xclassad match job.ad machine.ad\n"
                "condor_q -long | xclassad convert -json",
};

struct request {
    const char *my;
    const char *target;
    bool typed;
    bool new_syntax;
    struct ad_output *output;
    GPtrArray *operands; /* after the action */
};

/* Reading ads. These return -1 if the text cannot be had, and BAD_SYNTAX if it is no ad. */

enum { BAD_SYNTAX = -2 };

static int read_stream(FILE *stream, const char *name, GString *text, struct xp_error *err)
{
    char block[BUFSIZ];
    size_t size;

    while ((size = fread(block, 1, sizeof block, stream)) > 0) {
        if (memchr(block, '\0', size))
            return xp_fail(err, "%s is binary or UTF-16; save it as UTF-8 text", name);
        if (text->len + size > CLASSAD_MAX_TEXT)
            return xp_fail(err, "%s is larger than 1 GiB; split it", name);
        g_string_append_len(text, block, size);
    }
    return ferror(stream) ? xp_fail_errno(err, "cannot read %s", name) : 0;
}

static int read_file(const char *path, GString *text, struct xp_error *err)
{
    FILE *file = fopen(path, "re");
    int rc;

    if (!file)
        return xp_fail_errno(err, "cannot open %s", path);
    rc = read_stream(file, path, text, err);
    fclose(file);
    return rc;
}

static bool is_inline(const char *source)
{
    return source[strspn(source, " \t\r\n")] == '[';
}

static const char *name_of(const char *source)
{
    if (is_inline(source))
        return "(argument)";
    return strcmp(source, "-") == 0 ? "(standard input)" : source;
}

static int load_ads(const char *source, GPtrArray **ads, struct xp_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int rc = 0;

    if (is_inline(source))
        g_string_append(text, source);
    else if (strcmp(source, "-") == 0)
        rc = read_stream(stdin, name_of(source), text, err);
    else
        rc = read_file(source, text, err);
    if (rc < 0)
        return rc;
    *ads = classad_parse_all(text->str, name_of(source), err);
    return *ads ? 0 : BAD_SYNTAX;
}

/* With no source, *ad is left alone. */
static int load_ad(const char *source, struct classad **ad, struct xp_error *err)
{
    g_autoptr(GPtrArray) ads = NULL;
    int rc = source ? load_ads(source, &ads, err) : 0;

    if (!ads)
        return rc;
    if (ads->len > 1)
        return xp_fail(err, "%s holds %u ads where one is needed (a blank line ends an ad)",
                       name_of(source), ads->len);
    *ad = ads->len == 1 ? classad_ref(ads->pdata[0]) : classad_new();
    return 0;
}

/* Actions */

static void print_json(const GString *json)
{
    json_output_write(stdout, json->str);
    putchar('\n');
}

/* The value is all that is printed, so its own lines and tabs can pass for nothing else. */
static void print_lines(char *text)
{
    for (char separator = '\n'; separator; text += strlen(text) + 1) {
        char *end = text + strcspn(text, "\n\t");

        separator = *end;
        *end = '\0';
        printf("%s%c", xp_one_line(text), separator ? separator : '\n');
    }
}

static int print_value(const struct request *request, const struct classad *my,
                       const struct classad *target, struct xp_error *err)
{
    struct classad_expr *expr = classad_expr_parse(request->operands->pdata[0], CLASSAD_NEW, err);
    g_autoptr(GString) text = g_string_new(NULL);
    struct classad_expr *value;

    if (!expr)
        return BAD_SYNTAX;
    value = classad_eval(expr, my, target);
    (request->typed ? classad_literal_print_typed : classad_literal_print)(text, value);
    if (request->typed)
        print_json(text);
    else
        print_lines(text->str);
    classad_expr_unref(value);
    classad_expr_unref(expr);
    return 0;
}

static int evaluate(const struct request *request, struct xp_error *err)
{
    struct classad *my = NULL;
    struct classad *target = NULL;
    int rc = load_ad(request->my, &my, err);

    if (rc == 0)
        rc = load_ad(request->target, &target, err);
    if (rc == 0)
        rc = print_value(request, my, target, err);
    classad_unref(my);
    classad_unref(target);
    if (rc != BAD_SYNTAX || !request->typed)
        return rc;
    xp_note("%s", err->text);
    puts("{\"syntax_error\":true}");
    return 0;
}

static void print_match_as_json(const struct classad *job, const struct classad *machine)
{
    struct classad *outcome = classad_new();
    g_autoptr(GString) json = g_string_new(NULL);

    classad_set_bool(outcome, "match", classad_match(job, machine));
    classad_set_real(outcome, "job_rank", classad_rank(job, machine));
    classad_set_real(outcome, "machine_rank", classad_rank(machine, job));
    classad_print(json, outcome, CLASSAD_JSON);
    print_json(json);
    classad_unref(outcome);
}

static void print_side(const char *side, const struct classad *my, const struct classad *target)
{
    const char *verdict = classad_accepts(my, target) ? "hold" : "do not hold";

    printf("The %s's Requirements %s, and its Rank is %.15g.\n", side,
           classad_lookup(my, "Requirements") ? verdict : "are missing", classad_rank(my, target));
}

static void print_match_in_words(const struct classad *job, const struct classad *machine)
{
    puts(classad_match(job, machine) ? "They match." : "They do not match.");
    print_side("job", job, machine);
    print_side("machine", machine, job);
}

static int match(const struct request *request, struct xp_error *err)
{
    bool json = ad_output_format(request->output) == AD_FORMAT_JSON;
    struct classad *job = NULL;
    struct classad *machine = NULL;
    int rc = load_ad(request->operands->pdata[0], &job, err);

    if (rc == 0)
        rc = load_ad(request->operands->pdata[1], &machine, err);
    if (rc == 0)
        (json ? print_match_as_json : print_match_in_words)(job, machine);
    classad_unref(job);
    classad_unref(machine);
    return rc;
}

static void print_ad(const struct request *request, struct ad_output *output,
                     const struct classad *ad)
{
    g_autofree char *text = request->new_syntax ? classad_to_text(ad) : NULL;

    if (text)
        puts(text);
    else
        ad_output_print(output, ad);
}

static int convert(const struct request *request, struct xp_error *err)
{
    struct ad_output *fallback = ad_output_new(stdout, AD_FORMAT_LONG);
    bool chosen = ad_output_format(request->output) != AD_FORMAT_NONE;
    struct ad_output *output = chosen ? request->output : fallback;
    int rc = 0;

    if (request->operands->len == 0)
        g_ptr_array_add(request->operands, "-");
    for (guint i = 0; rc == 0 && i < request->operands->len; i++) {
        g_autoptr(GPtrArray) ads = NULL;

        rc = load_ads(request->operands->pdata[i], &ads, err);
        for (guint j = 0; ads && j < ads->len; j++)
            print_ad(request, output, ads->pdata[j]);
    }
    if (rc == 0)
        ad_output_finish(output);
    ad_output_free(fallback);
    return rc;
}

/* The command line */

struct action {
    const char *name;
    int (*run)(const struct request *request, struct xp_error *err);
    int operand_count; /* -1 for any */
    const char *operands;
    int options[6]; /* ended by 0 */
};

static const struct action actions[] = {
    { "eval",
      evaluate,
      1,
      "one expression, in quotes",
      { OPTION_MY, OPTION_TARGET, OPTION_TYPED } },
    { "match", match, 2, "a job's ad and a machine's", { AD_OPTION_JSON } },
    { "convert",
      convert,
      -1,
      NULL,
      { OPTION_NEW, AD_OPTION_LONG, AD_OPTION_JSON, AD_OPTION_AUTO, AD_OPTION_ATTRIBUTES } },
};

static const struct action *take_action(struct cli *cli)
{
    int first = cli_next(cli);

    for (size_t i = 0; first == CLI_OPERAND && i < G_N_ELEMENTS(actions); i++) {
        if (g_ascii_strcasecmp(actions[i].name, cli->value) == 0)
            return &actions[i];
    }
    cli_usage_error("the first word must be eval, match or convert");
}

static void check_option(const struct action *action, int id)
{
    const struct cli_option *option = options;

    for (const int *allowed = action->options; *allowed; allowed++) {
        if (*allowed == id)
            return;
    }
    while (option->id != id)
        option++;
    cli_usage_error("%s does not take -%.*s", action->name, (int)strcspn(option->name, ":"),
                    option->name);
}

static void take_arguments(struct cli *cli, const struct action *action, struct request *request)
{
    for (int option; (option = cli_next(cli)) != CLI_END;) {
        if (option == CLI_OPERAND)
            g_ptr_array_add(request->operands, (char *)cli->value);
        else
            check_option(action, option);
        if (option == OPTION_MY || option == OPTION_TARGET)
            *(option == OPTION_MY ? &request->my : &request->target) = cli->value;
        request->typed |= option == OPTION_TYPED;
        request->new_syntax |= option == OPTION_NEW;
        ad_output_take_option(request->output, cli, option);
    }
    if (action->operand_count >= 0 && (int)request->operands->len != action->operand_count)
        cli_usage_error("%s takes %s", action->name, action->operands);
    if (request->new_syntax && ad_output_format(request->output) != AD_FORMAT_NONE)
        cli_usage_error("-new cannot go with -long, -json, -af or -attributes");
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    struct cli cli = cli_begin(&command, argv);
    const struct action *action = take_action(&cli);
    struct request request = {
        .output = ad_output_new(stdout, AD_FORMAT_NONE),
        .operands = g_ptr_array_new(),
    };
    struct xp_error err;
    int status;

    take_arguments(&cli, action, &request);
    status = action->run(&request, &err) < 0 ? cli_fail(&err) : EXIT_SUCCESS;
    ad_output_free(request.output);
    g_ptr_array_unref(request.operands);
    return cli_finish(status);
}
