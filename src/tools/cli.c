#include "tools/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "tools/compat.h"

enum { OPTION_HELP = -4, OPTION_VERSION = -5 };

static const struct cli_option common_options[] = {
    { OPTION_HELP, "help", NULL, "show this text" },
    { OPTION_VERSION, "version", NULL, "show the version" },
    { 0 },
};

static const struct cli_option common_compat_options[] = {
    { CLI_IGNORED, "debug:", NULL, NULL },
    { 0 },
};

/* All but the common ones, in the order in which they are tried. */
static GArray *gather_options(const struct cli_command *command)
{
    const struct cli_option *tables[] = { command->compat_options, command->options,
                                          common_compat_options };
    GArray *options = g_array_new(TRUE, FALSE, sizeof(struct cli_option));

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (!tables[i] || (tables[i] != command->options && !compat_is_caller()))
            continue;
        for (const struct cli_option *option = tables[i]; option->id; option++)
            g_array_append_vals(options, option, 1);
    }
    return options;
}

static int name_length(const struct cli_option *option)
{
    return (int)strcspn(option->name, ":");
}

static void print_lines(const char *lines, const char *first_prefix, const char *prefix)
{
    char **each = g_strsplit(lines, "\n", -1);

    for (int i = 0; each[i] && (*each[i] || each[i + 1] || i == 0); i++)
        printf("%s%s\n", i == 0 ? first_prefix : prefix, each[i]);
    g_strfreev(each);
}

static const struct cli_option *find_in(const struct cli_option *options, const char *word,
                                        int length, bool whole)
{
    for (const struct cli_option *option = options; option->id && length > 0; option++) {
        if (g_ascii_strncasecmp(option->name, word, length) == 0 &&
            (!whole || name_length(option) == length))
            return option;
    }
    return NULL;
}

/* A row that an earlier one hides is left out. */
static void print_options(const struct cli_option *options)
{
    for (const struct cli_option *option = options; option->id; option++) {
        char form[64];

        snprintf(form, sizeof form, "-%.*s%s %s", name_length(option), option->name,
                 strchr(option->name, ':') ? "[:LETTERS]" : "", option->value ? option->value : "");
        if (option->help && option == find_in(options, option->name, name_length(option), true))
            printf("  %-24s %s\n", form, option->help);
    }
}

static void print_help(const struct cli_command *command, const struct cli_option *options)
{
    char *first = g_strdup_printf("Usage: %s ", program_invocation_short_name);
    char *other = g_strdup_printf("       %s ", program_invocation_short_name);

    print_lines(command->usage, first, other);
    printf("\n%s\n\nOptions:\n", command->summary);
    print_options(options);
    print_options(common_options);
    printf("\nExamples:\n");
    print_lines(command->examples, "  ", "  ");
    g_free(first);
    g_free(other);
}

static const struct cli_option *find_option(const struct cli_option *options, const char *word,
                                            int length)
{
    const struct cli_option *found = find_in(options, word, length, true);

    if (!found && length == 1 && word[0] == 'h') /* always help, whatever else starts so */
        found = &common_options[0];
    if (!found)
        found = find_in(options, word, length, false);
    if (found || !(found = find_in(common_options, word, length, false)))
        return found;
    /* Whoever types -v means verbose, and would take the exit status 0 for work done. */
    return found->id == OPTION_VERSION && length < (int)strlen("vers") ? NULL : found;
}

static noreturn void refuse_option(const struct cli_option *options, const char *word)
{
    struct xp_nearest nearest = { .word = word };

    for (const struct cli_option *option = options; option->id; option++)
        xp_nearest_offer(&nearest, option->name);
    if (compat_is_caller()) /* it may well be one of HTCondor's, and no slip */
        cli_usage_error("this is xpool, which has no option -%s", word);
    if (nearest.best)
        cli_usage_error("there is no option -%s (did you mean -%.*s?)", word,
                        (int)strcspn(nearest.best, ":"), nearest.best);
    cli_usage_error("there is no option -%s", word);
}

static const char *take_value(struct cli *cli, const struct cli_option *option)
{
    if (g_str_has_suffix(option->value, "..."))
        return cli_next_word(cli);
    return *cli->rest ? *cli->rest++ : NULL;
}

static void print_version(void)
{
    if (compat_is_caller())
        compat_print_version();
    else
        printf("%s (%s)\n", program_invocation_short_name, PACKAGE_STRING);
}

static int take_option(struct cli *cli, const struct cli_option *options, const char *word)
{
    int length = (int)strcspn(word, ":=");
    const struct cli_option *option = find_option(options, word, length);
    struct xp_error err;

    if (!option || (word[length] == ':' && !strchr(option->name, ':')))
        refuse_option(options, word);
    if (word[length] == '=' && !option->value)
        cli_usage_error("-%.*s takes no value", name_length(option), option->name);
    if (option->id == OPTION_HELP)
        print_help(cli->command, options);
    if (option->id == OPTION_VERSION)
        print_version();
    if (option->id == OPTION_HELP || option->id == OPTION_VERSION)
        exit(cli_finish(EXIT_SUCCESS));

    cli->letters = word[length] == ':' ? word + length + 1 : "";
    cli->value = word[length] == '=' ? word + length + 1 : NULL;
    if (option->value && !cli->value && !(cli->value = take_value(cli, option)))
        cli_usage_error("-%.*s needs %s", name_length(option), option->name, option->value);
    if (option->id == CLI_THIS_HOST && compat_check_host(cli->value, &err) < 0)
        exit(cli_fail(&err));
    return option->id;
}

/* Else a connection would take a closed stream's number, and get what is printed. Each is opened
 * the wrong way round, so that using it still fails. */
static void occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

struct cli cli_begin(const struct cli_command *command, char **argv)
{
    occupy_closed_streams();
    signal(SIGCHLD, SIG_DFL); /* inherited as ignored, it would hide how a child has ended */
    return (struct cli){ .command = command, .rest = argv[0] ? argv + 1 : argv };
}

const char *cli_next_word(struct cli *cli)
{
    const char *word = *cli->rest;

    if (!word || (!cli->options_ended && word[0] == '-' && word[1]))
        return NULL;
    cli->rest++;
    return word;
}

static int take_next(struct cli *cli, const struct cli_option *options)
{
    const char *word;

    if (*cli->rest && !cli->options_ended && strcmp(*cli->rest, "--") == 0) {
        cli->options_ended = true;
        cli->rest++;
    }
    if (!*cli->rest)
        return CLI_END;
    if ((cli->value = cli_next_word(cli)))
        return CLI_OPERAND;
    word = *cli->rest++;
    return take_option(cli, options, word + (word[1] == '-' ? 2 : 1));
}

int cli_next(struct cli *cli)
{
    g_autoptr(GArray) options = gather_options(cli->command);
    int id;

    do
        id = take_next(cli, (const struct cli_option *)options->data);
    while (id == CLI_IGNORED || id == CLI_THIS_HOST);
    return id;
}

int64_t cli_int(const struct cli *cli, int64_t min, int64_t max)
{
    gint64 number;

    if (!g_ascii_string_to_signed(cli->value, 10, min, max, &number, NULL))
        cli_usage_error("'%s' is not a whole number from %" PRId64 " to %" PRId64, cli->value, min,
                        max);
    return number;
}

int cli_fail(const struct xp_error *err)
{
    xp_note("%s", err->text);
    return EXIT_FAILURE;
}

void cli_usage_error(const char *format, ...)
{
    char text[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    xp_note("%s; see %s -help", text, program_invocation_short_name);
    exit(EXIT_USAGE);
}

int cli_finish(int status)
{
    if (fflush(stdout) != 0)
        xp_note("cannot write the output: %s", strerror(errno));
    else if (ferror(stdout)) /* errno is no longer that of the write */
        xp_note("cannot write the output");
    else
        return status;
    return EXIT_FAILURE;
}

bool cli_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

bool cli_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");

    return cli_terminal(stream) && !(no_colour && *no_colour);
}
