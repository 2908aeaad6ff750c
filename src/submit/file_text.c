#include "submit/file_text.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "config/value_text.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

const char *file_text_name(const char *path)
{
    return g_intern_string(strcmp(path, "-") == 0 ? "stdin" : path);
}

static int read_stream(FILE *stream, const char *name, GString *text, struct xp_error *err)
{
    struct place place = { name, 1 };

    for (int byte, before = 0; (byte = getc_unlocked(stream)) != EOF; before = byte) {
        if (byte == '\0')
            return place_fail(place, err, "this is not plain text; save it as UTF-8");
        if (text->len == FILE_TEXT_MAX_BYTES)
            return xp_fail(err, "%s is longer than %d MiB", name, FILE_TEXT_MAX_BYTES >> 20);
        if (byte != '\n' || before != '\r') {
            g_string_append_c(text, byte == '\r' ? '\n' : byte);
            place.line += byte == '\r' || byte == '\n';
        }
    }
    if (g_str_has_prefix(text->str, byte_order_mark))
        g_string_erase(text, 0, strlen(byte_order_mark));
    return ferror(stream) ? xp_fail_errno(err, "cannot read %s", name) : 0;
}

char *file_text_read(const char *path, const struct surroundings *around, struct xp_error *err)
{
    g_autofree char *whole = path_from(around->directory, path);
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(whole, "re");
    GString *text;
    int rc;

    if (!stream) {
        xp_fail_errno(err, "cannot open %s", path);
        return NULL;
    }
    text = g_string_new(NULL);
    rc = read_stream(stream, file_text_name(path), text, err);
    if (stream != stdin)
        fclose(stream);
    return g_string_free(text, rc < 0);
}

/* The next line that is neither blank nor a # comment, without its indent; "" at the end. */
static const char *skip_comments(const char *text)
{
    while (*(text += strspn(text, " \t\n")) == '#')
        text = strchrnul(text, '\n');
    return text;
}

static bool has_queue_statement(const char *text)
{
    for (; *(text = skip_comments(text)); text = strchrnul(text, '\n')) {
        const char *rest = value_text_after_word(text, "queue");

        if (rest && *rest != '=')
            return true;
    }
    return false;
}

/* A submit file may lack its queue statement, and its values may hold semicolons. */
static bool has_line_of_jdl(const char *text)
{
    static const char pattern[] = "^[ \t]*(executable[ \t]*=[ \t]*(\"|.*;[ \t]*$)"
                                  "|\\w+[ \t]*=[ \t]*\"[^\"\n]*\"[ \t]*;"
                                  "|\\w+[ \t]*=.*[]\"}][ \t]*;[ \t]*($|//|#))";

    return g_regex_match_simple(
        pattern, text, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0);
}

bool file_text_is_jdl(const char *text)
{
    text = skip_comments(text);
    if (has_queue_statement(text))
        return false;
    return *text == '[' || g_str_has_prefix(text, "//") || g_str_has_prefix(text, "/*") ||
           has_line_of_jdl(text);
}
