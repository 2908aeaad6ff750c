#include "config/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";
static bool catches_stderr;

struct lines {
    FILE *stream;
    GPid command;       /* 0 if there is none, or it has been reaped */
    int stderr_fd;      /* where the command's is caught, or -1 */
    struct place place; /* of the latest line read from the stream */
    int first_line;     /* of the latest line handed out */
    struct span span;
    struct lines_allowance *allowance; /* or NULL */
    GString *line;
    GString *joined;
};

int place_wrap(struct place place, struct xp_error *err)
{
    if (!place.file)
        return -1;
    if (place.line == 0)
        return xp_wrap(err, "%s", place.file);
    return xp_wrap(err, "%s:%d", place.file, place.line);
}

int place_vfail(struct place place, struct xp_error *err, const char *format, va_list args)
{
    if (err)
        vsnprintf(err->text, sizeof err->text, format, args);
    return place_wrap(place, err);
}

int place_fail(struct place place, struct xp_error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    place_vfail(place, err, format, args);
    va_end(args);
    return -1;
}

char *path_from(const char *directory, const char *path)
{
    if (path[0] == '/')
        return g_strdup(path);
    return g_strconcat(directory, g_str_has_suffix(directory, "/") ? "" : "/", path, NULL);
}

char *path_pattern_from(const char *directory, const char *pattern)
{
    g_autoptr(GString) escaped = g_string_new(NULL);

    for (; *directory; directory++) {
        if (strchr("*?[{},\\", *directory))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *directory);
    }
    return path_from(escaped->str, pattern);
}

static struct lines *lines_of_stream(FILE *stream, const char *name)
{
    struct lines *lines = g_new0(struct lines, 1);

    if (!stream) /* the descriptor or buffer is good, so memory ran out */
        abort();
    lines->stream = stream;
    lines->stderr_fd = -1;
    lines->place.file = g_intern_string(name);
    lines->line = g_string_new(NULL);
    lines->joined = g_string_new(NULL);
    return lines;
}

struct lines *lines_open(const char *path, const struct surroundings *around, struct xp_error *err)
{
    bool is_stdin = strcmp(path, "-") == 0;
    char *whole = path_from(around->directory, path);
    FILE *stream = is_stdin ? fdopen(fcntl(0, F_DUPFD_CLOEXEC, 0), "r") : fopen(whole, "re");

    if (!stream)
        xp_fail_errno(err, "cannot open %s", path);
    g_free(whole);
    return stream ? lines_of_stream(stream, is_stdin ? "stdin" : path) : NULL;
}

struct lines *lines_of_text(const char *text, size_t size, const char *name)
{
    return lines_of_stream(fmemopen((void *)text, size, "r"), name);
}

void lines_count_from(struct lines *lines, int line)
{
    lines->place.line = line;
}

void lines_draw_on(struct lines *lines, struct lines_allowance *allowance)
{
    lines->allowance = allowance;
}

void lines_catch_stderr(void)
{
    catches_stderr = true;
}

struct lines *lines_of_command(const char *command, const struct surroundings *around,
                               struct xp_error *err)
{
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_DO_NOT_REAP_CHILD;
    int caught = catches_stderr ? memfd_create("stderr", MFD_CLOEXEC) : -1;
    struct lines *lines = NULL;
    GError *error = NULL;
    char **words = NULL;
    GPid pid;
    int output;
    int cause;

    if (g_shell_parse_argv(command, NULL, &words, &error) &&
        g_spawn_async_with_pipes_and_fds(
            around->directory, (const char *const *)words, (const char *const *)around->environment,
            flags, NULL, NULL, -1, -1, caught, NULL, NULL, 0, &pid, NULL, &output, NULL, &error)) {
        lines = lines_of_stream(fdopen(output, "r"), command);
        lines->command = pid;
        lines->stderr_fd = caught;
    } else {
        xp_fail(err, "cannot run '%s': %s", command, error->message);
        if (caught >= 0)
            close(caught);
    }
    cause = g_error_matches(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT) ? ENOENT : EINVAL;
    g_clear_error(&error);
    g_strfreev(words);
    errno = cause;
    return lines;
}

/* Returns its wait status. */
static int reap_command(struct lines *lines)
{
    int status = 0;

    TEMP_FAILURE_RETRY(waitpid(lines->command, &status, 0));
    lines->command = 0;
    return status;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    if (lines->command) {
        kill(lines->command, SIGKILL);
        reap_command(lines);
    }
    if (lines->stderr_fd >= 0)
        close(lines->stderr_fd);
    fclose(lines->stream);
    g_string_free(lines->line, TRUE);
    g_string_free(lines->joined, TRUE);
    g_free(lines);
}

static int meet_end(struct lines *lines, struct xp_error *err)
{
    int status;

    if (ferror(lines->stream))
        return xp_fail_errno(err, "cannot read %s", lines->place.file);
    status = lines->command ? reap_command(lines) : 0;
    if (WIFSIGNALED(status))
        xp_fail(err, "'%s' was killed by signal %d", lines->place.file, WTERMSIG(status));
    else if (status != 0)
        xp_fail(err, "'%s' failed with status %d", lines->place.file, WEXITSTATUS(status));
    return status != 0 ? xp_add_stderr(err, lines->stderr_fd) : 0;
}

static int refuse_length(struct place place, struct xp_error *err)
{
    return place_fail(place, err, "the line is longer than %d MiB", LINES_MAX_BYTES >> 20);
}

/* How many bytes the line's end takes up, given its first. */
static size_t skip_line_end(FILE *stream, int first)
{
    int second;

    if (first != '\r')
        return first == '\n';
    if ((second = getc_unlocked(stream)) == '\n')
        return 2;
    ungetc(second, stream);
    return 1;
}

static int count_line(const struct lines *lines, struct xp_error *err)
{
    struct lines_allowance *allowance = lines->allowance;

    if (!allowance ||
        (allowance->bytes += lines->span.end - lines->span.start) <= allowance->most_bytes)
        return 1;
    return place_fail(lines->place, err, "%s are over the limit of %zu MiB in all", allowance->what,
                      allowance->most_bytes >> 20);
}

int lines_read(struct lines *lines, char **line, struct xp_error *err)
{
    GString *text = g_string_truncate(lines->line, 0);
    int byte = getc_unlocked(lines->stream);

    *line = text->str;
    if (byte == EOF)
        return meet_end(lines, err);
    lines->first_line = ++lines->place.line;
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc_unlocked(lines->stream)) {
        if (byte == '\0')
            return place_fail(lines->place, err, "this is not plain text; save it as UTF-8");
        if (text->len == LINES_MAX_BYTES)
            return refuse_length(lines->place, err);
        g_string_append_c(text, byte);
    }
    lines->span.start = lines->span.end;
    lines->span.end += text->len + skip_line_end(lines->stream, byte);
    *line = text->str;
    if (lines->place.line == 1 && g_str_has_prefix(*line, byte_order_mark))
        *line += strlen(byte_order_mark);
    g_strstrip(*line);
    return count_line(lines, err);
}

static int read_past_comments(struct lines *lines, char **line, struct xp_error *err)
{
    int rc;

    while ((rc = lines_read(lines, line, err)) > 0 && **line == '#')
        continue;
    return rc;
}

static int join_continuations(struct lines *lines, char **line, struct xp_error *err)
{
    GString *joined = g_string_assign(lines->joined, *line);
    struct place first = lines->place;
    size_t start = lines->span.start;

    while (g_str_has_suffix(*line, "\\")) {
        g_string_truncate(joined, joined->len - 1);
        if (read_past_comments(lines, line, err) < 0)
            return -1;
        if (g_string_append(joined, *line)->len > LINES_MAX_BYTES)
            return refuse_length(first, err);
    }
    lines->first_line = first.line;
    lines->span.start = start;
    *line = g_strchomp(joined->str);
    return 1;
}

int lines_read_joined(struct lines *lines, char **line, struct xp_error *err)
{
    int rc;

    do {
        if ((rc = read_past_comments(lines, line, err)) > 0)
            rc = join_continuations(lines, line, err);
    } while (rc > 0 && **line == '\0');
    return rc;
}

struct place lines_place(const struct lines *lines)
{
    return (struct place){ lines->place.file, lines->first_line };
}

struct span lines_span(const struct lines *lines)
{
    return lines->span;
}
