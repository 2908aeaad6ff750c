#include "config/membership.h"

#include <glib.h>

#include "classad/classad.h"

static void read_ad(struct membership *membership, const struct classad *ad)
{
    *membership = (struct membership){
        .name = classad_eval_string(ad, "Name", NULL),
        .roles = (classad_int_or(ad, "Executes", false) ? HOST_EXECUTES : 0) |
                 (classad_int_or(ad, "Submits", false) ? HOST_SUBMITS : 0),
        .head_address = classad_eval_string(ad, "HeadAddress", NULL),
        .head_key = classad_eval_string(ad, "HeadKey", NULL),
        .head_port = (int)classad_int_or(ad, "HeadPort", 0),
    };
}

int membership_load(struct membership *membership, const char *pool_dir, struct xp_error *err)
{
    g_autofree char *path = g_build_filename(pool_dir, MEMBERSHIP_FILE, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) ads = NULL;

    *membership = (struct membership){ 0 };
    if (!g_file_get_contents(path, &text, NULL, &error)) {
        *membership = (struct membership){ .name = g_strdup(HEAD_HOST), .roles = HOST_ALL_ROLES };
        return error->code == G_FILE_ERROR_NOENT ? 0 : xp_fail(err, "%s", error->message);
    }
    if (!(ads = classad_parse_all(text, path, err)))
        return -1;
    if (ads->len == 1)
        read_ad(membership, ads->pdata[0]);
    if (!membership->name || !membership->head_address || !membership->head_key ||
        membership->head_port <= 0 || membership->head_port > UINT16_MAX)
        return xp_fail(err, "%s is damaged; delete it, and join the pool again", path);
    return 0;
}

int membership_store(const struct membership *membership, const char *pool_dir,
                     struct xp_error *err)
{
    g_autofree char *path = g_build_filename(pool_dir, MEMBERSHIP_FILE, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    struct classad *ad = classad_new();

    classad_set_string(ad, "Name", membership->name);
    classad_set_bool(ad, "Executes", membership->roles & HOST_EXECUTES);
    classad_set_bool(ad, "Submits", membership->roles & HOST_SUBMITS);
    classad_set_string(ad, "HeadAddress", membership->head_address);
    classad_set_int(ad, "HeadPort", membership->head_port);
    classad_set_string(ad, "HeadKey", membership->head_key);
    classad_print(text, ad, CLASSAD_OLD);
    classad_unref(ad);
    if (!g_file_set_contents_full(path, text->str, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0644, &error))
        return xp_fail(err, "%s", error->message);
    return 0;
}

void membership_clear(struct membership *membership)
{
    g_free(membership->name);
    g_free(membership->head_address);
    g_free(membership->head_key);
    *membership = (struct membership){ 0 };
}

const char *host_roles_text(unsigned roles)
{
    if (roles == HOST_ALL_ROLES)
        return "execute, submit";
    return roles == HOST_SUBMITS ? "submit" : "execute";
}
