/* keys.h - a host's key, and TLS 1.3 in which both ends prove theirs.
 *
 * A host is its Ed25519 public key, written in hex. Certificates only carry keys: there is no
 * authority, name or date to check. */
#ifndef XP_RELAY_KEYS_H
#define XP_RELAY_KEYS_H

#include <openssl/ssl.h>
#include <stdbool.h>

#include "base/error.h"

#define KEY_FILE "host.key"

enum { KEY_LENGTH = 64 };

/* For the key in that file, which is made if there is none. Free it with SSL_CTX_free(). */
SSL_CTX *keys_load(const char *path, struct xp_error *err);
/* The same for a file that must be there, and for a key that is at hand. */
SSL_CTX *keys_read(const char *path, struct xp_error *err);
SSL_CTX *keys_context(EVP_PKEY *key, struct xp_error *err);
void keys_own(SSL_CTX *tls, char key[KEY_LENGTH + 1]);
/* After the handshake. False if the peer's key is of another kind. */
bool keys_of_peer(const SSL *session, char key[KEY_LENGTH + 1]);
/* Fills text with random hex digits, up to KEY_LENGTH of them, and a NUL. */
void keys_make_secret(char *text, size_t length);
/* What OpenSSL last complained of, which it then forgets. */
const char *keys_last_error(void);

#endif
