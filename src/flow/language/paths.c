#include "flow/language/paths.h"

#include <string.h>

#include "base/text.h"
#include "classad/inspect.h"

enum { LONGEST_PATH = 1000 };

static void go_up(GString *path, size_t *fixed_length)
{
    if (path->len > *fixed_length) {
        do
            g_string_truncate(path, path->len - 1);
        while (path->len > *fixed_length && path->str[path->len - 1] != '/');
    } else if (path->str[0] != '/') {
        *fixed_length = g_string_append(path, "../")->len;
    }
}

char *fl_path_normal(const char *path)
{
    GString *normal = g_string_new(*path == '/' ? "/" : "");
    size_t fixed_length = normal->len;

    for (size_t length; (length = strcspn(path += strspn(path, "/"), "/")) > 0; path += length) {
        if (length == 2 && strncmp(path, "..", length) == 0)
            go_up(normal, &fixed_length);
        else if (length > 1 || *path != '.')
            g_string_append_c(g_string_append_len(normal, path, (gssize)length), '/');
    }
    if (normal->len == 0)
        g_string_append_c(normal, '.');
    else if (normal->len > 1)
        g_string_truncate(normal, normal->len - 1);
    return g_string_free(normal, FALSE);
}

/* NULL if the string has an escape that ClassAds refuse. */
static char *string_at(const struct fl_file *file, int index)
{
    const struct fl_token *token = fl_token_at(file, index);
    g_autofree char *quoted = g_strndup(file->text + token->offset, token->length);
    struct classad_expr *literal = classad_expr_parse(quoted, CLASSAD_NEW, NULL);
    char *string = literal ? g_strdup(classad_as_string(literal)) : NULL;

    classad_expr_unref(literal);
    return string;
}

const char *fl_path_at(const struct fl_file *file, int token, struct xp_error *err)
{
    struct flow_place place = fl_place_at(file, token);
    g_autofree char *written = string_at(file, token);
    g_autofree char *joined = NULL;
    g_autofree char *path = NULL;

    if (!written || !*written || !xp_is_one_line(written)) {
        flow_place_fail(place, err, "a path can neither be empty nor hold a control character");
        return NULL;
    }
    joined = *written == '/' ? g_strdup(written) : g_strconcat(file->name, "/../", written, NULL);
    path = fl_path_normal(joined);
    if (strlen(path) > LONGEST_PATH) {
        flow_place_fail(place, err, "a path may have at most 1,000 bytes");
        return NULL;
    }
    return fl_copy_text(file->arena, path, strlen(path));
}

bool fl_path_ends_in(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');

    return dot && g_ascii_strcasecmp(dot, ending) == 0;
}
