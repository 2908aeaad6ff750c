#include "relay/keys.h"

#include <glib.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>

const char *keys_last_error(void)
{
    const char *reason = ERR_reason_error_string(ERR_get_error());

    ERR_clear_error();
    return reason ? reason : "an error in OpenSSL";
}

static void write_hex(char *text, const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

static bool read_key(const X509 *certificate, char key[KEY_LENGTH + 1])
{
    const EVP_PKEY *public = certificate ? X509_get0_pubkey(certificate) : NULL;
    unsigned char bytes[KEY_LENGTH / 2];
    size_t size = sizeof bytes;

    if (!public || !EVP_PKEY_is_a(public, "ED25519") ||
        !EVP_PKEY_get_raw_public_key(public, bytes, &size))
        return false;
    write_hex(key, bytes, size);
    return true;
}

void keys_own(SSL_CTX *tls, char key[KEY_LENGTH + 1])
{
    read_key(SSL_CTX_get0_certificate(tls), key);
}

bool keys_of_peer(const SSL *session, char key[KEY_LENGTH + 1])
{
    return read_key(SSL_get0_peer_certificate(session), key);
}

void keys_make_secret(char *text, size_t length)
{
    unsigned char bytes[KEY_LENGTH / 2];

    if (RAND_bytes(bytes, sizeof bytes) != 1)
        g_error("no random numbers: %s", keys_last_error());
    write_hex(text, bytes, length / 2);
}

static int make_key_file(const char *path, struct xp_error *err)
{
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    BIO *pem = BIO_new(BIO_s_mem());
    g_autoptr(GError) error = NULL;
    char *text;
    long size;
    int rc = 0;

    if (!key || !PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL) ||
        (size = BIO_get_mem_data(pem, &text)) <= 0)
        rc = xp_fail(err, "cannot make a key: %s", keys_last_error());
    else if (!g_file_set_contents_full(path, text, size,
                                       G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                       0600, &error))
        rc = xp_fail(err, "%s", error->message);
    BIO_free(pem);
    EVP_PKEY_free(key);
    return rc;
}

static EVP_PKEY *read_key_file(const char *path, struct xp_error *err)
{
    FILE *file = fopen(path, "re");
    EVP_PKEY *key;

    if (!file) {
        xp_fail_errno(err, "cannot read %s", path);
        return NULL;
    }
    key = PEM_read_PrivateKey(file, NULL, NULL, "");
    fclose(file);
    if (key && EVP_PKEY_is_a(key, "ED25519"))
        return key;
    xp_fail(err, "%s is damaged; restore it, or delete it and have the hosts join again", path);
    EVP_PKEY_free(key);
    return NULL;
}

static bool certify(SSL_CTX *tls, EVP_PKEY *key)
{
    X509 *certificate = X509_new();
    bool done = X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                           (const unsigned char *)"xpool", -1, -1, 0) &&
                X509_set_issuer_name(certificate, X509_get_subject_name(certificate)) &&
                X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
                X509_gmtime_adj(X509_getm_notAfter(certificate), 0) &&
                X509_set_pubkey(certificate, key) && X509_sign(certificate, key, NULL) &&
                SSL_CTX_use_certificate(tls, certificate) && SSL_CTX_use_PrivateKey(tls, key);

    X509_free(certificate);
    return done;
}

/* The handshake still proves that the peer has its key. Whose key that is, is asked after it. */
static int accept_any_certificate(X509_STORE_CTX *chain XP_UNUSED, void *context XP_UNUSED)
{
    return 1;
}

SSL_CTX *keys_context(EVP_PKEY *key, struct xp_error *err)
{
    SSL_CTX *tls = SSL_CTX_new(TLS_method());

    if (!tls || !SSL_CTX_set_min_proto_version(tls, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(tls, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256") ||
        !certify(tls, key)) {
        xp_fail(err, "cannot set up TLS: %s", keys_last_error());
        SSL_CTX_free(tls);
        return NULL;
    }
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    SSL_CTX_set_cert_verify_callback(tls, accept_any_certificate, NULL);
    SSL_CTX_set_num_tickets(tls, 0);
    SSL_CTX_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                              SSL_MODE_RELEASE_BUFFERS);
    /* Frames say where they end, so a stream that is cut short misleads nobody. */
    SSL_CTX_set_options(tls, SSL_OP_IGNORE_UNEXPECTED_EOF);
    return tls;
}

SSL_CTX *keys_read(const char *path, struct xp_error *err)
{
    EVP_PKEY *key = read_key_file(path, err);
    SSL_CTX *tls = key ? keys_context(key, err) : NULL;

    EVP_PKEY_free(key);
    return tls;
}

SSL_CTX *keys_load(const char *path, struct xp_error *err)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && make_key_file(path, err) < 0)
        return NULL;
    return keys_read(path, err);
}
