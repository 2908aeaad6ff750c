/* step_program.c - what the job runs: its executable, arguments and environment. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/value_text.h"
#include "job/job_command.h"
#include "job/match_macros.h"
#include "submit/size_text.h"
#include "submit/steps.h"

#define SHELL_NAMES NAMES("shell")

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* What an editor on Windows did that keeps the kernel from finding the interpreter, or NULL. */
static const char *script_flaw(const char *path)
{
    char head[256] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool was_read = file >= 0 && read(file, head, sizeof head - 1) > 0;

    if (file >= 0)
        close(file);
    if (was_read && g_str_has_prefix(head, BYTE_ORDER_MARK "#!"))
        return "a byte-order mark before its #!";
    if (was_read && g_str_has_prefix(head, "#!") && head[strcspn(head, "\r\n")] == '\r')
        return "Windows line ends (CRLF)";
    return NULL;
}

/* Words to end a message about a program that was not found. */
static const char *path_advice(struct draft *draft, const char *name)
{
    const char *on_path =
        strchr(name, '/') ? NULL : draft_keep(draft, g_find_program_in_path(name));

    return on_path ? draft_format(draft, "; PATH is not searched, so write %s", on_path) : "";
}

static void refuse_missing(struct draft *draft, const char *name)
{
    const char *cause = g_strerror(errno);

    draft_fail(draft, "cannot find the executable %s: %s%s", name, cause, path_advice(draft, name));
}

/* Whether the job is sure to run a copy of its executable, which is made executable. */
static bool runs_a_copy(struct draft *draft)
{
    const char *should = draft_text(draft, NAMES("should_transfer_files", "ShouldTransferFiles"));

    return should &&
           (g_ascii_strcasecmp(should, "YES") == 0 || g_ascii_strcasecmp(should, "TRUE") == 0) &&
           !draft_in_universe(draft, UNIVERSE_LOCAL) &&
           !draft_in_universe(draft, UNIVERSE_SCHEDULER);
}

static void check_executable(struct draft *draft, const char *name, const char *path,
                             bool is_copied, struct stat *status)
{
    const char *flaw;

    if (stat(path, status) < 0)
        refuse_missing(draft, name);
    else if (!S_ISREG(status->st_mode))
        draft_fail(draft, "the executable %s is not a file", name);
    else if ((flaw = script_flaw(path)))
        draft_fail(draft, "the script %s has %s; convert it with dos2unix", name, flaw);
    else if (!is_copied && access(path, X_OK) < 0)
        draft_warn(draft, "%s may not be executed, so the job will be held; run chmod +x on it",
                   name);
}

static void look_ahead_for(struct draft *draft, const char *name, const char *path)
{
    if (!strstr(path, MATCH_MACRO_START) && access(path, F_OK) < 0)
        draft_warn(draft, "there is no executable %s yet%s", name, path_advice(draft, name));
}

/* One that is not sent need only be on the machine that runs it. */
static void look_for_installed(struct draft *draft, const char *name, struct stat *status)
{
    const char *path = draft_job_path(draft, name);

    if (draft_is_final(draft, path) && stat(path, status) < 0)
        draft_warn(draft,
                   "%s is not on this host; the job will be held on a machine that lacks it%s",
                   name, path_advice(draft, name));
}

static void set_sizes(struct draft *draft, int64_t executable_bytes)
{
    int64_t executable_kib = (executable_bytes + KIB - 1) / KIB;
    int64_t image_kib = executable_kib;
    const char *text = draft_text(draft, NAMES("image_size", "ImageSize"));

    if (text && (!size_text_parse(text, KIB, &image_kib) || image_kib < 1))
        draft_fail(draft, "%s must be a size above 0, such as 20 MB, not '%.200s'", draft->command,
                   text);
    draft_set_int(draft, "ExecutableSize", executable_kib);
    draft_set_int(draft, "ImageSize", image_kib);
}

/* HTCondor takes any word here, and goes by its first letter. */
static bool is_transferred(struct draft *draft)
{
    const char *text = draft_text(draft, NAMES("transfer_executable", "TransferExecutable"));
    bool transferred = !text || g_ascii_tolower(*text) != 'f';

    if (text)
        value_text_bool(text, &transferred);
    if (text && transferred)
        draft_set_bool(draft, "TransferExecutable", true);
    return transferred;
}

static const char *executable_name(struct draft *draft)
{
    const char *name = draft_path_text(draft, NAMES("executable", "Cmd"));

    if (name && draft->options->command)
        draft_fail(draft, "the program is given already, so %s cannot name another",
                   draft->command);
    return draft->options->command ? *draft->options->command : name;
}

void step_executable(struct draft *draft)
{
    bool is_copied = runs_a_copy(draft);
    bool transferred = is_transferred(draft);
    const char *shell = draft_text(draft, SHELL_NAMES);
    const char *name = executable_name(draft);
    struct stat status = { 0 };

    if (name && shell)
        draft_fail(draft, "give executable or shell, not both");
    if (!name && !shell && !draft_in_container(draft))
        draft_fail(draft, "the job has no executable; add `executable = PROGRAM` before queue");
    if (name && transferred) {
        const char *path = draft_submit_path(draft, name);

        if (draft_is_final(draft, path))
            check_executable(draft, name, path, is_copied, &status);
        else if (submit_is_trial(draft->options))
            look_ahead_for(draft, name, path);
        draft_set_string(draft, "Cmd", path);
    } else {
        name = name ? name : shell ? "/bin/sh" : "";
        if (!draft_in_container(draft))
            look_for_installed(draft, name, &status);
        draft_set_string(draft, "Cmd", name);
        draft_set_bool(draft, "TransferExecutable", false);
    }
    set_sizes(draft, status.st_size);
}

/* What is between the double quotes of the new syntax, in which "" is one. */
static const char *inside_quotes(struct draft *draft, const char *text)
{
    char *inside = draft_keep(draft, g_malloc0(strlen(text)));
    char *end = inside;

    for (text++; *text && (text[0] != '"' || text[1] == '"'); text++) {
        text += *text == '"';
        *end++ = *text;
    }
    if (!*text)
        draft_fail(draft, "the double quote around %s is not closed", draft->command);
    else if (text[1])
        draft_fail(draft, "%s goes on after its closing double quote; for a literal one write \"\"",
                   draft->command);
    return inside;
}

/* Frees words, which may be NULL after a failure that cause explains. */
static void set_words(struct draft *draft, const char *attribute, char **words,
                      const struct xp_error *cause)
{
    GString *joined = g_string_new(NULL);

    if (!words)
        draft_fail(draft, "in %s, %s", draft->command, cause->text);
    for (char **word = words; word && *word; word++)
        job_words_append(joined, *word);
    draft_set_string(draft, attribute, joined->str);
    g_string_free(joined, TRUE);
    g_strfreev(words);
}

static void set_old_arguments(struct draft *draft, const char *text)
{
    char *words = draft_keep(draft, g_malloc0(strlen(text) + 1));
    char *end = words;

    for (; *text; text++) {
        if (*text == '"')
            draft_fail(draft,
                       "%s has a bare double quote; write \\\" for a literal one, or group "
                       "words like this: \"-t 'a b'\"",
                       draft->command);
        text += text[0] == '\\' && text[1] == '"';
        if (!g_ascii_isspace(*text))
            *end++ = *text;
        else if (!g_ascii_isspace(text[1]))
            *end++ = ' ';
    }
    draft_set_string(draft, "Args", words);
}

void step_arguments(struct draft *draft)
{
    const char *shell = draft_text(draft, SHELL_NAMES);
    const char *text = draft_text(draft, NAMES("arguments", "Args"));
    char *const *command = draft->options->command;
    struct xp_error cause;

    if (command && text)
        draft_fail(draft, "the arguments follow the program, so %s cannot give them",
                   draft->command);
    else if (command)
        set_words(draft, "Arguments", g_strdupv((char **)command + 1), &cause);
    else if (shell && text)
        draft_fail(draft, "shell takes the whole command; it cannot have arguments as well");
    else if (shell)
        set_words(draft, "Arguments", g_strdupv((char *[]){ "-c", (char *)shell, NULL }), &cause);
    else if (text && *text == '"')
        set_words(draft, "Arguments", job_words_split(inside_quotes(draft, text), &cause), &cause);
    else if (text)
        set_old_arguments(draft, text);
    else if (!draft_lookup(draft, "Args"))
        draft_set_string(draft, "Arguments", "");
}

/* With no pattern but those after a !, all other names are wanted. */
static bool is_wanted(const char *name, char **patterns)
{
    bool only_exclusions = true;
    bool wanted = false;

    for (; *patterns; patterns++) {
        bool excludes = **patterns == '!';
        bool matches = fnmatch(*patterns + excludes, name, FNM_CASEFOLD) == 0;

        if (matches && excludes)
            return false;
        wanted |= matches;
        only_exclusions &= excludes;
    }
    return wanted || only_exclusions;
}

static void add_own_variables(struct draft *draft, GStrvBuilder *variables)
{
    const char *text = draft_unquoted(draft, NAMES("getenv", "get_env"));
    g_auto(GStrv) patterns = NULL;
    bool all = false;

    if (!text || !*text || (value_text_bool(text, &all) && !all))
        return;
    patterns = value_text_list(all ? "*" : text, ";" COMMAS_AND_BLANKS);
    for (char **variable = draft->options->around.environment; *variable; variable++) {
        size_t length = strcspn(*variable, "=");

        if (length > 0 && (*variable)[length] &&
            is_wanted(draft_keep(draft, g_strndup(*variable, length)), patterns))
            g_strv_builder_add(variables, draft_keep(draft, match_macros_quote(*variable)));
    }
}

static char **split_variables(struct draft *draft, const char *text, struct xp_error *cause)
{
    if (*text == '"')
        return job_variables_split(inside_quotes(draft, text), false, cause);
    if (*text == '|' && !strchr(text, ';')) /* the separator on Windows, named by coming first */
        text = g_strdelimit(draft_keep(draft, g_strdup(text)), "|", ';');
    return job_variables_split(text, true, cause);
}

void step_environment(struct draft *draft)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) given = NULL;
    char **variables = NULL;
    const char *text;
    struct xp_error cause;

    add_own_variables(draft, builder);
    text = draft_text(draft, NAMES("environment", "Env"));
    if ((given = split_variables(draft, text ? text : "", &cause))) {
        g_strv_builder_addv(builder, (const char **)given);
        variables = g_strv_builder_end(builder);
        job_variables_drop_repeats(variables);
    }
    if (!variables || *variables || !draft_lookup(draft, "Env"))
        set_words(draft, "Environment", variables, &cause);
    else
        g_strfreev(variables);
}
