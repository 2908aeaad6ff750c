/* token.h - an invitation as one word: where the head is, how to know it, and a secret.
 *
 *     xpool1/ADDRESS[,ADDRESS].../PORT/KEY SECRET CHECKSUM, the last three in hex and run together
 */
#ifndef XP_RELAY_TOKEN_H
#define XP_RELAY_TOKEN_H

#include "relay/keys.h"

enum { SECRET_LENGTH = 32 };

struct token {
    char **addresses;
    int port;
    char key[KEY_LENGTH + 1];
    char secret[SECRET_LENGTH + 1];
};

/* Free it with g_free(). */
char *token_to_text(const struct token *token);
/* Ignores case and white space, which mail and terminals add. Clear it even after a failure. */
int token_parse(struct token *token, const char *text, struct xp_error *err);
void token_clear(struct token *token);

#endif
