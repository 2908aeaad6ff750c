#include <errno.h>
#include <pwd.h>

#include "startd/users.h"
#include "unit/faults.h"
#include "unit/unit.h"

enum { FIRST = 1900000, DAEMON_UID = FIRST - 1 };

static const struct trust system_trust = { .domain = "lab",
                                           .is_system = true,
                                           .daemon_uid = DAEMON_UID };

static struct users *users_with(int slot_uids)
{
    struct users *users = users_new(&system_trust);

    users_set_range(users, FIRST, slot_uids);
    return users;
}

/* 0 if there is none. */
static uid_t take(struct users *users, const char *owner)
{
    struct run_user user;

    return users_take(users, owner, &user) ? user.uid : 0;
}

static void test_only_a_user_of_this_domain_runs_as_the_account_and_root_never(void)
{
    const struct passwd *nobody = getpwnam("nobody");
    struct users *users = users_with(9);
    uid_t nobodys;

    UNIT_REQUIRE(nobody);
    nobodys = nobody->pw_uid;
    CU_ASSERT_EQUAL(take(users, "nobody@LAB"), nobodys);
    CU_ASSERT_EQUAL(take(users, "nobody@elsewhere"), FIRST);
    CU_ASSERT_EQUAL(take(users, "nobody@lab@elsewhere"), FIRST + 1);
    CU_ASSERT_EQUAL(take(users, "nobody"), FIRST + 2);
    CU_ASSERT_EQUAL(take(users, "root@lab"), FIRST + 3);
    users_free(users);
}

static void test_a_slot_uid_passes_to_another_owner_only_when_nothing_of_the_last_is_left(void)
{
    struct users *users = users_with(1);

    CU_ASSERT_EQUAL(take(users, "ann@away"), FIRST);
    CU_ASSERT_EQUAL(take(users, "ann@away"), 0);
    users_vacate(users, FIRST);
    CU_ASSERT_EQUAL(take(users, "bob@away"), 0);
    users_release(users, FIRST);
    CU_ASSERT_EQUAL(take(users, "bob@away"), FIRST);
    users_free(users);
}

static void test_an_owner_gets_the_same_uid_again_and_another_a_fresh_one(void)
{
    struct users *users = users_with(9);

    users_retake(users, "ann@away", FIRST);
    users_vacate(users, FIRST);
    users_release(users, FIRST);
    CU_ASSERT_EQUAL(take(users, "bob@away"), FIRST + 1);
    CU_ASSERT_EQUAL(take(users, "ann@away"), FIRST);
    users_free(users);
}

static void test_a_shared_uid_is_vacant_only_after_its_last_job(void)
{
    struct users *users = users_with(1);
    struct run_user user = { 0 };

    CU_ASSERT_FALSE(users_share(users, FIRST, &user));
    CU_ASSERT_EQUAL(take(users, "ann@away"), FIRST);
    CU_ASSERT_TRUE(users_share(users, FIRST, &user));
    CU_ASSERT_EQUAL(user.uid, FIRST);
    for (int job = 0; job < 2; job++) {
        CU_ASSERT_EQUAL(take(users, "bob@away"), 0);
        users_vacate(users, FIRST);
        users_release(users, FIRST);
    }
    CU_ASSERT_EQUAL(take(users, "bob@away"), FIRST);
    users_free(users);
}

static void test_nobody_gets_a_slot_uid_because_the_accounts_cannot_be_read(void)
{
    struct users *users = users_with(9);

    fault_begin("getpwnam", "ann", EIO);
    CU_ASSERT_FALSE(users_have_room(users, "ann@lab"));
    CU_ASSERT_EQUAL(take(users, "ann@lab"), 0);
    fault_end();
    fault_begin("getpwuid", "*", EIO);
    CU_ASSERT_EQUAL(take(users, "ann@away"), 0);
    fault_end();
    CU_ASSERT_EQUAL(take(users, "ann@away"), FIRST);
    users_free(users);
}

UNIT_SUITE(users)
{
    CU_ADD_TEST(suite, test_nobody_gets_a_slot_uid_because_the_accounts_cannot_be_read);
    CU_ADD_TEST(suite, test_a_shared_uid_is_vacant_only_after_its_last_job);
    CU_ADD_TEST(suite, test_only_a_user_of_this_domain_runs_as_the_account_and_root_never);
    CU_ADD_TEST(suite,
                test_a_slot_uid_passes_to_another_owner_only_when_nothing_of_the_last_is_left);
    CU_ADD_TEST(suite, test_an_owner_gets_the_same_uid_again_and_another_a_fresh_one);
}
