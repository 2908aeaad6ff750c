#include "relay/token.h"

#include <glib.h>
#include <string.h>

#define PREFIX "xpool1/"

enum { CHECKSUM_LENGTH = 6, LONGEST_TOKEN = 4096 };

static char *checksum_of(const char *text, size_t length)
{
    char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, (gssize)length);

    sum[CHECKSUM_LENGTH] = '\0';
    return sum;
}

char *token_to_text(const struct token *token)
{
    g_autofree char *addresses = g_strjoinv(",", token->addresses);
    g_autofree char *lower = g_ascii_strdown(addresses, -1);
    g_autofree char *body =
        g_strdup_printf(PREFIX "%s/%d/%s%s", lower, token->port, token->key, token->secret);
    g_autofree char *sum = checksum_of(body, strlen(body));

    return g_strconcat(body, sum, NULL);
}

static char *squeeze(const char *text)
{
    GString *plain = g_string_new(NULL);

    for (; *text && plain->len <= LONGEST_TOKEN; text++) {
        if (g_ascii_isgraph(*text))
            g_string_append_c(plain, g_ascii_tolower(*text));
    }
    return g_string_free(plain, FALSE);
}

static bool is_whole(const char *text, char **parts)
{
    size_t length = strlen(text) - CHECKSUM_LENGTH;
    g_autofree char *sum = checksum_of(text, length);

    return g_strv_length(parts) == 4 && *parts[1] &&
           strlen(parts[3]) == KEY_LENGTH + SECRET_LENGTH + CHECKSUM_LENGTH &&
           strcmp(text + length, sum) == 0;
}

int token_parse(struct token *token, const char *text, struct xp_error *err)
{
    g_autofree char *plain = squeeze(text);
    g_auto(GStrv) parts = g_strsplit(plain, "/", -1);
    guint64 port;

    *token = (struct token){ 0 };
    if (!g_str_has_prefix(plain, PREFIX))
        return xp_fail(err, "that is no token; 'xpool invite' on the pool's head prints one, which "
                            "starts with " PREFIX);
    if (!is_whole(plain, parts) ||
        !g_ascii_string_to_unsigned(parts[2], 10, 1, UINT16_MAX, &port, NULL))
        return xp_fail(err, "the token is cut short or mistyped; copy all of it again");
    token->addresses = g_strsplit(parts[1], ",", -1);
    token->port = (int)port;
    g_strlcpy(token->key, parts[3], sizeof token->key);
    g_strlcpy(token->secret, parts[3] + KEY_LENGTH, sizeof token->secret);
    return 0;
}

void token_clear(struct token *token)
{
    g_strfreev(g_steal_pointer(&token->addresses));
}
