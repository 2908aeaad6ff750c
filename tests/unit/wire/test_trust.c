#include <errno.h>

#include "unit/faults.h"
#include "unit/unit.h"
#include "wire/trust.h"

enum { NO_ACCOUNT = 1900000 };

static void test_an_owner_is_a_number_only_if_it_is_known_to_have_no_account(void)
{
    const struct trust trust = { .is_system = true };
    struct xp_error err = { "" };
    bool may_submit = true;
    char *owner;

    fault_begin("getpwuid", "*", EAGAIN);
    owner = trust_owner(&trust, NO_ACCOUNT, &may_submit, &err);
    fault_end();
    CU_ASSERT_PTR_NULL(owner);
    UNIT_ASSERT_CONTAINS(err.text, "cannot look up the account");
    owner = trust_owner(&trust, NO_ACCOUNT, &may_submit, NULL);
    UNIT_ASSERT_TEXT(owner, "uid1900000");
    CU_ASSERT_FALSE(may_submit);
    g_free(owner);
}

UNIT_SUITE(trust)
{
    CU_ADD_TEST(suite, test_an_owner_is_a_number_only_if_it_is_known_to_have_no_account);
}
