/* macro_path.c - $F() and the other functions that take a path apart. The letters after $F:
 *
 *     f  make it absolute       p  its folders      d  its last folder; dd the last two
 *     n  its name               x  its extension    b  no final slash, or no dot before x
 *     q  in double quotes       qa in single ones   u, w  with slashes, or with backslashes */
#include <string.h>

#include "config/expansion.h"

static int count_letter(const char *letters, char letter)
{
    int count = 0;

    for (; *letters; letters++)
        count += g_ascii_tolower(*letters) == letter;
    return count;
}

/* The first operand without its quotes, or NULL. */
static char *path_operand(const struct macro_call *call)
{
    char *path = macro_call_operand(call, 0);
    size_t length = path ? strlen(path) : 0;

    if (length >= 2 && strchr("\"'", path[0]) && path[length - 1] == path[0]) {
        memmove(path, path + 1, length - 2);
        path[length - 2] = '\0';
    }
    return path;
}

/* Frees path. */
static char *made_absolute(struct macros *macros, char *path)
{
    const char *base = macros->base_directory ? macros->base_directory : macros->around.directory;
    char *whole = path_from(base, g_str_has_prefix(path, "./") ? path + 2 : path);

    macros->traits |= macros->base_traits;
    g_free(path);
    return whole;
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static const char *folders_before(const char *path, const char *name, int count)
{
    for (; count > 0 && name > path; count--) {
        for (name--; name > path && name[-1] != '/'; name--)
            continue;
    }
    return name;
}

/* The parts asked for are always one stretch of the path: folders and x bring the name along. */
static void append_parts(GString *out, const char *path, const char *letters)
{
    const char *name = name_of(path);
    const char *end = strchr(name, '\0');
    const char *dot = *name && strrchr(name + 1, '.') ? strrchr(name + 1, '.') : end;
    int folders = count_letter(letters, 'd');
    bool wants_folder = folders > 0 || count_letter(letters, 'p');
    bool wants_name = count_letter(letters, 'n');
    bool wants_extension = count_letter(letters, 'x');
    bool bare = count_letter(letters, 'b');
    const char *start = path;

    if (folders > 0 || (wants_name && !wants_folder))
        start = folders_before(path, name, folders);
    else if (wants_extension && !wants_folder)
        start = dot + (bare && dot < end);
    if (wants_name && !wants_extension)
        end = dot;
    else if (wants_folder && !wants_extension)
        end = name - (bare && name > start);
    g_string_append_len(out, start, end - start);
}

static int append_path(const struct macro_call *call, const char *letters)
{
    const char *quote = !count_letter(letters, 'q') ? "" : count_letter(letters, 'a') ? "'" : "\"";
    char *path = path_operand(call);
    size_t start = call->out->len;

    if (!path)
        return -1;
    if (count_letter(letters, 'u'))
        g_strdelimit(path, "\\", '/');
    if (count_letter(letters, 'f'))
        path = made_absolute(call->expansion->macros, path);
    append_parts(g_string_append(call->out, quote), path, letters);
    g_string_append(call->out, quote);
    if (count_letter(letters, 'w'))
        g_strdelimit(call->out->str + start, "/", '\\');
    g_free(path);
    return 0;
}

int macro_call_file(const struct macro_call *call)
{
    return append_path(call, call->name + 1);
}

int macro_call_dirname(const struct macro_call *call)
{
    return append_path(call, "p");
}

int macro_call_basename(const struct macro_call *call)
{
    size_t start = call->out->len;

    if (append_path(call, "nx") < 0)
        return -1;
    if (call->count > 1 && g_str_has_suffix(call->out->str + start, call->arguments[1]))
        g_string_truncate(call->out, call->out->len - strlen(call->arguments[1]));
    return 0;
}
