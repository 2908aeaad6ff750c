#include <glib.h>

#include "relay/token.h"
#include "unit/unit.h"

static char *sample(struct token *token)
{
    static char *addresses[] = { "Head.example.org", "2001:db8::7", NULL };

    *token = (struct token){ addresses, .port = 9628 };
    keys_make_secret(token->key, KEY_LENGTH);
    keys_make_secret(token->secret, SECRET_LENGTH);
    return token_to_text(token);
}

static void test_a_token_gives_back_what_went_in(void)
{
    struct token made;
    struct token read;
    g_autofree char *text = sample(&made);

    UNIT_REQUIRE(token_parse(&read, text, NULL) == 0);
    UNIT_ASSERT_TEXT(read.addresses[0], "head.example.org");
    UNIT_ASSERT_TEXT(read.addresses[1], "2001:db8::7");
    CU_ASSERT_EQUAL(read.port, 9628);
    UNIT_ASSERT_TEXT(read.key, made.key);
    UNIT_ASSERT_TEXT(read.secret, made.secret);
    token_clear(&read);
}

static void test_every_typo_and_every_cut_is_noticed(void)
{
    struct token token;
    g_autofree char *text = sample(&token);

    for (size_t i = 0; text[i]; i++) {
        g_autofree char *spoilt = g_strdup(text);

        spoilt[i] = text[i] == '3' ? '4' : '3';
        CU_ASSERT_EQUAL(token_parse(&token, spoilt, NULL), -1);
        spoilt[i] = '\0';
        CU_ASSERT_EQUAL(token_parse(&token, spoilt, NULL), -1);
    }
}

UNIT_SUITE(token)
{
    CU_ADD_TEST(suite, test_a_token_gives_back_what_went_in);
    CU_ADD_TEST(suite, test_every_typo_and_every_cut_is_noticed);
}
