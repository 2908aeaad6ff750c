/* The head's relay, among administrators, daemons and other hosts who join, follow and call. Those
 * come as a carrier hands them on, after the handshake, which is OpenSSL's. */
#include "fuzz/fuzz.h"
#include "fuzz/player.h"

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    player_run(ROLE_RELAY, "UID_DOMAIN = example\nNETWORK_INTERFACE = 127.0.0.1\n", input);
}
