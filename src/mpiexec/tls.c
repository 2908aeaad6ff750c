#include "mpiexec/tls.h"

#include <event2/bufferevent_ssl.h>
#include <glib.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <string.h>
#include <sys/random.h>

#include "base/error.h"

char *tls_new_secret(void)
{
    guchar bytes[32];

    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        g_error("no random numbers");
    return g_base64_encode(bytes, sizeof bytes);
}

static unsigned answer_with_key(SSL *session, const char *identity XP_UNUSED, unsigned char *key,
                                unsigned room)
{
    size_t size = g_strlcpy((char *)key, SSL_get_app_data(session), room);

    return size < room ? size : 0;
}

static unsigned call_with_key(SSL *session, const char *hint XP_UNUSED, char *identity,
                              unsigned identity_room, unsigned char *key, unsigned room)
{
    g_strlcpy(identity, "xpool", identity_room);
    return answer_with_key(session, identity, key, room);
}

static SSL_CTX *shared_context(void)
{
    static SSL_CTX *tls;

    if (tls)
        return tls;
    if (!(tls = SSL_CTX_new(TLS_method())))
        g_error("cannot start OpenSSL");
    SSL_CTX_set_min_proto_version(tls, TLS1_3_VERSION);
    SSL_CTX_set_ciphersuites(tls, "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_num_tickets(tls, 0);
    SSL_CTX_set_psk_client_callback(tls, call_with_key);
    SSL_CTX_set_psk_server_callback(tls, answer_with_key);
    return tls;
}

struct bufferevent *tls_stream(struct loop *loop, int fd, bool is_caller, const char *secret)
{
    SSL *session = SSL_new(shared_context());

    if (is_caller) /* it trusts no authority, so an answer with a certificate is refused */
        SSL_set_verify(session, SSL_VERIFY_PEER, NULL);
    SSL_set_app_data(session, secret);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    return bufferevent_openssl_socket_new(
        loop_base(loop), fd, session,
        is_caller ? BUFFEREVENT_SSL_CONNECTING : BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
}
