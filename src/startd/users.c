#include "startd/users.h"

#include <errno.h>
#include <string.h>

#include "base/account.h"
#include "base/log.h"

struct users {
    const struct trust *trust;
    char *own_name;
    uid_t first;
    uid_t end;
    uid_t next_unused;
    GHashTable *by_uid;
    GQueue vacant; /* the longest so first */
};

struct slot_uid {
    uid_t uid;
    char *owner;
    int jobs;
    int folders;
    GList link;
};

static void slot_uid_free(void *data)
{
    g_free(((struct slot_uid *)data)->owner);
    g_free(data);
}

static struct slot_uid *find(const struct users *users, uid_t uid)
{
    return g_hash_table_lookup(users->by_uid, GUINT_TO_POINTER(uid));
}

static bool is_in_range(const struct users *users, uid_t uid)
{
    return uid >= users->first && uid < users->end;
}

static void occupy(struct users *users, const char *owner, uid_t uid)
{
    struct slot_uid *slot = find(users, uid);

    if (!slot) {
        slot = g_new(struct slot_uid, 1);
        *slot = (struct slot_uid){ .uid = uid, .link.data = slot };
        g_hash_table_insert(users->by_uid, GUINT_TO_POINTER(uid), slot);
    } else if (slot->jobs == 0) {
        g_queue_unlink(&users->vacant, &slot->link);
    }
    g_free(slot->owner);
    slot->owner = g_strdup(owner);
    slot->jobs++;
    slot->folders++;
}

/* Returns 0 if there is none. */
static uid_t choose_slot_uid(struct users *users, const char *owner)
{
    for (GList *each = users->vacant.tail; each; each = each->prev) {
        const struct slot_uid *slot = each->data;

        if (strcmp(slot->owner, owner) == 0 && is_in_range(users, slot->uid))
            return slot->uid;
    }
    for (; users->next_unused < users->end; users->next_unused++) {
        uid_t uid = users->next_unused;
        const struct passwd *account;

        if (account_of_uid(uid, &account) < 0)
            return 0;
        if (account)
            xp_log("uid %u has an account, so no slot takes it; see FIRST_SLOT_UID", uid);
        else if (!find(users, uid))
            return uid;
    }
    for (GList *each = users->vacant.head; each; each = each->next) {
        const struct slot_uid *slot = each->data;

        if (slot->folders == 0 && is_in_range(users, slot->uid))
            return slot->uid;
    }
    xp_log("no slot uid is left for a job of %s; see NUM_SLOT_UIDS", owner);
    return 0;
}

/* 1 with the user, 0 if the job needs a slot uid, or -1 while the name service cannot tell. */
static int find_account(const struct users *users, const char *owner, struct run_user *user)
{
    const struct trust *trust = users->trust;
    const char *at = strrchr(owner, '@');
    g_autofree char *name = g_strndup(owner, at ? (size_t)(at - owner) : strlen(owner));
    const struct passwd *account = NULL;

    if (!trust->is_system) {
        *user = (struct run_user){ trust->daemon_uid, strcmp(name, users->own_name) == 0 };
        return 1;
    }
    if (at && g_ascii_strcasecmp(at + 1, trust->domain) == 0 &&
        account_of_name(name, &account) < 0) {
        xp_log("cannot look up the account of %s: %s", owner, strerror(errno));
        return -1;
    }
    if (account && account->pw_uid != 0 && account->pw_uid != trust->daemon_uid) {
        *user = (struct run_user){ account->pw_uid, true };
        return 1;
    }
    return 0;
}

bool users_have_room(struct users *users, const char *owner)
{
    int found = find_account(users, owner, &(struct run_user){ 0 });

    return found > 0 || (found == 0 && choose_slot_uid(users, owner));
}

bool users_take(struct users *users, const char *owner, struct run_user *user)
{
    int found = find_account(users, owner, user);

    if (found != 0)
        return found > 0;
    *user = (struct run_user){ choose_slot_uid(users, owner), false };
    if (user->uid)
        occupy(users, owner, user->uid);
    return user->uid != 0;
}

bool users_share(struct users *users, uid_t uid, struct run_user *user)
{
    struct slot_uid *slot = find(users, uid);

    if (!slot)
        return false;
    slot->jobs++;
    slot->folders++;
    *user = (struct run_user){ uid, false };
    return true;
}

void users_retake(struct users *users, const char *owner, uid_t uid)
{
    if (users->trust->is_system && !getpwuid(uid))
        occupy(users, owner, uid);
}

void users_vacate(struct users *users, uid_t uid)
{
    struct slot_uid *slot = find(users, uid);

    if (slot && --slot->jobs == 0)
        g_queue_push_tail_link(&users->vacant, &slot->link);
}

void users_release(struct users *users, uid_t uid)
{
    struct slot_uid *slot = find(users, uid);

    if (slot)
        slot->folders--;
}

void users_set_range(struct users *users, uid_t first, int count)
{
    if (first != users->first)
        users->next_unused = first;
    users->first = first;
    users->end = first + count;
}

struct users *users_new(const struct trust *trust)
{
    struct users *users = g_new0(struct users, 1);

    users->trust = trust;
    users->own_name = trust_user_name(trust->daemon_uid);
    users->by_uid = g_hash_table_new_full(NULL, NULL, NULL, slot_uid_free);
    return users;
}

void users_free(struct users *users)
{
    g_hash_table_unref(users->by_uid);
    g_free(users->own_name);
    g_free(users);
}
