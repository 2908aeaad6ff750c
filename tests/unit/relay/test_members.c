#include "config/membership.h"
#include "relay/members.h"
#include "unit/scratch.h"
#include "unit/unit.h"

enum { NOW_S = 1000, EXPIRY_S = 2000 };

static struct xp_error err;

static void fail(const struct xp_error *cause)
{
    g_error("%s", cause->text);
}

static void invite(struct members *members, const char *secret, const char *domain)
{
    members_invite(members, &(struct invitation){ secret, HOST_SUBMITS, domain, EXPIRY_S });
}

static const struct host *enrol(struct members *members, const char *secret, const char *key,
                                const char *name, int64_t now_s)
{
    static const char *const reserved[] = { HEAD_HOST, NULL };

    return members_enrol(members, &(struct application){ secret, key, name, reserved }, now_s,
                         &err);
}

static void test_only_the_key_that_used_an_invitation_may_ask_again(void)
{
    struct members *members = members_open(NULL, "members", fail);
    const struct host *host;

    invite(members, "secret", "");
    UNIT_REQUIRE((host = enrol(members, "secret", "key", "node", NOW_S)));
    CU_ASSERT_PTR_EQUAL(enrol(members, "secret", "key", "node", EXPIRY_S), host);
    CU_ASSERT_PTR_NULL(enrol(members, "secret", "other key", "node", NOW_S));
    UNIT_ASSERT_TEXT(err.text, "the token has been used");
    members_revoke(members, host);
    CU_ASSERT_PTR_NULL(enrol(members, "secret", "key", "node", NOW_S));
    UNIT_ASSERT_CONTAINS(err.text, "revoked");
    members_close(members);
}

static void test_an_invitation_ends_at_its_time(void)
{
    struct members *members = members_open(NULL, "members", fail);

    invite(members, "secret", "");
    CU_ASSERT_TRUE(members_expects_calls(members, EXPIRY_S - 1));
    CU_ASSERT_FALSE(members_expects_calls(members, EXPIRY_S));
    CU_ASSERT_PTR_NULL(enrol(members, "secret", "key", "node", EXPIRY_S));
    CU_ASSERT_PTR_NOT_NULL(enrol(members, "secret", "key", "node", EXPIRY_S - 1));
    members_close(members);
}

static void test_a_host_cannot_enter_a_domain_by_taking_its_name(void)
{
    struct members *members = members_open(NULL, "members", fail);
    const struct host *host;

    invite(members, "first", "physics");
    invite(members, "second", "");
    UNIT_REQUIRE((host = enrol(members, "second", "key", "Physics", NOW_S)));
    UNIT_ASSERT_TEXT(host->domain, "Physics-2");
    members_close(members);
}

static void test_a_copy_takes_a_new_host_its_move_and_its_revocation(void)
{
    struct members *copy = members_open(NULL, "roster", fail);
    struct host desk = { "desk", "key", HOST_SUBMITS, "lab", "here", .port = 1 };
    const struct host *own = members_put(copy, &desk);

    members_put(copy, &(struct host){ "node", "other key", HOST_EXECUTES, "lab", .address = "" });
    desk.address = "there";
    CU_ASSERT_PTR_EQUAL(members_put(copy, &desk), own);
    UNIT_ASSERT_TEXT(members_by_name(copy, "desk")->address, "there");
    CU_ASSERT_EQUAL(members_all(copy)->len, 2);
    CU_ASSERT_EQUAL(members_submitters(copy)->len, 1);
    desk.is_revoked = true;
    CU_ASSERT_TRUE(members_put(copy, &desk)->is_revoked);
    CU_ASSERT_PTR_NULL(members_by_name(copy, "desk"));
    members_close(copy);
}

static void test_all_is_there_after_a_restart(void)
{
    char *folder = scratch_new();
    struct members *members = members_open(folder, "members.db", fail);
    const struct host *host;

    invite(members, "first", "lab");
    invite(members, "second", "lab");
    members_revoke(members, enrol(members, "first", "old key", "desk", NOW_S));
    members_locate(members, enrol(members, "second", "new key", "desk", NOW_S), "192.0.2.7", 9628);
    members_close(members);
    members = members_open(folder, "members.db", fail);
    UNIT_REQUIRE((host = members_by_name(members, "DESK")));
    UNIT_ASSERT_TEXT(host->key, "new key");
    UNIT_ASSERT_TEXT(host->domain, "lab");
    UNIT_ASSERT_TEXT(host->address, "192.0.2.7");
    CU_ASSERT_EQUAL(host->port, 9628);
    CU_ASSERT_EQUAL(host->roles, HOST_SUBMITS);
    CU_ASSERT_TRUE(members_by_key(members, "old key")->is_revoked);
    members_close(members);
    scratch_remove(folder);
}

UNIT_SUITE(members)
{
    CU_ADD_TEST(suite, test_only_the_key_that_used_an_invitation_may_ask_again);
    CU_ADD_TEST(suite, test_an_invitation_ends_at_its_time);
    CU_ADD_TEST(suite, test_a_host_cannot_enter_a_domain_by_taking_its_name);
    CU_ADD_TEST(suite, test_a_copy_takes_a_new_host_its_move_and_its_revocation);
    CU_ADD_TEST(suite, test_all_is_there_after_a_restart);
}
