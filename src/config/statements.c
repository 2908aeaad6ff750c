#include "config/statements.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "config/condition.h"
#include "config/value_text.h"

/* An `if` that has not met its `endif`. */
struct branch {
    struct place place;
    bool active;  /* the lines being read count */
    bool settled; /* no later branch can count */
    bool in_else;
};

/* Of a file and all that it includes. */
struct includes {
    int count;
    struct lines_allowance text;
};

/* One file being read. */
struct reader {
    struct macros *macros;
    struct lines *lines;
    const struct statement_hooks *hooks;
    struct xp_error *err;
    struct includes *includes;
    int include_depth;
    struct place place; /* of the statement in hand */
    struct branch branches[STATEMENTS_MAX_DEPTH];
    int branch_count;
};

static int read_all(struct reader *reader);

static bool is_active(const struct reader *reader)
{
    return reader->branch_count == 0 || reader->branches[reader->branch_count - 1].active;
}

/* Conditionals */

static struct branch *open_branch(struct reader *reader, const char *word)
{
    struct branch *branch = &reader->branches[MAX(reader->branch_count, 1) - 1];

    if (reader->branch_count == 0)
        place_fail(reader->place, reader->err, "this %s has no if", word);
    else if (branch->in_else)
        place_fail(reader->place, reader->err, "this %s comes after an else", word);
    else
        return branch;
    return NULL;
}

static int do_elif(struct reader *reader, char *condition)
{
    struct branch *branch = open_branch(reader, "elif");
    int holds = 0;

    if (!branch)
        return -1;
    if (!*condition)
        return place_fail(reader->place, reader->err, "the condition is missing");
    if (!branch->settled)
        holds = condition_holds(reader->macros, condition, reader->place, reader->err);
    branch->active = holds > 0;
    branch->settled |= branch->active;
    return MIN(holds, 0);
}

static int do_if(struct reader *reader, char *condition)
{
    struct branch branch = { .place = reader->place, .settled = !is_active(reader) };

    if (reader->branch_count == STATEMENTS_MAX_DEPTH)
        return place_fail(reader->place, reader->err, "conditionals are nested more than %d deep",
                          STATEMENTS_MAX_DEPTH);
    reader->branches[reader->branch_count++] = branch;
    return do_elif(reader, condition);
}

static int do_else(struct reader *reader, char *rest)
{
    char *condition = value_text_after_word(rest, "if");
    struct branch *branch;

    if (condition)
        return do_elif(reader, condition);
    if (!(branch = open_branch(reader, "else")))
        return -1;
    if (*rest && *rest != '#')
        return place_fail(reader->place, reader->err, "else takes no condition; use elif");
    branch->active = !branch->settled;
    branch->in_else = true;
    return 0;
}

static int do_endif(struct reader *reader, char *rest G_GNUC_UNUSED)
{
    if (reader->branch_count == 0)
        return place_fail(reader->place, reader->err, "this endif has no if");
    reader->branch_count--;
    return 0;
}

/* Statements of the form WORD [OPTIONS] : TEXT */

/* Ends the options at the colon, and returns the expanded text or NULL. */
static char *text_after_colon(struct reader *reader, const char *word, char *options)
{
    char *colon = strchr(options, ':');

    if (!colon) {
        place_fail(reader->place, reader->err, "this line needs a colon: `%s : ...`", word);
        return NULL;
    }
    *colon = '\0';
    g_strchomp(options);
    return macros_expanded(reader->macros, colon + 1, reader->place, reader->err);
}

static bool is_special_file(const char *source, const struct surroundings *around)
{
    g_autofree char *path = path_from(around->directory, source);
    struct stat status;

    return strcmp(source, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

struct lines *statements_open(const struct macros *macros, const char *source, bool is_command,
                              bool only_reads_files, struct xp_error *err)
{
    if (only_reads_files && (is_command || is_special_file(source, &macros->around))) {
        xp_fail(err, "'%.200s' is no plain file", source);
        errno = EPERM;
        return NULL;
    }
    return is_command ? lines_of_command(source, &macros->around, err)
                      : lines_open(source, &macros->around, err);
}

/* Sets *lines, unless an optional file is absent. */
static int open_include(struct reader *reader, const char *options, char *source,
                        struct lines **lines)
{
    const char *rest = value_text_after_word(options, "ifexist");
    const char *kind = rest ? rest : options;
    const char *after = value_text_after_word(kind, "command");
    /* `into FILE` asks for the output to be kept; running the command again gives the same. */
    bool is_command = after && (!*after || value_text_after_word(after, "into"));
    bool piped = g_str_has_suffix(source, "|");

    if (reader->include_depth == STATEMENTS_MAX_DEPTH)
        return xp_fail(reader->err,
                       "includes are nested more than %d deep; does %s include itself?",
                       STATEMENTS_MAX_DEPTH, source);
    if (++reader->includes->count > STATEMENTS_MAX_INCLUDES)
        return xp_fail(reader->err,
                       "a file may have at most %d includes, with those that they have",
                       STATEMENTS_MAX_INCLUDES);
    if (*kind && !is_command)
        return xp_fail(reader->err, "include takes ifexist or command, not '%.200s'", kind);
    if (piped)
        source[strlen(source) - 1] = '\0';
    *lines = statements_open(reader->macros, g_strchomp(source), is_command || piped,
                             reader->hooks->only_reads_files, reader->err);
    if (!*lines && reader->hooks->only_reads_files) /* a later reading may find it */
        reader->macros->traits |= MACRO_PROVISIONAL;
    return *lines || (rest && errno == ENOENT) ? 0 : -1;
}

static int do_include(struct reader *reader, char *options)
{
    char *source = text_after_colon(reader, "include", options);
    struct reader inner = { .macros = reader->macros,
                            .hooks = reader->hooks,
                            .err = reader->err,
                            .includes = reader->includes,
                            .include_depth = reader->include_depth + 1 };
    int rc = source ? 0 : -1;

    if (source && open_include(reader, options, source, &inner.lines) < 0)
        rc = place_wrap(reader->place, reader->err);
    if (inner.lines) {
        lines_draw_on(inner.lines, &reader->includes->text);
        rc = read_all(&inner);
    }
    lines_close(inner.lines);
    g_free(source);
    return rc;
}

static int do_error(struct reader *reader, char *rest)
{
    char *text = text_after_colon(reader, "error", rest);

    if (text)
        place_fail(reader->place, reader->err, "%s", text);
    g_free(text);
    return -1;
}

static void warn(const struct reader *reader, struct place place, const char *text)
{
    struct xp_error warning;

    place_fail(place, &warning, "%s", text);
    if (reader->hooks->warn)
        reader->hooks->warn(reader->hooks->context, warning.text);
}

static int do_warning(struct reader *reader, char *rest)
{
    char *text = text_after_colon(reader, "warning", rest);

    if (!text)
        return -1;
    warn(reader, reader->place, text);
    g_free(text);
    return 0;
}

static int do_use(struct reader *reader, char *rest)
{
    return place_fail(reader->place, reader->err,
                      "xpool has no templates; write out what `use %.200s` stands for", rest);
}

static const struct keyword {
    const char *word;
    int (*run)(struct reader *reader, char *rest);
    bool is_conditional;
    bool needs_colon; /* without one, the word is a name whose = was forgotten */
} keywords[] = {
    { "if", do_if, true, false },
    { "elif", do_elif, true, false },
    { "else", do_else, true, false },
    { "endif", do_endif, true, false },
    { "include", do_include, false, false },
    { "error", do_error, false, true },
    { "warning", do_warning, false, true },
    { "use", do_use, false, false },
};

/* Assignments */

/* The = or @= that follows the first word of line, or NULL. */
static const char *find_assignment(const char *line)
{
    const char *sign = line + strcspn(line, " \t=@");

    sign += strspn(sign, " \t");
    return sign > line && (sign[0] == '=' || (sign[0] == '@' && sign[1] == '=')) ? sign : NULL;
}

/* Frees word. */
static char *macro_name(char *word, struct xp_error *err)
{
    bool is_attribute = word[0] == '+';
    char *name = NULL;

    if (macros_is_name(g_strchomp(word) + is_attribute))
        name = g_strconcat(is_attribute ? ATTRIBUTE_MACRO_PREFIX : "", word + is_attribute, NULL);
    else
        xp_fail(err, "'%.200s' is not a name: use only letters, digits, _ and .", word);
    g_free(word);
    return name;
}

int statements_split_assignment(const char *text, char **name, char **value, struct xp_error *err)
{
    const char *start = text + strspn(text, " \t");
    const char *sign = find_assignment(start);

    *name = *value = NULL;
    if (!sign || *sign != '=')
        return xp_fail(err, "'%.200s' is not of the form NAME=VALUE", text);
    if (!(*name = macro_name(g_strndup(start, sign - start), err)))
        return -1;
    *value = g_strstrip(g_strdup(sign + 1));
    return 0;
}

/* The value of `NAME @=TAG`: the lines up to `@TAG`. */
static char *read_block(struct reader *reader, const char *tag)
{
    char *last = g_strconcat("@", tag, NULL);
    GString *value = g_string_new(NULL);
    char *line;
    int rc;

    while ((rc = lines_read(reader->lines, &line, reader->err)) > 0 && strcmp(line, last) != 0 &&
           value->len <= LINES_MAX_BYTES) {
        if (line[0] != '#')
            g_string_append_printf(value, "%s\n", line);
    }
    if (rc == 0 || value->len > LINES_MAX_BYTES)
        rc = place_fail(reader->place, reader->err, "no line %.200s ends this value within %d MiB",
                        last, LINES_MAX_BYTES >> 20);
    g_free(last);
    return g_string_free(value, rc < 0);
}

static int define(struct reader *reader, const char *word, const char *value, size_t start)
{
    const struct statement_hooks *hooks = reader->hooks;
    char *name = macros_expanded(reader->macros, word, reader->place, reader->err);
    struct span span = { start, lines_span(reader->lines).end };
    struct macro *macro;

    if (!name)
        return -1;
    if (!(name = macro_name(name, reader->err)))
        return place_wrap(reader->place, reader->err);
    macro = macros_define(reader->macros, name, value, reader->place);
    if (hooks->assigned)
        hooks->assigned(hooks->context, macro, span,
                        reader->include_depth == 0 && reader->branch_count == 0);
    g_free(name);
    return 0;
}

static int do_assignment(struct reader *reader, const char *line, const char *sign)
{
    size_t start = lines_span(reader->lines).start;
    char *word = g_strndup(line, sign - line);
    char *value =
        *sign == '=' ? g_strdup(sign + 1) : read_block(reader, sign + 2 + strspn(sign + 2, " \t"));
    int rc = value ? 0 : -1;

    if (value && is_active(reader))
        rc = define(reader, word, g_strstrip(value), start);
    g_free(value);
    g_free(word);
    return rc;
}

/* Reading */

static int refuse_line(const struct reader *reader, const char *line)
{
    char *word = g_strndup(line, strcspn(line, " \t:"));
    struct xp_nearest nearest = { .word = word };

    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        xp_nearest_offer(&nearest, keywords[i].word);
    if (reader->hooks->keyword)
        xp_nearest_offer(&nearest, reader->hooks->keyword);
    if (nearest.best && nearest.distance > 0)
        xp_fail(reader->err, "there is no statement '%s' (did you mean %s?)", word, nearest.best);
    else
        xp_fail(reader->err, "'%.200s' is not of the form NAME = VALUE", line);
    g_free(word);
    return place_wrap(reader->place, reader->err);
}

static int do_statement(struct reader *reader, char *line)
{
    const struct statement_hooks *hooks = reader->hooks;
    const char *sign = find_assignment(line);
    char *rest;

    if (hooks->keyword && (rest = value_text_after_word(line, hooks->keyword)))
        return is_active(reader)
                   ? hooks->statement(hooks->context, rest, reader->lines, reader->err)
                   : 0;
    if (sign)
        return do_assignment(reader, line, sign);
    for (const struct keyword *each = keywords; each < keywords + G_N_ELEMENTS(keywords); each++) {
        if ((rest = value_text_after_word(line + (*line == '@'), each->word)) &&
            (!each->needs_colon || *rest == ':'))
            return each->is_conditional || is_active(reader) ? each->run(reader, rest) : 0;
    }
    return is_active(reader) ? refuse_line(reader, line) : 0;
}

/* Text copied from a web page has no-break spaces for blanks. Within a value they are its own. */
static char *with_plain_blanks(char *line)
{
    static const char no_break[] = "\xc2\xa0";
    bool in_value = false;

    for (char *at = line; *at; at++) {
        if (g_str_has_prefix(at, no_break))
            memset(at, ' ', strlen(no_break));
        else if (in_value && !g_ascii_isspace(*at))
            break;
        in_value |= *at == '=';
    }
    while (g_str_has_suffix(g_strstrip(line), no_break))
        line[strlen(line) - strlen(no_break)] = '\0';
    return line;
}

/* HTCondor takes a submit file that ends inside a branch that counts, so such files exist. */
static int meet_open_branch(const struct reader *reader)
{
    struct place place = reader->branches[reader->branch_count - 1].place;

    if (!reader->hooks->keyword || !is_active(reader))
        return place_fail(place, reader->err, "this if has no endif");
    warn(reader, place, "this if has no endif");
    return 0;
}

static int read_all(struct reader *reader)
{
    const struct statement_hooks *hooks = reader->hooks;
    char *line;
    int rc;

    while ((rc = lines_read_joined(reader->lines, &line, reader->err)) > 0) {
        reader->place = lines_place(reader->lines);
        if (*with_plain_blanks(line) && *line != '#' && do_statement(reader, line) < 0 &&
            !(hooks->forgive && hooks->forgive(hooks->context, reader->err)))
            return -1;
    }
    return rc == 0 && reader->branch_count > 0 ? meet_open_branch(reader) : rc;
}

int statements_read(struct macros *macros, struct lines *lines, const struct statement_hooks *hooks,
                    struct xp_error *err)
{
    struct includes includes = { .text = { "the included files", STATEMENTS_MAX_INCLUDED_BYTES } };

    return read_all(&(struct reader){
        .macros = macros, .lines = lines, .hooks = hooks, .err = err, .includes = &includes });
}
