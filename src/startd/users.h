/* users.h - under which uid each job runs.
 *
 * In a system pool that is its owner's, if the owner is of this host's domain and has an account
 * here. Any other job gets a slot uid, which no two slots have at once, and which passes to another
 * owner only when no folder of the last one is left, and as late as possible. */
#ifndef XP_STARTD_USERS_H
#define XP_STARTD_USERS_H

#include "wire/trust.h"

struct users;

struct run_user {
    uid_t uid;
    bool is_owner; /* so the owner's files on a shared file system are open to it */
};

/* It borrows `trust`. */
struct users *users_new(const struct trust *trust);
void users_free(struct users *users);
void users_set_range(struct users *users, uid_t first, int count);

/* `owner` is name@domain. False if every slot uid is taken. */
bool users_take(struct users *users, const char *owner, struct run_user *user);
/* Whether that would succeed now. */
bool users_have_room(struct users *users, const char *owner);

/* Takes, for a job that is to follow on the same slot, the uid that is taken. False unless that is
 * a slot uid. */
bool users_share(struct users *users, uid_t uid, struct run_user *user);
/* Takes the uid that an earlier startd chose. */
void users_retake(struct users *users, const char *owner, uid_t uid);

/* Each follows a take once: the job's processes are gone; its folder is too. */
void users_vacate(struct users *users, uid_t uid);
void users_release(struct users *users, uid_t uid);

#endif
