#include "transfer/names.h"

#include <glib.h>
#include <limits.h>
#include <string.h>

bool name_is_url(const char *name)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-.");

    return g_ascii_isalpha(*name) && g_str_has_prefix(name + length, "://");
}

bool name_stays_inside(const char *name)
{
    if (strlen(name) >= PATH_MAX)
        return false;
    for (;;) {
        size_t length = strcspn(name, "/");

        if (length <= 2 && strspn(name, ".") == length)
            return false;
        if (!name[length])
            return true;
        name += length + 1;
    }
}

static char *without_query(const char *url)
{
    return g_strndup(url, strcspn(url, "?#"));
}

bool name_has_own_part(const char *name)
{
    return g_str_has_prefix(name, NAME_OWN_PREFIX) || strstr(name, "/" NAME_OWN_PREFIX);
}

char *name_last(const char *name)
{
    g_autofree char *shown = name_shown(name);

    return g_path_get_basename(shown);
}

char *name_tidy(const char *path)
{
    GString *tidy = g_string_new(*path == '/' ? "/" : "");
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);

    for (char **part = parts; *part; part++) {
        if (!**part || strcmp(*part, ".") == 0)
            continue;
        if (tidy->len > 0 && tidy->str[tidy->len - 1] != '/')
            g_string_append_c(tidy, '/');
        g_string_append(tidy, *part);
    }
    return g_string_free(tidy, FALSE);
}

char *name_join(const char *folder, const char *name)
{
    return g_build_filename(folder, name, NULL);
}

char *name_resolve(const char *directory, const char *name)
{
    return *name == '/' || name_is_url(name) ? g_strdup(name) : name_join(directory, name);
}

char *name_in_url(const char *url, const char *path)
{
    g_autofree char *folder = without_query(url);
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);

    return g_strconcat(folder, !*path || g_str_has_suffix(folder, "/") ? "" : "/", escaped,
                       url + strlen(folder), NULL);
}

char *name_shown(const char *name)
{
    const char *host;
    char *shown;
    char *user;
    char *at;

    if (!name_is_url(name))
        return g_strdup(name);
    shown = without_query(name);
    user = strstr(shown, "://") + strlen("://");
    at = memrchr(user, '@', strcspn(user, "/"));
    host = at ? at + 1 : user;
    memmove(user, host, strlen(host) + 1);
    return shown;
}

char *name_digest(const char *scope, const char *text)
{
    char *digest = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)scope,
                                             strlen(scope), text, -1);

    digest[NAME_DIGEST_LENGTH] = '\0';
    return digest;
}

/* Reads up to one of the stops, and leaves *text there. */
static char *remap_side(const char **text, const char *stops)
{
    GString *side = g_string_new(NULL);
    const char *at = *text;

    for (; !strchr(stops, *at); at++) {
        at += at[0] == '\\' && (at[1] == '=' || at[1] == ';');
        g_string_append_c(side, *at);
    }
    *text = at;
    return g_strstrip(g_string_free(side, FALSE));
}

char **name_split_remaps(const char *text, struct xp_error *err)
{
    g_autoptr(GStrvBuilder) sides = g_strv_builder_new();

    while (*text) {
        g_autofree char *name = remap_side(&text, "=;");
        g_autofree char *shown = name_shown(name);
        g_autofree char *target = NULL;

        text += *text == '=';
        target = remap_side(&text, ";");
        text += *text == ';';
        if (*name && *target)
            g_strv_builder_add_many(sides, name, target, NULL);
        else if (*name || *target)
            xp_fail(err, "the remap of '%.200s' must read NAME = NEW_NAME", shown);
    }
    return g_strv_builder_end(sides);
}
